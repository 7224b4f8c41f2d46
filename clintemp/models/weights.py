"""One task's trained weights, as plain arrays."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clintemp.core.arrays import Array

STEPS = 256
"""Stored weights are multiples of one over this."""


@dataclass(frozen=True)
class Weights:
    labels: Array
    """The labels that training saw, ascending."""
    slots: Array
    matrix: Array
    """Slots by columns. A column is a label; a logistic model of two labels has one, for the second."""
    bias: Array
    transitions: Array
    """Label by next label for a CRF; empty for a logistic model."""
    groups: tuple[str, ...]
    window: int

    @property
    def is_compact(self) -> bool:
        return self.matrix.dtype == np.float16

    def compact(self, smallest: float) -> Self:
        """Without the features whose weights are all under `smallest`, and rounded as they are stored."""
        kept = np.abs(self.matrix).max(axis=1, initial=0) >= smallest
        matrix = np.round(self.matrix[kept] * STEPS) / STEPS
        return replace(self, slots=self.slots[kept], matrix=matrix.astype(np.float16))
