"""Joins one group of mentions to another: the candidates, and the cost of each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clintemp.core.arrays import Array, Days, ranges, run_starts
from clintemp.core.labels import Course, Kind, Side, TimeBin
from clintemp.timeline.entries import Groups, combine, most_specific
from clintemp.timeline.episodes import LINGERING, SILENCE, SLACK, SPAN, Episodes, on_one_line
from clintemp.timeline.kinship import Kinship
from clintemp.timeline.names import Tie

_MONTH, _YEAR = 27, 366
_BEFORE, _AFTER = 4, 2
"""How many candidates are weighed on each side of a group's day."""


class Things:
    """The groups so far. Arrays have one entry a group, which has the traits of its most specific mention."""

    def __init__(self, episodes: Episodes, groups: Groups, kinship: Kinship) -> None:
        mentions = episodes.mentions
        self.mentions, self.groups, self.kinship = mentions, groups, kinship
        self.lead = lead = most_specific(mentions, groups, kinship)
        self.patient, self.concept = mentions.patient[lead], mentions.concept[lead]
        self.course, self.time_bin = mentions.course[lead], mentions.time_bin[lead]
        self.kind, self.sort, self.is_drug = episodes.kind[lead], episodes.sort[lead], mentions.is_drug[lead]
        self.side = groups.most(mentions.side).astype(np.int64)
        entries = combine(mentions, groups)
        # Finite, so that days can be subtracted.
        self.earliest, self.latest, self.until = (
            np.clip(days, -SPAN, SPAN)
            for days in (
                entries.start_earliest,
                entries.start_latest,
                np.maximum(groups.most(episodes.until, episodes.placed), entries.start_latest),
            )
        )
        self.dated, self.placed = groups.any(episodes.dated), groups.any(episodes.placed)
        self.standing, self.is_repeat = groups.any(episodes.standing), groups.any(mentions.is_repeat)
        self.recalled = ~groups.any(~episodes.recalled)


class Pairs(NamedTuple):
    seeker: Array
    target: Array
    steps: Array
    """How much more specific the target's concept is."""


def best_matches(
    things: Things, seekers: Array, targets: Array, cost: Callable[[Things, Pairs], Days]
) -> tuple[Array, Array]:
    """The seekers that have a target of finite cost, and the cheapest for each."""
    pairs = _candidates(things, np.flatnonzero(seekers), np.flatnonzero(targets))
    costs = cost(things, pairs)
    order = np.flatnonzero(np.isfinite(costs))
    order = order[np.lexsort((pairs.target[order], costs[order], pairs.seeker[order]))]
    best = order[run_starts(pairs.seeker[order])]
    return pairs.seeker[best], pairs.target[best]


def _candidates(things: Things, seekers: Array, targets: Array) -> Pairs:
    """For each seeker, the targets nearest in time that its concept can stand for."""
    kinship, concept = things.kinship, things.concept[targets]
    owner, kin = ranges(kinship.starts[concept], kinship.starts[concept + 1])
    target = targets[owner]
    key, head = kinship.key[things.concept[seekers]], kinship.head[things.concept[seekers]]
    seekers, key = np.append(seekers, seekers[head >= 0]), np.append(key, head[head >= 0])
    wanted, sought = np.unique(things.patient[seekers] << 32 | key, return_inverse=True)
    offered = things.patient[target] << 32 | kinship.offered[kin]
    key = np.searchsorted(wanted, offered)
    useful = np.append(wanted, -1)[key] == offered
    target, kin, key = target[useful], kin[useful], key[useful]

    line = on_one_line(key, things.latest[target])
    order = np.argsort(line, kind="stable")
    line, target, kin = line[order], target[order], kin[order]
    at = np.searchsorted(line, on_one_line(sought, things.until[seekers]), side="right")
    low, high = np.searchsorted(line, sought * SPAN), np.searchsorted(line, (sought + 1) * SPAN)
    owner, at = ranges(np.maximum(at - _BEFORE, low), np.minimum(at + _AFTER, high))
    seeker, target, kin = seekers[owner], target[at], kin[at]

    listed, episodic = things.course != Course.UNKNOWN, things.course == Course.EPISODIC
    tie, alike = kinship.tie[kin], things.kind[seeker] == things.kind[target]
    # Spelling counts where the vocabulary is silent. Pulmonary hypertension is no hypertension.
    kept = (tie <= Tie.STAND_IN) | (~listed[seeker] & (alike | (tie == Tie.SHORT_FORM)))
    kept |= (tie == Tie.LAST_WORDS) & alike & (~listed[target] | (episodic[seeker] & episodic[target]))
    kept |= (tie == Tie.OTHER_WORDS) & alike & ~listed[target] & things.is_drug[seeker]
    at = np.flatnonzero((tie == Tie.HEAD) & (seeker != target))
    one, other = things.concept[seeker[at]], things.concept[target[at]]
    kept[at] = alike[at] & (one != other) & kinship.resemble(one, other)
    kept &= (seeker != target) & ((things.side[seeker] | things.side[target]) != (Side.LEFT | Side.RIGHT))
    # A general name from long before must not date a specific one, least of all a later stage of itself.
    steps, reach = kinship.steps[kin], np.where(listed[seeker], 5 * _YEAR, _YEAR)
    reach[kinship.is_stage[things.concept[target]]] = 0
    stated = things.dated[seeker] | (things.earliest[target] > -SPAN)
    kept &= (steps == 0) | (things.latest[target] - things.latest[seeker] <= reach) | (stated & (reach > 0))
    return Pairs(seeker[kept], target[kept], steps[kept])


