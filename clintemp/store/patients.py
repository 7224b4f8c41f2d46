"""From the settled notes of whole patients to their rows in every table."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.annotator import Annotator
from clintemp.core.note import Note
from clintemp.core.schemas import TABLES
from clintemp.core.tables import Annotations
from clintemp.reading import Usable
from clintemp.store.isolation import isolate
from clintemp.store.layout import Run
from clintemp.store.manifest import Counts, digest
from clintemp.store.note_rows import failed_rows, place_rows
from clintemp.timeline.build import build_timelines

Tables = dict[str, pa.Table]
Key = tuple[str, str]

_GROUP_CHARACTERS = 2_000_000
"""Bounds the rows in memory: about 70,000 events."""
_OF_NOTES = ("notes", "events", "times", "links", "measurements")
_OF_PATIENTS = ("events", "timeline", "precedence", "measurements")
_ORDER = {"timeline": ["patient_id", "position"], "precedence": ["patient_id", "before_id", "after_id"]}


def in_groups(usable: Sequence[Usable]) -> Iterator[list[Usable]]:
    """Runs of whole patients, in order."""
    group: list[Usable] = []
    size = 0
    for _, notes in groupby(usable, lambda each: each.note.patient_id):
        for each in notes:
            group.append(each)
            size += len(each.note.text)
        if size >= _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group


def build_rows(annotator: Annotator, usable: Sequence[Usable], previous: Run | None) -> tuple[Tables, Counts]:
    """Each table's rows, sorted. What `previous` holds of unchanged notes and patients is copied from it."""
    hashes = {_key(each.note): _input_hash(each.note) for each in usable}
    before = _read_previous(previous, {patient for patient, _ in hashes})
    known = dict(zip(_keys(before["notes"]), before["notes"]["input_hash"].to_pylist(), strict=True))
    reused = {key for key, input_hash in hashes.items() if known.get(key) == input_hash}
    changed = {patient for patient, _ in (hashes.keys() | known.keys()) - reused}

    fresh, failed = isolate(annotator.annotate_batch, [u.note for u in usable if _key(u.note) not in reused])
    rows = _merge([{name: _of_notes(before[name], reused) for name in _OF_NOTES}, *map(vars, fresh)])

    def rebuild(patients: Sequence[str]) -> Tables:
        return vars(build_timelines(Annotations(**_of_patients(rows, _OF_NOTES, patients)), annotator.model))

    rebuilt, lost = isolate(rebuild, sorted(changed))
    patients = {patient for patient, _ in hashes}
    rows = _of_patients(rows, _OF_NOTES, patients - set(lost))
    rows |= _merge([_of_patients(before, _OF_PATIENTS, patients - changed), *rebuilt])

    rejected = {_key(note) for note in failed} | {key for key in hashes if key[0] in lost}
    kept = [each for each in usable if _key(each.note) not in rejected]
    notes = place_rows(rows["notes"], kept)
    at = notes.schema.get_field_index("input_hash")
    notes = notes.set_column(at, notes.field(at), pa.array([hashes[_key(u.note)] for u in kept], pa.string()))
    rows["notes"] = pa.concat_tables([notes, failed_rows(u for u in usable if _key(u.note) in rejected)])
    texts = {name: [getattr(each.note, name) for each in kept] for name in TABLES["texts"].names}
    rows["texts"] = pa.table(texts, TABLES["texts"])
    copied = len(reused - rejected)
    rebuilt_patients = changed.intersection(each.note.patient_id for each in kept)
    return rows, Counter(annotated=len(kept) - copied, reused=copied, patients_rebuilt=len(rebuilt_patients))


def count_carried(notes: pa.Table, previous: Run) -> Counts:
    """Of the notes that were ok in `previous`, how many of these are ok still, and how many skipped now."""
    before = previous.read_patients("notes", set(notes["patient_id"].drop_null().to_pylist()))

    def having(rows: pa.Table, status: str) -> set[Key]:
        return set(_keys(rows.filter(pc.field("status") == status)))

    were_ok, are_ok = having(before, "ok"), having(notes, "ok")
    return Counter(
        still_ok=len(were_ok & are_ok), now_skipped=len(were_ok & having(notes, "skipped") - are_ok)
    )


def _key(note: Note) -> Key:
    return note.patient_id, note.note_id


def _keys(rows: pa.Table) -> Iterator[Key]:
    return zip(rows["patient_id"].to_pylist(), rows["note_id"].to_pylist(), strict=True)


def _input_hash(note: Note) -> str:
    values = (getattr(note, field.name) for field in fields(Note))
    return digest([value and str(value) for value in values])[:32]


def _read_previous(previous: Run | None, patients: Collection[str]) -> Tables:
    tables = {
        name: previous.read_patients(name, patients) if previous else TABLES[name].empty_table()
        for name in dict.fromkeys(_OF_NOTES + _OF_PATIENTS)
    }
    return tables | {"notes": tables["notes"].filter(pc.equal(tables["notes"]["status"], "ok"))}


def _of_notes(rows: pa.Table, keys: Collection[Key]) -> pa.Table:
    """The patient id's length keeps the two ids apart, whatever they hold."""
    patient = rows["patient_id"]
    joined = pc.binary_join_element_wise(
        pc.utf8_length(patient).cast(pa.string()), patient, rows["note_id"], " "
    )
    wanted = pa.array([f"{len(patient)} {patient} {note}" for patient, note in keys], pa.string())
    return rows.filter(pc.is_in(joined, wanted))


def _of_patients(tables: Tables, names: Iterable[str], patients: Collection[str]) -> Tables:
    wanted = pa.array(list(patients), pa.string())
    masks = {name: pc.is_in(tables[name]["patient_id"], wanted) for name in names}
    return {
        name: tables[name] if pc.all(mask).as_py() else tables[name].filter(mask)
        for name, mask in masks.items()
    }


def _merge(parts: Iterable[Mapping[str, pa.Table]]) -> Tables:
    """The sort is stable, so a note's rows stay in the order of its text."""
    pieces = defaultdict(list)
    for part in parts:
        for name, rows in part.items():
            pieces[name].append(rows)
    merged = {name: pa.concat_tables(same) for name, same in pieces.items()}
    for name, same in pieces.items():
        # A lone piece of a note's table is in order already.
        if name in _ORDER or sum(len(rows) > 0 for rows in same) > 1:
            order = _ORDER.get(name, ["patient_id", "note_id"])
            merged[name] = merged[name].sort_by([(key, "ascending") for key in order])
    return merged
