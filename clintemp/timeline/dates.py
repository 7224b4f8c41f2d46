"""An entry's bounds, from the weighed evidence of its mentions.

Each day that some mention offers for a bound is a candidate. A logistic model reads how well it is supported and
contradicted, and the tightest candidate that is probably true becomes the bound.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clintemp.core.arrays import Array, Days, last_at_or_before, run_starts, take
from clintemp.core.claims import Bound, Offer
from clintemp.core.hashing import join
from clintemp.core.labels import DateBasis
from clintemp.models.blocks import AnyBlock, Block, DenseBlock, Features, bucket, grade, log_odds
from clintemp.models.model import Model
from clintemp.timeline.groups import Groups
from clintemp.timeline.profiles import Profiles, gap_grade

BOUND_TASKS = tuple(bound.column for bound in Bound)
NEEDED = {Bound.START_EARLIEST: 0.6, Bound.START_LATEST: 0.7, Bound.END_EARLIEST: 0.93, Bound.END_LATEST: 0.8}
"""The probability that each bound needs."""
_OPPOSITE = dict(
    zip(Bound, (Bound.START_LATEST, Bound.START_EARLIEST, Bound.END_LATEST, Bound.END_EARLIEST), strict=True)
)
_SURE, _GAIN, _NEAR_DAYS = 0.97, 0.03, 7
_SLIGHTEST = 0.05
_FIRM = 0.85
"""A mention that is this sure of a date, and is overruled, makes a conflict."""
_DAY_BITS = 23
"""Enough for every day of the calendar, counted from 1970 in either direction."""


@dataclass(repr=False)
class Candidates:
    """The distinct days offered for one bound: by group, and tightest first."""

    bound: Bound
    group: Array
    day: Days
    source: Array
    """Of the likeliest offer: its place in `Claims.offers`, and then its mention, probability and basis."""
    mention: Array
    probability: Array
    basis: Array
    support: Array
    """The sum of its offers' probabilities, in hundredths, so that running totals are exact."""

    def __len__(self) -> int:
        return len(self.group)

    @classmethod
    def of(cls, bound: Bound, profiles: Profiles, is_copy: Array) -> "Candidates":
        claims = profiles.mentions.claims
        columns = []
        offers = claims.offers(bound)
        if bound == Bound.START_EARLIEST:
            # What is recent, and in no earlier note, may have begun since the note before.
            is_first = profiles.first_day[profiles.groups.of] == claims.today
            offers.append(
                Offer(profiles.mentions.previous_note_day, claims.recent * is_first, DateBasis.NOTE_DATE)
            )
        for source, offer in enumerate(offers):
            basis = np.broadcast_to(offer.basis, offer.day.shape)
            # "Two days ago" in a copied sentence counts from the day on which it was first written.
            is_stale = is_copy & np.isin(basis, (DateBasis.RELATIVE_DATE, DateBasis.DURATION))
            at = np.flatnonzero(np.isfinite(offer.day) & (offer.probability >= _SLIGHTEST) & ~is_stale)
            probability = offer.probability[at] * np.sqrt(claims.fact[at])
            columns.append((offer.day[at], np.full(len(at), source), at, probability, basis[at]))
        day, sources, mention, probability, basis = map(np.concatenate, zip(*columns, strict=True))
        group = profiles.groups.of[mention]
        key = _sort_key(group, day, bound)
        order = np.lexsort((-probability, key))
        is_best = run_starts(key[order])
        support = np.bincount(np.cumsum(is_best) - 1, np.round(100 * probability[order])).astype(np.int64)
        best = order[is_best]
        return cls(
            bound,
            group[best],
            day[best],
            sources[best],
            mention[best],
            probability[best],
            basis[best],
            support,
        )

    @cached_property
    def _running(self) -> Array:
        return np.append(0, np.cumsum(self.support))

    def tighter_than(self, group: Array, day: Days) -> tuple[Array, Array]:
        """For a day of each group: the support for all that are tighter, and the tightest's distance in days."""
        first = np.searchsorted(self.group, group)
        stop = np.searchsorted(_sort_key(self.group, self.day, self.bound), _sort_key(group, day, self.bound))
        tightest = take(self.day, np.where(stop > first, first, -1), np.nan)
        return (self._running[stop] - self._running[first]) / 100, np.abs(tightest - day)


def _sort_key(group: Array, day: Days, bound: Bound) -> Array:
    return (group << _DAY_BITS) - (day * bound.sign).astype(np.int64)


class Evidence(NamedTuple):
    """The candidates for one bound, with all that they are weighed against."""

    own: Candidates
    others: dict[Bound, Candidates]
    profiles: Profiles


def gather_evidence(profiles: Profiles) -> dict[Bound, Evidence]:
    mentions, groups = profiles.mentions, profiles.groups
    wordings = Groups.of_labels(groups.of << 32 | mentions.time_hash)
    is_copy = (mentions.time_hash != 0) & (
        mentions.claims.today > mentions.claims.today[wordings.first][wordings.of]
    )
    candidates = {bound: Candidates.of(bound, profiles, is_copy) for bound in Bound}
    return {bound: Evidence(own, candidates, profiles) for bound, own in candidates.items()}


def _support_grade(support: Array) -> Array:
    return np.searchsorted([0.05, 0.25, 0.5, 0.8, 1.2, 2, 4], support)


