"""From what a user calls a concept to the rows that are of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from os import PathLike

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array
from clintemp.core.errors import InputError
from clintemp.store.reader import Store, coded
from clintemp.vocabulary.lists import read_shipped
from clintemp.vocabulary.vocabulary import Vocabulary

NAMING = ["concept", "broader"]


@dataclass(frozen=True)
class Sought:
    """Concepts, each with all that are narrower."""

    names: tuple[str, ...]
    may_be_minor: bool = False
    """Some may be mentioned as a value or a slight finding, which makes no entry."""

    @cached_property
    def _pattern(self) -> pc.MatchSubstringOptions:
        spelt = "|".join("".join(rf"\x{{{ord(letter):x}}}" for letter in name) for name in self.names)
        return pc.MatchSubstringOptions(rf"(?:^|\|)(?:{spelt})(?:\||$)")

    def among(self, rows: pa.Table) -> Array:
        """The numbers of the rows that are of one. Only distinct values are compared."""
        found = np.zeros(len(rows), dtype=bool)
        if len(rows) and self.names:
            concept, broader = (coded(rows[name]) for name in NAMING)
            for name in self.names:
                _mark(found, concept, pc.equal(concept.dictionary, pa.scalar(name, pa.string())))
            _mark(found, broader, pc.match_substring_regex(broader.dictionary, options=self._pattern))
        return np.flatnonzero(found)


def _mark(found: Array, column: pa.DictionaryArray, fits: pa.Array) -> None:
    codes = pc.indices_nonzero(fits).cast(pa.int32())
    if len(codes):
        # A comparison is several times quicker than a gather.
        hits = pc.equal(column.indices, codes[0]) if len(codes) == 1 else fits.take(column.indices)
        found[pc.indices_nonzero(hits).to_numpy()] = True


class Resolver:
    """Knows the vocabulary's names, synonyms and codes, and the names and codes that the run itself holds."""

    def __init__(self, store: Store, vocabulary: str | PathLike[str] | None) -> None:
        self._store, self._vocabulary = store, Vocabulary.load(vocabulary)
        self._lacks_site_terms = vocabulary is None and bool(store.layout.manifest["settings"]["vocabulary"])

    def resolve(self, terms: Iterable[str]) -> Sought:
        names = sorted({name for term in terms for name in self._names(" ".join(term.split()))})
        return Sought(tuple(names), any(map(self._may_be_minor, names)))

    def _may_be_minor(self, name: str) -> bool:
        """Searching the events takes several times as long, so what lasts or happens once is spared it."""
        return not any(listed.course in ("chronic", "once") for listed in self._vocabulary.look_up(name))

    def _names(self, term: str) -> set[str]:
        listed = self._vocabulary.look_up(term) if term else []
        names = {concept.concept for concept in listed}
        if len(names) > 1 and any((concept.code or "").lower() != term.lower() for concept in listed):
            if self._lacks_site_terms and term in self._named([term]):
                return {term}
            raise InputError(f'"{term}" can mean {" or ".join(sorted(names))}: name the one that you want.')
        if self._lacks_site_terms or not names:
            # A site may spell a shipped concept with other capitals.
            names |= self._named([term, *names]) or self._with_code(term)
        if not names:
            raise self._unknown(term)
        return names

    def _named(self, names: Iterable[str]) -> set[str]:
        return set(self._names_in_run.filter(_is_any(self._names_in_run, names)).to_pylist())

    @cached_property
    def _names_in_run(self) -> pa.Array:
        found = [pa.array([], pa.string())]
        for rows in self._timelines(NAMING):
            names = [chunk.dictionary for column in rows.columns for chunk in column.chunks]
            found.append(pc.split_pattern(pa.chunked_array(names, pa.string()).unique(), "|").flatten())
        return pa.chunked_array(found).unique()

    def _with_code(self, code: str) -> set[str]:
        found = set()
        for rows in self._timelines(["concept", "code"]):
            for batch in rows.to_batches():
                hits = _is_any(batch["code"].dictionary, [code]).take(batch["code"].indices)
                found.update(batch["concept"].filter(hits).unique().to_pylist())
        return found

    def _timelines(self, columns: list[str]) -> Iterator[pa.Table]:
        for partition in self._store.partitions:
            with self._store.parquet("timeline", partition, columns) as parquet:
                yield parquet.read(columns)

    def _unknown(self, term: str) -> InputError:
        # The run's own phrases are note text, so they are never suggested.
        known = {name.lower(): row.concept for row in read_shipped() for name in row.names}
        close = dict.fromkeys(known[name] for name in get_close_matches(term.lower(), known, 6, 0.7))
        mends = [f"try {', '.join(close)}" if close else "try another name for it"]
        if self._lacks_site_terms:
            mends.append("give the run's --vocabulary for a site's synonyms and unused terms")
        return InputError(f'"{term}" is in neither the vocabulary nor the run: {", or ".join(mends)}.')


def _is_any(values: pa.Array, wanted: Iterable[str]) -> pa.Array:
    """In any letter case."""
    return pc.is_in(pc.utf8_lower(values), pc.utf8_lower(pa.array(wanted, pa.string())))
