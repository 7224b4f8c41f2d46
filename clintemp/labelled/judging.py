"""Ties events to a chart's marks and entries to its facts, and says which entries are right."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from clintemp.core.arrays import Array, run_starts, take
from clintemp.core.labels import Standing
from clintemp.labelled.charts import Chart, ChartMark

TIGHT_DAYS = 7


class Verdict(IntEnum):
    RIGHT, JUNK, DOUBLE, FALSE, LEFT_OUT = range(5)


class Marked(NamedTuple):
    """One entry an event."""

    standing: Array
    fact: Array
    """A position among the facts of all the charts; -1 where it is no mention of one."""
    details: Array
    indication: Array
    stop_reason: Array
    """These three are its mark's."""
    mark: Array
    """A position in `numbered_marks`; -1 with none."""

    def at(self, index: Array) -> "Marked":
        return Marked(*(column[index] for column in self))


@dataclass(frozen=True, repr=False)
class Truth:
    """The facts of some charts, in order. Each interval is two rows: earliest and latest."""

    chart: Array
    names: Array
    known_start: Array
    known_end: Array
    start: Array
    end: Array
    is_ongoing: Array
    is_key: Array
    kind: Array

    @classmethod
    def of(cls, charts: Sequence[Chart]) -> Self:
        facts = [fact for chart in charts for fact in chart.facts]

        def column(name: str, dtype: type) -> Array:
            return np.array([getattr(fact, name) for fact in facts], dtype=dtype)

        names = ("known_start", "known_end", "start", "end")
        return cls(
            np.repeat(np.arange(len(charts)), [len(chart.facts) for chart in charts]),
            column("name", object),
            **{name: column(name, float).reshape(-1, 2).T for name in names},
            **{name: column(name, bool) for name in ("is_ongoing", "is_key")},
            kind=column("kind", int),
        )

    def at(self, index: Array) -> Self:
        """An index of -1 gives zeros."""
        padded = (
            np.concatenate([one, np.zeros((*one.shape[:-1], 1), one.dtype)], axis=-1)
            for one in vars(self).values()
        )
        return type(self)(*(column[..., index] for column in padded))


def meets(one: Array, other: Array) -> Array:
    return (one[0] <= other[1]) & (other[0] <= one[1])


def is_tight(bounds: Array, known: Array, days: int = TIGHT_DAYS) -> Array:
    """On each side that the reader bounds, within `days`, or half the reader's width, of that bound."""
    width = known[1] - known[0]
    allowed = np.maximum(days, np.where(np.isfinite(width), width / 2, 0))
    is_bounded = np.isfinite(known)
    distance = np.abs(bounds - np.where(is_bounded, known, 0))
    return (~is_bounded | (distance <= allowed)).all(axis=0)


def numbered_marks(charts: Sequence[Chart]) -> Iterator[tuple[tuple[str, str], ChartMark]]:
    """Each mark with its note's key, and with its facts as positions among those of all the charts."""
    facts_before = 0
    for chart in charts:
        for mark in chart.marks:
            facts = {name: getattr(mark, name) for name in ("fact", "indication", "stop_reason")}
            numbered = mark._replace(
                **{name: fact + facts_before for name, fact in facts.items() if fact >= 0}
            )
            yield (chart.patient_id, chart.notes[mark.note].note_id), numbered
        facts_before += len(chart.facts)


def mark_events(charts: Sequence[Chart], events: pa.Table) -> Marked:
    """An event has the mark on its head word or, failing that, one in its phrase that no head word has."""
    marks: list[ChartMark] = []
    numbers = defaultdict(list)
    for key, mark in numbered_marks(charts):
        numbers[key].append(len(marks))
        marks.append(mark)
    rows = defaultdict(list)
    for row, key in enumerate(
        zip(events["patient_id"].to_pylist(), events["note_id"].to_pylist(), strict=True)
    ):
        rows[key].append(row)

    columns = ("start_char", "end_char", "phrase_start_char", "phrase_end_char")
    offsets = np.column_stack([events[name].to_numpy() for name in columns])
    found = np.full(len(events), -1)
    for key in numbers.keys() & rows.keys():
        start, end = np.array([marks[number][1:3] for number in numbers[key]]).T
        head_start, head_end, phrase_start, phrase_end = offsets[rows[key]].T[:, :, None]
        on_head = (head_start < end) & (start < head_end)
        in_phrase = (phrase_start < end) & (start < phrase_end) & ~on_head.any(axis=0)
        fit = 2 * on_head + in_phrase
        found[rows[key]] = np.where(fit.any(axis=1), np.array(numbers[key])[fit.argmax(axis=1)], -1)

    def column(name: str, unmarked: int = -1) -> Array:
        return take(np.array([getattr(mark, name) for mark in marks], dtype=np.int64), found, unmarked)

    details = take(np.array([" ".join(mark.details) for mark in marks], dtype=object), found, "")
    reasons = column("indication"), column("stop_reason")
    return Marked(column("standing", Standing.NONE), column("fact"), details, *reasons, found)


def facts_of_entries(marked: Marked, entry: Array, count: int) -> tuple[Array, Array]:
    """Each entry's fact (-1 with none) and its verdict, dates aside. `entry` is each event's, or -1."""
    voting = (entry >= 0) & (marked.standing != Standing.NONE)
    ballots, votes = np.unique(np.array([entry[voting], marked.fact[voting]]), axis=1, return_counts=True)
    # A fact wins a tie with the marks that are neither required nor wrong.
    order = np.lexsort((ballots[1] < 0, -votes, ballots[0]))
    winner = order[run_starts(ballots[0][order])]
    voted = ballots[0][winner]
    fact, support = np.full(count, -1), np.zeros(count, dtype=np.int64)
    fact[voted], support[voted] = ballots[1][winner], votes[winner]

    verdict = np.full(count, Verdict.JUNK)
    verdict[voted] = np.where(fact[voted] >= 0, Verdict.DOUBLE, Verdict.LEFT_OUT)
    order = np.lexsort((-support, fact))
    verdict[order[run_starts(fact[order]) & (fact[order] >= 0)]] = Verdict.RIGHT
    return fact, verdict


def judge(truth: Truth, marked: Marked, entry: Array, start: Array, end: Array) -> tuple[Array, Array]:
    """Each entry's fact and verdict, given its bounds."""
    fact, verdict = facts_of_entries(marked, entry, start.shape[1])
    at = np.flatnonzero(verdict == Verdict.RIGHT)
    holds = meets(start[:, at], truth.start[:, fact[at]]) & meets(end[:, at], truth.end[:, fact[at]])
    wrongly_ended = truth.is_ongoing[fact[at]] & np.isfinite(end[1, at])
    verdict[at[~holds | wrongly_ended]] = Verdict.FALSE
    return fact, verdict
