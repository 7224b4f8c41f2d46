"""The shipped term list, a site's own, and how the two combine."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa

from clintemp.core.errors import InputError
from clintemp.core.labels import Course, Kind
from clintemp.core.schemas import CODE_COLUMNS
from clintemp.core.small_tables import read_small_table
from clintemp.vocabulary.index import NO_CONCEPT, Entries, TermIndex
from clintemp.vocabulary.spelling import name_keys, with_marks, without_marks

TERMS_FOLDER = Path(__file__).with_name("terms")

_NAME = "concept|concept_name|preferred_name|name|label|term"
_OPTIONAL = (
    "synonyms|synonym|aliases",
    "term",
    "kind",
    "course",
    "broader|parent",
    "code_system|system|vocabulary_id",
    "code|concept_code",
    *CODE_COLUMNS,
)
_FACTS = ("kind", "course", "broader", "code_system", "code", *CODE_COLUMNS)


@dataclass
class Row:
    """A concept as a list gives it. What the list leaves out is ""."""

    concept: str
    names: list[str]
    """Its name and its synonyms."""
    kind: str = ""
    course: str = ""
    broader: str = ""
    """Its parents, joined by |."""
    code_system: str = ""
    code: str = ""
    icd10cm: str = ""
    rxnorm: str = ""
    loinc: str = ""


def read_terms_file(name: str) -> list[dict[str, str]]:
    with (TERMS_FOLDER / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_shipped() -> list[Row]:
    return [
        Row(names=[cells["concept"], *filter(None, cells.pop("synonyms").split("|"))], **cells)
        for name in ("problems", "tests", "procedures", "drugs")
        for cells in read_terms_file(name)
    ]


def entries_of(rows: Sequence[Row]) -> Entries:
    """A name with a comma or brackets is found with them and without."""
    names = pa.array([name for row in rows for name in row.names], pa.string())
    concept = np.repeat(np.arange(len(rows)), [len(row.names) for row in rows])
    marked = np.flatnonzero(np.not_equal(plain := without_marks(names), names))
    names = pa.concat_arrays([plain, with_marks(names.take(marked))])
    return Entries.of(names, np.append(concept, concept[marked]))


def read_site(path: str | PathLike[str]) -> list[Row]:
    """Rows with the same concept are one concept, so a file may give a synonym a row."""
    rows: dict[str, Row] = {}
    lines: list[int] = []
    for line, cells in read_small_table(path, [_NAME], _OPTIONAL):
        where = f"{path}, line {line}"
        name = " ".join(cells["concept"].split())
        if not any(map(str.isalnum, name)) or "|" in name:
            raise InputError(f"{where}: give the concept one name, without |, and the others as synonyms.")
        row = rows.setdefault(name.lower(), Row(name, [name]))
        if len(lines) < len(rows):
            lines.append(line)
        row.names += filter(str.strip, [*cells["synonyms"].split("|"), cells["term"]])
        for column, allowed in (("kind", Kind.names()), ("course", Course.names())):
            cells[column] = cells[column].lower()
            if cells[column] not in ("", *allowed):
                raise InputError(f"{where}: {column} must be empty or one of {', '.join(allowed)}.")
        for column in _FACTS:
            if cells[column] and getattr(row, column) not in ("", cells[column]):
                raise InputError(f"{where}: an earlier row gives this concept another {column}. Keep one.")
            setattr(row, column, cells[column] or getattr(row, column))
    if not rows:
        raise InputError(f"{path} holds no terms: put a concept on each row under the header.")
    entries = entries_of(list(rows.values()))
    owner = TermIndex(entries).concept_of(entries.key, entries.lead)
    for at in np.flatnonzero((owner != entries.concept) & (owner != NO_CONCEPT))[:1]:
        one, other = sorted((lines[owner[at]], lines[entries.concept[at]]))
        raise InputError(f"{path}, lines {one} and {other}: two concepts share a term. Give it to one.")
    return list(rows.values())


def combine(site: Sequence[Row], shipped: Sequence[Row]) -> list[Row]:
    """The site's concepts first, with their gaps filled from the shipped concepts that they stand for.

    One that has a shipped concept's name replaces it. One that shares another term with it goes under it, so
    that a query for either name still finds the events.
    """
    index = TermIndex(entries_of(shipped))
    own = name_keys(pa.array([row.concept for row in shipped])).key
    entries = entries_of(site)
    meant = index.concept_of(entries.key, entries.lead)
    hits = np.flatnonzero(meant != NO_CONCEPT)
    numbers, first = np.unique(entries.concept[hits], return_index=True)
    # A concept that gathers several, as "vascular event" may gather MI and stroke, is a kind of none of them.
    owner = entries.concept[hits]
    gathering = owner[meant[hits] != meant[hits[first]][np.searchsorted(numbers, owner)]]
    mixed = set(gathering.tolist())
    site_keys = name_keys(without_marks(pa.array([row.concept for row in site]))).key
    rows, renamed = list(site), {}
    for number, at in zip(numbers, hits[first], strict=True):
        row, known = site[number], shipped[meant[at]]
        if site_keys[number] == own[meant[at]] and known.concept not in renamed:
            renamed[known.concept] = row.concept
            coded = row if row.code else known
            row = replace(
                row, broader=row.broader or known.broader, code=coded.code, code_system=coded.code_system
            )
            row.icd10cm, row.rxnorm, row.loinc = (
                getattr(row, name) or getattr(known, name) for name in CODE_COLUMNS
            )
        elif number in mixed:
            continue
        rows[number] = replace(
            row,
            kind=row.kind or known.kind,
            course=row.course or known.course,
            broader=row.broader or known.concept * (renamed.get(known.concept) != row.concept),
        )
    # A replaced concept's row stays, for its synonyms, as a copy of the site's.
    by_name = {row.concept: row for row in rows}
    rows += [
        replace(by_name[renamed[row.concept]], names=row.names) if row.concept in renamed else row
        for row in shipped
    ]
    spelt = {row.concept.lower(): row.concept for row in reversed(rows)}
    spelt |= {old.lower(): new for old, new in renamed.items()}

    def respelt(broader: str) -> str:
        parents = map(str.strip, broader.split("|"))
        return "|".join(spelt.get(parent.lower(), parent) for parent in parents if parent)

    return [replace(row, broader=respelt(row.broader)) for row in rows]


def check_for_loops(rows: Sequence[Row]) -> None:
    parents = {row.concept: row.broader.split("|") for row in rows if row.broader}
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        raise InputError(
            f'"{error.args[1][0]}" is broader than itself in the vocabulary: mend its broader column.'
        ) from None
