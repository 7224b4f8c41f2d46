"""Linear-chain CRF inference over many sequences at once."""

from itertools import pairwise

import numpy as np

from clintemp.core.arrays import Array

_RESCALE_STEPS = 8
"""Each step's best label has weight 1, so a product of this many stays far inside a double's range."""


class Chains:
    """Sequences laid out step by step, longest first, so that each step is one contiguous slice."""

    def __init__(self, starts: Array) -> None:
        """`starts` is true at the first row of each sequence."""
        first = np.flatnonzero(starts)
        sequence = np.cumsum(starts) - 1
        step = np.arange(len(starts)) - first[sequence]
        rank = np.empty(len(first), dtype=np.int64)
        rank[np.argsort(-np.diff(first, append=len(starts)), kind="stable")] = np.arange(len(first))
        bounds = np.concatenate([[0], np.cumsum(np.bincount(step))])
        self._place = bounds[step] + rank[sequence]
        # For each step after the first: the rows before it that go on, and its own rows.
        self._steps = [
            (slice(before, before + stop - start), slice(start, stop))
            for (before, start), stop in zip(pairwise(bounds.tolist()), bounds[2:].tolist(), strict=False)
        ]

    def _lay_out(self, scores: Array) -> Array:
        """Labels by rows: with few labels, reductions are far quicker along the first axis."""
        row = np.empty_like(self._place)
        row[self._place] = np.arange(len(row))
        return np.ascontiguousarray(scores.take(row, axis=0).T, dtype=np.float64)

    def marginals(self, scores: Array, transitions: Array) -> Array:
        """Each row's probability of each label (forward-backward)."""
        emit = self._lay_out(scores)
        emit = np.exp(emit - emit.max(axis=0))
        move = np.exp(transitions.astype(np.float64))
        forward, backward = emit.copy(), np.ones_like(emit)
        back = move.T
        for step, (before, now) in enumerate(self._steps):
            forward[:, now] *= back @ forward[:, before]
            if step % _RESCALE_STEPS == 0:
                forward[:, now] /= forward[:, now].sum(axis=0)
        for step, (before, now) in reversed(list(enumerate(self._steps))):
            backward[:, before] = move @ (backward[:, now] * emit[:, now])
            if step % _RESCALE_STEPS == 0:
                backward[:, before] /= backward[:, before].sum(axis=0)
        forward *= backward
        return (forward / forward.sum(axis=0)).take(self._place, axis=1).T

    def best_path(self, scores: Array, transitions: Array) -> Array:
        """Each row's label on its sequence's likeliest path (Viterbi)."""
        best = self._lay_out(scores)
        for before, now in self._steps:
            best[:, now] += (best[:, None, before] + transitions[:, :, None]).max(axis=0)
        path = best.argmax(axis=0)
        for before, now in reversed(self._steps):
            path[before] = (best[:, before] + transitions[:, path[now]]).argmax(axis=0)
        return path[self._place]
