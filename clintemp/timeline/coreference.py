"""Which mentions tell of the same thing.

Mentions that are placed in time are chained into episodes. The vaguer ones then join the episode that fits
them best, and last a general name joins a specific one. Each step sorts or searches; none compares all pairs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from clintemp.arrays import Array, Days, last_at_or_before, ranges, run_starts, shift
from clintemp.labels import Course, Kind, Side, TimeBin
from clintemp.timeline.entries import Groups, combine
from clintemp.timeline.kinship import Kinship, Tie
from clintemp.timeline.rows import Mentions

# In days, for each kind: problem, test, treatment, other, drug.
_PLACED = np.array([45, 1, 14, 1, 14])
"""A start that is known this well places a mention."""
_SILENCE = np.array([60, 0, 21, 1, 45])
"""An episode is over when nothing tells of it for longer."""
_SLACK = np.array([7, 0, 2, 1, 21])
"""Stated starts that are further apart are different episodes."""
_YEAR = 365
_NEIGHBOURS = (4, 2)
"""How many candidates are weighed before a mention's day, and after it."""
_SPAN = 2**23
"""More days than the calendar has, so that a key and a day fit in one number."""


def _on_one_line(key: Array, day: Days) -> Array:
    return key * _SPAN + np.clip(day + _SPAN // 2, 0, _SPAN - 1).astype(np.int64)


def _most_so_far(starts: Array, day: Days) -> Days:
    """The latest of the days before each, within its run."""
    run = np.cumsum(starts)
    latest = np.maximum.accumulate(_on_one_line(run, day)) - run * _SPAN - _SPAN // 2
    return np.where(starts, -np.inf, shift(latest, -1))


@dataclass(frozen=True)
class _Things:
    """The groups so far, each with the traits of its most specific mention."""

    groups: Groups
    lead: Array
    traits: Mentions
    earliest: Days
    latest: Days
    until: Days
    """The last day on which it may have been seen to hold."""
    has_onset: Array
    placed: Array
    standing: Array


class _Pairs(NamedTuple):
    seeker: Array
    target: Array
    steps: Array


def most_specific(mentions: Mentions, groups: Groups, kinship: Kinship) -> Array:
    """The mention that names each group: a listed concept before a phrase, and then the narrowest."""
    rank = np.where(mentions.course == Course.UNKNOWN, 0, 1 + kinship.depth[mentions.concept])
    return groups.first(rank == groups.most(rank)[groups.of])


class _Resolver:
    def __init__(self, mentions: Mentions, kinship: Kinship) -> None:
        self.mentions, self.kinship = mentions, kinship
        self.label = np.arange(len(mentions))
        earliest, latest = mentions.start_earliest, mentions.start_latest
        # One concept is one kind for a patient, whatever the model made of each mention.
        self.key = np.unique(mentions.patient << 32 | mentions.concept, return_inverse=True)[1]
        votes = np.bincount(self.key * len(Kind) + mentions.kind, minlength=len(mentions) * len(Kind))
        self.kind = votes.reshape(-1, len(Kind)).argmax(axis=1)[self.key]
        self.sort = np.where(mentions.is_drug, len(Kind), self.kind)
        self.standing = (mentions.course == Course.CHRONIC) | (mentions.course == Course.ONCE)
        self.narrow = latest - earliest <= _PLACED[self.sort]
        going_on = (mentions.end_earliest >= latest) & (mentions.time_bin != TimeBin.WAY_BEFORE_ADMISSION)
        # What goes on and is not known to be episodic may be as old as any earlier mention.
        episode = (self.kind == Kind.PROBLEM) & (mentions.course == Course.EPISODIC)
        self.placed = self.narrow | (going_on & (episode | mentions.has_onset))
        self.until = np.maximum(latest, mentions.end_earliest)

    def _merge(self, one: Array, other: Array) -> None:
        """Puts each pair of mentions in one group."""
        count = len(self.label)
        edges = coo_array(
            (np.ones(len(one), dtype=bool), (self.label[one], self.label[other])), (count, count)
        )
        self.label = connected_components(edges, directed=False)[1][self.label]

    def _in_order(self, chosen: Array, part: Array | int = 0) -> tuple[Array, Array]:
        """The chosen mentions by concept, side and start, and where each concept or side begins."""
        mentions = self.mentions
        at = np.flatnonzero(chosen)
        key = ((self.key * len(Side) + mentions.side) * 2 + part)[at]
        order = np.argsort(_on_one_line(key, mentions.start_latest[at]), kind="stable")
        return at[order], run_starts(key[order])

    def _chain(self, at: Array, breaks: Array) -> None:
        self._merge(at, at[last_at_or_before(breaks)])

    def chain_standing(self) -> None:
        """A chronic illness is one entry. So is a standing drug, until it is stopped and started again."""
        mentions = self.mentions
        at, starts = self._in_order(self.standing)
        ended = np.where(np.isfinite(mentions.end_latest[at]), mentions.end_latest[at], -np.inf)
        begun = np.isfinite(mentions.start_earliest[at])
        stopped = _most_so_far(starts, ended)
        since_start = stopped >= _most_so_far(starts, np.where(begun, mentions.start_earliest[at], -np.inf))
        again = begun & since_start & (stopped > -_SPAN // 2) & (mentions.start_earliest[at] > stopped + 30)
        again &= (self.kind[at] == Kind.TREATMENT) & (mentions.course[at] == Course.CHRONIC)
        self._chain(at, starts | again)

    def chain_episodes(self) -> None:
        mentions = self.mentions
        at, starts = self._in_order(self.placed & ~self.standing)
        kind, earliest, latest = self.sort[at], mentions.start_earliest[at], mentions.start_latest[at]
        since = np.where(self.narrow[at] | mentions.has_onset[at], earliest, latest)
        starts = starts | (since - _most_so_far(starts, self.until[at]) > _SILENCE[kind])
        onset = mentions.has_onset[at] | (mentions.is_repeat[at] & self.narrow[at])
        begun = latest[shift(last_at_or_before(starts | onset), -1)]
        self._chain(at, starts | (onset & (earliest - begun > _SLACK[kind])))

    def chain_vague(self, chosen: Array) -> None:
        """Those whose starts can be the same. "A second stroke" is not the first."""
        mentions = self.mentions
        at, starts = self._in_order(chosen, mentions.is_repeat & ~mentions.has_onset)
        earliest = np.where(mentions.has_onset | self._of_stay, mentions.start_earliest, -np.inf)[at]
        self._chain(at, starts | (earliest > shift(mentions.start_latest[at], -1)))

    @property
    def _of_stay(self) -> Array:
        return np.isfinite(self.mentions.start_earliest) & (self.mentions.time_bin >= TimeBin.ON_ADMISSION)

    def things(self) -> _Things:
        mentions, groups = self.mentions, Groups.led_by(self.label)
        lead, entries = most_specific(mentions, groups, self.kinship), combine(mentions, groups)
        traits = mentions.at(lead)
        traits.side[:] = groups.most(mentions.side)
        traits.kind[:] = self.kind[lead]
        placed = groups.any(self.placed)
        return _Things(
            groups,
            lead,
            traits,
            entries.start_earliest,
            entries.start_latest,
            np.maximum(groups.most(self.until, self.placed), entries.start_latest),
            groups.any(mentions.has_onset | (self._of_stay & ~self.placed)),
            placed,
            groups.any(self.standing),
        )

    def _candidates(self, things: _Things, seekers: Array, targets: Array) -> _Pairs:
        """For each seeker, the targets nearest in time that its concept can stand for."""
        traits, kinship = things.traits, self.kinship
        seekers, targets = np.flatnonzero(seekers), np.flatnonzero(targets)
        concept = traits.concept[targets]
        owner, kin = ranges(kinship.starts[concept], kinship.starts[concept + 1])
        target = targets[owner]
        wanted, sought = np.unique(
            traits.patient[seekers] << 32 | traits.concept[seekers], return_inverse=True
        )
        offered = traits.patient[target] << 32 | kinship.general[kin]
        key = np.searchsorted(wanted, offered)
        useful = np.append(wanted, -1)[key] == offered
        target, kin, key = target[useful], kin[useful], key[useful]
        line = _on_one_line(key, things.latest[target])
        order = np.argsort(line, kind="stable")
        line, target, kin = line[order], target[order], kin[order]
        at = np.searchsorted(line, _on_one_line(sought, things.until[seekers]), side="right")
        low, high = np.searchsorted(line, sought * _SPAN), np.searchsorted(line, (sought + 1) * _SPAN)
        owner, at = ranges(np.maximum(at - _NEIGHBOURS[0], low), np.minimum(at + _NEIGHBOURS[1], high))
        seeker, target, kin = seekers[owner], target[at], kin[at]
        listed = traits.course != Course.UNKNOWN
        tie, alike = kinship.tie[kin], traits.kind[seeker] == traits.kind[target]
        episodic = traits.course == Course.EPISODIC
        # Spelling counts where the vocabulary is silent. Pulmonary hypertension is no hypertension.
        kept = (tie == Tie.VOCABULARY) | (~listed[seeker] & (alike | (tie == Tie.SHORT_FORM)))
        kept |= (tie == Tie.LAST_WORDS) & alike & (~listed[target] | (episodic[seeker] & episodic[target]))
        kept |= (tie == Tie.OTHER_WORDS) & alike & ~listed[target] & traits.is_drug[seeker]
        kept &= seeker != target
        kept &= (traits.side[seeker] | traits.side[target]) != (Side.LEFT | Side.RIGHT)
        return _Pairs(seeker[kept], target[kept], kinship.steps[kin[kept]])

    def attach(
        self, things: _Things, seekers: Array, targets: Array, cost: Callable[[_Things, _Pairs], Array]
    ) -> Array:
        """Joins each seeker to its cheapest target, and gives the mentions that found none."""
        pairs = self._candidates(things, seekers, targets)
        costs = cost(things, pairs)
        order = np.flatnonzero(np.isfinite(costs))
        order = order[np.lexsort((pairs.target[order], costs[order], pairs.seeker[order]))]
        best = order[run_starts(pairs.seeker[order])]
        self._merge(things.lead[pairs.seeker[best]], things.lead[pairs.target[best]])
        left = seekers.copy()
        left[pairs.seeker[best]] = False
        return left[things.groups.of]


def _days_between(later: Days, earlier: Days) -> Days:
    return np.clip(later, -_SPAN, _SPAN) - np.clip(earlier, -_SPAN, _SPAN)


def _cost_of_recalling(things: _Things, pairs: _Pairs) -> Array:
    """A vague mention recalls the latest thing that its dates and its bin allow."""
    seeker, target, steps = pairs
    traits = things.traits
    kind, time_bin = traits.kind[seeker], traits.time_bin[seeker]
    age = _days_between(things.latest[seeker], things.latest[target])
    too_early = things.earliest[seeker] > things.latest[target] + _SLACK[kind]
    possible = (things.earliest[target] <= things.latest[seeker]) & ~(too_early & things.has_onset[seeker])
    # "History of MI" beside today's infarction is an earlier one.
    remote = time_bin == TimeBin.WAY_BEFORE_ADMISSION
    past = remote | ((time_bin == TimeBin.BEFORE_ADMISSION) & (kind != Kind.PROBLEM))
    possible &= ~(
        past & ~things.has_onset[seeker] & things.placed[target] & (age <= 0) & ~things.standing[target]
    )
    misfit = too_early | (remote & ~things.has_onset[seeker] & (age < _YEAR))
    return np.where(possible, 20.0 * misfit + 3 * steps + np.log1p(np.abs(age)), np.inf)


def _cost_of_narrowing(things: _Things, pairs: _Pairs) -> Array:
    """A general name joins a more specific one that held at the same time."""
    seeker, target, steps = pairs
    traits = things.traits
    kind = np.where(traits.is_drug, len(Kind), traits.kind)[target]
    narrower = (steps > 0) | ((traits.side[seeker] == Side.NONE) & (traits.side[target] != Side.NONE))
    since = np.where(things.has_onset | ~things.placed, things.earliest, things.latest)
    until = np.where(things.standing, np.inf, things.until)
    apart = np.maximum(
        _days_between(since[seeker], until[target]), _days_between(since[target], until[seeker])
    )
    starts_apart = np.maximum(
        _days_between(things.earliest[seeker], things.latest[target]) * things.has_onset[seeker],
        _days_between(things.earliest[target], things.latest[seeker]) * things.has_onset[target],
    )
    both_standing = things.standing[seeker] & things.standing[target]
    possible = (
        narrower
        & (apart <= _SILENCE[kind])
        & ((starts_apart <= _SLACK[kind]) | (both_standing & ((steps == 0) | (starts_apart <= 2 * _YEAR))))
    )
    # Today's "surgery" must not date an appendectomy that the history lists.
    undated = ~things.placed[target] & ~things.has_onset[target] & ~things.standing[target]
    possible &= ~(
        undated
        & things.placed[seeker]
        & (traits.time_bin[target] == TimeBin.WAY_BEFORE_ADMISSION)
        & (steps > 0)
    )
    distance = np.abs(_days_between(things.latest[seeker], things.latest[target]))
    return np.where(
        possible,
        steps + np.log1p(distance) + 1e-3 * np.log1p(np.abs(things.lead[seeker] - things.lead[target])),
        np.inf,
    )


def corefer(mentions: Mentions, kinship: Kinship) -> Groups:
    resolver = _Resolver(mentions, kinship)
    resolver.chain_standing()
    resolver.chain_episodes()
    things = resolver.things()
    settled = things.placed | things.standing
    vague = resolver.attach(things, ~settled, settled, _cost_of_recalling)
    dated = vague & (mentions.has_onset | resolver._of_stay)
    resolver.chain_vague(dated)
    things = resolver.things()
    undated = resolver.attach(
        things,
        (vague & ~dated)[things.lead] & ~things.placed & ~things.standing,
        things.has_onset & ~things.placed,
        _cost_of_recalling,
    )
    resolver.chain_vague(undated)
    things = resolver.things()
    everything = np.ones(len(things.lead), dtype=bool)
    resolver.attach(things, everything, everything, _cost_of_narrowing)

    # Through a mention with no side, left and right may have met.
    groups = Groups.led_by(resolver.label)
    first_side = np.append(mentions.side, Side.NONE)[groups.first(mentions.side != Side.NONE)][groups.of]
    other = (mentions.side != Side.NONE) & (mentions.side != first_side)
    return Groups.led_by(np.where(other, groups.first(other)[groups.of], groups.first(~other)[groups.of]))
