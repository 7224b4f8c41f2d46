"""From what a user calls a concept to the rows that are of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from os import PathLike

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.arrays import Array
from clintemp.concepts.lists import read_shipped
from clintemp.concepts.vocabulary import Vocabulary
from clintemp.errors import InputError
from clintemp.query.store import Store

NAMING = ["concept", "broader"]


@dataclass(frozen=True)
class Sought:
    """Concepts, each with all that are narrower."""

    names: tuple[str, ...]

    def among(self, rows: pa.Table) -> Array:
        """True at each row that is of one. Only distinct values are compared, in any letter case."""
        escaped = ("".join(rf"\x{{{ord(letter):x}}}" for letter in name) for name in self.names)
        pattern = rf"(?i)(?:^|\|)(?:{'|'.join(escaped)})(?:\||$)"
        found = np.zeros(len(rows), dtype=bool)
        for name in NAMING if self.names else ():
            start = 0
            for chunk in pc.dictionary_encode(rows[name]).chunks:
                fits = pc.match_substring_regex(chunk.dictionary, pattern)
                if fits.true_count:
                    hits = fits.take(chunk.indices).fill_null(False)
                    found[start : start + len(chunk)] |= hits.to_numpy(zero_copy_only=False)
                start += len(chunk)
        return found


class Resolver:
    """Knows the vocabulary's names, synonyms and codes, and the names and codes that the run itself holds."""

    def __init__(self, store: Store, vocabulary: str | PathLike[str] | None) -> None:
        self._store, self._vocabulary = store, Vocabulary.load(vocabulary)
        self._lacks_site_terms = vocabulary is None and bool(store.layout.manifest["settings"]["vocabulary"])

    def resolve(self, terms: Iterable[str]) -> Sought:
        return Sought(tuple(sorted({name for term in terms for name in self._names(" ".join(term.split()))})))

    def _names(self, term: str) -> set[str]:
        listed = self._vocabulary.look_up(term) if term else []
        names = {concept.concept for concept in listed}
        if len(names) > 1 and any((concept.code or "").lower() != term.lower() for concept in listed):
            if self._lacks_site_terms and term in self._in_run.get(term.lower(), ()):
                return {term}
            raise InputError(f'"{term}" can mean {" or ".join(sorted(names))}: name the one that you want.')
        if self._lacks_site_terms or not names:
            names |= self._in_run.get(term.lower(), set())
        if not names:
            raise self._unknown(term)
        return names

    @cached_property
    def _in_run(self) -> dict[str, set[str]]:
        """The concepts of the timeline, by their names and codes in lower case."""
        found: dict[str, set[str]] = {}
        columns = [*NAMING, "code"]
        for partition in self._store.partitions:
            distinct = self._store.read("timeline", partition, columns).group_by(columns).aggregate([])
            for concept, broader, code in zip(*(distinct[name].to_pylist() for name in columns), strict=True):
                for name in (concept, *(broader.split("|") if broader else ())):
                    found.setdefault(name.lower(), set()).add(name)
                if code:
                    found.setdefault(code.lower(), set()).add(concept)
        return found

    def _unknown(self, term: str) -> InputError:
        # The run's own phrases are note text, so they are never suggested.
        known = {name.lower(): row.concept for row in read_shipped() for name in row.names}
        close = dict.fromkeys(known[name] for name in get_close_matches(term.lower(), known, 6, 0.7))
        mends = [f"try {', '.join(close)}" if close else "try another name for it"]
        if self._lacks_site_terms:
            mends.append("give the run's --vocabulary for a site's synonyms and unused terms")
        return InputError(f'"{term}" is in neither the vocabulary nor the run: {", or ".join(mends)}.')
