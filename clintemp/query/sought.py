"""What a query looks for, and the rows that are of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array
from clintemp.core.schemas import TABLES
from clintemp.query.codes import Code
from clintemp.store.reader import Store, coded

NAMING = ["concept", "broader"]


@dataclass(frozen=True)
class Sought:
    """Concepts, each with all that are narrower, and standard codes."""

    names: tuple[str, ...] = ()
    codes: tuple[Code, ...] = ()
    may_be_minor: bool = False
    """Some may be mentioned as a value or a slight finding, which makes no entry."""

    def __or__(self, other: "Sought") -> "Sought":
        return Sought(
            self.names + other.names, self.codes + other.codes, self.may_be_minor or other.may_be_minor
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.names, *map(str, self.codes))

    def keys(self, table: str) -> list[str]:
        """The columns of a table that tell its rows."""
        columns = {code.column for code in self.codes}
        return NAMING + [name for name in TABLES[table].names if name in columns]

    def scan(
        self, store: Store, table: str, partition: int, columns: list[str], where: pc.Expression
    ) -> pa.Table:
        """Its rows of a partition, with their patient_id."""
        wanted = list(dict.fromkeys(["patient_id", *columns]))
        if not self.labels:
            return TABLES[table].empty_table().select(wanted)
        return (
            store.pick(table, partition, wanted, self.keys(table), self.among).combine_chunks().filter(where)
        )

    def among(self, rows: pa.Table) -> Array:
        """The numbers of the rows that are of it. Only distinct values are compared."""
        found = np.zeros(len(rows), dtype=bool)
        if len(rows):
            for column, fits in self._tests(rows):
                _mark(found, column, fits)
        return np.flatnonzero(found)

    def _tests(self, rows: pa.Table) -> Iterator[tuple[pa.DictionaryArray, pa.Array]]:
        """Columns, each with whether its distinct values fit."""
        if self.names:
            concept, broader = (coded(rows[name]) for name in NAMING)
            for name in self.names:
                yield concept, pc.equal(concept.dictionary, pa.scalar(name, pa.string()))
            yield broader, pc.match_substring_regex(broader.dictionary, options=self._name_pattern)
        for name, pattern in self._code_patterns.items():
            if name in rows.column_names:
                column = coded(rows[name])
                yield column, pc.match_substring_regex(column.dictionary, options=pattern)

    @cached_property
    def _name_pattern(self) -> pc.MatchSubstringOptions:
        spelt = "|".join("".join(rf"\x{{{ord(letter):x}}}" for letter in name) for name in self.names)
        return pc.MatchSubstringOptions(rf"(?:^|\|)(?:{spelt})(?:\||$)")

    @cached_property
    def _code_patterns(self) -> dict[str, pc.MatchSubstringOptions]:
        patterns: dict[str, list[str]] = {}
        for code in self.codes:
            patterns.setdefault(code.column, []).append(code.pattern)
        return {column: pc.MatchSubstringOptions("|".join(each)) for column, each in patterns.items()}


def _mark(found: Array, column: pa.DictionaryArray, fits: pa.Array) -> None:
    codes = pc.indices_nonzero(fits).cast(pa.int32())
    if len(codes):
        # A comparison is several times quicker than a gather.
        hits = pc.equal(column.indices, codes[0]) if len(codes) == 1 else fits.take(column.indices)
        found[pc.indices_nonzero(hits).to_numpy()] = True
