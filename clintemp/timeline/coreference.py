"""Which mentions are one fact: a pair scorer, and clustering under the constraints of dates and sides."""

import numpy as np

from clintemp.core.arrays import Array, run_starts
from clintemp.core.labels import Side
from clintemp.models.model import Model
from clintemp.timeline.groups import Groups
from clintemp.timeline.mentions import Mentions
from clintemp.timeline.pairs import PAIR_FEATURES, Pairs, pairs_of_one_name, pairs_of_related_names
from clintemp.timeline.profiles import Profiles

ROUNDS = {
    "same_name": (pairs_of_one_name, 0.93),
    "related_name": (pairs_of_related_names, 0.8),
    "related_group": (pairs_of_related_names, 0.5),
}
"""Each round's task, its candidates, and the probability that a join needs. Later rounds compare whole groups."""
_SURE_OF_DATE = 0.75


def apart(mentions: Mentions) -> Profiles:
    """Each mention as a group of its own."""
    each = np.arange(len(mentions))
    return Profiles(mentions, Groups(each, each))


def corefer(mentions: Mentions, model: Model) -> tuple[Profiles, Array]:
    """The groups and, for each, the probability that it is after all the same fact as a larger one."""
    profiles = apart(mentions)
    for task in ROUNDS:
        profiles, doubled = join_round(task, profiles, model)
    return profiles, doubled


def join_round(task: str, profiles: Profiles, model: Model) -> tuple[Profiles, Array]:
    find_pairs, threshold = ROUNDS[task]
    pairs, scorer = find_pairs(profiles), model.scorer(task)
    probability = scorer.chance(task, scorer(PAIR_FEATURES, pairs, len(pairs))[task]) * ~_must_differ(pairs)
    groups = Groups.of_labels(_cluster(pairs, probability, threshold)[profiles.groups.of])

    one, other = groups.of[pairs.earlier], groups.of[pairs.later]
    doubled = np.zeros(len(groups))
    smaller = np.where(groups.size[one] < groups.size[other], one, other)
    np.maximum.at(doubled, smaller, probability * (one != other))
    return Profiles(profiles.mentions, groups), doubled


def _must_differ(pairs: Pairs) -> Array:
    """Left is not right, and one note does not give one operation or test two dates."""
    profiles, (one, other) = pairs.profiles, pairs.groups
    (began, sureness), by = profiles.began, profiles.began_by
    side, note = profiles.side, profiles.mentions.note
    is_dated_event = (profiles.brief >= 0.5) & (sureness >= _SURE_OF_DATE)
    dates_differ = (
        is_dated_event[one]
        & is_dated_event[other]
        & (np.maximum(began[one], began[other]) > np.minimum(by[one], by[other]))
    )
    sides_differ = (side[one] != Side.NONE) & (side[other] != Side.NONE) & (side[one] != side[other])
    return sides_differ | (dates_differ & (note[pairs.earlier] == note[pairs.later]))


def _cluster(pairs: Pairs, probability: Array, threshold: float) -> Array:
    """Each group's cluster. Of a pair, the smaller group seeks the other, and takes its likeliest partner alone."""
    profiles, (one, other) = pairs.profiles, pairs.groups
    size = profiles.groups.size
    seeker, target = np.where(size[one] < size[other], (one, other), (other, one))
    at = np.flatnonzero(probability >= threshold)
    at = at[np.lexsort((-probability[at], seeker[at]))]
    at = at[run_starts(seeker[at])]
    at = at[np.argsort(-probability[at], kind="stable")]

    began, by = profiles.began[0], profiles.began_by
    # The scorer has seen the dates of the pair itself, but not those of what either has joined since.
    must_agree = (np.maximum(began[seeker], began[target]) <= np.minimum(by[seeker], by[target]))[at]
    parent, side = list(range(len(size))), profiles.side.tolist()
    earliest, latest = np.where(profiles.brief >= 0.5, began, -np.inf).tolist(), by.tolist()

    def root(group: int) -> int:
        while parent[group] != group:
            parent[group] = parent[parent[group]]
            group = parent[group]
        return group

    joins = zip(seeker[at].tolist(), target[at].tolist(), must_agree.tolist(), strict=True)
    for first, second, is_bound in joins:
        first, second = root(first), root(second)
        start = max(earliest[first], earliest[second]), min(latest[first], latest[second])
        sides_differ = side[first] and side[second] and side[first] != side[second]
        if sides_differ or (is_bound and start[0] > start[1]):
            continue
        parent[first], side[second] = second, side[first] or side[second]
        earliest[second], latest[second] = start
    return np.array([root(group) for group in range(len(size))], dtype=np.int64)
