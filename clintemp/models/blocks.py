"""The form that every feature takes.

A feature is a name and a 32-bit code, hashed together into a slot. Features are stated over whatever items
are fewest (distinct words, sentences, notes) and then spread to the rows being classified, so that scoring
sums an item's weights once however many rows share it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Generic, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import csr_array

from clintemp.core.arrays import Array, ranges
from clintemp.core.hashing import code

SLOT_BITS = 22
_ODD = np.uint32(0x85EBCA6B)

Spread: TypeAlias = Array | csr_array
"""From items to rows: each row's item, or a matrix of rows by items."""

Column = tuple[str, Array]
Input = TypeVar("Input")


@lru_cache(maxsize=4096)
def _salts(names: tuple[str, ...]) -> Array:
    return np.array([code(name) for name in names], dtype=np.uint32)[:, None]


def _to_slots(codes: Array, names: tuple[str, ...]) -> Array:
    codes *= _ODD
    codes ^= _salts(names)
    codes *= _ODD
    codes >>= np.uint32(32 - SLOT_BITS)
    return codes


@dataclass(frozen=True)
class Block:
    """Categorical features. Columns of one name share their weights."""

    columns: Sequence[Column]
    spread: tuple[Spread, ...] = ()

    @cached_property
    def slots(self) -> Array:
        """Columns by items."""
        codes = np.empty((len(self.columns), len(self.columns[0][1])), dtype=np.uint32)
        for row, (_, column) in enumerate(self.columns):
            codes[row] = column
        return _to_slots(codes, tuple(name for name, _ in self.columns))


@dataclass(frozen=True)
class DenseBlock:
    """Real-valued features, items by dimensions."""

    name: str
    values: Array
    spread: tuple[Spread, ...] = ()

    @cached_property
    def slots(self) -> Array:
        return _to_slots(np.arange(self.values.shape[1], dtype=np.uint32)[None], (self.name,))[0]


AnyBlock = Block | DenseBlock
Group = Callable[[Input, int], Iterable[AnyBlock]]


@dataclass(frozen=True)
class Features(Generic[Input]):
    """A stage's named feature groups. Each is a function of the stage's input and the window size."""

    groups: Mapping[str, Group[Input]]

    def __call__(self, source: Input, groups: Iterable[str], window: int) -> Iterable[AnyBlock]:
        wanted = set(groups)
        for name, define in self.groups.items():
            if name in wanted:
                yield from define(source, window)


def apply_spread(values: Array | csr_array, spread: Iterable[Spread]) -> Array | csr_array:
    for step in spread:
        if not isinstance(step, np.ndarray):
            values = step @ values
        else:
            values = values.take(step, axis=0) if isinstance(values, np.ndarray) else values[step]
    return values


def bag(starts: Array, stops: Array, items: Array, item_count: int, weight: float = 1.0) -> csr_array:
    """A spread that gives each row the items at range(start, stop), scaled by the root of their number."""
    owner, position = ranges(starts, stops)
    sizes = np.maximum(stops - starts, 0)
    scale = (weight / np.sqrt(np.maximum(sizes, 1))).astype(np.float32)
    pointers = np.concatenate([[0], np.cumsum(sizes)])
    return csr_array((scale[owner], items[position], pointers), shape=(len(sizes), item_count))


_SIZES = np.searchsorted([1, 2, 3, 4, 5, 7, 10, 15, 25, 50], np.arange(52), side="right").astype(np.uint8)


def bucket(count: Array) -> Array:
    """Counts from 0, exact when small and coarse when large."""
    return _SIZES.take(count, mode="clip")


def grade(probability: Array, steps: int = 5) -> Array:
    """A probability as a feature of a few values."""
    return np.minimum(probability * steps, steps - 1).astype(np.int64)


def log_odds(probability: Array) -> Array:
    """A probability as a real-valued feature."""
    return np.log((probability + 0.01) / (1.01 - probability)).astype(np.float32)


def day_bucket(days: Array) -> Array:
    """A signed number of days, in the ranges that time-bins care about. Unknown has its own."""
    edges = [-366, -30, -7, -1, 0, 1, 2, 8, 31]
    return np.where(np.isnan(days), 0, 1 + np.searchsorted(edges, days, side="right"))
