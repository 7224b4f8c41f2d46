"""The days that an entry's mentions offer for each of its bounds, and the features that weigh them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from clintemp.core.arrays import Array, Days, place_in_run, run_starts, take
from clintemp.core.claims import Bound, Offer
from clintemp.core.hashing import join
from clintemp.core.labels import DateBasis, FactKind
from clintemp.models.blocks import AnyBlock, Block, DenseBlock, Features, bucket, grade, log_odds
from clintemp.timeline.groups import Groups
from clintemp.timeline.profiles import Profiles, gap_grade

_SLIGHTEST = 0.05
_SOURCES = 6
_DAY_BITS = 23
"""Enough for every day of the calendar, counted from 1970 in either direction."""


class Support(NamedTuple):
    """Of some candidates: the sum and the greatest of their offers' probabilities."""

    total: Array
    most: Array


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
    stated: Array
    """The greatest probability with which a time in the text offers it."""

    def __len__(self) -> int:
        return len(self.group)

    @classmethod
    def of(cls, bound: Bound, profiles: Profiles, is_copy: Array) -> Self:
        claims = profiles.mentions.claims
        columns = []
        offers = claims.offers(bound)
        if bound == Bound.START_EARLIEST:
            # What is recent, undated and in no earlier note may have begun since the note before.
            is_first = profiles.first_day[profiles.groups.of] == claims.today
            is_fresh = claims.recent * (1 - claims.stated_probability[bound]) * is_first
            offers.append(Offer(profiles.mentions.previous_note_day, is_fresh, DateBasis.NOTE_DATE))
        elif not bound.is_of_start:
            offers += _planned_ends(bound, profiles)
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
        stated = np.zeros(len(support))
        np.maximum.at(stated, np.cumsum(is_best) - 1, (probability * (sources == 0))[order])
        at = order[is_best]
        return cls(
            bound, group[at], day[at], sources[at], mention[at], probability[at], basis[at], support, stated
        )

    @cached_property
    def _keys(self) -> Array:
        return _sort_key(self.group, self.day, self.bound)

    def tighter_than(self, group: Array, day: Days) -> Support:
        """For a day of each group, the support for the group's candidates that are tighter."""
        first = np.searchsorted(self.group, group)
        stop = np.searchsorted(self._keys, _sort_key(group, day, self.bound))
        running = np.append(0, np.cumsum(self.support))
        # The group's number in the high bits makes one running maximum start afresh for each.
        highest = np.maximum.accumulate(self.group << 8 | (100 * self.probability).astype(np.int64)) & 0xFF
        return Support(
            (running[stop] - running[first]) / 100, take(highest, np.where(stop > first, stop - 1, -1)) / 100
        )

    def probability_of(self, group: Array, day: Days) -> Array:
        """0 where the group has no such candidate."""
        key = _sort_key(group, day, self.bound)
        at = np.searchsorted(self._keys, key, side="right") - 1
        return take(self.probability, at) * (take(self._keys, at) == key)


def _planned_ends(bound: Bound, profiles: Profiles) -> list[Offer]:
    """By a course's length, and by the day named for its end. Each counts once the notes have passed it."""
    mentions, group = profiles.mentions, profiles.groups.of
    start = (profiles.began[0] - 1 if bound == Bound.END_EARLIEST else profiles.began_by)[group]
    is_over = profiles.groups.most(mentions.claims.ended)[group]
    return [
        Offer(np.where(day <= mentions.last_note_day, day, np.nan), 0.55 + 0.4 * is_over, basis)
        for day, basis in (
            (start + mentions.course_days, DateBasis.DURATION),
            (mentions.planned_end, DateBasis.DATE),
        )
    ]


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


def _total_grade(total: Array) -> Array:
    return np.searchsorted([0.05, 0.25, 0.5, 0.8, 1.2, 2, 4], total)