def cost_of_recalling(things: Things, pairs: Pairs) -> Days:
    """A vague mention recalls the latest thing that its dates and its bin allow."""
    seeker, target, steps = pairs
    dated, time_bin = things.dated[seeker], things.time_bin[seeker]
    age = things.latest[seeker] - things.latest[target]
    too_old = things.earliest[seeker] > things.latest[target] + SLACK[things.sort[seeker]]
    possible = (things.earliest[target] <= things.latest[seeker]) & ~(too_old & dated)
    # "History of MI" beside today's infarction is an earlier one.
    remote = ~dated & (time_bin == TimeBin.WAY_BEFORE_ADMISSION)
    past = remote | (~dated & (time_bin == TimeBin.BEFORE_ADMISSION) & (things.kind[seeker] != Kind.PROBLEM))
    possible &= ~(past & (age <= 0) & things.placed[target] & ~things.standing[target])
    # A bin is a prediction, so one that does not fit only makes a match the last choice.
    misfit = too_old | (remote & (age < _YEAR))
    return np.where(possible, 20.0 * misfit + 3 * steps + np.log1p(np.abs(age)), np.inf)


def _starts_apart(things: Things, seeker: Array, target: Array) -> Days:
    earliest = np.where(things.dated, things.earliest, -SPAN)
    return np.maximum(earliest[seeker] - things.latest[target], earliest[target] - things.latest[seeker])


def cost_of_narrowing(things: Things, pairs: Pairs) -> Days:
    """A general name joins a more specific one that held at the same time."""
    seeker, target, steps = pairs
    sort = things.sort[target]
    narrower = (steps > 0) | ((things.side[seeker] == Side.NONE) & (things.side[target] != Side.NONE))
    since = np.where(things.dated | ~things.placed, things.earliest, things.latest)
    apart = np.maximum(since[seeker] - things.until[target], since[target] - things.until[seeker])
    starts_apart = _starts_apart(things, seeker, target)
    # Today's "surgery" must not date an appendectomy that the history lists.
    listed_only = ~things.placed & ~things.dated & (things.time_bin == TimeBin.WAY_BEFORE_ADMISSION)
    later = things.latest[seeker] > things.latest[target]
    silence = np.where(later & things.recalled[seeker], LINGERING, SILENCE[sort])
    together = (apart <= silence) & (starts_apart <= SLACK[sort])
    together &= ~(listed_only[target] & things.placed[seeker])
    # "Recurrent bleeding" is not the haemorrhage that came before it.
    together &= ~(later & things.is_repeat[seeker] & ~things.is_repeat[target] & things.dated[seeker])
    lifelong = things.standing[target] & (things.course[seeker] != Course.EPISODIC)
    together |= lifelong & (starts_apart <= np.where(things.standing[seeker], 2 * _YEAR, SLACK[sort]))
    together |= lifelong & (steps == 0) & ~things.is_drug[seeker]
    days = np.abs(things.latest[seeker] - things.latest[target])
    words = np.abs(things.lead[seeker] - things.lead[target])
    return np.where(narrower & together, steps + np.log1p(days) + np.log1p(words) / 1000, np.inf)


def may_be_misdated(things: Things) -> Array:
    """Illnesses that are known only by a recalled month or year."""
    mentions, groups = things.mentions, things.groups
    rough = mentions.has_onset & (mentions.start_latest - mentions.start_earliest >= _MONTH)
    sure = mentions.is_repeat | (mentions.has_onset & ~rough) | (mentions.time_bin >= TimeBin.ON_ADMISSION)
    return (things.kind == Kind.PROBLEM) & ~things.standing & groups.any(rough) & ~groups.any(sure)


def cost_of_misdating(things: Things, pairs: Pairs) -> Days:
    """A stroke in 2015 in one note and in 2016 in another is one stroke, unless some note tells of both."""
    seeker, target, steps = pairs
    mentions, groups = things.mentions, things.groups
    gap = np.maximum(
        things.earliest[seeker] - things.latest[target], things.earliest[target] - things.latest[seeker]
    )
    near = (gap > 0) & (gap <= things.latest[seeker] - things.earliest[seeker]) & (steps <= 1)
    # What was already written down before the other began is not mistaken for it.
    first_told = groups.least(mentions.note_date)
    near &= (first_told[target] >= things.earliest[seeker]) & (first_told[seeker] >= things.earliest[target])
    near &= ~things.standing[target] & ~things.is_repeat[target]

    told = np.unique(groups.of << 32 | mentions.note)
    at = np.flatnonzero(near)
    pair, place = ranges(np.searchsorted(told, seeker[at] << 32), np.searchsorted(told, seeker[at] + 1 << 32))
    near[at[pair[np.isin(target[at[pair]] << 32 | told[place] & 0xFFFFFFFF, told)]]] = False
    return np.where(near, gap, np.inf)
