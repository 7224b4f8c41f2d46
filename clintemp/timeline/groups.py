"""Groups of mentions, and what their members have in sum."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clintemp.core.arrays import Array, run_starts


@dataclass(frozen=True)
class Groups:
    """Reduces an array with one entry a member to one with an entry a group."""

    of: Array
    """Each member's group. Groups are numbered in the order of their first members."""
    first: Array

    @classmethod
    def of_labels(cls, label: Array) -> Self:
        """Members with the same label."""
        _, first, which = np.unique(label, return_index=True, return_inverse=True)
        order = np.argsort(first)
        return cls(np.argsort(order)[which], first[order])

    def __len__(self) -> int:
        return len(self.first)

    @cached_property
    def size(self) -> Array:
        return np.bincount(self.of, minlength=len(self))

    @cached_property
    def last(self) -> Array:
        return self.most(np.arange(len(self.of))).astype(np.int64)

    def sum(self, values: Array) -> Array:
        return np.bincount(self.of, values, len(self))

    def mean(self, values: Array) -> Array:
        return self.sum(values) / self.size

    def most(self, values: Array, where: Array | bool = True) -> Array:
        """Minus infinity where there is none. NaN is passed over."""
        found = np.full(len(self), -np.inf)
        np.maximum.at(found, self.of, np.where(where & ~np.isnan(values), values, -np.inf))
        return found

    def least(self, values: Array, where: Array | bool = True) -> Array:
        return -self.most(-values.astype(np.float64), where)

    def best(self, merit: Array) -> Array:
        """The first member with the greatest merit."""
        return self.least(np.arange(len(merit)), merit == self.most(merit)[self.of]).astype(np.int64)

    def vote(self, label: Array, weight: Array, label_count: int) -> Array:
        """The label with the most weight."""
        weights = np.bincount(self.of * label_count + label, weight, len(self) * label_count)
        return weights.reshape(-1, label_count).argmax(axis=1)

    def count_runs(self, ascending: Array) -> Array:
        """How many distinct values the members have, of an array that never falls."""
        order = np.argsort(self.of, kind="stable")
        is_new = run_starts(self.of[order]) | run_starts(ascending[order])
        return np.bincount(self.of[order][is_new], minlength=len(self))
