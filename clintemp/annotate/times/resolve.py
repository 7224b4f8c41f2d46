"""The values of a batch's time expressions, as arrays."""

from dataclasses import fields
from itertools import groupby
from operator import itemgetter

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context.notes import VISIT_NOTE, note_class
from clintemp.annotate.mentions import TimeValues
from clintemp.annotate.times.calendar import Placed
from clintemp.annotate.times.meaning import read_time
from clintemp.annotate.times.spans import CharSpans
from clintemp.annotate.times.story import Story, Written, plain
from clintemp.core.arrays import Array, to_date, to_days
from clintemp.core.labels import AdmissionSource


def resolve_times(
    batch: Batch, found: CharSpans, first: Array, classes: Array, directions: Array
) -> tuple[Array, TimeValues]:
    """The classes, corrected where the wording settles them, and the values."""
    tokens = batch.tokens
    columns = (
        *found,
        classes,
        directions,
        batch.sections.section[first],
        batch.sentence[first],
        tokens.start[batch.sentence_first[first]],
        tokens.end[batch.sentence_last[first]],
    )
    results = []
    for note, rows in groupby(zip(*(column.tolist() for column in columns), strict=True), key=itemgetter(0)):
        text = tokens.texts[note]
        results += _read_note(batch, note, [_written(row, text, number) for number, row in enumerate(rows)])
    values: dict = {
        field.name: [getattr(placed, field.name) for _, placed in results] for field in fields(Placed)
    }
    for name, column in values.items():
        if name.endswith(("earliest", "latest")):
            values[name] = to_days(column)
        elif name != "value":
            values[name] = np.array(column, dtype=float if name.endswith("days") else bool)
    return np.array([time_class for time_class, _ in results], dtype=np.int64), TimeValues(**values)


def _written(row: tuple[int, ...], text: str, number: int) -> Written:
    _, start, end, *_, sentence_start, _ = row
    before = text[max(start - 24, sentence_start) : start]
    return Written._make((*row, text, number, plain(text[start:end]), plain(before)))


def _read_note(batch: Batch, note: int, spans: list[Written]) -> list[tuple[int, Placed]]:
    story = _story(batch, note, spans)
    results = [read_time(span, story) for span in spans]
    if story.lacked_operation and len(story.operations) == 1:
        # The note dates its one operation after counting days from it, so it is read again.
        (operation,) = story.operations
        story = _story(batch, note, spans)
        story.operation = operation
        results = [read_time(span, story) for span in spans]
    return results


def _story(batch: Batch, note: int, spans: list[Written]) -> Story:
    dates = batch.dates
    today, day_first = to_date(dates.note[note]), bool(dates.day_first[note])
    if dates.admission_source[note] == AdmissionSource.VISIT:
        return Story(today, None, None, note_class(batch)[note] == VISIT_NOTE, day_first, spans)
    return Story(
        today, to_date(dates.admission[note]), to_date(dates.discharge[note]), False, day_first, spans
    )
