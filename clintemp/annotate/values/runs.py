"""Values come in runs of one day, so that a date at the head of a list dates all of it."""

from itertools import pairwise

import numpy as np

from clintemp.core.arrays import Array, Days

_BREAKS_RUN = 0.6
"""A value less likely than this to have the day of the one before it starts afresh."""
_UNHEARD = 0.02
"""The weight of a day that a value's own models do not offer."""
_OWN_SAY = 0.5
"""Neighbours share much of their evidence, so each value's weights are raised to this power."""
_NEEDED = 0.45
_UNKNOWN = (-np.inf, np.inf)


def settle_runs(offers: Array, probability: Array, stays: Array) -> Days:
    """The earliest and the latest day of each value, as two rows; NaN where none is likely enough.

    `offers` is sources by two by values, and `probability` sources by values. `stays` is the probability that a
    value has the day of the one before it.
    """
    weights = list(map(_weigh, offers.transpose(2, 0, 1).tolist(), probability.T.tolist()))
    days = []
    for first, stop in pairwise([*np.flatnonzero(stays < _BREAKS_RUN).tolist(), len(stays)]):
        days += _settle(weights[first:stop], stays[first:stop])
    found = np.array(days, dtype=np.float64).reshape(-1, 2).T
    return np.where(np.isfinite(found), found, np.nan)


def _weigh(offers: list[list[float]], probabilities: list[float]) -> dict[tuple[float, float], float]:
    weights: dict[tuple[float, float], float] = {}
    for (earliest, latest), probability in zip(offers, probabilities, strict=True):
        if not np.isnan(earliest):
            weights[earliest, latest] = max(probability, weights.get((earliest, latest), 0))
    return weights | {_UNKNOWN: max(1 - sum(weights.values()), _UNHEARD)}


def _settle(weights: list[dict[tuple[float, float], float]], stays: Array) -> list[tuple[float, float]]:
    """Forward and backward along one run, whose states are the days that any of its values is offered."""
    days = list(dict.fromkeys(day for of_value in weights for day in of_value))
    own = np.array([[max(of_value.get(day, 0), _UNHEARD) for day in days] for of_value in weights])
    shared = own**_OWN_SAY
    before, after = np.ones((2, *own.shape))
    for at in range(1, len(own)):
        before[at] = _carry(before[at - 1] * shared[at - 1], stays[at])
        after[-at - 1] = _carry(after[-at] * shared[-at], stays[-at])
    belief = before * own * after
    is_sure = belief.max(axis=1) >= _NEEDED * belief.sum(axis=1)
    return [
        days[best] if sure else _UNKNOWN for best, sure in zip(belief.argmax(axis=1), is_sure, strict=True)
    ]


def _carry(belief: Array, stays: float) -> Array:
    return stays * belief / belief.sum() + (1 - stays) / len(belief)
