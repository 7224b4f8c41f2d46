"""Which concepts can stand for which: "MI" for an NSTEMI, "graft" for a skin graft, "pred" for prednisone."""

from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array
from clintemp.timeline.names import STEP, Name, read_name


@dataclass(frozen=True)
class Kinship:
    """A concept seeks others by its keys, and offers a run of the keys that can stand for it."""

    names: list[Name]
    key: Array
    head: Array
    """For each concept, the two keys that it seeks by. A phrase alone has a head; -1 for the rest."""
    starts: Array
    """Where each run starts, and then their total length."""
    offered: Array
    steps: Array
    """How much more general the key is; 0 for the concept's own."""
    tie: Array
    depth: Array
    is_stage: Array
    """For each concept, as in `Name`."""

    @classmethod
    def of(cls, concepts: list[str]) -> Self:
        names = list(map(read_name, concepts))
        numbers = {"": -1}
        key = np.array([numbers.setdefault(name.key, len(numbers)) for name in names], dtype=np.int64)
        head = np.array([numbers.setdefault(name.head, len(numbers)) for name in names], dtype=np.int64)
        del numbers[""]
        wanted = pa.array(list(numbers), pa.string())
        offered = pa.array(chain.from_iterable(name.offers for name in names), pa.string())
        found = pc.index_in(offered, wanted).fill_null(-1).to_numpy()
        keys = np.array(list(numbers.values()), dtype=np.int64)[found[found >= 0]]
        why = np.fromiter(chain.from_iterable(name.offers.values() for name in names), np.int64)
        steps, ties = np.divmod(why[found >= 0], STEP)
        ends = np.cumsum([0, *(len(name.offers) for name in names)])
        starts = np.append(0, np.cumsum(found >= 0))[ends]
        depth = np.array([name.depth for name in names], dtype=np.int64)
        is_stage = np.array([name.is_stage for name in names], dtype=bool)
        return cls(names, key, head, starts, keys, steps, ties, depth, is_stage)

    def resemble(self, one: Array, other: Array) -> Array:
        """`Name.resembles`, for pairs of concepts."""
        pairs, which = np.unique(one << 32 | other, return_inverse=True)
        found = [self.names[pair >> 32].resembles(self.names[pair & 0xFFFFFFFF]) for pair in pairs.tolist()]
        return np.array(found, dtype=bool)[which]
