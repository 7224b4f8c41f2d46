"""Integers for ids, which in a run are text."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array
from clintemp.store.reader import Store

_LARGEST = 2**63 - 1


def used_notes(store: Store, partition: int) -> pa.Table:
    notes = store.read("notes", partition, ["patient_id", "note_id", "note_date", "status"])
    return notes.filter(pc.field("status") == "ok")


def used_patients(store: Store, partition: int) -> pa.ChunkedArray:
    return pa.chunked_array([used_notes(store, partition)["patient_id"].unique()])


class Numbering:
    """An id keeps its value if it is a plain integer of up to 64 bits that nothing else has.

    The others count down from -1, so that they join to none of a site's own rows by accident.
    """

    def __init__(self, all_ids: Iterable[pa.ChunkedArray]) -> None:
        values, counts = np.unique(np.concatenate([*map(self._values, all_ids)]), return_counts=True)
        self._shared = values[counts > 1]
        self.invented = 0

    def number(self, ids: pa.ChunkedArray) -> Array:
        """Give it each of `all_ids` once."""
        values = self._values(ids)
        new = (values < 0) | np.isin(values, self._shared)
        values[new] = -1 - self.invented - np.arange(new.sum())
        self.invented += int(new.sum())
        return values

    def _values(self, ids: pa.ChunkedArray) -> Array:
        """-1 where there is none. 007 is not 7."""
        plain = pc.match_substring_regex(ids, r"^(0|[1-9][0-9]{0,18})$")
        values = pc.if_else(plain, ids, str(_LARGEST + 1)).cast(pa.uint64()).to_numpy()
        return np.where(values <= _LARGEST, values.astype(np.int64), -1)
