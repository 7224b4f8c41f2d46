"""Sums the weights of a stage's features, for all of the stage's tasks at once."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from clintemp.arrays import Array
from clintemp.features.blocks import SLOT_BITS, AnyBlock, DenseBlock, Features, apply_spread
from clintemp.models.weights import Weights

Input = TypeVar("Input")

_FEW = 6000
"""With fewer features than this, setting up a sparse product costs more than it saves."""


class Scorer:
    """A task has no weights for the groups that it wasn't trained with, so one pass serves them all."""

    def __init__(self, tasks: Mapping[str, Weights]) -> None:
        self.tasks = tasks
        self._groups = {group for task in tasks.values() for group in task.groups}
        self._window = max(task.window for task in tasks.values())
        self._bias = np.concatenate([task.bias for task in tasks.values()]).astype(np.float32)
        # Row 0 is all zeros, for the features that training never saw.
        self._rows = np.zeros(1 << SLOT_BITS, dtype=np.int32)
        for task in tasks.values():
            self._rows[task.slots] = 1
        used = np.flatnonzero(self._rows)
        self._rows[used] = np.arange(1, len(used) + 1)
        self._matrix = np.zeros((len(used) + 1, len(self._bias)), dtype=np.float32)
        self._columns, start = {}, 0
        for name, task in tasks.items():
            self._columns[name] = slice(start, start := start + len(task.bias))
            self._matrix[self._rows[task.slots], self._columns[name]] = task.matrix

    def __call__(self, features: Features[Input], source: Input, count: int) -> dict[str, Array]:
        """Each task's scores for `count` rows, rows by columns."""
        total = np.tile(self._bias, (count, 1))
        if count:
            self._add(features(source, self._groups, self._window), total)
        return {name: total[:, columns] for name, columns in self._columns.items()}

    def _add(self, blocks: Iterable[AnyBlock], total: Array) -> None:
        # No BLAS here: its sums depend on the batch's shape, and a note's result must not.
        for block in blocks:
            rows = self._rows.take(block.slots())
            if isinstance(block, DenseBlock):
                scores = np.einsum("ij,kj->ik", block.values, np.ascontiguousarray(self._matrix[rows].T))
            elif rows.size < _FEW:
                scores = self._matrix.take(rows, axis=0).sum(axis=0)
            else:
                width, items = rows.shape
                pointers = np.arange(0, rows.size + 1, width, dtype=np.int32)
                ones = np.ones(rows.size, dtype=np.float32)
                chosen = csr_array((ones, rows.T.ravel(), pointers), shape=(items, len(self._matrix)))
                scores = chosen @ self._matrix
            total += apply_spread(scores, block.spread)

    def probabilities(self, name: str, scores: Array, label_count: int) -> Array:
        """A one-against-rest logistic model's probabilities, as scikit-learn normalises them."""
        labels = self.tasks[name].labels
        odds = expit(scores)
        if len(labels) == 2:
            odds = np.column_stack([1 - odds[:, 0], odds[:, 0]])
        return widen(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-30), labels, label_count)

    def best(self, name: str, scores: Array) -> Array:
        labels = self.tasks[name].labels
        return labels[(scores[:, 0] > 0).astype(int) if len(labels) == 2 else scores.argmax(axis=1)]


def widen(probabilities: Array, labels: Array, label_count: int) -> Array:
    """One column for every label, those that training never saw included."""
    wide = np.zeros((len(probabilities), label_count), dtype=probabilities.dtype)
    wide[:, labels] = probabilities
    return wide
