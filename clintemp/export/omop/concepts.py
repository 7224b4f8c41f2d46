"""The OMOP concepts of a run's rows."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.export.omop import cdm
from clintemp.export.omop.athena import PROCEDURE_NAME, Key, Match, read_matches
from clintemp.store.distinct import row_keys
from clintemp.store.reader import Store
from clintemp.store.values import PRESSURE_PARTS
from clintemp.vocabulary.quantities import ucum_of

_MATCHES = pa.list_(
    pa.struct({"source_id": pa.int64(), "concept_id": pa.int64(), "domain": pa.string(), "code": pa.string()})
)


class Term(NamedTuple):
    """The columns that decide a row's concept."""

    concept: str | None = None
    fact_kind: str | None = None
    icd10cm: str | None = None
    rxnorm: str | None = None
    loinc: str | None = None
    code_system: str | None = None
    code: str | None = None

    def choices(self) -> Iterator[list[Key]]:
        """The best first. A combination's has a key for each ingredient."""
        for system, codes in (("ICD10CM", self.icd10cm), ("RxNorm", self.rxnorm), ("LOINC", self.loinc)):
            if codes:
                yield [Key.of(system, code) for code in codes.split("|")]
        if self.concept and self.fact_kind in ("procedure", "test"):
            yield [Key(PROCEDURE_NAME, self.concept.lower())]
        if self.code_system and self.code:
            yield [Key.of(self.code_system, self.code)]


_TERMS = pa.schema(dict.fromkeys(Term._fields, pa.string()))


class Concepts:
    """Looks up each of a run's distinct terms once."""

    def __init__(self, athena: Path, store: Store) -> None:
        rows, units = _terms_and_units(store)
        terms = [Term(**row) for row in rows.to_pylist()]
        keys = {key for term in terms for choice in term.choices() for key in choice}
        keys.update(map(_ucum, units), map(_snomed, (*cdm.ROUTES.values(), *cdm.RESULTS.values())))
        self._matches = read_matches(athena, keys)
        self._term_keys = row_keys(rows, Term._fields).combine_chunks()
        self._term_matches = pa.array([self._of_term(term) for term in terms], _MATCHES)

    def of_rows(self, rows: pa.Table) -> pa.Array:
        """For each row, a list of one or more (source_id, concept_id, domain, code)."""
        which = pc.index_in(row_keys(_terms(rows), Term._fields), self._term_keys)
        return self._term_matches.take(which.combine_chunks())

    def of_units(self, units: pa.ChunkedArray) -> pa.ChunkedArray:
        return self._ids(units, _ucum, "Unit")

    def of_routes(self, routes: pa.ChunkedArray) -> pa.ChunkedArray:
        return self._ids(routes, lambda route: _snomed(cdm.ROUTES.get(route, "")), "Route")

    def of_results(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        return self._ids(texts, lambda text: _snomed(cdm.RESULTS.get(text.lower(), "")), "Meas Value")

    def _ids(self, texts: pa.ChunkedArray, key_of: Callable[[str], Key], domain: str) -> pa.ChunkedArray:
        """Null for a null text, and 0 for one with no concept of the domain."""
        distinct = texts.unique().drop_null()
        matches = (self._of_key(key_of(text))[0] for text in distinct.to_pylist())
        ids = [match.concept_id if match.domain == domain else cdm.NO_MATCH for match in matches]
        return pa.array(ids, pa.int64()).take(pc.index_in(texts, distinct))

    def _of_key(self, key: Key) -> list[Match]:
        return self._matches.get(key, [Match()])

    def _of_term(self, term: Term) -> list[tuple[Any, ...]]:
        unmapped = []
        for keys in term.choices():
            found = [(match, key) for key in keys for match in self._of_key(key)]
            rows = [(*match, None if key.vocabulary == PROCEDURE_NAME else key.code) for match, key in found]
            if any(match.concept_id for match, _ in found):
                return rows
            unmapped.append(rows)
        return unmapped[0] if unmapped else [(*Match(), None)]


def _terms_and_units(store: Store) -> tuple[pa.Table, set[str]]:
    """The distinct ones of a run."""
    terms, units, codes = _TERMS.empty_table(), set(), set(PRESSURE_PARTS.values())
    for partition in store.partitions:
        found = [_terms(store.read(table, partition, Term._fields)) for table in ("events", "timeline")]
        terms = pa.concat_tables([terms, *found]).group_by(Term._fields).aggregate([])
        values = store.read("measurements", partition, ["loinc", "unit", "standard_unit"])
        codes.update(values["loinc"].unique().to_pylist())
        for column in ("unit", "standard_unit"):
            units.update(values[column].unique().drop_null().to_pylist())
    of_values = pa.Table.from_pylist([{"loinc": code} for code in codes], _TERMS)
    return pa.concat_tables([terms, of_values]), units


def _terms(rows: pa.Table) -> pa.Table:
    """Most rows are unlisted phrases, which are all one term once the names that can't match are blanked."""
    is_named = pc.is_in(rows["fact_kind"], pa.array(["procedure", "test"]))
    columns = {name: rows[name] for name in Term._fields}
    columns |= {name: pc.if_else(is_named, rows[name], None) for name in ("concept", "fact_kind")}
    return pa.table(columns, _TERMS)


def _snomed(code: str) -> Key:
    return Key.of("SNOMED", code)


def _ucum(unit: str) -> Key:
    return Key.of("UCUM", ucum_of(unit) or "")
