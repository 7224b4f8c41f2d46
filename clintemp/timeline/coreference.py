"""Which mentions are one fact: a pair scorer, and clustering under the constraints of dates and sides."""

import numpy as np

from clintemp.core.arrays import Array, run_starts
from clintemp.core.labels import Course
from clintemp.models.model import Model
from clintemp.timeline.clusters import LONGEST_LULL, Clusters, differ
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
_MENTIONS_AT_ONCE = 50_000
_SURE_OF_DATE = 0.75
_MISREMEMBERED_DAYS = 366
"""How far apart two notes may date one episode."""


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
    pairs = find_pairs(profiles)
    probability = _score(pairs, task, model)
    probability[_must_join(pairs)] = 1
    groups = Groups.of_labels(_cluster(pairs, probability, threshold)[profiles.groups.of])

    joined = Profiles(profiles.mentions, groups)
    at = np.flatnonzero(groups.of[pairs.earlier] != groups.of[pairs.later])
    left = Pairs(joined, pairs.earlier[at], pairs.later[at])
    (one, other), doubled = left.groups, np.zeros(len(groups))
    smaller = np.where(groups.size[one] < groups.size[other], one, other)
    np.maximum.at(doubled, smaller, probability[at] * ~_must_differ(left))
    return joined, doubled


def _score(pairs: Pairs, task: str, model: Model) -> Array:
    """In slices, to bound memory. A mention's pairs stay together, as they are weighed against each other."""
    scorer, probability = model.scorer(task), np.zeros(len(pairs), dtype=np.float32)
    slices = pairs.later // _MENTIONS_AT_ONCE
    for number in range(slices.max(initial=-1) + 1):
        at = np.flatnonzero(slices == number)
        some = pairs if len(at) == len(pairs) else Pairs(pairs.profiles, pairs.earlier[at], pairs.later[at])
        scores = scorer(PAIR_FEATURES, some, len(some))[task]
        probability[at] = scorer.chance(task, scores) * ~_must_differ(some)
    return probability


def _must_differ(pairs: Pairs) -> Array:
    """Left is not right, stage 2 is not stage 4, and episodes with different dates are two.

    Nor are two listed concepts one because a vague word, such as "lesion", stands for both.
    """
    profiles, (one, other) = pairs.profiles, pairs.groups
    side, note = profiles.side, profiles.mentions.note
    is_dated_event = profiles.is_episode & (profiles.began[1] >= _SURE_OF_DATE)
    is_once = profiles.mentions.course[pairs.later] == Course.ONCE
    across_notes = np.where(is_once, np.inf, _MISREMEMBERED_DAYS)
    allowed = np.where(note[pairs.earlier] == note[pairs.later], 0, across_notes)
    dates_differ = is_dated_event[one] & is_dated_event[other] & (pairs.start_gap > allowed)
    listed = profiles.listed_concept
    is_bridge = _is_vague(pairs) & differ(listed[one], listed[other])
    stages_differ = differ(profiles.stage[one], profiles.stage[other])
    bouts_differ = (
        profiles.is_acute[one] & profiles.is_acute[other] & (pairs.days_between_bouts > LONGEST_LULL)
    )
    return differ(side[one], side[other]) | stages_differ | bouts_differ | is_bridge | dates_differ


def _is_vague(pairs: Pairs) -> Array:
    is_listed = pairs.profiles.mentions.is_listed
    return ~(is_listed[pairs.earlier] & is_listed[pairs.later])


def _must_join(pairs: Pairs) -> Array:
    """A patient dies once, and a pasted "two days ago" is no new episode, whatever days they give."""
    profiles, (one, other), mentions = pairs.profiles, pairs.groups, pairs.profiles.mentions
    is_death = profiles.is_death & (profiles.fact >= 0.5)
    is_same = profiles.concept[one] == profiles.concept[other]
    return (is_death[one] & is_death[other]) | (is_same & pairs.copied(mentions.time_hash))


def _cluster(pairs: Pairs, probability: Array, threshold: float) -> Array:
    """Each group's cluster. Of a pair, the smaller group seeks the other, and takes its likeliest partner alone."""
    profiles, (one, other) = pairs.profiles, pairs.groups
    size = profiles.groups.size
    seeker, target = np.where(size[one] < size[other], (one, other), (other, one))
    at = np.flatnonzero(probability >= threshold)
    at = at[np.lexsort((-probability[at], seeker[at]))]
    at = at[run_starts(seeker[at])]
    at = at[np.argsort(-probability[at], kind="stable")]

    clusters = Clusters(profiles)
    # The scorer has seen the dates of the pair itself, but not those of what either has joined since.
    columns = (seeker[at], target[at], pairs.start_gap[at] <= 0, _is_vague(pairs)[at])
    for first, second, starts_agree, is_vague in zip(*(column.tolist() for column in columns), strict=True):
        clusters.join(first, second, starts_agree, is_vague)
    return clusters.labels()
