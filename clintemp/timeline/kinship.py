"""Which concepts can stand for which: "MI" for an NSTEMI, "graft" for a skin graft."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clintemp.arrays import Array
from clintemp.timeline.rows import Concepts

_LONGEST_ENDING = 3


@dataclass(frozen=True)
class Kinship:
    """For each concept, a run of the concepts in use that can stand for it, itself first."""

    starts: Array
    """Where each run starts, and then their total length."""
    general: Array
    steps: Array
    """How far up the chain of broader concepts; 0 for itself."""
    by_ending: Array
    """It is only the last words of the name."""
    depth: Array
    """For each concept, how specific it is."""

    @classmethod
    def of(cls, concepts: Concepts) -> Self:
        numbers: dict[str, list[int]] = {}
        for number, name in enumerate(concepts.names):
            numbers.setdefault(name.lower(), []).append(number)
        rows, starts, depth = [], [0], []
        for number, (name, broader) in enumerate(zip(concepts.names, concepts.broader, strict=True)):
            chain, words = broader.lower().split("|") if broader else [], name.lower().split()
            rows.append((number, 0, False))
            for steps, general in enumerate(chain, 1):
                rows += [(other, steps, False) for other in numbers.get(general, ())]
            for length in range(1, min(len(words), _LONGEST_ENDING + 1)):
                rows += [(other, 1, True) for other in numbers.get(" ".join(words[-length:]), ())]
            starts.append(len(rows))
            depth.append(len(chain))
        general, steps_up, by_ending = np.array(rows, dtype=np.int64).reshape(-1, 3).T
        return cls(np.array(starts), general, steps_up, by_ending > 0, np.array(depth, dtype=np.int64))
