"""The tables of annotated notes, and their columns from arrays."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from clintemp.core.arrays import Array, Days
from clintemp.core.labels import Label


@dataclass(frozen=True, repr=False)
class Annotations:
    """Arrow tables with the schemas of `clintemp.core.schemas`, in the order of the notes and their text."""

    notes: pa.Table
    events: pa.Table
    times: pa.Table
    links: pa.Table


@cache
def _names(labels: type[Label]) -> pa.Array:
    return pa.array(labels.names(), pa.string())


def label_column(labels: type[Label], values: Array) -> pa.Array:
    return _names(labels).take(values)


def date_column(days: Days) -> pa.Array:
    unknown = np.isnan(days)
    return pa.array(np.where(unknown, 0, days).astype(np.int32), mask=unknown).view(pa.date32())
