"""The concepts that events are named by."""

import csv
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from clintemp.hashing import code
from clintemp.labels import Course
from clintemp.text.phrases import PhraseIndex
from clintemp.text.tokens import TOKEN
from clintemp.text.words import singular

TERMS_FOLDER = Path(__file__).with_name("terms")


class Concept(NamedTuple):
    concept: str
    kind: str
    course: str
    broader: str
    code_system: str
    code: str
    synonyms: str


class Vocabulary:
    def __init__(self, concepts: Sequence[Concept]) -> None:
        names = [
            (number, name)
            for number, concept in enumerate(concepts)
            for name in (concept.concept, *concept.synonyms.split("|"))
            if name
        ]
        self.index = PhraseIndex(
            [[code(singular(w[0].lower())) for w in TOKEN.finditer(name)] for _, name in names]
        )
        self.concept_of_phrase = np.array([number for number, _ in names])
        self.course = np.array([Course[concept.course.upper()] for concept in concepts])
        self.columns = {
            name: pa.array([getattr(concept, name) or None for concept in concepts], pa.string())
            for name in ("concept", "code_system", "code", "broader")
        }

    @classmethod
    def load(cls, site: str | PathLike[str] | None = None) -> Self:
        concepts = []
        for path in sorted(TERMS_FOLDER.glob("*.csv")):
            with path.open(encoding="utf-8") as file:
                concepts += [Concept(**row) for row in csv.DictReader(file) if "synonyms" in row]
        return cls(concepts)
