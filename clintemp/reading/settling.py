"""Decides what becomes of each of a patient's records: the rules that need to see them together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.labels import AdmissionSource
from clintemp.core.note import Note, text_hash
from clintemp.core.schemas import NOTES
from clintemp.reading.columns import Row
from clintemp.reading.cut_notes import join_rows
from clintemp.reading.reasons import Reason, Status, is_usable, leave_out
from clintemp.reading.stays import Stays

_NOTE_FIELDS = [field.name for field in fields(Note)]
_SOURCES = AdmissionSource.names()


@dataclass(frozen=True, slots=True, repr=False)
class Usable:
    """A note to annotate, and what its `notes` row needs that the annotator does not know."""

    note: Note
    source: str
    source_row: int
    admission_source: str | None
    """input or encounters; None when the note has no admission_date, so that the annotator's stands."""
    flag: str | None
    """Its `reason`, if any. Its status is ok."""


@dataclass(frozen=True, repr=False)
class Settled:
    usable: list[Usable]
    """Sorted by patient_id and note_id, a pair that no two of them share."""
    unused: pa.Table
    """The finished `notes` rows of all other records, sorted by source and source_row."""


def settle(records: pa.Table, encounters: pa.Table | None = None) -> Settled:
    """`records` (RECORDS) and `encounters` (ENCOUNTERS) are all those of some patients, in any order.

    A record with no patient_id may be in any group. The rows of a note that was cut up become one record;
    with that, each record is in the result exactly once.
    """
    rows = sorted(records.to_pylist(), key=_place)
    rows = sorted(join_rows(rows), key=_place)
    by_key: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row["patient_id"] and row["note_id"]:
            by_key[row["patient_id"], row["note_id"]].append(row)
    kept = {key: row for key, same in sorted(by_key.items()) if (row := _keep_one(same))}
    _skip_replaced(kept)
    stays = Stays(encounters)
    usable = [_usable(stays.attach(row)) for row in kept.values() if is_usable(row)]
    return Settled(usable, _notes_table(row for row in rows if not is_usable(row)))


def place_rows(notes: pa.Table, usable: Sequence[Usable]) -> pa.Table:
    """Completes the annotator's `notes` rows for these notes, which are in the same order."""
    given = pa.array([each.admission_source for each in usable], pa.string())
    columns = {
        "source": [each.source for each in usable],
        "source_row": [each.source_row for each in usable],
        "reason": [each.flag for each in usable],
        "admission_source": pc.if_else(
            pc.equal(notes["admission_source"], _SOURCES[AdmissionSource.INPUT]),
            pc.coalesce(given, notes["admission_source"]),
            notes["admission_source"],
        ),
    }
    return pa.table({name: columns.get(name, notes[name]) for name in NOTES.names}, schema=NOTES)


def failed_rows(usable: Iterable[Usable]) -> pa.Table:
    """The `notes` rows of notes on which the annotator failed."""
    return _notes_table(
        {name: getattr(each.note, name) for name in _NOTE_FIELDS}
        | {"source": each.source, "source_row": each.source_row}
        | {"status": Status.REJECTED, "reason": Reason.ANNOTATION_FAILED}
        for each in usable
    )


def _place(row: Row) -> tuple[str, int]:
    return row["source"], row["source_row"]


def _keep_one(same: Sequence[Row]) -> Row | None:
    """Of the records under one key, the one to annotate."""
    withdrawn = {row["text"] for row in same if row["reason"] == Reason.WITHDRAWN}
    if withdrawn:
        # A later export withdraws the copy in an earlier one, but not a corrected text.
        leave_out([row for row in same if is_usable(row) and row["text"] in withdrawn], Reason.WITHDRAWN)
    usable = [row for row in same if is_usable(row)]
    # A text is no less a rival for having an impossible date.
    misdated = [row for row in same if row["reason"] == Reason.INVALID_DATE and row["line"] is None]
    if usable and any(row["text"] != usable[0]["text"] for row in usable + misdated):
        leave_out(usable, Reason.CONFLICTING_DUPLICATE)
        return None
    leave_out(usable[1:], Reason.DUPLICATE)
    return usable[0] if usable else None


def _skip_replaced(kept: dict[tuple[str, str], Row]) -> None:
    def replaced_by(row: Row) -> list[tuple[str, str]]:
        return [(row["patient_id"], old) for old in row["replaces"] or () if old != row["note_id"]]

    replaced = {key for row in kept.values() for key in replaced_by(row)}
    # Starting from the newest, so that notes which only replace each other are all kept.
    newer = [row for key, row in kept.items() if key not in replaced]
    while newer:
        older = [kept[key] for key in replaced_by(newer.pop()) if key in kept and is_usable(kept[key])]
        leave_out(older, Reason.SUPERSEDED)
        newer += older


def _usable(row: Row) -> Usable:
    note = Note(**{name: row[name] for name in _NOTE_FIELDS})
    origin = _SOURCES[row["admission_source"]] if note.admission_date else None
    return Usable(note, row["source"], row["source_row"], origin, row["reason"] and str(row["reason"]))


def _notes_table(rows: Iterable[Row]) -> pa.Table:
    return pa.Table.from_pylist(
        [
            row | {"text_hash": text_hash(row["text"]) if row["text"] else None, "event_count": 0}
            for row in rows
        ],
        NOTES,
    )
