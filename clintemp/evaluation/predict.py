"""A model's findings as labelled notes, for both phases of Clinical TempEval."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from clintemp.annotate.annotator import Annotator
from clintemp.annotate.spans.find import read_times
from clintemp.core.arrays import Array, to_date
from clintemp.core.labels import EVENT_ATTRIBUTES, Relation, TimeClass
from clintemp.labelled.gold import Gold, gold_batches
from clintemp.labelled.notes import LABELLED_TASKS, LabelledEvent, LabelledLink, LabelledNote, LabelledTime

_DEFINITE = re.compile(r"\d{4}(-\d\d){0,2}(?=T|$)")


def from_text(annotator: Annotator, notes: Sequence[LabelledNote]) -> list[LabelledNote]:
    """Phase 1: the rows that a run would write for these texts."""
    # A corpus's ids need not be unique, and the tables' ids derive from them.
    tables = annotator.annotate_batch(replace(one.note, note_id=str(at)) for at, one in enumerate(notes))
    found = [_blank(note) for note in notes]
    nodes = {}
    names = {name: labels.names() for name, labels in EVENT_ATTRIBUTES.items()}
    written = tables.events.filter(tables.events["regimen"].is_null())
    for row in written.select(["note_id", "event_id", "start_char", "end_char", *names]).to_pylist():
        events = found[int(row["note_id"])].events
        nodes[row["event_id"]] = len(events)
        attributes = {name: labels.index(row[name]) for name, labels in names.items()}
        events.append(LabelledEvent(row["start_char"], row["end_char"], attributes))
    for row in tables.times.to_pylist():
        note = found[int(row["note_id"])]
        nodes[row["time_id"]] = len(note.events) + len(note.times)
        value = _value(row["value"], row["earliest"], row["latest"])
        note.times.append(
            LabelledTime(row["start_char"], row["end_char"], TimeClass[row["time_class"]], value)
        )
    for row in tables.links.to_pylist():
        relation = Relation(Relation.names().index(row["relation"]))
        link = LabelledLink(nodes[row["source_id"]], relation, nodes[row["target_id"]])
        found[int(row["note_id"])].links.append(link)
    return found


def from_spans(annotator: Annotator, notes: Sequence[LabelledNote]) -> list[LabelledNote]:
    """Phase 2: the attributes, values and links of the spans that these notes label."""
    return [note for gold in gold_batches(notes, annotator) for note in relate_spans(annotator, gold)]


def relate_spans(annotator: Annotator, gold: Gold) -> Iterator[LabelledNote]:
    batch, events = gold.batch, gold.events()
    times = read_times(batch, annotator.model, gold.time_offsets)
    links = annotator.relate(batch, events, times)
    link_note = batch.tokens.note[np.concatenate([events.first, times.first])[links.source]]
    attributes = {name: getattr(events, name).tolist() for name in EVENT_ATTRIBUTES}
    values = times.values

    def rows(index: int, marks: Sequence[LabelledEvent | LabelledTime], firsts: Array) -> list[int]:
        spans = np.array([(index, mark.start, mark.end) for mark in marks], dtype=np.int64).reshape(-1, 3)
        return np.searchsorted(firsts, batch.tokens.covering(*spans.T)[0]).tolist()

    for index, given in enumerate(gold.notes):
        note = _blank(given)
        nodes: dict[int, int] = {}
        for event, row in zip(given.events, rows(index, given.events, events.first), strict=True):
            nodes.setdefault(row, len(note.events))
            labels = {name: column[row] for name, column in attributes.items()}
            note.events.append(LabelledEvent(event.start, event.end, labels))
        for time, row in zip(given.times, rows(index, given.times, times.first), strict=True):
            nodes.setdefault(len(events) + row, len(note.events) + len(note.times))
            value = _value(values.value[row], to_date(values.earliest[row]), to_date(values.latest[row]))
            note.times.append(LabelledTime(time.start, time.end, TimeClass(times.time_class[row]), value))
        note.links.extend(
            LabelledLink(nodes[links.source[at]], Relation(links.relation[at]), nodes[links.target[at]])
            for at in np.flatnonzero(link_note == index)
        )
        yield note


def _blank(note: LabelledNote) -> LabelledNote:
    return replace(note, events=[], times=[], links=[], tasks=LABELLED_TASKS, unlabelled=[])


def _value(value: str | None, earliest: date | None, latest: date | None) -> str | None:
    """A TIMEX3 value as the label scheme writes it."""
    if earliest is None or latest is None:
        return value if value and value.startswith("P") and not value.endswith("REF") else None
    if definite := _DEFINITE.match(value or ""):
        return definite[0]
    return str(earliest) if earliest == latest else f"{earliest}..{latest}"
