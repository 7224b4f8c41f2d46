"""Sums the weights of a stage's features, for all of the stage's tasks at once."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np
from scipy.special import expit

from clintemp.core.arrays import Array
from clintemp.models.blocks import SLOT_BITS, AnyBlock, DenseBlock, Features, apply_spread
from clintemp.models.weights import STEPS, Weights

Input = TypeVar("Input")

_MANY_ITEMS = 2000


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
        # Stored weights are whole steps, which add up twice as fast as 16-bit integers. So do rows of 8 or 16.
        stepped = all(task.is_compact for task in tasks.values())
        width = -(-len(self._bias) // 8) * 8
        self._matrix = np.zeros((len(used) + 1, width), dtype=np.int16 if stepped else np.float32)
        self._columns, start = {}, 0
        for name, task in tasks.items():
            self._columns[name] = slice(start, start := start + len(task.bias))
            self._matrix[self._rows[task.slots], self._columns[name]] = task.matrix.astype(np.float32) * STEPS

    def __call__(self, features: Features[Input], source: Input, count: int) -> dict[str, Array]:
        """Each task's scores for `count` rows, rows by columns."""
        steps = self._sum(features(source, self._groups, self._window) if count else (), count)
        total = steps[:, : len(self._bias)] / np.float32(STEPS) + self._bias
        return {name: total[:, columns] for name, columns in self._columns.items()}

    def _sum(self, blocks: Iterable[AnyBlock], count: int) -> Array:
        # No BLAS here: its sums depend on the batch's shape, and a note's result must not.
        whole = np.zeros((count, self._matrix.shape[1]), dtype=self._matrix.dtype)
        real = np.zeros(whole.shape, dtype=np.float32)
        for block in blocks:
            if isinstance(block, DenseBlock):
                weights = self._weights(block.slots).T.astype(np.float32, order="C")
                scores = np.einsum("ij,kj->ik", block.values, weights)
            else:
                scores = self._sum_columns(block.slots)
            scores = apply_spread(scores, block.spread)
            total = whole if scores.dtype == whole.dtype else real
            total += scores
        return real + whole

    def _weights(self, slots: Array) -> Array:
        return self._matrix.take(self._rows.take(slots, mode="wrap"), axis=0, mode="wrap")

    def _sum_columns(self, slots: Array) -> Array:
        """A few items' weights are gathered at once, and many items' a column at a time, to stay in the cache."""
        if slots.shape[1] < _MANY_ITEMS:
            return self._weights(slots).sum(axis=0, dtype=self._matrix.dtype)
        total = self._weights(slots[0])
        for column in slots[1:]:
            total += self._weights(column)
        return total

    def probabilities(self, name: str, scores: Array, label_count: int) -> Array:
        """A one-against-rest logistic model's probabilities, as scikit-learn normalises them."""
        labels = self.tasks[name].labels
        odds = expit(scores)
        if len(labels) == 2:
            odds = np.column_stack([1 - odds[:, 0], odds[:, 0]])
        return widen(odds / np.maximum(odds.sum(axis=1, keepdims=True), 1e-30), labels, label_count)

    def chance(self, name: str, scores: Array) -> Array:
        """The probability of yes, for a task of yes or no."""
        labels = self.tasks[name].labels
        return expit(scores[:, 0]) if len(labels) == 2 else np.full(len(scores), labels[0], dtype=np.float32)

    def best(self, name: str, scores: Array) -> Array:
        labels = self.tasks[name].labels
        return labels[(scores[:, 0] > 0).astype(int) if len(labels) == 2 else scores.argmax(axis=1)]


def widen(probabilities: Array, labels: Array, label_count: int) -> Array:
    """One column for every label, those that training never saw included."""
    wide = np.zeros((len(probabilities), label_count), dtype=probabilities.dtype)
    wide[:, labels] = probabilities
    return wide
