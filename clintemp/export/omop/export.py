"""The export, a partition at a time: number the ids, map the codes, write the tables."""

from collections import Counter
from contextlib import ExitStack
from datetime import date
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from clintemp.core.errors import InputError
from clintemp.export.files import create, inert, whole_folder
from clintemp.export.ids import Numbering, used_notes, used_patients
from clintemp.export.omop import cdm
from clintemp.export.omop.concepts import Concepts
from clintemp.export.omop.note_nlp import describe_mentions
from clintemp.export.omop.occurrences import occurrences, read_facts
from clintemp.store.evidence import note_keys
from clintemp.store.reader import OpenRun, Store

_LARGEST_32_BIT = 2**31 - 1


class _Output:
    """Open CSV files, and the count of rows in each."""

    def __init__(self, folder: Path, files: dict[str, pa.Schema], stack: ExitStack) -> None:
        self._schemas, self.rows = files, dict.fromkeys(files, 0)
        self._writers = {
            name: stack.enter_context(
                csv.CSVWriter(stack.enter_context(create(folder / f"{name}.csv")), schema)
            )
            for name, schema in files.items()
        }

    def next_ids(self, name: str, count: int) -> np.ndarray:
        return self.rows[name] + 1 + np.arange(count)

    def write(self, name: str, rows: pa.Table) -> None:
        """A column that `rows` lacks is null."""
        schema = self._schemas[name]
        columns = [rows[each] if each in rows.column_names else pa.nulls(len(rows)) for each in schema.names]
        self._writers[name].write(pa.table(columns, schema.names).cast(schema))
        self.rows[name] += len(rows)


def export_omop(
    run: OpenRun,
    output: str | PathLike[str],
    nlp_date: date | None = None,
    athena: str | PathLike[str] | None = None,
) -> dict[str, int]:
    """Writes NOTE_NLP, and with an `athena` folder the clinical tables too. Returns counts.

    `nlp_date` defaults to the last note's date.
    """
    store, manifest = run.store, run.manifest
    with whole_folder(output) as folder, ExitStack() as stack:
        constants = {
            "nlp_system": f"clintemp {manifest['versions']['clintemp']} model {manifest['model_hash'][:12]}",
            "nlp_date": nlp_date or _last_day(store),
            "section_concept_id": cdm.NO_MATCH,
        }
        concepts = None if athena is None else Concepts(Path(athena), store)
        files = _Output(folder, cdm.NOTE_FILES | (cdm.CLINICAL_FILES if concepts else {}), stack)
        counts = _write_mentions(store, files, concepts, constants)
        if concepts:
            counts.update(_write_facts(store, files, concepts))
    tables = {f"{name} rows": count for name, count in files.rows.items() if name.isupper()}
    return tables | {name: count for name, count in counts.items() if count}


def _write_mentions(
    store: Store, files: _Output, concepts: Concepts | None, constants: dict[str, object]
) -> Counter[str]:
    numbering = Numbering(used_notes(store, each)["note_id"] for each in store.partitions)
    counts: Counter[str] = Counter()
    for partition in store.partitions:
        notes = used_notes(store, partition)
        numbers, keys = numbering.number(notes["note_id"]), note_keys(notes)
        counts["note ids need a 64-bit column"] += int((numbers > _LARGEST_32_BIT).sum())
        sources = {"source_patient_id": notes["patient_id"], "source_note_id": notes["note_id"]}
        files.write("note_ids", inert(pa.table({"note_id": numbers} | sources)))
        texts = store.read("texts", partition) if store.has_text else None
        for events, columns in describe_mentions(store, partition, texts, concepts):
            columns["note_nlp_id"] = files.next_ids("NOTE_NLP", len(events))
            columns["note_id"] = numbers[pc.index_in(note_keys(events), keys).to_numpy()]
            columns |= {name: pa.repeat(value, len(events)) for name, value in constants.items()}
            files.write("NOTE_NLP", pa.table(columns))
    counts["notes given a new id"] = numbering.invented
    return counts


def _write_facts(store: Store, files: _Output, concepts: Concepts) -> Counter[str]:
    numbering = Numbering(used_patients(store, each) for each in store.partitions)
    counts: Counter[str] = Counter()
    for partition in store.partitions:
        patients = used_patients(store, partition)
        numbers = numbering.number(patients)
        counts["person ids need a 64-bit column"] += int((numbers > _LARGEST_32_BIT).sum())
        files.write("person_ids", inert(pa.table({"person_id": numbers, "source_patient_id": patients})))
        kept, remarks = occurrences(read_facts(store, partition), concepts)
        counts.update(remarks)
        kept = kept.append_column(
            "person_id", pa.array(numbers).take(pc.index_in(kept["patient_id"], patients))
        )
        for table in cdm.CLINICAL_TABLES:
            rows = kept.filter(pc.field("cdm_table") == table.name)
            rows = rows.append_column("row_id", pa.array(files.next_ids(table.name, len(rows))))
            files.write(table.name, table.rows_of(rows))
            files.write("row_sources", rows)
    counts["patients given a new id"] = numbering.invented
    return counts


def _last_day(store: Store) -> date:
    days = [day for each in store.partitions if (day := pc.max(used_notes(store, each)["note_date"]).as_py())]
    if not days:
        raise InputError("No note has a date, and NOTE_NLP needs one: give --nlp-date.")
    return max(days)
