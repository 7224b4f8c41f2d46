"""Where a run's rows lie, and how to open a finished run.

A run is `run.json` and `<table>/part-NNNNN.parquet`. Every table has every partition, even an empty one. All
of a patient's rows are in the partition that `partition_of` gives, sorted by `patient_id`.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clintemp.core.errors import InputError
from clintemp.core.schemas import FORMAT_VERSION, TABLES
from clintemp.store.migration import open_table, stand_in

MANIFEST = "run.json"
STAGING = ".clintemp-staging"
"""The folder of work in progress, inside the output folder. It is gone when the run is whole."""

SLOTS = 2**32
"""A patient hashes to a slot, and a partition is a range of slots. So rows sorted by slot can be cut into any
number of partitions later, when the input's true size is known."""

Opener = Callable[[str], IO[bytes]]
"""Opens a path or URL for reading, and raises OSError when nothing is there."""


def open_local(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def join(folder: str, *names: str) -> str:
    """For a local path or a URL alike."""
    return "/".join([folder.rstrip("/"), *names])


def part_name(table: str, partition: int) -> str:
    """Relative to the run's folder."""
    return f"{table}/part-{partition:05d}.parquet"


def slot_of(patient_id: str) -> int:
    return int.from_bytes(hashlib.blake2b(patient_id.encode(), digest_size=4).digest())


def partition_of(patient_id: str, count: int) -> int:
    return slot_of(patient_id) * count // SLOTS


def first_slot(partition: int, count: int) -> int:
    return -(-partition * SLOTS // count)


@dataclass(frozen=True)
class Run:
    """A finished run. `manifest` is the content of its `run.json`."""

    folder: str
    manifest: dict[str, Any]
    opener: Opener = open_local

    @classmethod
    def open(cls, folder: str | Path, opener: Opener = open_local) -> Self:
        folder = str(folder)
        path = join(folder, MANIFEST)
        try:
            with opener(path) as file:
                manifest = json.loads(file.read())
            version, _, _ = manifest["format_version"], manifest["partitions"], manifest["tables"]
            newer = version > FORMAT_VERSION
        except PermissionError:
            raise InputError(f"{path} can be read by its owner alone: ask them for access.") from None
        except OSError:
            raise InputError(
                f"{folder} has no {MANIFEST}, so it is not a finished run: "
                "give the --output folder of `clintemp run`, or repeat that command to finish it."
            ) from None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} was not written by `clintemp run`: give another folder.") from None
        if newer:
            raise InputError(
                f"{folder} was written by a newer clintemp (format {version}): upgrade clintemp."
            )
        return cls(folder, manifest, opener)

    @property
    def version(self) -> int:
        return self.manifest["format_version"]

    @property
    def partitions(self) -> int:
        return self.manifest["partitions"]

    @property
    def tables(self) -> list[str]:
        """All that its format has, less `texts` after --no-text."""
        return self.manifest["tables"]

    def file(self, table: str, partition: int) -> str:
        if table not in self.tables:
            mend = "without --no-text" if table == "texts" else "with --overwrite"
            raise InputError(f"{self.folder} has no {table} table: run again {mend}.")
        return join(self.folder, part_name(table, partition))

    def files(self, table: str) -> list[str]:
        return [self.file(table, partition) for partition in range(self.partitions)]

    def read(self, table: str, partition: int, columns: Sequence[str] | None = None) -> pa.Table:
        with self.open_file(table, partition) as file:
            return open_table(file, table, self.version).read(columns)

    def read_patients(self, table: str, patient_ids: Collection[str]) -> pa.Table:
        """Reads only the row groups that can hold these patients."""
        found = []
        wanted = pa.array(list(patient_ids), pa.string())
        for partition in sorted({partition_of(patient, self.partitions) for patient in patient_ids}):
            with self.open_file(table, partition) as file:
                parquet = open_table(file, table, self.version)
                for group in _row_groups(parquet, min(patient_ids), max(patient_ids)):
                    rows = parquet.read_row_group(group)
                    found.append(rows.filter(pc.is_in(rows["patient_id"], wanted)))
        return pa.concat_tables(found) if found else TABLES[table].empty_table()

    def open_file(self, table: str, partition: int) -> IO[bytes]:
        if empty := stand_in(table, self.version):
            return empty
        path = self.file(table, partition)
        try:
            return self.opener(path)
        except OSError:
            raise InputError(f"{path} can't be read: restore it, or run again with --overwrite.") from None


def _row_groups(parquet: pq.ParquetFile, first: str, last: str) -> Iterator[int]:
    column = parquet.schema.names.index("patient_id")
    for group in range(parquet.num_row_groups):
        bounds = parquet.metadata.row_group(group).column(column).statistics
        if not (bounds and bounds.has_min_max) or (bounds.min <= last and first <= bounds.max):
            yield group
