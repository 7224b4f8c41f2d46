"""Every read of a run's files, through one opener."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import fs

from clintemp.core.arrays import Array
from clintemp.core.errors import InputError
from clintemp.core.schemas import TABLES
from clintemp.store import layout
from clintemp.store.layout import Opener
from clintemp.store.migration import open_table

_SELDOM_REPEATED = {"text", "event_id", "time_id", "entry_id", "source_id", "target_id"}
"""A dictionary would slow the reading of these."""


@dataclass(frozen=True)
class Store:
    layout: layout.Run

    @classmethod
    def open(cls, folder: str | PathLike[str], opener: Opener | None = None) -> Self:
        if opener is None:
            if "://" in str(folder):
                raise InputError(f"{folder} is not a local folder: give open_run an opener for it.")
            opener, folder = fs.LocalFileSystem().open_input_file, Path(folder).expanduser().absolute()
        return cls(layout.Run.open(str(folder), opener))

    @property
    def partitions(self) -> range:
        return range(self.layout.partitions)

    @property
    def has_text(self) -> bool:
        return "texts" in self.layout.tables

    @property
    def has_values(self) -> bool:
        """A run of format 1 has none, though its `measurements` can be read."""
        return "measurements" in self.layout.tables

    def partition_of(self, patient_id: str) -> int:
        return layout.partition_of(patient_id, self.layout.partitions)

    @contextmanager
    def parquet(self, table: str, partition: int, repeating: Sequence[str] = ()) -> Iterator[pq.ParquetFile]:
        """The `repeating` columns are read as dictionaries, which is much quicker."""
        try:
            with self.layout.open_file(table, partition) as file:
                yield open_table(
                    file, table, self.layout.version, read_dictionary=repeating, pre_buffer=False
                )
        except (OSError, pa.ArrowInvalid):
            path = self.layout.file(table, partition)
            raise InputError(f"{path} can't be read: restore it, or run again with --overwrite.") from None

    def read(self, table: str, partition: int, columns: Sequence[str] | None = None) -> pa.Table:
        with self.parquet(table, partition) as parquet:
            return parquet.read(columns)

    def batches(self, table: str, partition: int, columns: Sequence[str]) -> Iterator[pa.Table]:
        """A row group at a time."""
        with self.parquet(table, partition) as parquet:
            for group in range(parquet.num_row_groups):
                yield parquet.read_row_group(group, list(columns))

    def pick(
        self,
        table: str,
        partition: int,
        columns: Sequence[str] | None,
        keys: Sequence[str],
        choose: Callable[[pa.Table], Array | pa.Array],
        patient_ids: Sequence[str] | None = None,
    ) -> pa.Table:
        """The rows whose numbers `choose` gives, from the `keys` of each row group.

        Repeating text stays a dictionary until its row is chosen, and a row group with none chosen costs its
        keys alone. With sorted `patient_ids`, only the row groups that can hold those are tried.
        """
        empty = pa.Table.from_batches([], TABLES[table]).select(columns or TABLES[table].names)
        rest = [name for name in empty.column_names if name not in keys]
        texts = (field.name for field in TABLES[table] if field.type == pa.string())
        found = [empty]
        with self.parquet(
            table, partition, [name for name in texts if name not in _SELDOM_REPEATED]
        ) as parquet:
            for group in _row_groups(parquet, patient_ids):
                known = parquet.read_row_group(group, keys, use_threads=False)
                if len(chosen := choose(known)):
                    others = parquet.read_row_group(group, rest, use_threads=False)
                    rows = pa.table([*known.columns, *others.columns], [*keys, *rest])
                    found.append(rows.select(empty.column_names).take(chosen).cast(empty.schema))
        return pa.concat_tables(found)

    def patients(
        self, table: str, partition: int, patient_ids: Sequence[str], columns: Sequence[str] | None = None
    ) -> pa.Table:
        """The rows of some of a partition's patients. `patient_ids` are sorted."""
        wanted = set(patient_ids)

        def choose(keys: pa.Table) -> pa.Array:
            return pc.indices_nonzero(is_of(keys, wanted))

        return self.pick(table, partition, columns, ["patient_id"], choose, patient_ids)

    def patient(self, table: str, patient_id: str) -> pa.Table:
        return self.patients(table, self.partition_of(patient_id), [patient_id])


@dataclass(frozen=True, repr=False)
class OpenRun:
    """A finished run, as exports and queries take it."""

    store: Store

    def __repr__(self) -> str:
        return f"<Run of {self.manifest['counts']['patients']:,} patients>"

    @property
    def manifest(self) -> dict[str, Any]:
        """The content of `run.json`."""
        return self.store.layout.manifest


def _row_groups(parquet: pq.ParquetFile, patient_ids: Sequence[str] | None) -> Iterator[int]:
    at = parquet.schema.names.index("patient_id")
    for group in range(parquet.num_row_groups):
        wanted = patient_ids
        if (
            wanted
            and (bounds := parquet.metadata.row_group(group).column(at).statistics)
            and bounds.has_min_max
        ):
            wanted = wanted[bisect_left(wanted, bounds.min) : bisect_right(wanted, bounds.max)]
        if wanted is None or wanted:
            yield group


def coded(column: pa.ChunkedArray) -> pa.DictionaryArray:
    whole = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return whole if isinstance(whole, pa.DictionaryArray) else whole.dictionary_encode()


def is_of(keys: pa.Table, patient_ids: set[str]) -> pa.Array:
    """Arrow imports pandas to convert a Python list, which takes longer than reading a patient. This does not."""
    patient = coded(keys["patient_id"])
    flags = bytes(each in patient_ids for each in patient.dictionary.to_pylist())
    is_wanted = pa.Array.from_buffers(pa.uint8(), len(flags), [None, pa.py_buffer(flags)]).cast(pa.bool_())
    return is_wanted.take(patient.indices)
