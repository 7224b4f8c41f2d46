"""Writes a table's partition as Parquet, so that a filter on one patient skips most of it."""

from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

_ROW_GROUP = 32_768


def open_writer(file: IO[bytes], schema: pa.Schema) -> pq.ParquetWriter:
    """Give it rows in the order of patient_id, through `append`."""
    order = pq.SortingColumn.from_ordering(schema, [("patient_id", "ascending")])
    return pq.ParquetWriter(file, schema, compression="zstd", sorting_columns=order)


def append(writer: pq.ParquetWriter, rows: pa.Table) -> None:
    if len(rows):
        writer.write_table(rows, row_group_size=_ROW_GROUP)
