"""The concepts that events are named by."""

from collections.abc import Sequence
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
from clintemp.vocabulary.index import NO_CONCEPT, Entries, TermIndex
from clintemp.vocabulary.lists import (
    TERMS_FOLDER,
    Row,
    chains,
    combine,
    entries_of,
    read_shipped,
    read_site,
    read_terms_file,
)
from clintemp.vocabulary.misspellings import Speller
from clintemp.vocabulary.releases import Release, find_release
from clintemp.vocabulary.senses import Senses
from clintemp.vocabulary.spelling import name_keys, phrase_key, without_marks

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
    """A concept is a number: the site's come first, then the shipped ones, then a release's.

    `kind` and `course` have an entry for each, and a last one for `NO_CONCEPT`.
    """

    def __init__(self, site: Sequence[Row] = (), release: Release | None = None) -> None:
        shipped = read_shipped()
        rows = combine(site, shipped) if site else shipped
        self.site_count, self.listed_count = len(site), len(rows)
        self.names = [row.names for row in rows]
        """Each listed concept's name and synonyms."""
        entries = entries_of(rows)
        is_sites = entries.concept < len(site)
        look_alikes = pa.array([row["phrase"] for row in read_terms_file("look_alikes")])
        others = Entries.joined(
            [entries.where(~is_sites), Entries.of(look_alikes, np.full(len(look_alikes), NO_CONCEPT))]
        )
        own = entries.where(is_sites)
        self.index = TermIndex(Entries.joined([own, others.where(~np.isin(others.key, own.key))]))
        self.site = TermIndex(entries_of(site)) if site else None
        numbers = {row.concept: number for number, row in enumerate(shipped, len(site))}
        self.senses = Senses(read_terms_file("ambiguous"), numbers)

        cells = {name: [getattr(row, name) for row in rows] for name in Concept._fields} | {
            "broader": chains(rows)
        }
        self._table = pa.table(
            {name: pa.array([cell or None for cell in column], pa.string()) for name, column in cells.items()}
        )
        self.release: dict[Kind, TermIndex] = {}
        if release:
            self._add(release)
        drugs = pa.array([row["concept"] for row in read_terms_file("drugs")])
        self.is_drug = np.append(pc.is_in(self._table["concept"][: len(rows)], drugs).to_numpy(), False)
        """For each listed concept, and a last one for `NO_CONCEPT`: it is a shipped drug."""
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
        return Speller(
            (name for names in self.names for name in names),
            (self.names[concept][0] for concept in np.flatnonzero(self.is_drug)),
            (row["word"] for row in read_terms_file("real_words")),
        )

    def concept_named(self, phrase: str) -> int:
        """The listed concept with this name or synonym, or `NO_CONCEPT`."""
        return int(self.index.concept_of(*phrase_key(phrase))[0])

    def name_of(self, concept: int) -> str:
        return self._table["concept"][concept].as_py()

    def _add(self, release: Release) -> None:
        """A shipped concept that the release holds keeps its name and takes the release's code and synonyms."""
        listed, count = self._table, self.listed_count
        self.release = {kind: TermIndex(entries) for kind, entries in release.entries.items()}
        key, lead, _ = name_keys(listed["concept"].chunk(0))
        same = np.full(count, NO_CONCEPT)
        for kind, index in self.release.items():
            mine = pc.is_in(listed["kind"], pa.array([kind.name.lower(), "other"])).to_numpy()
            mine = mine & (same == NO_CONCEPT)
            same[mine] = index.concept_of(key[mine], lead[mine])
        held = same != NO_CONCEPT
        numbers = np.append(np.arange(len(release.concepts), dtype=np.int32) + count, np.int32(NO_CONCEPT))
        numbers[same[held]] = np.flatnonzero(held)
        for index in self.release.values():
            index.concept = numbers[index.concept]
        coded = release.concepts.take(pa.array(same, mask=~held))
        for name in ("code_system", "code"):
            column = pc.coalesce(coded[name], listed[name])
            listed = listed.set_column(listed.schema.get_field_index(name), name, column)
        # Arrow keeps what reading freed, and the next line copies every name.
        pa.default_memory_pool().release_unused()
        self._table = pa.concat_tables([listed, release.concepts], promote_options="default").combine_chunks()

    def look_up(self, text: str) -> list[Concept]:
        """The concepts with this name, synonym or code. An ambiguous abbreviation gives all of its senses."""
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
        rows = rows or self.senses.concepts(text.upper())
        if not rows:
            coded = pc.is_in(self._table["code"].chunk(0), pa.array([text, text.upper()]))
            rows = pc.indices_nonzero(coded).to_pylist()
        found = self._table.take(pa.array(rows, pa.int64())).to_pylist()
        return list(dict.fromkeys(Concept(**row) for row in found))

    def describe(self, concept: Array, parent: Array) -> dict[str, pa.Array]:
        """The columns of each concept. Where there is a `parent`, the broader concepts start with it."""

        def column(name: str, rows: Array) -> pa.Array:
            return self._table[name].chunk(0).take(pa.array(rows, mask=rows == NO_CONCEPT))

        columns = {
            name: column(name, concept)
            for name in ("concept", "code_system", "code", "broader", *CODE_COLUMNS)
        }
        above = column("concept", parent)
        chain = pc.binary_join_element_wise(above, column("broader", parent), "|")
        return columns | {"broader": pc.coalesce(chain, above, columns["broader"])}
