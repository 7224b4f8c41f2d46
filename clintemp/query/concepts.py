"""From what a user calls a concept to its names and codes."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from os import PathLike

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.errors import InputError
from clintemp.query.codes import Code, bare_code, prefixed_code
from clintemp.query.sought import NAMING, Sought
from clintemp.store.reader import Store
from clintemp.store.values import PRESSURE, SYSTOLIC
from clintemp.vocabulary.lists import read_shipped
from clintemp.vocabulary.vocabulary import Vocabulary

_AS_NAME = "name:"


class Resolver:
    """Knows the vocabulary's names, synonyms and codes, and the names and codes that the run itself holds."""

    def __init__(self, store: Store, vocabulary: str | PathLike[str] | None) -> None:
        self._store, self._vocabulary = store, Vocabulary.load(vocabulary)
        self._lacks_site_terms = vocabulary is None and bool(store.layout.manifest["settings"]["vocabulary"])

    def resolve(self, terms: Iterable[str]) -> Sought:
        names: set[str] = set()
        codes: set[Code] = set()
        for term in terms:
            meant = self._meaning(" ".join(term.split()))
            if isinstance(meant, Code):
                codes.add(meant)
            else:
                names |= meant
        # Searching the events takes several times as long, so what lasts or happens once is spared it.
        courses = [{listed.course for listed in self._vocabulary.look_up(name)} for name in names]
        courses += [{course} for code in codes for course in self._listed_with(code).values()]
        is_unlisted = not all(map(self._listed_with, codes))
        may_be_minor = is_unlisted or any(each.isdisjoint(("chronic", "once")) for each in courses)
        return Sought(tuple(sorted(names)), tuple(sorted(codes)), may_be_minor)

    def resolve_measured(self, terms: Iterable[str]) -> Sought:
        """For a range of values. That of a blood pressure is of its first number."""
        sought = self.resolve(terms)
        if any(code.column != "loinc" for code in sought.codes):
            raise InputError("Problems and drugs have no values: name a test, or give its LOINC code.")
        names = {SYSTOLIC if name == PRESSURE else name for name in sought.names}
        panels = [code for code in sought.codes if PRESSURE in self._listed_with(code)]
        if panels:
            names.add(SYSTOLIC)
        return Sought(tuple(sorted(names)), tuple(code for code in sought.codes if code not in panels), True)

    def are_problems_or_treatments(self, names: Sequence[str]) -> bool:
        kinds = [{listed.kind for listed in self._vocabulary.look_up(name)} for name in names]
        return bool(kinds) and all(each and each <= {"problem", "treatment"} for each in kinds)

    def _meaning(self, term: str) -> set[str] | Code:
        if code := prefixed_code(term):
            return code
        is_name = term.lower().startswith(_AS_NAME)
        term = term[len(_AS_NAME) :].strip() if is_name else term
        code = None if is_name else bare_code(term)
        if code is None:
            if names := self._names(term):
                return names
            raise self._unknown(term)
        coded = set(self._listed_with(code))
        # No name has a star, and the vocabulary would pass over it.
        names = set() if term.endswith("*") else self._names(term, may_be_phrase=not coded)
        if names <= coded:
            return code
        if coded or self._run_has(code):
            raise InputError(
                f'"{term}" can mean {" or ".join(sorted(names))}, or the code {code}: '
                f"write {_AS_NAME}{term} or {code.column}:{term}."
            )
        return names

    @cached_property
    def _listed(self) -> pa.Table:
        return self._vocabulary.listed_codes()

    def _listed_with(self, code: Code) -> dict[str, str]:
        """The vocabulary's concepts with a code, and their courses."""
        rows = self._listed.take(Sought(codes=(code,)).among(self._listed))
        return dict(zip(rows["concept"].to_pylist(), rows["course"].to_pylist(), strict=True))

    def _run_has(self, code: Code) -> bool:
        return any(len(Sought(codes=(code,)).among(rows)) for rows in self._timelines([code.column]))

    def _names(self, term: str, may_be_phrase: bool = True) -> set[str]:
        """A code that a note spells out becomes a phrase of the run, which must not stand in the code's way."""
        listed = self._vocabulary.look_up(term, standard_codes=False) if term else []
        names = {concept.concept for concept in listed}
        if len(names) > 1 and any((concept.code or "").lower() != term.lower() for concept in listed):
            if self._lacks_site_terms and term in self._named([term]):
                return {term}
            raise InputError(f'"{term}" can mean {" or ".join(sorted(names))}: name the one that you want.')
        if self._lacks_site_terms or (may_be_phrase and not names):
            # A site may spell a shipped concept with other capitals.
            names |= self._named([term, *names]) or self._with_code(term)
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
        if bare_code(f"{term}*"):
            mends.append(f"write {term}* for the ICD-10-CM codes that start so")
        if self._lacks_site_terms:
            mends.append("give the run's --vocabulary for a site's synonyms and unused terms")
        return InputError(f'"{term}" is in neither the vocabulary nor the run: {", or ".join(mends)}.')


def _is_any(values: pa.Array, wanted: Iterable[str]) -> pa.Array:
    """In any letter case."""
    return pc.is_in(pc.utf8_lower(values), pc.utf8_lower(pa.array(wanted, pa.string())))
