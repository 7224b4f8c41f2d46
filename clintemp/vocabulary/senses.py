"""Abbreviations with several meanings, and the sections and words that speak for each."""

from collections.abc import Mapping, Sequence

import numpy as np

from clintemp.core.arrays import Array
from clintemp.core.hashing import code
from clintemp.core.labels import Section
from clintemp.core.plurals import singular
from clintemp.vocabulary.index import NO_CONCEPT

_IN_SECTION, _DEFAULT = 3, 1


class Senses:
    """The rows of `ambiguous.csv`. A sense with no concept is a meaning that the list doesn't hold."""

    def __init__(self, rows: Sequence[Mapping[str, str]], concepts: Mapping[str, int]) -> None:
        rows = sorted(rows, key=lambda row: row["abbreviation"])
        self.rows: dict[str, range] = {}
        self.concept = np.array([concepts.get(row["concept"], NO_CONCEPT) for row in rows])
        self.prior = np.zeros((len(rows), len(Section)))
        for number, row in enumerate(rows):
            written = row["abbreviation"]
            senses = range(self.rows.get(written, [number])[0], number + 1)
            self.rows[written] = senses
            self.prior[number] = _DEFAULT * bool(row["default"])
            sections = [Section[name.upper()] for name in row["sections"].split("|") if name]
            self.prior[number, sections] += _IN_SECTION
        for written, senses in list(self.rows.items()):
            # A word may open a sentence or stand in a note that is all in capitals.
            forms = [written.title(), written.upper()] * written.islower() + [
                written + "s"
            ] * written.isupper()
            self.rows |= {form: senses for form in forms if form not in self.rows}
        self.context = np.sort(
            [
                number << 32 | code(singular(word))
                for number, row in enumerate(rows)
                for word in row["context"].split("|")
            ]
        )

    def concepts(self, written: str) -> list[int]:
        return [concept for concept in self.concept[self.rows.get(written, [])] if concept != NO_CONCEPT]

    def among(self, words: Sequence[str]) -> Array:
        return np.fromiter(map(self.rows.__contains__, words), bool, len(words))
