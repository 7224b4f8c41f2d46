"""Lets plain Python run once for each distinct row of a large table."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


def row_keys(rows: pa.Table, columns: Sequence[str]) -> pa.ChunkedArray:
    """Equal for rows that are equal in those columns. Null is as the empty text."""
    texts = [rows[name].cast(pa.string()).fill_null("") for name in columns]
    return pc.binary_join_element_wise(*texts, "\x1f")


def distinct_rows(rows: pa.Table, columns: Sequence[str]) -> tuple[list[dict[str, Any]], pa.ChunkedArray]:
    """The distinct rows of some columns, and which of them each row is."""
    keys = row_keys(rows, columns)
    distinct = keys.unique()
    return rows.select(columns).take(pc.index_in(distinct, keys)).to_pylist(), pc.index_in(keys, distinct)
