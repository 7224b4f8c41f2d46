"""The partial order: stated pairs, made to agree with the dates and with each other, and one sequence to show."""

from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from clintemp.core.arrays import Array, Days, run_starts


@dataclass(frozen=True, repr=False)
class Order:
    start: Array
    """The earliest and the latest start of each entry, propagated along the stated pairs."""
    conflict: Array
    """A stated pair of the entry's goes against the dates or against other pairs."""
    before: Array
    after: Array
    """The stated pairs that those bounds don't give."""
    sequence: Array
    """The entries, each after all that are known to precede it."""


def put_in_order(start: Array, before: Array, after: Array, note: Array, is_history: Array) -> Order:
    """Entries come in the order of their first mentions, whose `note` is given.

    `before` and `after` pair the entries that are said to start in that order.
    """
    count = len(note)
    before, after = np.divmod(np.unique((before * count + after)[before != after]), max(count, 1))
    earliest, latest = start = start.copy()

    kept = earliest[before] <= latest[after]
    graph = coo_array((np.ones(kept.sum(), dtype=bool), (before[kept], after[kept])), (count, count))
    cycle = connected_components(graph, connection="strong")[1]
    kept &= cycle[before] != cycle[after]

    depth = _depths(count, before[kept], after[kept])
    edges = np.flatnonzero(kept)
    edges = edges[np.argsort(depth[after[edges]], kind="stable")]
    steps = list(zip(edges.tolist(), before[edges].tolist(), after[edges].tolist(), strict=True))
    for edge, one, other in steps:
        if earliest[one] > latest[other]:
            kept[edge] = False
        else:
            earliest[other] = max(earliest[one], earliest[other])
    for edge, one, other in reversed(steps):
        if kept[edge]:
            latest[one] = min(latest[one], latest[other])
    conflict = np.zeros(count, dtype=bool)
    conflict[before[~kept]] = conflict[after[~kept]] = True

    story = np.lexsort((~is_history, note))
    rank = np.argsort(np.lexsort((np.argsort(story), _likely_days(start, story, note))))
    for edge, one, other in steps:
        if kept[edge]:
            rank[other] = max(rank[one], rank[other])
    kept &= latest[before] >= earliest[after]
    return Order(start, conflict, before[kept], after[kept], np.lexsort((depth, rank)))


def _likely_days(start: Array, story: Array, note: Array) -> Days:
    """A day within each entry's bounds: the latest that is not after anything that its note tells later."""
    days, latest = np.unique(start[1, story], return_inverse=True)
    # Each note's ranks lie above those of the notes before it, so that one running minimum serves them all.
    offset = np.cumsum(run_starts(note[story])) * len(days)
    likely = np.empty(len(story))
    likely[story] = days[np.minimum.accumulate((latest + offset)[::-1])[::-1] - offset]
    return np.maximum(likely, start[0])


def _depths(count: int, before: Array, after: Array) -> Array:
    """The length of the longest path to each entry."""
    earlier: dict[int, list[int]] = {}
    for one, other in zip(before.tolist(), after.tolist(), strict=True):
        earlier.setdefault(other, []).append(one)
    depths: dict[int, int] = {}
    for entry in TopologicalSorter(earlier).static_order():
        depths[entry] = max((depths[one] + 1 for one in earlier.get(entry, ())), default=0)
    depth = np.zeros(count, dtype=np.int64)
    depth[list(depths)] = list(depths.values())
    return depth