def _support(evidence: Evidence, window: int) -> Iterator[AnyBlock]:
    """What speaks for the day, for a tighter one, for the same day as the other bound, and against it."""
    own, others, profiles = evidence
    group, day, source, kind = own.group, own.day, own.source, profiles.fact_kind[own.group]
    opposite = others[own.bound.opposite]
    tighter, against = own.tighter_than(group, day), opposite.tighter_than(group, day)
    far_against = opposite.tighter_than(group, day - 7 * own.bound.sign)
    same, total = opposite.probability_of(group, day), own.support / 100
    probabilities = (own.probability, tighter.most, against.most, far_against.most, same)
    totals = (total, tighter.total, against.total)
    yield DenseBlock(
        "support", np.column_stack([*map(log_odds, probabilities), *np.log1p(totals)]).astype(np.float32)
    )
    is_source = source[:, None] == np.arange(_SOURCES)
    yield DenseBlock("support by source", log_odds(own.probability)[:, None] / 2 * is_source)
    sure, opposed = grade(own.probability), grade(against.most, 8)
    rank = np.minimum(place_in_run(run_starts(group)), 3)
    yield Block(
        [
            ("source+sure+kind", join(source, sure, kind)),
            ("source+basis", join(source, own.basis)),
            ("sure+opposed", join(grade(np.maximum(own.probability, tighter.most)), opposed)),
            ("opposed+source", join(opposed, source)),
            ("opposed+kind", join(opposed // 2, grade(far_against.most, 3), kind)),
            ("totals", join(_total_grade(total + tighter.total), _total_grade(against.total))),
            ("same+kind", join(grade(same, 4), source, kind)),
            ("tighter", join(grade(tighter.most), source, rank)),
            ("share", join(grade(np.minimum(total / profiles.groups.size[group], 1)), source, kind)),
        ]
    )


def _history(evidence: Evidence, window: int) -> Iterator[AnyBlock]:
    """Where the day lies among the entry's notes, and how the entry was first and last told."""
    own, _, profiles = evidence
    mentions, groups, claims = profiles.mentions, profiles.groups, profiles.mentions.claims
    group, source, kind = own.group, own.source, profiles.fact_kind[own.group]
    first, last = groups.first[group], groups.last[group]
    judgements = [claims.new[first], groups.least(claims.recent)[group], claims.fact[first]]
    judgements += [claims.fact[own.mention], claims.current[last], claims.ended[last]]
    yield DenseBlock("history", log_odds(np.column_stack(judgements)) / 2)

    from_first, from_last = (
        gap_grade(own.day - days[group]) for days in (profiles.first_day, profiles.last_day)
    )
    since_previous = gap_grade(profiles.first_day[group] - mentions.previous_note_day[first])
    in_first_note = mentions.note[own.mention] == mentions.note[first]
    started = groups.most(claims.started, mentions.note == mentions.note[groups.first][groups.of])[group]
    side_of_first = np.sign(np.nan_to_num(own.day - profiles.first_day[group])).astype(np.int64)
    yield Block(
        [
            ("source+sort", join(source, profiles.sort[group])),
            ("from first", from_first),
            ("from first+source", join(from_first, source)),
            ("from last", join(from_last, source)),
            ("first mention", join(side_of_first, grade(claims.fact[first]), source)),
            ("first new", join(side_of_first, grade(claims.new[first]), kind)),
            ("first started", join(side_of_first, grade(started), source, kind == FactKind.DRUG)),
            (
                "stopped",
                join(
                    grade(claims.stopped[own.mention]),
                    grade(claims.stopped[last], 3),
                    source,
                    kind == FactKind.DRUG,
                ),
            ),
            ("first bin", join(mentions.time_bin[first], side_of_first, kind)),
            ("first note", join(in_first_note, source, kind)),
            ("since previous", join(since_previous, in_first_note, source)),
            (
                "note size",
                join(
                    np.searchsorted([8, 24], mentions.note_size[own.mention]),
                    source,
                    grade(own.probability, 3),
                ),
            ),
            ("notes", join(bucket(profiles.note_count[group]) // 2, source)),
            ("brief", join(grade(profiles.brief[group], 3), source)),
            (
                "last word",
                join(grade(claims.current[last], 3), grade(claims.ended[last], 3), from_last >= 5, kind),
            ),
            ("section", join(mentions.section[own.mention], source)),
        ]
    )


def _course(evidence: Evidence, window: int) -> Iterator[AnyBlock]:
    """For drugs alone: the day against the course's stop, and what the mention that offers it says."""
    own, others, profiles = evidence
    mentions, groups, claims = profiles.mentions, profiles.groups, profiles.mentions.claims
    group, source, at = own.group, own.source, own.mention
    is_drug = profiles.fact_kind[group] == FactKind.DRUG
    against = others[own.bound.opposite].tighter_than(group, own.day)
    same = others[own.bound.opposite].probability_of(group, own.day)
    said = (own.probability, against.most, same, claims.stopped[at], claims.started[at], claims.ended[at])
    yield DenseBlock("course", log_odds(np.column_stack(said)) / 2 * is_drug[:, None])
    stop_day = groups.least(claims.today, claims.stopped >= 0.5)[group]
    from_stop, from_start = gap_grade(own.day - stop_day), gap_grade(own.day - profiles.began_by[group])
    restarted = groups.most(
        claims.started, claims.today > groups.least(claims.today, claims.stopped >= 0.5)[groups.of]
    )
    is_seen_later = groups.most(claims.today, claims.current >= 0.5)[group] > own.day
    columns = [
        ("from stop", join(from_stop, source, restarted[group] >= 0.5)),
        (
            "from stop+section",
            join(np.sign(np.nan_to_num(own.day - stop_day)).astype(np.int64), mentions.section[at]),
        ),
        ("from start", join(from_start, source, grade(claims.stopped[at], 2))),
        ("says", join(source, grade(claims.stopped[at], 3), grade(claims.held[at], 2), grade(same, 3))),
        ("seen later", join(source, is_seen_later, grade(claims.stopped[at], 3), restarted[group] >= 0.5)),
        ("drug", join(source, profiles.concept[group])),
        ("chart's end", join(source, gap_grade(mentions.last_note_day[at] - own.day), is_seen_later)),
    ]
    yield Block([(name, column * is_drug) for name, column in columns])


BOUND_FEATURES = Features[Evidence]({"support": _support, "history": _history, "course": _course})
