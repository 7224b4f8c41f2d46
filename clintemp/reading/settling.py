"""Decides what becomes of each of a patient's records: the rules that need to see them together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import pyarrow as pa

from clintemp.core.labels import AdmissionSource
from clintemp.core.note import Note, text_hash
from clintemp.core.schemas import NOTES
from clintemp.reading.columns import Row
from clintemp.reading.cut_notes import join_rows
from clintemp.reading.embedded import strip_markup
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
    with_stay: int
    """How many usable notes name an encounter that the encounters list."""


def settle(records: pa.Table, encounters: pa.Table | None = None) -> Settled:
    """`records` (RECORDS) and `encounters` (ENCOUNTERS) are all those of some patients, in any order.

    A record with no patient_id may be in any group. The rows of a note that was cut up become one record;
    with that, each record is in the result exactly once.
    """
    rows = sorted(records.to_pylist(), key=_place)
    rows = sorted(join_rows(rows), key=_place)
    _reject_shared_ids(rows)
    by_key: dict[tuple[str, str], list[Row]] = defaultdict(list)
    documents = {
        (row["patient_id"], row["note_id"]) for row in rows if row["resource"] == "DocumentReference"
    }
    for row in map(strip_markup, rows):
        # FHIR's ids are unique only within a type.
        if row["resource"] == "DiagnosticReport" and (row["patient_id"], row["note_id"]) in documents:
            row["note_id"] = f"DiagnosticReport/{row['note_id']}"
        if row["patient_id"] and row["note_id"]:
            by_key[row["patient_id"], row["note_id"]].append(row)
    kept = {key: one for key, same in sorted(by_key.items()) if (one := _keep_one(same))}
    _skip_replaced(kept, [row for row in rows if row["status"] == Status.REJECTED])
    stays = Stays(encounters)
    usable = [_usable(stays.attach(row)) for row in kept.values() if is_usable(row)]
    with_stay = sum(stays.lists(row) for row in kept.values() if is_usable(row))
    return Settled(usable, unused_rows(row for row in rows if not is_usable(row)), with_stay)


def _place(row: Row) -> tuple[str, int]:
    return row["source"], row["source_row"]


def _reject_shared_ids(rows: Sequence[Row]) -> None:
    """Two issuers may have given one id to different patients, or be one under two names."""
    issuers = defaultdict(set)
    for row in rows:
        if row["patient_id_issuer"]:
            issuers[row["patient_id"]].add(row["patient_id_issuer"].casefold())
    shared = {patient for patient, names in issuers.items() if len(names) > 1}
    in_doubt = [row for row in rows if row["patient_id"] in shared and is_usable(row)]
    leave_out(in_doubt, Reason.CONFLICTING_ISSUERS)


def _keep_one(same: Sequence[Row]) -> Row | None:
    """Of the records under one key, the one to annotate."""
    # Versions are serial numbers, so the longer one is the later. A later one retracts even if it is unusable.
    latest = max((row["version"] or "" for row in same), key=lambda version: (len(version), version))
    older = [row for row in same if row["version"] not in (None, latest)]
    same = [row for row in same if row["version"] in (None, latest)]
    leave_out(filter(is_usable, older), Reason.SUPERSEDED)
    # Of the messages about a document, only the first says which document it replaces.
    replaced = [old for row in older + same if row["resource"] == "HL7" for old in row["replaces"] or ()]
    for row in same if replaced else ():
        row["replaces"] = replaced
    # A withdrawal takes the copies of its text, but not a corrected text. With no text, it takes them all.
    for text in {row["text"] for row in same if row["reason"] == Reason.WITHDRAWN}:
        leave_out(
            [row for row in same if is_usable(row) and text in (None, "", row["text"])], Reason.WITHDRAWN
        )
    usable = [row for row in same if is_usable(row)]
    # A text is no less a rival for having an impossible date.
    misdated = [row for row in same if row["reason"] == Reason.INVALID_DATE and row["line"] is None]
    if usable and any(row["text"] != usable[0]["text"] for row in usable + misdated):
        leave_out(usable, Reason.CONFLICTING_DUPLICATE)
        return None
    leave_out(usable[1:], Reason.DUPLICATE)
    return usable[0] if usable else None


def _skip_replaced(kept: dict[tuple[str, str], Row], rejected: list[Row]) -> None:
    """A replacement retracts a note even if its own text is damaged."""

    def replaced_by(row: Row) -> list[tuple[str, str]]:
        return [(row["patient_id"], old) for old in row["replaces"] or () if old != row["note_id"]]

    replaced = {key for row in kept.values() for key in replaced_by(row)}
    # Starting from the newest, so that notes which only replace each other are all kept.
    newer = [row for key, row in kept.items() if key not in replaced] + rejected
    while newer:
        older = [kept[key] for key in replaced_by(newer.pop()) if key in kept and is_usable(kept[key])]
        leave_out(older, Reason.SUPERSEDED)
        newer += older


def _usable(row: Row) -> Usable:
    note = Note(**{name: row[name] for name in _NOTE_FIELDS})
    origin = _SOURCES[row["admission_source"]] if note.admission_date else None
    return Usable(note, row["source"], row["source_row"], origin, row["reason"] and str(row["reason"]))


def unused_rows(rows: Iterable[Row]) -> pa.Table:
    return pa.Table.from_pylist(
        [
            row | {"text_hash": text_hash(row["text"]) if row["text"] else None, "event_count": 0}
            for row in rows
        ],
        NOTES,
    )
