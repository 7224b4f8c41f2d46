"""A MEDS data set: a row for each value, and each mention of a fact or a finding, at the time of its note."""

import json
from collections import defaultdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.export.files import create, whole_folder, write_parquet
from clintemp.export.ids import Numbering, used_patients
from clintemp.export.meds_rows import EXTENSIONS, NAMING, PREFIX, SOURCES, as_meds, codes_of, read_observed
from clintemp.store.layout import slot_of
from clintemp.store.reader import OpenRun

_MEDS_VERSION = "0.4.1"
_SPLITS = ["train"] * 8 + ["tuning", "held_out"]
_VOCABULARIES = {"icd10cm": "ICD10CM", "rxnorm": "RxNorm", "loinc": "LOINC"}
"""As OMOP names them, which MEDS follows."""


def export_meds(run: OpenRun, output: str | PathLike[str]) -> dict[str, int]:
    """Writes data/ and metadata/, and returns counts."""
    store = run.store
    parents: dict[str, set[str]] = defaultdict(set)
    subjects = []
    count = undated = 0
    with whole_folder(output) as folder:
        (folder / "data").mkdir(0o700)
        numbering = Numbering(used_patients(store, each) for each in store.partitions)
        for partition in store.partitions:
            patients = used_patients(store, partition)
            numbers = numbering.number(patients)
            mentions = read_observed(store, partition)
            # A null time would mean "true from birth".
            undated += mentions["note_date"].null_count
            mentions = mentions.filter(pc.field("note_date").is_valid())
            subject = pc.index_in(mentions["patient_id"], patients).to_numpy()
            has_rows = np.isin(np.arange(len(patients)), subject)
            subjects.append(pa.table({"subject_id": numbers, "patient_id": patients, "has_rows": has_rows}))
            if len(mentions):
                write_parquet(folder / "data" / f"{partition}.parquet", as_meds(mentions, numbers[subject]))
            count += len(mentions)
            named = mentions.group_by([*NAMING, "unit"]).aggregate([])
            for code, row in zip(codes_of(named).to_pylist(), named.to_pylist(), strict=True):
                parents[code].update(_parents(row))
        _write_metadata(folder / "metadata", run, pa.concat_tables(subjects), parents)
    return {
        "rows": count,
        "patients given a new id": numbering.invented,
        "undated mentions left out": undated,
    }


def _parents(row: dict[str, Any]) -> list[str]:
    parents = [f"{row['code_system']}/{row['code']}"] if row["code_system"] and row["code"] else []
    for column, vocabulary in _VOCABULARIES.items():
        parents += [f"{vocabulary}/{code}" for code in (row[column] or "").split("|") if code]
    broader = [name for name in (row["broader"] or "").split("|") if name not in ("", row["concept"])]
    if row["unit"]:
        broader.append(row["concept"])
    return parents + [PREFIX + name for name in broader]


def _write_metadata(folder: Path, run: OpenRun, subjects: pa.Table, parents: dict[str, set[str]]) -> None:
    names = sorted(parents)
    descriptions = [name.removeprefix(PREFIX).replace("//", " in ") for name in names]
    codes = {
        "code": pa.array(names, pa.string()),
        "description": pa.array(descriptions, pa.string()),
        "parent_codes": pa.array([sorted(parents[name]) for name in names], pa.list_(pa.string())),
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
        "raw_source_id_columns": SOURCES,
        "other_extension_columns": ["unit", *EXTENSIONS],
    }
    with create(folder / "dataset.json") as file:
        file.write(json.dumps(dataset, indent=1).encode())
