"""Values that a patient's notes give more than once."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clintemp.core.arrays import Array
from clintemp.core.tables import date_column, interval_of, with_columns

_ORDER = ("patient_id", "note_date", "note_id", "start_char")


_FEWEST_DIGITS = 2
"""A shorter value in the same words, such as "ECOG 0" in a form, is as likely to be measured anew."""


class _Value(NamedTuple):
    row: int
    note: str
    event: str
    context: int | None
    """The hash of the words around it."""


def mark_copies(values: pa.Table) -> pa.Table:
    """Sets `is_copy`, and gives a copy its original's day. A row depends only on the notes up to its own."""
    days, is_copy = interval_of(values, "stated"), np.zeros(len(values), dtype=bool)
    rows = values.append_column("row", pa.array(np.arange(len(values))))
    rows = rows.sort_by([(name, "ascending") for name in _ORDER])
    alike = defaultdict(list)
    keys = zip(*(rows[name].to_pylist() for name in ("patient_id", "concept", "text")), strict=True)
    fields = (rows[name].to_pylist() for name in ("row", "note_id", "event_id", "context_hash"))
    for key, value in zip(keys, map(_Value, *fields), strict=True):
        alike[key].append(value)
    for (_, _, text), same in alike.items():
        if len(same) > 1:
            _mark(same, days, is_copy, may_be_pasted=len(text) >= _FEWEST_DIGITS)
    earliest, latest = map(date_column, days)
    return with_columns(values, {"earliest": earliest, "latest": latest, "is_copy": pa.array(is_copy)})


def _mark(same: list[_Value], days: Array, is_copy: Array, may_be_pasted: bool) -> None:
    """Of one patient's equal values of one concept, in the order of the notes.

    A value is a copy if it has the day of an earlier one, or an earlier note's words around it.
    So is an undated one that may be the last one before it.
    """
    by_context: dict[int | None, _Value] = {}
    by_day: dict[float, _Value] = {}
    last: _Value | None = None
    original: _Value | None
    for value in same:
        earliest, latest = days[:, value.row]
        pasted = by_context.get(value.context) if value.context and may_be_pasted else None
        if pasted and pasted.note != value.note:
            original = pasted
        elif earliest == latest:
            original = by_day.get(earliest)
        else:
            original = last if last and days[1, last.row] >= earliest else None
        # Two equal readings in one row of a table are two.
        if original and original.event != value.event:
            days[:, value.row], is_copy[value.row] = days[:, original.row], True
        else:
            last = value
            if earliest == latest:
                by_day.setdefault(earliest, value)
        by_context.setdefault(value.context, value)
