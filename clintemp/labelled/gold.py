"""A batch's labels as arrays, in the form that the annotator's own findings take."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice

import numpy as np

from clintemp.annotate.annotator import Annotator, in_batches
from clintemp.annotate.batch import Batch
from clintemp.annotate.links.find import NO_LINK, link_label
from clintemp.annotate.links.pairs import Pairs
from clintemp.annotate.mentions import Events, Spans
from clintemp.annotate.spans.find import BEGIN, INSIDE, OUTSIDE
from clintemp.annotate.times.spans import CharSpans
from clintemp.core.arrays import Array, ranges, run_starts
from clintemp.core.labels import EVENT_ATTRIBUTES, Direction, Relation, TimeClass
from clintemp.labelled.notes import LabelledEvent, LabelledLink, LabelledNote, LabelledTime

UNLABELLED = -1


@dataclass
class Gold:
    """Where two spans of one sort start on the same token, the first stands for both."""

    batch: Batch
    notes: Sequence[LabelledNote]

    def _place(self, name: str) -> tuple[list, CharSpans, Array]:
        """The distinct spans in text order, their offsets, and the position among them of every span."""
        marks = [(index, mark) for index, note in enumerate(self.notes) for mark in getattr(note, name)]
        spans = np.array([(index, mark.start, mark.end) for index, mark in marks], dtype=np.int64).reshape(
            -1, 3
        )
        first, _ = self.batch.tokens.covering(*spans.T)
        order = np.argsort(first, kind="stable")
        distinct = run_starts(first[order])
        position = np.empty(len(marks), dtype=np.int64)
        position[order] = np.cumsum(distinct) - 1
        return [marks[at][1] for at in order[distinct]], CharSpans(*spans[order[distinct]].T), position

    @cached_property
    def _events(self) -> tuple[list[LabelledEvent], CharSpans, Array]:
        return self._place("events")

    @cached_property
    def _times(self) -> tuple[list[LabelledTime], CharSpans, Array]:
        return self._place("times")

    @property
    def time_offsets(self) -> CharSpans:
        return self._times[1]

    @cached_property
    def time_spans(self) -> Spans:
        return Spans(*self.batch.tokens.covering(*self.time_offsets))

    def events(self) -> Events:
        """The labelled spans, with no attributes yet."""
        first, last = self.batch.tokens.covering(*self._events[1])
        return Events(first, last, np.ones(len(first)))

    def labels_for(self, task: str, at: Array) -> Array:
        """Which of these tokens lie where the task is labelled."""
        labelled = np.array([task in note.tasks for note in self.notes])[self.batch.tokens.note[at]]
        return labelled & self._covered[at]

    @cached_property
    def _covered(self) -> Array:
        tokens = self.batch.tokens
        covered = ~tokens.is_pad
        for index, note in enumerate(self.notes):
            for start, end in note.unlabelled:
                covered &= (tokens.note != index) | (tokens.end <= start) | (tokens.start >= end)
        return covered

    def span_tags(self, spans: Spans) -> Array:
        tags = np.full(len(self.batch.tokens), OUTSIDE)
        tags[ranges(spans.first, spans.last + 1)[1]] = INSIDE
        tags[spans.first] = BEGIN
        return tags

    def attribute(self, task: str) -> Array:
        """For each event or, for `time_class` and `direction`, each time."""
        if task in EVENT_ATTRIBUTES:
            labels = [event.attributes.get(task, UNLABELLED) for event in self._events[0]]
        elif task == "time_class":
            labels = [UNLABELLED if time.time_class is None else time.time_class for time in self._times[0]]
        else:
            days = (self.notes[index].note.note_date for index in self.time_offsets.note)
            labels = [_direction(time, day) for time, day in zip(self._times[0], days, strict=True)]
        return np.array(labels, dtype=np.int64)

    def link_labels(self, pairs: Pairs) -> Array:
        events, times = iter(self._events[2].tolist()), iter((self._times[2] + len(self._events[0])).tolist())
        labels = {}
        for note in self.notes:
            node = [next(events) for _ in note.events] + [next(times) for _ in note.times]
            for source, relation, target in [*_inherited(note), *note.links]:
                one, other = sorted((node[source], node[target]))
                backward = node[source] > node[target] and relation != Relation.OVERLAP
                labels[one, other] = link_label(np.array(relation), np.array(backward))
        ends = zip(*(end.tolist() for end in pairs.forward), strict=True)
        return np.array([labels.get(pair, NO_LINK) for pair in ends], dtype=np.int64)


def _inherited(note: LabelledNote) -> list[LabelledLink]:
    """A finding lies within its test's date. Labels often leave that unsaid, but it is no negative."""
    contains = [link for link in note.links if link.relation == Relation.CONTAINS]
    time_of = {link.target: link.source for link in contains if link.source >= len(note.events)}
    return [link._replace(source=time_of[link.source]) for link in contains if link.source in time_of]


def _direction(time: LabelledTime, note_date: date | None) -> int:
    if note_date is None or time.time_class is None or time.time_class > TimeClass.TIME:
        return UNLABELLED
    if not time.value or not time.value[:4].isdigit():
        return UNLABELLED
    first, _, last = time.value.partition("..")
    last, today = (last or first)[:10], note_date.isoformat()
    if first[:10] == last == today:
        return Direction.PRESENT
    # A month or year that holds the note's date is nearly always told of as past.
    return Direction.FUTURE if first[:10] > today[: len(first)] else Direction.PAST


def gold_batches(notes: Sequence[LabelledNote], annotator: Annotator) -> list[Gold]:
    labelled = iter(notes)
    return [
        Gold(annotator.structure(batch), list(islice(labelled, len(batch))))
        for batch in in_batches(note.note for note in notes)
    ]
