"""Which concepts can stand for which: "MI" for an NSTEMI, "graft" for a skin graft, "pred" for prednisone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from clintemp.arrays import Array
from clintemp.timeline.rows import Concepts

_ENDINGS = re.compile(r"(?<=\w{4})(?:ions?|ing|ed|ic|e?s|y|e)\b")
_STAGE = re.compile(r"\b(?:stage|metastatic|advanced|decompensated|proliferative|refractory)\b")
_LONGEST_PART = 3
_CLIPPED = range(3, 11)


class Tie(IntEnum):
    """Why one name can stand for another."""

    VOCABULARY, LAST_WORDS, OTHER_WORDS, SHORT_FORM = range(4)


@dataclass(frozen=True)
class Kinship:
    """For each concept, a run of the concepts in use that can stand for it, itself first."""

    starts: Array
    """Where each run starts, and then their total length."""
    general: Array
    steps: Array
    """How far up the chain of broader concepts; 0 for itself."""
    tie: Array
    depth: Array
    """For each concept, how many are broader."""
    is_stage: Array
    """For each concept: it is what a broader one may turn into, as with end-stage renal disease."""

    @classmethod
    def of(cls, concepts: Concepts) -> Self:
        names = [name.lower() for name in concepts.names]
        stems = [_ENDINGS.sub("", name) for name in names]
        by_name: dict[str, list[int]] = {}
        by_stem: dict[str, list[int]] = {}
        for number, (name, stem) in enumerate(zip(names, stems, strict=True)):
            by_name.setdefault(name, []).append(number)
            by_stem.setdefault(stem, []).append(number)
        rows: list[tuple[int, int, int]] = []
        starts, depth = [0], []
        for number, (name, stem, broader) in enumerate(zip(names, stems, concepts.broader, strict=True)):
            chain = broader.lower().split("|") if broader else []
            rows.append((number, 0, Tie.VOCABULARY))
            for steps, general in enumerate(chain, 1):
                rows += [(other, steps, Tie.VOCABULARY) for other in by_name.get(general, ())]
            for part, tie in _parts(stem.split()):
                rows += [(other, 1, tie) for other in by_stem.get(part, ()) if other != number]
            for form in by_name.keys() & _short_forms(name):
                rows += [(other, 1, Tie.SHORT_FORM) for other in by_name[form]]
            starts.append(len(rows))
            depth.append(len(chain))
        above, steps_up, ties = np.array(rows, dtype=np.int64).reshape(-1, 3).T
        is_stage = np.array([bool(_STAGE.search(name)) for name in names], dtype=bool)
        return cls(np.array(starts), above, steps_up, ties, np.array(depth, dtype=np.int64), is_stage)


def _parts(words: list[str]) -> Iterator[tuple[str, Tie]]:
    for first in range(max(len(words) - _LONGEST_PART, 0), len(words)):
        yield " ".join(words[first:]), Tie.LAST_WORDS
    for word in words[:-1]:
        yield word, Tie.OTHER_WORDS


def _short_forms(name: str) -> list[str]:
    words = name.replace("-", " ").split()
    if len(words) > 1:
        return ["".join([word[0] for word in words if word not in ("of", "and", "with", "the")])]
    return [name[:length] for length in _CLIPPED if length < len(name) - 2]
