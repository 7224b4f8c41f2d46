"""The tables of annotated notes, and their columns from arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array, Days
from clintemp.core.hashing import code
from clintemp.core.labels import Label
from clintemp.core.schemas import MEASUREMENTS, TABLES


@dataclass(frozen=True, repr=False)
class Annotations:
    """Arrow tables with the schemas of `clintemp.core.schemas`, in the order of the notes and their text."""

    notes: pa.Table
    events: pa.Table
    times: pa.Table
    links: pa.Table
    measurements: pa.Table = field(default_factory=MEASUREMENTS.empty_table)

    @classmethod
    def joined(cls, parts: Iterable["Annotations"]) -> "Annotations":
        tables = [vars(part) for part in parts]
        return cls(
            *(
                pa.concat_tables([part[name] for part in tables] or [TABLES[name].empty_table()])
                for name in (column.name for column in fields(cls))
            )
        )


@cache
def _names(labels: type[Label]) -> pa.Array:
    return pa.array(labels.names(), pa.string())


def with_columns(table: pa.Table, columns: Mapping[str, pa.Array]) -> pa.Table:
    """With new values for some of its columns."""
    return pa.table({name: columns.get(name, table[name]) for name in table.column_names}, table.schema)


def label_column(labels: type[Label], values: Array) -> pa.Array:
    return _names(labels).take(values)


def date_column(days: Days) -> pa.Array:
    unknown = ~np.isfinite(days)
    return pa.array(np.where(unknown, 0, days).astype(np.int32), mask=unknown).view(pa.date32())


def labels_of(column: pa.ChunkedArray, labels: type[Label]) -> Array:
    """The reverse of `label_column`."""
    return pc.index_in(column, _names(labels)).fill_null(0).to_numpy()


def days_of(column: pa.ChunkedArray, unknown: float) -> Days:
    return column.cast(pa.int32()).cast(pa.float64()).fill_null(unknown).to_numpy()


def interval_of(table: pa.Table, name: str) -> Array:
    """The columns `name`_earliest and `name`_latest as two rows of days. An open side is infinite."""
    return np.array([days_of(table[f"{name}_earliest"], -np.inf), days_of(table[f"{name}_latest"], np.inf)])


def codes_of(column: pa.Array | pa.ChunkedArray) -> Array:
    """The `code` of each text. Null is as the empty text."""
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    coded = whole.fill_null("").dictionary_encode()
    return np.array([code(text) for text in coded.dictionary.to_pylist()], np.uint32)[
        coded.indices.to_numpy()
    ]
