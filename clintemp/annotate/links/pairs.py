"""Which pairs of events and times may be linked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.mentions import Events, Times
from clintemp.core.arrays import (
    Array,
    first_at_or_after,
    first_of_each,
    is_in,
    last_at_or_before,
    ranges,
    run_starts,
    take,
)
from clintemp.core.labels import EventType, Kind, Section, TimeClass

_TIMES_EACH_SIDE = 3
_NEIGHBOURS = 3
_WORKUPS = (
    "exam examination evaluation workup work-up tests investigations studies labs laboratories results "
    "presentation admission arrival follow-up followup"
)
_OPERATIONS = "surgery operation procedure biopsy autopsy repair resection exploration operated"
_SURGICAL_ENDINGS = "tomy asty copy aphy"
_REPORT_SECTIONS = np.sort([Section.PROCEDURE, Section.FINDINGS, Section.EXAM, Section.ASSESSMENT])
_STEP_WORDS = "then subsequently later thereafter afterwards eventually finally next following after since"


@dataclass
class Nodes:
    """Events and then times, as the ends of links."""

    batch: Batch
    events: Events
    times: Times

    @cached_property
    def first(self) -> Array:
        return np.concatenate([self.events.first, self.times.first])

    @cached_property
    def last(self) -> Array:
        return np.concatenate([self.events.last, self.times.last])

    @cached_property
    def sort(self) -> Array:
        """An event's kind or type, or a time's class."""
        events = self.events
        of_events = np.where(events.event_type == EventType.NA, events.kind, len(Kind) + events.event_type)
        return np.concatenate([of_events, 8 + self.times.time_class])

    @cached_property
    def word(self) -> Array:
        return self.batch.of_tokens("form")[self.last]

    @cached_property
    def lead(self) -> Array:
        """The word that introduces the node: a time's preposition, or what precedes an event's phrase."""
        batch = self.batch
        before = np.concatenate([batch.chunk_first[self.events.first], self.times.first]) - 1
        before -= batch.tokens.among("about approximately around nearly almost ~ [** the")[before]
        return np.where(before >= batch.sentence_first[self.first], batch.of_tokens("form")[before], 0)

    @cached_property
    def counts(self) -> dict[str, Array]:
        """Running counts over tokens, whose differences say what lies between two nodes."""
        batch, events, times = self.batch, self.events, self.times
        clauses = clauses_of(batch)

        def running(at: Array) -> Array:
            return np.cumsum(np.bincount(at, minlength=len(batch.tokens)))

        return {
            "events": running(events.first),
            "tests": running(events.first[events.kind == Kind.TEST]),
            "reports": running(events.first[events.event_type == EventType.EVIDENTIAL]),
            "dates": running(times.first[times.time_class <= TimeClass.DURATION]),
            "steps": np.cumsum(batch.tokens.among(_STEP_WORDS)),
            "verbs": clauses.finite_count,
            "breaks": clauses.break_count,
            "commas": clauses.comma_count,
            "brackets": clauses.bracket_count,
        }


@dataclass
class Pairs:
    """Nodes in text order."""

    nodes: Nodes
    left: Array
    right: Array
    reasons: Array
    """A bit for each rule that proposed the pair."""

    def __len__(self) -> int:
        return len(self.left)

    def part(self, rows: slice) -> "Pairs":
        return Pairs(self.nodes, self.left[rows], self.right[rows], self.reasons[rows])

    @cached_property
    def sorts(self) -> Array:
        return self.nodes.sort[self.left] * 16 + self.nodes.sort[self.right]

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """The tokens that face each other."""
        return self.nodes.last[self.left], self.nodes.first[self.right]

    @cached_property
    def forward(self) -> tuple[Array, Array]:
        """The source and target of a forward link: the event before the time, or the earlier event."""
        return np.minimum(self.left, self.right), np.maximum(self.left, self.right)

    @cached_property
    def sentences(self) -> Array:
        start, stop = self.ends
        return self.nodes.batch.sentence[stop] - self.nodes.batch.sentence[start]

    def between(self, name: str, most: int) -> Array:
        return np.minimum(self._between[name], most)

    @cached_property
    def _between(self) -> dict[str, Array]:
        start, stop = self.ends
        inner = np.maximum(stop - 1, start)
        return {name: counts[inner] - counts[start] for name, counts in self.nodes.counts.items()}


def _pairs(nodes: Nodes, candidates: list[tuple[Array, Array]]) -> Pairs:
    one, other = (np.concatenate(side) for side in zip(*candidates, strict=True))
    swap = nodes.first[one] > nodes.first[other]
    rule = np.repeat(np.arange(len(candidates)), [len(side) for side, _ in candidates])
    keys = np.sort(np.where(swap, other, one) << 36 | np.where(swap, one, other) << 8 | rule)
    first = np.flatnonzero(run_starts(keys >> 8))
    reasons = np.bitwise_or.reduceat(1 << (keys & 0xFF), first)
    return Pairs(nodes, keys[first] >> 36, keys[first] >> 8 & 0xFFFFFFF, reasons)


def time_pairs(nodes: Nodes) -> Pairs:
    """Each event with the nearest times in its sentence, and with the last two dates of its section."""
    batch, events, times = nodes.batch, nodes.events, nodes.times
    linkable = np.flatnonzero(
        (times.time_class != TimeClass.SET) & (times.time_class != TimeClass.QUANTIFIER)
    )
    at = times.first[linkable]
    here = np.searchsorted(at, events.first)
    start = np.maximum(np.searchsorted(at, batch.sentence_first[events.first]), here - _TIMES_EACH_SIDE)
    stop = np.minimum(np.searchsorted(at, batch.sentence_last[events.first] + 1), here + _TIMES_EACH_SIDE)
    event, time = ranges(start, stop)
    dates = np.flatnonzero(times.time_class <= TimeClass.TIME)
    stop = np.searchsorted(times.first[dates], batch.sentence_first[events.first])
    start = np.maximum(np.searchsorted(times.first[dates], batch.sections.start[events.first]), stop - 2)
    later_event, date = ranges(start, stop)
    return _pairs(nodes, [(event, len(events) + linkable[time]), (later_event, len(events) + dates[date])])


def event_pairs(nodes: Nodes) -> Pairs:
    """Each event with its neighbours, and with the earlier events that are likely to contain it."""
    batch, events = nodes.batch, nodes.events
    index = np.arange(len(events))
    sentence, section = batch.sentence[events.first], batch.sections.start[events.first]
    opener = last_at_or_before(run_starts(sentence))
    candidates = [ranges(np.maximum(index - _NEIGHBOURS, opener), index)]

    test, note = events.kind == Kind.TEST, batch.tokens.note[events.first]
    reports = events.event_type == EventType.EVIDENTIAL
    opens = opener == index
    # The first test of a sentence that reports something, as in "CT of the chest with contrast showed".
    next_report = np.minimum(first_at_or_after(reports), len(events) - 1)
    reported = test & reports[next_report] & (sentence[next_report] == sentence)
    workup = batch.tokens.among(_WORKUPS)[events.last]
    operation = (batch.tokens.among(_OPERATIONS) | batch.tokens.among(_SURGICAL_ENDINGS, "suffix4"))[
        events.last
    ]
    where = batch.sections.section[events.first]
    reporting = is_in(where, _REPORT_SECTIONS)
    named = (operation | (events.kind == Kind.TREATMENT)) & (where == Section.PROCEDURE)
    in_report = np.where(reporting, note, -1 - index)
    for container, earlier_than, scope in (
        (opens, index, sentence),
        (test, index, sentence),
        (first_of_each(reported, sentence), index, section),
        (workup, index, section),
        (test & opens, opener, section),
        (opens, opener, section),
        (operation, index, batch.paragraph[events.first]),
        (first_of_each(named, note), index, in_report),
        (first_of_each(test & reporting, note), index, in_report),
    ):
        other = take(last_at_or_before(container), earlier_than - 1, -1)
        valid = (other >= 0) & (scope[other] == scope)
        candidates.append((index[valid], other[valid]))
    return _pairs(nodes, candidates)
