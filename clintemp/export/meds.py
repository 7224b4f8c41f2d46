"""A MEDS data set: a row for each mention of a fact, a finding or a value, at the time of its note.

Entries combine later notes, so nothing of an entry is exported, not even its id.
"""

import json
from collections import defaultdict
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.export.files import create, whole_folder, write_parquet
from clintemp.export.ids import Numbering
from clintemp.store.evidence import BOUNDS
from clintemp.store.layout import slot_of
from clintemp.store.reader import OpenRun, Store

_MEDS_VERSION = "0.4.1"
_PREFIX = "NOTE//"
_END_OF_DAY = pa.scalar(86_399_000_000, pa.duration("us"))
"""A note has no hour. At midnight it would be known before it was written."""
_NAMING = ["concept", "broader", "code_system", "code"]
_SOURCES = ["note_id", "event_id"]
_SPLITS = ["train"] * 8 + ["tuning", "held_out"]
_OF_THE_PATIENT = (pc.field("standing") == "fact") | (pc.field("affirmed") & (pc.field("standing") != "none"))
"""Judged from the mention's own note. Whether it has an entry depends on later notes, and would leak them."""


def export_meds(run: OpenRun, output: str | PathLike[str]) -> dict[str, int]:
    """Writes data/ and metadata/, and returns counts."""
    store = run.store
    columns = ["patient_id", "note_date", "standing", "affirmed", "kind", *_NAMING, *_SOURCES, *BOUNDS]
    parents: dict[str, set[str]] = defaultdict(set)
    subjects = []
    count = undated = 0
    with whole_folder(output) as folder:
        (folder / "data").mkdir(0o700)
        numbering = Numbering((_patients(store, each) for each in store.partitions), 2**63 - 1)
        for partition in store.partitions:
            patients = _patients(store, partition)
            numbers = numbering.number(patients)
            mentions = store.read("events", partition, columns).filter(_OF_THE_PATIENT)
            # A null time would mean "true from birth".
            undated += mentions["note_date"].null_count
            mentions = mentions.filter(pc.field("note_date").is_valid())
            subject = pc.index_in(mentions["patient_id"], patients).to_numpy()
            has_rows = np.isin(np.arange(len(patients)), subject)
            subjects.append(pa.table({"subject_id": numbers, "patient_id": patients, "has_rows": has_rows}))
            if len(mentions):
                write_parquet(
                    folder / "data" / f"{partition}.parquet", _measurements(mentions, numbers[subject])
                )
            count += len(mentions)
            for row in mentions.group_by(_NAMING).aggregate([]).to_pylist():
                parents[row["concept"]].update(_parents(**row))
        _write_metadata(folder / "metadata", run, pa.concat_tables(subjects), parents)
    return {
        "rows": count,
        "patients given a new id": numbering.invented,
        "undated mentions left out": undated,
    }


def _patients(store: Store, partition: int) -> pa.ChunkedArray:
    notes = store.read("notes", partition, ["patient_id", "status"]).filter(pc.field("status") == "ok")
    return pa.chunked_array([notes["patient_id"].unique()])


def _measurements(mentions: pa.Table, subjects: np.ndarray) -> pa.Table:
    day = mentions["note_date"]

    def as_known(name: str) -> pa.ChunkedArray:
        """A bound after the note may come from a discharge date that was filled in later, so it is widened."""
        widened = day if name.endswith("earliest") else pa.scalar(None, pa.date32())
        return pc.if_else(pc.greater(mentions[name], day), widened, mentions[name])

    rows = {
        "subject_id": subjects,
        "time": pc.add(day.cast(pa.timestamp("us")), _END_OF_DAY),
        "code": pc.binary_join_element_wise(_PREFIX, mentions["concept"], ""),
        "numeric_value": pa.nulls(len(mentions), pa.float32()),
        "kind": mentions["kind"],
        **{name: as_known(name) for name in BOUNDS},
        **{name: mentions[name] for name in _SOURCES},
    }
    return pa.table(rows).sort_by([("subject_id", "ascending"), ("time", "ascending")])


def _parents(concept: str, broader: str | None, code_system: str | None, code: str | None) -> list[str]:
    coded = [f"{code_system}/{code}"] if code_system and code else []
    return coded + [_PREFIX + name for name in (broader or "").split("|") if name not in ("", concept)]


def _write_metadata(folder: Path, run: OpenRun, subjects: pa.Table, parents: dict[str, set[str]]) -> None:
    concepts = sorted(parents)
    codes = {
        "code": pa.array([_PREFIX + concept for concept in concepts], pa.string()),
        "description": pa.array(concepts, pa.string()),
        "parent_codes": pa.array([sorted(parents[concept]) for concept in concepts], pa.list_(pa.string())),
    }
    write_parquet(folder / "codes.parquet", pa.table(codes))
    write_parquet(folder / "subject_ids.parquet", subjects.drop_columns("has_rows"))
    subjects = subjects.filter(subjects["has_rows"])
    # By the patient's own id, so that no patient changes sides when the archive grows.
    splits = [_SPLITS[slot_of(patient) % len(_SPLITS)] for patient in subjects["patient_id"].to_pylist()]
    write_parquet(
        folder / "subject_splits.parquet",
        pa.table({"subject_id": subjects["subject_id"], "split": pa.array(splits, pa.string())}),
    )
    dataset = {
        "dataset_name": "clintemp mentions",
        "dataset_version": run.manifest["fingerprint"][:12],
        "etl_name": "clintemp",
        "etl_version": run.manifest["versions"]["clintemp"],
        "meds_version": _MEDS_VERSION,
        "raw_source_id_columns": _SOURCES,
        "other_extension_columns": ["kind", *BOUNDS],
    }
    with create(folder / "dataset.json") as file:
        file.write(json.dumps(dataset, indent=1).encode())
