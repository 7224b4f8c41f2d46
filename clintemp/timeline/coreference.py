"""Which mentions tell of the same thing. Each step sorts or searches; none compares all pairs."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from clintemp.core.arrays import Array, Days
from clintemp.core.labels import Side
from clintemp.timeline import matching
from clintemp.timeline.entries import Groups
from clintemp.timeline.episodes import Episodes
from clintemp.timeline.kinship import Kinship
from clintemp.timeline.matching import Pairs, Things
from clintemp.timeline.rows import Mentions


def corefer(mentions: Mentions, kinship: Kinship) -> Groups:
    episodes = Episodes(mentions)
    resolver = _Resolver(episodes, kinship)
    resolver.merge(*episodes.chain_standing())
    resolver.merge(*episodes.chain_placed())

    things = resolver.things()
    settled = things.placed | things.standing
    vague = resolver.join(things, ~settled, settled, matching.cost_of_recalling)
    resolver.merge(*episodes.chain_vague(vague & episodes.dated))

    things = resolver.things()
    unsettled = ~things.placed & ~things.standing
    vague = resolver.join(
        things, unsettled & ~things.dated, unsettled & things.dated, matching.cost_of_recalling
    )
    resolver.merge(*episodes.chain_vague(vague))

    things = resolver.things()
    everything = np.ones(things.groups.count, dtype=bool)
    resolver.join(things, everything, everything, matching.cost_of_narrowing)

    things = resolver.things()
    resolver.join(
        things, matching.may_be_misdated(things), things.dated | things.placed, matching.cost_of_misdating
    )
    return _sides_apart(Groups.led_by(resolver.label), mentions.side)


class _Resolver:
    def __init__(self, episodes: Episodes, kinship: Kinship) -> None:
        self.episodes, self.kinship = episodes, kinship
        self.label = np.arange(len(episodes.mentions))

    def things(self) -> Things:
        return Things(self.episodes, Groups.led_by(self.label), self.kinship)

    def merge(self, one: Array, other: Array) -> None:
        """Puts each pair of mentions in one group."""
        count, ends = len(self.label), (self.label[one], self.label[other])
        edges = coo_array((np.ones(len(one), dtype=bool), ends), (count, count))
        self.label = connected_components(edges, directed=False)[1][self.label]

    def join(
        self, things: Things, seekers: Array, targets: Array, cost: Callable[[Things, Pairs], Days]
    ) -> Array:
        """Joins each seeker to its best target, and says which mentions sought one in vain."""
        seeker, target = matching.best_matches(things, seekers, targets, cost)
        self.merge(things.lead[seeker], things.lead[target])
        left = seekers.copy()
        left[seeker] = False
        return left[things.groups.of]


def _sides_apart(groups: Groups, side: Array) -> Groups:
    """Left and right may have met through a mention that names no side."""
    sided = side != Side.NONE
    other = sided & (side != np.append(side, Side.NONE)[groups.first(sided)][groups.of])
    return Groups.led_by(np.where(other, groups.first(other)[groups.of], groups.first(~other)[groups.of]))
