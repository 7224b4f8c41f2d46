"""The concepts that events are named by."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array
from clintemp.core.labels import Course, Kind
from clintemp.core.schemas import CODE_COLUMNS
from clintemp.vocabulary.built import Built, read_built
from clintemp.vocabulary.hierarchy import Hierarchy
from clintemp.vocabulary.index import NO_CONCEPT, Entries, TermIndex
from clintemp.vocabulary.lists import (
    TERMS_FOLDER,
    Row,
    check_for_loops,
    combine,
    entries_of,
    read_shipped,
    read_site,
    read_terms_file,
)
from clintemp.vocabulary.misspellings import Speller
from clintemp.vocabulary.phases import Phases
from clintemp.vocabulary.releases import Release, find_release
from clintemp.vocabulary.searching import shorter_names, without_dose_form
from clintemp.vocabulary.senses import Senses
from clintemp.vocabulary.spelling import name_keys, phrase_key, spell, without_marks

__all__ = ["NO_KIND", "TERMS_FOLDER", "Concept", "Vocabulary"]

NO_KIND = -1


class Concept(NamedTuple):
    """As in the events table. What is unknown is None."""

    concept: str
    kind: str | None
    course: str | None
    broader: str | None
    code_system: str | None
    code: str | None
    icd10cm: str | None
    rxnorm: str | None
    loinc: str | None


class Vocabulary:
    """A concept is a number: the site's come first, then the curated ones, the built ones and a release's.

    `kind`, `course` and `is_drug` have an entry for each, and a last one for `NO_CONCEPT`. `index` has the terms
    that mean their concept wherever they stand: the site's, the curated ones and the names of drugs. `built`
    has the other built terms, which only name what the model has found.
    """

    def __init__(self, site: Sequence[Row] = (), release: Release | None = None) -> None:
        shipped = read_shipped()
        rows = combine(site, shipped) if site else shipped
        built = Built.read([name for name in Concept._fields if name != "broader"])
        self.site_count, self.curated_count = len(site), len(rows)
        self.listed_count = len(rows) + len(built.concepts)
        self.names = [row.names for row in rows]
        """The name and synonyms of each of the site's and the curated concepts."""
        self.site = TermIndex(entries_of(site)) if site else None
        self._curated = {row.concept: number for number, row in enumerate(shipped, len(site))}
        self.senses = Senses(read_terms_file("ambiguous"), self._curated)

        curated, table = _curated_entries(rows, len(site)), _table_of(rows)
        drugs = pa.array([row["concept"] for row in read_terms_file("drugs")])
        is_drug = pc.is_in(table["concept"], drugs).to_numpy() | pc.is_valid(table["rxnorm"]).to_numpy()
        curated_index = TermIndex(curated)
        numbers = built.numbers_after(table, curated_index)
        entries = built.entries._replace(concept=numbers[built.entries.concept])
        is_free = curated_index.find(entries.key) < 0
        self.index = TermIndex(
            Entries.joined([curated, entries.where(built.is_sure & is_free)._replace(leads=built.sure_leads)])
        )
        self.built = TermIndex(entries.where(~built.is_sure & is_free))
        self._table = built.appended_to(table, numbers)
        self.release: dict[Kind, TermIndex] = {}
        if release:
            self._add(release)
        self.phases = Phases()
        self._hierarchy = Hierarchy(self._table, built, numbers, [row.concept for row in rows], self.phases)
        self.is_drug = np.zeros(len(self._table) + 1, dtype=bool)
        self.is_drug[: self.listed_count] = np.append(is_drug, built.is_drug)
        self.kind, self.course = (
            np.append(pc.index_in(self._table[name], pa.array(labels.names())).fill_null(none), none).astype(
                np.int8
            )
            for name, labels, none in (("kind", Kind, NO_KIND), ("course", Course, Course.UNKNOWN.value))
        )

    @classmethod
    def load(cls, site: str | PathLike[str] | None = None) -> Self:
        """The shipped terms, with those of a site's CSV file, UMLS release or Athena download."""
        if site is None:
            return cls()
        release = find_release(Path(site))
        return cls(release=release) if release else cls(read_site(site))

    @cached_property
    def speller(self) -> Speller:
        words = read_built("words")
        drugs, generic = (words["word"].filter(words[flag]).to_pylist() for flag in ("is_drug", "is_generic"))
        curated = np.flatnonzero(self.is_drug[: self.curated_count])
        return Speller(
            [*(name for names in self.names for name in names), *drugs],
            [*(self.names[concept][0] for concept in curated), *generic],
            [*(row["word"] for row in read_terms_file("real_words")), *words["word"].to_pylist()],
        )

    @cached_property
    def drug_shorthand(self) -> dict[str, str]:
        """The drug that each clipping stands for in a slashed run: "carbo/pem"."""
        return {row["shorthand"]: row["concept"] for row in read_terms_file("drug_shorthand")}

    @cached_property
    def _regimens(self) -> dict[int, list[int]]:
        return {
            self.concept_named(row["concept"]): list(map(self.concept_named, row["drugs"].split("|")))
            for row in read_terms_file("regimens")
        }

    def drugs_of(self, concept: int) -> list[int]:
        """The drugs of a regimen such as FOLFOX; none for any other concept."""
        return list(self._regimens.get(concept, ()))

    def concept_named(self, phrase: str) -> int:
        """The listed concept with this name or synonym, or `NO_CONCEPT`."""
        key, lead = phrase_key(phrase)
        concept = int(self.index.concept_of(key, lead)[0])
        return concept if concept != NO_CONCEPT else int(self.built.concept_of(key, lead)[0])

    def names_of(self, concept: int) -> list[str]:
        """Only the curated concepts' synonyms are kept as text."""
        return (
            self.names[concept] if concept < self.curated_count else [self._table["concept"][concept].as_py()]
        )

    def name_of(self, concept: int) -> str:
        return self._table["concept"][concept].as_py()

    def concept_names(self, concepts: Array) -> list[str | None]:
        return self._table["concept"].take(pa.array(concepts, mask=concepts == NO_CONCEPT)).to_pylist()

    def _add(self, release: Release) -> None:
        """A shipped concept that the release holds keeps its name and takes the release's code and synonyms."""
        listed, count = self._table, self.listed_count
        self.release = {kind: TermIndex(entries) for kind, entries in release.entries.items()}
        key, lead, _ = name_keys(listed["concept"].chunk(0).fill_null(""))
        same = np.full(count, NO_CONCEPT)
        for kind, index in self.release.items():
            mine = pc.is_in(listed["kind"], pa.array([kind.name.lower(), "other"])).to_numpy()
            mine = mine & (same == NO_CONCEPT)
            same[mine] = index.concept_of(key[mine], lead[mine])
        held = same != NO_CONCEPT
        numbers = np.append(np.arange(len(release.concepts), dtype=np.int32) + count, np.int32(NO_CONCEPT))
        taken, first = np.unique(same[held], return_index=True)
        numbers[taken] = np.flatnonzero(held)[first]
        for index in self.release.values():
            index.concept = numbers[index.concept]
        coded = release.concepts.take(pa.array(same, mask=~held))
        for name in ("code_system", "code"):
            column = pc.coalesce(coded[name], listed[name])
            listed = listed.set_column(listed.schema.get_field_index(name), name, column)
        # Arrow keeps what reading freed, and the next line copies every name.
        pa.default_memory_pool().release_unused()
        self._table = pa.concat_tables([listed, release.concepts], promote_options="default").combine_chunks()

    def look_up(self, text: str, *, standard_codes: bool = True) -> list[Concept]:
        """The concepts with this name, synonym or code. An ambiguous abbreviation gives all of its senses.

        Any other phrase is named as it would be in a note: "left knee replacement" is a knee replacement.
        Many concepts may share an ICD-10-CM, RxNorm or LOINC code. Without `standard_codes`, only `code` is read.
        """
        text = text.strip()
        key, lead, _ = name_keys(without_marks(pa.array([text], pa.string())))

        def named(*indexes: TermIndex | None) -> list[int]:
            found = (int(index.concept_of(key, lead)[0]) for index in indexes if index)
            return [concept for concept in found if concept != NO_CONCEPT]

        rows = (
            named(self.site)
            or self.senses.concepts(text)
            or named(self.index)
            or named(*self.release.values())
        )
        rows = (
            rows or self.senses.concepts(text.upper()) or named(self.built) or self._with_code(text, ["code"])
        )
        if not rows and standard_codes:
            rows = self._with_code(text, CODE_COLUMNS)
        if rows:
            return self._concepts(rows)
        found = self._as_in_a_note(text)
        return [one._replace(icd10cm=self.phases.code_for(text, one.icd10cm)) for one in found]

    def _as_in_a_note(self, text: str) -> list[Concept]:
        """What a note's phrase of these words is named, if they are all real words."""
        if not all(map(self.speller.knows, spell(re.findall(r"[A-Za-z]+", text))[1])):
            return []
        if self.is_drug[drug := self.concept_named(without_dose_form(text))]:
            return self._concepts([drug])
        for shorter in shorter_names(text):
            concept = self.concept_named(shorter.name)
            if concept != NO_CONCEPT and (shorter.may_be_problem or self.kind[concept] != Kind.PROBLEM):
                return self._concepts([concept])
            if shorter.general and (parent := self.concept_named(shorter.general)) != NO_CONCEPT:
                name = " ".join(spell(shorter.name.split())[1])
                return [self._concepts([NO_CONCEPT], parent)[0]._replace(concept=name)]
        return []

    def _concepts(self, rows: list[int], general: int = NO_CONCEPT) -> list[Concept]:
        concept, parent = np.array(rows, dtype=np.int64), np.full(len(rows), general)
        columns = self.describe(concept, parent)
        columns["kind"] = self._table["kind"].chunk(0).take(np.maximum(concept, parent))
        course = self.courses(concept, parent)
        columns["course"] = pa.array(Course.names()).take(pa.array(course, mask=course == Course.UNKNOWN))
        return list(dict.fromkeys(Concept(**row) for row in pa.table(columns).to_pylist()))

    def _with_code(self, code: str, columns: Iterable[str]) -> list[int]:
        spellings = pa.array([code, code.upper()])
        found = np.zeros(len(self._table), dtype=bool)
        for name in columns:
            found |= pc.is_in(self._table[name], spellings).to_numpy()
        return np.flatnonzero(found).tolist()

    def listed_codes(self) -> pa.Table:
        """Each listed concept's name, course and own standard codes. Far quicker than to `describe` them all."""
        table = self._table.slice(0, self.listed_count).select(["concept", "course", *CODE_COLUMNS])
        return table.filter(pc.is_valid(table["concept"]))

    def courses(self, concept: Array, parent: Array) -> Array:
        """Each concept's course, or else that of the nearest broader one that has one."""
        places, which = self._hierarchy.places(concept, parent)
        return self.course[np.array([place.course_from for place in places], dtype=np.int64)[which]]

    def describe(self, concept: Array, parent: Array) -> dict[str, pa.Array]:
        """The columns of each concept. Where there is a `parent`, the broader concepts start with it.

        A concept or phrase that lacks a code takes what is true of it from the broader ones.
        """
        rows = pa.array(concept, mask=concept == NO_CONCEPT)
        columns = {
            name: self._table[name].chunk(0).take(rows)
            for name in ("concept", "code_system", "code", *CODE_COLUMNS)
        }
        places, which = self._hierarchy.places(concept, parent)
        broader, icd10cm, mesh = (
            pa.array([getattr(place, name) for place in places], pa.string()).take(which)
            for name in ("broader", "icd10cm", "mesh")
        )
        columns["broader"], columns["icd10cm"] = broader, pc.coalesce(columns["icd10cm"], icd10cm)
        has_code = pc.is_valid(pc.coalesce(*(columns[name] for name in ("code", *CODE_COLUMNS))))
        takes_mesh = pc.and_not(pc.is_valid(mesh), has_code)
        columns["code"] = pc.if_else(takes_mesh, mesh, columns["code"])
        columns["code_system"] = pc.if_else(takes_mesh, "MeSH", columns["code_system"])
        return columns


def _curated_entries(rows: Sequence[Row], site_count: int) -> Entries:
    """A site's term beats any other of the same words. A look-alike is a term with no concept."""
    entries = entries_of(rows)
    is_sites = entries.concept < site_count
    look_alikes = pa.array([row["phrase"] for row in read_terms_file("look_alikes")])
    others = Entries.joined(
        [entries.where(~is_sites), Entries.of(look_alikes, np.full(len(look_alikes), NO_CONCEPT))]
    )
    own = entries.where(is_sites)
    return Entries.joined([own, others.where(~np.isin(others.key, own.key))])


def _table_of(rows: Sequence[Row]) -> pa.Table:
    check_for_loops(rows)
    return pa.table(
        {
            name: pa.array([getattr(row, name) or None for row in rows], pa.string())
            for name in Concept._fields
        }
    )
