"""Every read of a run's files, through one opener."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from clintemp.errors import InputError
from clintemp.output import layout
from clintemp.output.layout import Opener
from clintemp.output.schemas import TABLES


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

    def partition_of(self, patient_id: str) -> int:
        return layout.partition_of(patient_id, self.layout.partitions)

    @contextmanager
    def parquet(self, table: str, partition: int, coded: Sequence[str] = ()) -> Iterator[pq.ParquetFile]:
        """The `coded` columns are read as dictionaries, which is much quicker where values repeat."""
        path = self.layout.file(table, partition)
        try:
            with self.layout.opener(path) as file:
                yield pq.ParquetFile(file, read_dictionary=coded, pre_buffer=False)
        except (OSError, pa.ArrowInvalid):
            raise InputError(f"{path} can't be read: restore it, or run again with --overwrite.") from None

    def read(self, table: str, partition: int, columns: Sequence[str] | None = None) -> pa.Table:
        with self.parquet(table, partition) as parquet:
            return parquet.read(columns)

    def batches(self, table: str, partition: int) -> Iterator[pa.Table]:
        """A row group at a time."""
        with self.parquet(table, partition) as parquet:
            for group in range(parquet.num_row_groups):
                yield parquet.read_row_group(group)

    def patients(
        self, table: str, partition: int, patient_ids: Sequence[str], columns: Sequence[str] | None = None
    ) -> pa.Table:
        """The rows of some of a partition's patients, from their row groups alone. `patient_ids` are sorted."""
        schema = TABLES[table]
        found = [pa.Table.from_batches([], schema).select(columns or schema.names)]
        with self.parquet(table, partition) as parquet:
            at = parquet.schema.names.index("patient_id")
            for group in range(parquet.num_row_groups):
                bounds = parquet.metadata.row_group(group).column(at).statistics
                wanted = patient_ids
                if bounds and bounds.has_min_max:
                    wanted = wanted[bisect_left(wanted, bounds.min) : bisect_right(wanted, bounds.max)]
                if wanted:
                    found.append(_rows_of(parquet.read_row_group(group, columns), wanted))
        return pa.concat_tables(found)

    def patient(self, table: str, patient_id: str) -> pa.Table:
        return self.patients(table, self.partition_of(patient_id), [patient_id])


def _rows_of(rows: pa.Table, patient_ids: Sequence[str]) -> pa.Table:
    """Arrow imports pandas to convert a Python list, which takes longer than reading a patient. This does not."""
    coded = rows["patient_id"].combine_chunks().dictionary_encode()
    wanted = set(patient_ids)
    flags = bytes(patient in wanted for patient in coded.dictionary.to_pylist())
    is_wanted = pa.Array.from_buffers(pa.uint8(), len(flags), [None, pa.py_buffer(flags)]).cast(pa.bool_())
    return rows.filter(is_wanted.take(coded.indices))
