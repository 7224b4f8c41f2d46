"""The concepts that events are named by."""

import csv
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.arrays import Array
from clintemp.concepts.index import NO_CONCEPT, Entries, TermIndex
from clintemp.concepts.senses import Senses
from clintemp.concepts.spelling import key_of
from clintemp.labels import Course

TERMS_FOLDER = Path(__file__).with_name("terms")


class Concept(NamedTuple):
    """As in the events table. What is unknown is None."""

    concept: str
    kind: str | None
    course: str | None
    broader: str | None
    code_system: str | None
    code: str | None


def _read(name: str) -> list[dict[str, str]]:
    with (TERMS_FOLDER / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Vocabulary:
    def __init__(self, rows: Sequence[dict[str, str]]) -> None:
        numbers = {row["concept"]: number for number, row in enumerate(rows)}
        names = [
            (name, n)
            for n, row in enumerate(rows)
            for name in (row["concept"], *row["synonyms"].split("|"))
            if name
        ]
        self.index = TermIndex(
            Entries.of(pa.array([name for name, _ in names]), np.array([n for _, n in names]))
        )
        self.senses = Senses(_read("ambiguous"), numbers)
        self.course = np.array([*(Course[row["course"].upper()] for row in rows), Course.UNKNOWN])

        def chain(row: dict[str, str]) -> list[str]:
            return [row["broader"], *chain(rows[numbers[row["broader"]]])] if row["broader"] else []

        rows = [row | {"broader": "|".join(chain(row))} for row in rows]
        self._table = pa.table({name: [row[name] or None for row in rows] for name in Concept._fields})

    @classmethod
    def load(cls, site: str | PathLike[str] | None = None) -> Self:
        return cls([row for name in ("problems", "tests", "procedures", "drugs") for row in _read(name)])

    def look_up(self, text: str) -> list[Concept]:
        """The concepts with this name, synonym or code. An ambiguous abbreviation gives all of its senses."""
        text = text.strip()
        named = self.index.concept[self.index.find(key_of(text))]
        rows = self.senses.concepts(text) or list(named[named != NO_CONCEPT])
        rows = rows or pc.indices_nonzero(pc.equal(self._table["code"], text)).to_pylist()
        return [Concept(**row) for row in self._table.take(pa.array(rows, pa.int64())).to_pylist()]

    def describe(self, concept: Array, parent: Array) -> dict[str, pa.Array]:
        def column(name: str, rows: Array) -> pa.Array:
            return self._table[name].chunk(0).take(pa.array(rows, mask=rows == NO_CONCEPT))

        columns = {name: column(name, concept) for name in ("concept", "code_system", "code", "broader")}
        above = column("concept", parent)
        chain = pc.binary_join_element_wise(above, column("broader", parent), "|")
        return columns | {"broader": pc.coalesce(columns["broader"], chain, above)}
