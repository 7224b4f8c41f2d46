"""The partial order: stated pairs, made to agree with the dates and with each other."""

from dataclasses import dataclass, replace
from graphlib import TopologicalSorter

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from clintemp.core.arrays import Array
from clintemp.core.labels import DateBasis
from clintemp.timeline.entries import Entries


@dataclass(frozen=True, repr=False)
class Order:
    entries: Entries
    """With their bounds propagated."""
    before: Array
    after: Array
    """The stated pairs that those bounds don't give."""
    sequence: Array
    """The entries, each after all that are known to precede it."""


def put_in_order(entries: Entries, before: Array, after: Array) -> Order:
    """`before` and `after` pair the entries that are said to start in that order."""
    count = len(entries.basis)
    before, after = np.divmod(np.unique((before * count + after)[before != after]), max(count, 1))
    earliest, latest, conflict = (
        entries.start_earliest.copy(),
        entries.start_latest.copy(),
        entries.conflict.copy(),
    )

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
    conflict[before[~kept]] = conflict[after[~kept]] = True

    moved = (earliest != entries.start_earliest) | (latest != entries.start_latest)
    lasted = np.maximum(entries.end_earliest, earliest)
    propagated = replace(
        entries,
        start_earliest=earliest,
        start_latest=latest,
        end_earliest=lasted,
        basis=np.where(moved, np.minimum(entries.basis, DateBasis.LINK), entries.basis),
        conflict=conflict,
    )
    kept &= latest[before] >= earliest[after]
    return Order(propagated, before[kept], after[kept], np.lexsort((depth, earliest, latest)))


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
