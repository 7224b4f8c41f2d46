"""Makes a large run from a small one, to time queries.

    python -m benchmarks.speed.replicate SMALL LARGE NOTES

Each patient is copied under new ids, so the run has a large one's rows and a small one's vocabulary.
"""

import argparse
import json
import os
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array, ranges
from clintemp.store import layout, writer
from clintemp.store.patients import _GROUP_CHARACTERS

_NOTES_A_PARTITION = 10_000
_IDS = {"patient_id", "event_id", "time_id", "entry_id", "source_id", "target_id", "before_id", "after_id"}


def replicate(small: layout.Run, folder: Path, notes: int) -> None:
    tables = {
        name: pa.concat_tables(small.read(name, part) for part in range(small.partitions)).combine_chunks()
        for name in small.tables
    }
    copies, partitions = -(-notes // len(tables["notes"])), -(-notes // _NOTES_A_PARTITION)
    patients = tables["notes"]["patient_id"].unique()
    members: list[list[tuple[str, str, int]]] = [[] for _ in range(partitions)]
    for number, patient in enumerate(patients.to_pylist()):
        for prefix in (f"{copy}-" for copy in range(copies)):
            members[layout.partition_of(prefix + patient, partitions)].append(
                (prefix + patient, prefix, number)
            )
    texts = tables["texts"]
    characters = np.bincount(_owners(texts, patients), pc.utf8_length(texts["text"]), len(patients))
    for name, rows in tables.items():
        (folder / name).mkdir(parents=True)
        owner = _owners(rows, patients)
        order = np.argsort(owner, kind="stable")
        starts = np.searchsorted(owner[order], np.arange(len(patients) + 1))
        for partition, held in enumerate(map(sorted, members)):
            source = np.array([number for _, _, number in held], dtype=np.int64)
            member, at = ranges(starts[source], starts[source + 1])
            prefixes = pa.array([prefix for _, prefix, _ in held], pa.string()).take(member)
            copied = _renamed(rows.take(order[at]), prefixes)
            # The job writes all but `notes` a group of patients at a time, which sets the row groups' sizes.
            group = np.cumsum(characters[source])[member] // _GROUP_CHARACTERS * (name != "notes")
            cuts = [*np.flatnonzero(np.diff(group, prepend=-1)), len(copied)]
            with (
                (folder / layout.part_name(name, partition)).open("wb") as file,
                writer.open_writer(file, rows.schema) as parquet,
            ):
                for start, stop in pairwise(cuts):
                    writer.append(parquet, copied[start:stop])
    manifest = small.manifest | {"partitions": partitions, "counts": _times(small.manifest["counts"], copies)}
    (folder / layout.MANIFEST).write_text(json.dumps(manifest, indent=1))


def _owners(rows: pa.Table, patients: pa.Array) -> Array:
    return pc.index_in(rows["patient_id"], patients).to_numpy()


def _renamed(rows: pa.Table, prefixes: pa.Array) -> pa.Table:
    columns = [
        pc.binary_join_element_wise(prefixes, rows[name], "") if name in _IDS else rows[name]
        for name in rows.column_names
    ]
    return pa.table(columns, schema=rows.schema)


def _times(counts: dict[str, Any], copies: int) -> dict[str, Any]:
    return {
        name: _times(count, copies) if isinstance(count, dict) else count * copies
        for name, count in counts.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", help="a finished run that kept its text")
    parser.add_argument("large", type=Path, help="a new folder")
    parser.add_argument("notes", type=int, help="the least that it will hold")
    args = parser.parse_args()
    os.umask(0o077)
    replicate(layout.Run.open(args.small), args.large, args.notes)


if __name__ == "__main__":
    main()
