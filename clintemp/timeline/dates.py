"""An entry's bounds, from the weighed evidence of its mentions.

Each day that some mention offers for a bound is a candidate. A logistic model reads how well it is supported and
contradicted, and the tightest candidate that is probably true becomes the bound.
"""

from dataclasses import dataclass

import numpy as np

from clintemp.core.arrays import Array, first_of_each, last_at_or_before, run_starts
from clintemp.core.claims import Bound
from clintemp.core.labels import DateBasis, FactKind
from clintemp.models.model import Model
from clintemp.timeline.evidence import BOUND_FEATURES, Evidence, gather_evidence
from clintemp.timeline.profiles import Profiles

BOUND_TASKS = tuple(bound.column for bound in Bound)
NEEDED = {
    Bound.START_EARLIEST: 0.72,
    Bound.START_LATEST: 0.72,
    Bound.END_EARLIEST: 0.94,
    Bound.END_LATEST: 0.9,
}
"""The probability that each bound needs."""
NEEDED_BY_DRUGS = {"stop": 0.65, "before stop": 0.7}
"""The same for the latest and the earliest end of a course that has stopped."""
_SUPPORTED, _PLAIN = 0.5, 0.75
"""How sure a mention must be of a day for the text to support it, and to state it plainly."""
_NEAR_DAYS, _GAIN, _SURE = 7, 0.01, 0.97
"""A bound gives way to a candidate this near that is likelier by this much, unless it is this sure already."""
_MAJORITY = 1.5
"""A disputed start needs this many times the support of what contradicts it."""
_ROUNDED = (DateBasis.RELATIVE_DATE, DateBasis.DURATION, DateBasis.AGE)


@dataclass(frozen=True, repr=False)
class Dates:
    """One entry a group."""

    bounds: Array
    """A row for each `Bound`. Unbounded days are infinite."""
    probability: Array
    """Likewise. An open bound is certain."""
    basis: Array
    conflict: Array


def date_entries(profiles: Profiles, model: Model) -> Dates:
    scorer, count = model.scorer(*BOUND_TASKS), len(profiles.groups)
    bounds = np.array([np.full(count, -np.inf * bound.sign) for bound in Bound])
    sureness, bases = np.ones(bounds.shape), np.full(bounds.shape, DateBasis.NONE)
    evidence = gather_evidence(profiles)
    for bound in (Bound.START_EARLIEST, Bound.START_LATEST, Bound.END_LATEST, Bound.END_EARLIEST):
        own, task = evidence[bound].own, bound.column
        probability = scorer.chance(task, scorer(BOUND_FEATURES, evidence[bound], len(own))[task])
        at = _choose(evidence[bound], probability, _needed(evidence[bound], bounds[Bound.END_LATEST]))
        chosen = bound, own.group[at]
        bounds[chosen], sureness[chosen], bases[chosen] = own.day[at], probability[at], own.basis[at]

    start, end = bounds[:2], bounds[2:]
    crossed = start[0] > start[1]
    start[0, crossed] = -np.inf
    is_brief = profiles.brief >= NEEDED[Bound.END_LATEST]
    end[:, is_brief], sureness[2:, is_brief] = start[:, is_brief], 1
    end[0] = np.maximum(end[0], start[0])
    end[1, end[1] < np.maximum(end[0], start[1])] = np.inf
    basis = np.where(np.isfinite(start[0]), np.minimum(bases[0], bases[1]), bases[1])
    return Dates(bounds, sureness, basis, crossed | _overruled(evidence, start))


def _needed(evidence: Evidence, ended_by: Array) -> Array:
    """The probability that each candidate needs. Nothing is seen after a course's stop, though a list may say so."""
    own = evidence.own
    needed = np.full(len(own), NEEDED[own.bound])
    is_drug = evidence.profiles.fact_kind[own.group] == FactKind.DRUG
    if own.bound == Bound.END_LATEST:
        needed[is_drug] = NEEDED_BY_DRUGS["stop"]
    if own.bound == Bound.END_EARLIEST:
        stop = ended_by[own.group]
        needed[is_drug & np.isfinite(stop)] = NEEDED_BY_DRUGS["before stop"]
        needed[is_drug & (own.day > stop)] = np.inf
    return needed


def _passes(evidence: Evidence, is_likely: Array, probability: Array, is_plain: Array) -> Array:
    own = evidence.own
    # A far-off day that no mention speaks for may well be a true bound, but the text does not support it.
    passes = is_likely & (own.probability >= _SUPPORTED)
    if own.bound.is_of_start:
        # A plain statement stands unless another contradicts it, and then only the clearly better attested does.
        against = evidence.others[own.bound.opposite].tighter_than(own.group, own.day)
        support = own.support / 100 + own.tighter_than(own.group, own.day).total
        is_disputed = against.most >= _PLAIN
        passes |= is_plain & ~is_disputed & (probability >= 0.5)
        passes &= ~is_disputed | (support > _MAJORITY * against.total)
    if own.bound == Bound.START_LATEST:
        # Whatever the notes record had begun by the last of them.
        passes |= run_starts(own.group[::-1])[::-1]
    return passes


def _choose(evidence: Evidence, probability: Array, needed: Array) -> Array:
    """Each group's tightest candidate that passes or, short of being sure, a safer one near it."""
    own = evidence.own
    is_stay = (own.basis == DateBasis.STAY) & (evidence.profiles.fact_kind[own.group] == FactKind.ENCOUNTER)
    is_plain = np.where(is_stay, own.probability, own.stated) >= _PLAIN
    passes = _passes(evidence, probability >= needed, probability, is_plain)
    tightest = last_at_or_before(first_of_each(passes, own.group))
    is_near = (
        (tightest >= 0)
        & (own.group[tightest] == own.group)
        & (np.abs(own.day - own.day[tightest]) <= _NEAR_DAYS)
    )
    # A day that the text plainly states stays as it is.
    at = np.flatnonzero(is_near & (~is_plain[tightest] | (tightest == np.arange(len(own)))))
    # A few days of width cost a reader less than a false date, so only a real gain in safety moves the bound.
    merit = np.minimum(probability[at], _SURE) + _GAIN * (at == tightest[at])
    at = at[np.lexsort((-merit, own.group[at]))]
    return at[run_starts(own.group[at])]


def _overruled(evidence: dict[Bound, Evidence], start: Array) -> Array:
    """Where a mention plainly states a start that the bounds exclude, or two state starts that exclude each other."""
    stated = []
    for bound in (Bound.START_EARLIEST, Bound.START_LATEST):
        own = evidence[bound].own
        at = ~np.isin(own.basis, _ROUNDED) & (own.stated >= _PLAIN)
        tightest = start[bound] * bound.sign
        np.maximum.at(tightest, own.group[at], own.day[at] * bound.sign)
        stated.append(tightest * bound.sign)
    return stated[0] > stated[1]
