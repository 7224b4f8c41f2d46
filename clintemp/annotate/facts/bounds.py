"""When each mention began and ended, as far as its own note says."""

import numpy as np

from clintemp.annotate.facts.reading import Reading
from clintemp.core.arrays import Array, take
from clintemp.core.claims import Bound, Claims
from clintemp.core.labels import DateBasis, DocTimeRel, Kind, Relation, Standing

_SURE = 0.6
"""The probability that a bound needs."""


def bound_mentions(reading: Reading, claims: Claims) -> tuple[Array, Array]:
    """The bounds, as a row for each `Bound` with infinite days where there is none, and their basis."""
    bounds, bases = np.array([_tightest(claims, bound) for bound in Bound]).transpose(1, 0, 2)
    start, end = bounds[:2], bounds[2:]
    start[0, start[0] > start[1]] = -np.inf
    is_brief = claims.brief >= _SURE
    end[:, is_brief] = start[:, is_brief]
    end[0] = np.maximum(end[0], start[0])
    end[1, end[1] < np.maximum(end[0], start[1])] = np.inf
    basis = np.where(np.isfinite(start[0]), bases[0], bases[1]).astype(np.int64)

    # The models of facts have not learned to date anything else, such as a plan or a laboratory value.
    other = claims.standing != Standing.FACT
    linked, linked_basis = _by_links(reading)
    return np.where(other, linked, bounds), np.where(other, linked_basis, basis)


def _tightest(claims: Claims, bound: Bound) -> tuple[Array, Array]:
    best, basis = np.full(len(claims.fact), -np.inf), np.full(len(claims.fact), DateBasis.NONE)
    for offer in claims.offers(bound):
        is_tighter = (offer.probability >= _SURE) & (offer.day * bound.sign > best)
        best = np.where(is_tighter, offer.day * bound.sign, best)
        basis = np.where(is_tighter, offer.basis, basis)
    return best * bound.sign, basis


def _by_links(reading: Reading) -> tuple[Array, Array]:
    """From the date that an event is within or begins on, and else from the note's date and its tense."""
    events, values, today = reading.events, reading.times.values, reading.today
    time, link = reading.linked_time
    time = np.where(np.isin(link // 2, (Relation.CONTAINS, Relation.BEGINS_ON)), time, -1)
    earliest, latest = take(values.earliest, time, np.nan), take(values.latest, time, np.nan)
    is_planned = events.doc_time_rel == DocTimeRel.AFTER
    is_dated = np.where(is_planned, latest >= today, (earliest <= today) | np.isnan(today)) & ~np.isnan(
        latest
    )
    earliest, latest = np.where(is_dated, earliest, np.nan), np.where(is_dated, latest, np.nan)

    # A value was measured on its day, but a finding may be older than the day on which it was seen.
    is_test, is_today = events.kind == Kind.TEST, events.doc_time_rel == DocTimeRel.OVERLAP
    began = np.where(is_test | is_planned | (link // 2 == Relation.BEGINS_ON), earliest, np.nan)
    began = np.where(is_planned | (is_test & is_today & ~is_dated), np.fmax(began, today), began)
    by = np.where(is_planned, latest, np.fmin(latest, today))
    goes_on = is_today | (events.doc_time_rel == DocTimeRel.BEFORE_OVERLAP)
    lasted = np.where(goes_on & ~is_test, today, np.fmax(began, earliest))
    bounds = np.array([began, by, lasted, np.where(is_test, by, np.nan)])

    of_time = np.where(take(values.is_relative, time, False), DateBasis.RELATIVE_DATE, DateBasis.DATE)
    basis = np.select([is_dated, ~np.isnan(today)], [of_time, DateBasis.NOTE_DATE], DateBasis.NONE)
    unbounded = np.array([[-np.inf * bound.sign] for bound in Bound])
    return np.where(np.isnan(bounds), unbounded, bounds), basis
