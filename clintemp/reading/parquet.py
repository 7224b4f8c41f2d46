"""Parquet, whatever types its columns have."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clintemp.core.errors import InputError
from clintemp.core.streams import refuse_bomb
from clintemp.reading.columns import Row, pick

MARK = b"PAR1"
_BATCH_ROWS = 64


class Parquet:
    def __init__(self, file: BinaryIO, source: str) -> None:
        self._source = source
        with self._reading():
            # With a buffer, a row group is read in pieces rather than whole.
            self._file = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        self._refuse_bomb()
        self.header: list[str] = self._file.schema_arrow.names

    def rows(self, located: Sequence[tuple[str, int]]) -> Iterator[Row]:
        names = [self.header[position] for _, position in located]
        in_order = [(field, at) for at, (field, _) in enumerate(located)]
        with self._reading():
            for batch in self._file.iter_batches(_BATCH_ROWS, columns=sorted(set(names)), use_threads=False):
                for values in zip(*(_values(batch[name]) for name in names), strict=True):
                    yield pick(in_order, values)

    def _refuse_bomb(self) -> None:
        layout = self._file.metadata
        for group in map(layout.row_group, range(layout.num_row_groups)):
            for column in map(group.column, range(group.num_columns)):
                refuse_bomb(self._source, column.total_compressed_size, column.total_uncompressed_size)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError) as error:
            # Arrow reports damage as an OSError too, but with no number. The storage's own errors may pass.
            if getattr(error, "errno", None):
                raise
            raise InputError(
                f"{self._source} is a truncated or damaged Parquet file: copy it again."
            ) from None


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_temporal(column.type):
        # As text, a timestamp shows the day in its own time zone, and no year is out of range.
        return pc.cast(column, pa.string()).to_pylist()
    try:
        return column.to_pylist()
    except UnicodeDecodeError:
        return column.cast(pa.large_binary()).to_pylist()