def _weighing(evidence: Evidence, window: int) -> Iterator[AnyBlock]:
    own, others, profiles = evidence
    mentions, group, day, source = profiles.mentions, own.group, own.day, own.source
    kind, sort, sure = profiles.fact_kind[group], profiles.sort[group], grade(own.probability, 8)
    tighter, _ = own.tighter_than(group, day)
    against, against_days = others[_OPPOSITE[own.bound]].tighter_than(group, day)
    support = own.support / 100
    agreeing = support + tighter
    odds = log_odds(own.probability)
    dense = np.column_stack([odds, *(2 * np.log1p(total) for total in (support, tighter, against))])
    yield DenseBlock("evidence", dense.astype(np.float32))
    yield DenseBlock(
        "evidence by source", (odds[:, None] / 2 * (source[:, None] == np.arange(4))).astype(np.float32)
    )

    first = profiles.groups.first[group]
    from_first, from_last = (
        gap_grade(day - profiles.first_day[group]),
        gap_grade(day - profiles.last_day[group]),
    )
    since_previous = gap_grade(profiles.first_day[group] - mentions.previous_note_day[first])
    in_first_note = mentions.note[own.mention] == mentions.note[first]
    rank = np.minimum(np.arange(len(own)) - last_at_or_before(run_starts(group)), 3)
    opposite = mentions.claims.stated[_OPPOSITE[own.bound], own.mention]
    is_exact = (source == 0) * (1 + np.isfinite(opposite) + (opposite == day))
    brief = grade(profiles.brief[group], 3)
    last_word = join(
        *(
            grade(values[profiles.groups.last[group]], 4)
            for values in (mentions.claims.current, mentions.claims.ended)
        )
    )
    yield Block(
        [
            ("source+sure+kind", join(source, sure // 2, kind)),
            ("source+sort", join(source, sort)),
            ("source+basis+sure", join(source, own.basis, sure // 2)),
            ("agreeing+against", join(_support_grade(agreeing), _support_grade(against))),
            ("against+days", join(_support_grade(against) // 2, gap_grade(against_days), kind)),
            ("against+source", join(_support_grade(against), source, sure // 4)),
            ("from first", join(from_first, source, kind)),
            ("from last", join(from_last, source, kind)),
            ("first note", join(in_first_note, source, sure // 2, sort)),
            ("since previous", join(since_previous, in_first_note, source, kind)),
            ("notes+support", join(bucket(profiles.note_count[group]) // 2, _support_grade(support), source)),
            ("share", join(grade(np.minimum(support / profiles.groups.size[group], 1)), source, kind)),
            ("rank", join(rank, source, _support_grade(tighter))),
            ("brief", join(brief, source, sure // 2)),
            ("last word", join(last_word, from_last >= 5, kind)),
            ("tense+bin", join(mentions.doc_time_rel[own.mention], mentions.time_bin[own.mention], source)),
            ("fact", join(grade(mentions.claims.fact[own.mention]), source, _support_grade(tighter) > 0)),
            ("exact", join(is_exact, sure // 2, kind)),
            ("exact+against", join(is_exact, _support_grade(support) // 2, _support_grade(against) // 2)),
            ("recent", join(grade(profiles.groups.most(mentions.claims.recent)[group]), source, kind)),
            ("concept", join(profiles.concept[group], source == 0)),
            ("section", join(mentions.section[own.mention], source, kind)),
        ]
    )


BOUND_FEATURES = Features[Evidence]({"weighing": _weighing})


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
    for bound, task in zip(Bound, BOUND_TASKS, strict=True):
        own = evidence[bound].own
        probability = scorer.chance(task, scorer(BOUND_FEATURES, evidence[bound], len(own))[task])
        at = _choose(own, probability)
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


def _choose(own: Candidates, probability: Array) -> Array:
    """Each group's tightest candidate that is probable enough or, short of being sure, a safer one near it."""
    passes = probability >= NEEDED[own.bound]
    if own.bound == Bound.START_LATEST:
        # Whatever the notes record had begun by the last of them.
        passes |= run_starts(own.group[::-1])[::-1]
    tightest = last_at_or_before(passes & _first_of_group(passes, own.group))
    is_near = (
        (tightest >= 0)
        & (own.group[tightest] == own.group)
        & (np.abs(own.day - own.day[tightest]) <= _NEAR_DAYS)
    )
    at = np.flatnonzero(is_near)
    # A few days of width cost a reader less than a false date, so only a real gain in safety moves the bound.
    merit = np.minimum(probability[at], _SURE) + _GAIN * (at == tightest[at])
    at = at[np.lexsort((-merit, own.group[at]))]
    return at[run_starts(own.group[at])]


def _first_of_group(chosen: Array, group: Array) -> Array:
    at = np.flatnonzero(chosen)
    is_first = np.zeros(len(chosen), dtype=bool)
    is_first[at[run_starts(group[at])]] = True
    return is_first


def _overruled(evidence: dict[Bound, Evidence], start: Array) -> Array:
    """Where a mention firmly states a start that the bounds exclude, or two state starts that exclude each other."""
    firm = []
    for bound in (Bound.START_EARLIEST, Bound.START_LATEST):
        own = evidence[bound].own
        at = (own.basis == DateBasis.DATE) & (own.source == 0) & (own.probability >= _FIRM)
        tightest = start[bound] * bound.sign
        np.maximum.at(tightest, own.group[at], own.day[at] * bound.sign)
        firm.append(tightest * bound.sign)
    return firm[0] > firm[1]
