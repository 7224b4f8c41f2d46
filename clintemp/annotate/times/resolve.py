"""The values of a batch's time expressions, as arrays."""

from dataclasses import fields
from itertools import groupby

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context.notes import VISIT_NOTE, note_class
from clintemp.annotate.mentions import TimeValues
from clintemp.annotate.times.calendar import Placed
from clintemp.annotate.times.meaning import read_time
from clintemp.annotate.times.spans import CharSpans
from clintemp.annotate.times.story import Story, Written
from clintemp.core.arrays import Array, to_date, to_days
from clintemp.core.labels import AdmissionSource


def resolve_times(
    batch: Batch, found: CharSpans, first: Array, classes: Array, directions: Array, day_first: bool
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
    texts = (tokens.texts[note] for note in found.note.tolist())
    spans = map(Written._make, zip(*(column.tolist() for column in columns), texts, strict=True))
    results = []
    for note, of_note in groupby(spans, key=lambda span: span.note):
        story = _story(batch, note)
        results += [read_time(span, story, day_first) for span in of_note]
    values: dict = {
        field.name: [getattr(placed, field.name) for _, placed in results] for field in fields(Placed)
    }
    for name, column in values.items():
        if name.endswith(("earliest", "latest")):
            values[name] = to_days(column)
        elif name != "value":
            values[name] = np.array(column, dtype=float if name.endswith("days") else bool)
    return np.array([time_class for time_class, _ in results], dtype=np.int64), TimeValues(**values)


def _story(batch: Batch, note: int) -> Story:
    dates = batch.dates
    today = to_date(dates.note[note])
    if dates.admission_source[note] == AdmissionSource.VISIT:
        return Story(today, None, None, is_visit=note_class(batch)[note] == VISIT_NOTE)
    return Story(today, to_date(dates.admission[note]), to_date(dates.discharge[note]), is_visit=False)
