"""Small array operations that the whole library shares."""

from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Days = NDArray[np.float64]
"""Dates as days since 1970-01-01. NaN is unknown or unbounded, which np.fmin and np.fmax pass over."""

_EPOCH = date(1970, 1, 1).toordinal()


def to_days(dates: Iterable[date | None]) -> Days:
    return np.array([np.nan if day is None else day.toordinal() - _EPOCH for day in dates], dtype=np.float64)


def to_date(days: float) -> date | None:
    return None if np.isnan(days) else date.fromordinal(int(days) + _EPOCH)


def last_at_or_before(mask: Array) -> Array:
    """For each position, the nearest true position at or before it; -1 where there is none."""
    return np.maximum.accumulate(np.where(mask, np.arange(len(mask)), -1))


def first_at_or_after(mask: Array) -> Array:
    """For each position, the nearest true position at or after it; len(mask) where there is none."""
    return len(mask) - 1 - last_at_or_before(mask[::-1])[::-1]


def ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every value of every range(start, stop), as (which range, value)."""
    sizes = np.maximum(stops - starts, 0)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(sizes) + sizes)[owner]


def shift(values: Array, offset: int, fill: Any = 0) -> Array:
    """values[i + offset] at each i, and `fill` beyond the ends."""
    moved = np.empty_like(values)
    kept = max(len(values) - abs(offset), 0)
    if offset >= 0:
        moved[:kept], moved[kept:] = values[offset:], fill
    else:
        moved[:-offset], moved[-offset:] = fill, values[:kept]
    return moved


def run_starts(values: Array) -> Array:
    """True where a value differs from the one before it."""
    starts = np.ones(len(values), dtype=bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def place_in_run(starts: Array) -> Array:
    """Each position's place from 0, counted from the last True of `starts`."""
    return np.arange(len(starts)) - last_at_or_before(starts)


def take(values: Array, index: Array, fill: Any = 0) -> Array:
    """values[index], and `fill` where the index is -1."""
    return np.concatenate((values, np.array([fill], dtype=values.dtype)))[index]


def is_in(values: Array, ascending: Array) -> Array:
    """np.isin for a short, sorted list, at a tenth of its fixed cost."""
    return ascending.take(ascending.searchsorted(values), mode="clip") == values


def first_of_each(chosen: Array, group: Array) -> Array:
    """Marks the first chosen row of each run of one group."""
    at = np.flatnonzero(chosen)
    first = np.zeros(len(chosen), dtype=bool)
    first[at[run_starts(group[at])]] = True
    return first
