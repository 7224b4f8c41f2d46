"""Sections, from the headings of `headings.csv` and a site's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from clintemp.core.arrays import Array, first_at_or_after, last_at_or_before, run_starts, shift
from clintemp.core.errors import InputError
from clintemp.core.labels import Section
from clintemp.core.small_tables import read_small_table
from clintemp.text.phrases import Matches, PhraseIndex, word_codes
from clintemp.text.tokens import Gap, Tokens
from clintemp.text.words import Shape

# Marks that change the section only in some sections.
_BODY_SYSTEM, _UNKNOWN_LABEL, _PARAGRAPH, _LINE = range(len(Section), len(Section) + 4)
_NAMES = {name: number for number, name in enumerate(Section.names())} | {"body_system": _BODY_SYSTEM}

_LEADS_TO_EXAM = {Section.VITALS, Section.ALLERGIES, Section.FAMILY_HISTORY, Section.SOCIAL_HISTORY}
# These keep their events off the timeline, so they must not run on into the text that follows them.
_SHORT = {Section.FAMILY_HISTORY, Section.ALLERGIES}
RELATIVES = (
    "mother father mom dad mum parent parents sister sisters brother brothers sibling siblings son sons "
    "daughter daughters child children aunt aunts uncle uncles cousin cousins grandmother grandfather "
    "grandparents grandma grandpa maternal paternal mgm mgf pgm pgf niece nephew family relatives twin"
)


@dataclass(frozen=True)
class Sections:
    """One entry a token."""

    section: Array
    start: Array
    """The first token of its section's heading, or of the note."""
    is_heading: Array


class Headings:
    def __init__(self, sections: Mapping[str, int]) -> None:
        self._index = PhraseIndex([word_codes(heading) for heading in sections])
        self._sections = np.array(list(sections.values()))

    @classmethod
    def load(cls, site_file: str | PathLike[str] | None = None) -> Self:
        """The shipped headings, and those of a CSV file with the columns `heading` and `section`."""
        sections = _read(Path(__file__).with_name("headings.csv"))
        return cls(sections | (_read(Path(site_file)) if site_file else {}))

    def find(self, tokens: Tokens, starts: Array) -> tuple[Sections, Array]:
        """The sections, and the sentence starts with one added at each heading that ran into the text."""
        colon = tokens.among(":")
        found = self._match(tokens, starts, colon)
        mark = np.full(len(tokens), -1)
        mark[tokens.gap == Gap.LINE] = np.where(starts, _LINE, -1)[tokens.gap == Gap.LINE]
        mark[(tokens.gap == Gap.PARAGRAPH) & ~tokens.is_pad] = _PARAGRAPH
        mark[tokens.among(RELATIVES + " - * • #") | (tokens.shape == Shape.NUMBER)] = -1
        labelled = first_at_or_after(colon) - np.arange(len(tokens)) <= 4
        mark[(mark >= 0) & labelled & (tokens.shape == Shape.UPPER)] = _UNKNOWN_LABEL
        body = found.last + 1 + colon[found.last + 1]
        mark[body] = -1
        mark[found.first] = self._sections[found.phrase]
        mark[run_starts(tokens.note)] = Section.NONE

        inline = np.zeros(len(tokens), dtype=bool)
        inline[found.first] = tokens.gap[body] < Gap.LINE
        opened = _follow(mark, inline)
        start = last_at_or_before(opened >= 0)
        edges = np.zeros(len(tokens) + 1, dtype=np.int8)
        edges[found.first] += 1
        edges[found.last + 1] -= 1
        starts = starts.copy()
        starts[found.first] = True
        return Sections(opened[start], start, np.cumsum(edges[:-1]) > 0), starts

    def _match(self, tokens: Tokens, starts: Array, colon: Array) -> Matches:
        found = self._index.find(tokens.word, np.cumsum(starts))
        first, last = found.first, found.last
        after, shape = last + 1, tokens.shape
        upper = (shape[first] == Shape.UPPER) & (shape[last] == Shape.UPPER)
        several = last > first
        spelled = several | (tokens.end[last] - tokens.start[first] > 2)
        decorated = (shape[first - 1] == Shape.MARK) & starts[first - 1]
        opens_line = (tokens.gap[first] >= Gap.LINE) | (decorated & (tokens.gap[first - 1] >= Gap.LINE))
        opens = starts[first] | decorated | colon[first - 1] | (tokens.gap[first] >= Gap.SPACES)
        # "…no rash FAMILY HISTORY: …", but not the last word of a longer, unknown heading.
        runs_in = (
            spelled & (shape[first - 1] != Shape.UPPER) & (upper | (several & (shape[first] == Shape.TITLE)))
        )
        with_colon = colon[after] & np.where(spelled, opens | runs_in, opens_line | (opens & upper))
        # Not "PE" or "Fever" as an item in a list, nor the last word of a wrapped sentence.
        alone = opens_line & starts[first] & (tokens.gap[after] >= Gap.LINE) & spelled
        alone &= (shape[first] != Shape.LOWER) | several
        ruled = decorated & opens_line & spelled & shift(tokens.among("** *** === == --- ##"), -1)[first]
        dashed = opens_line & spelled & tokens.among("- -- – —")[after] & (shape[first] != Shape.LOWER)
        shouted = starts[first] & upper & several & (shape[after] != Shape.UPPER)
        found = found.where(with_colon | alone | ruled | dashed | shouted).outermost()
        return found.where(found.first > shift(found.last, -1, -1))


def _follow(mark: Array, inline: Array) -> Array:
    """The section that each mark opens, given the section that it stands in; -1 where it opens none."""
    opened = np.full(len(mark), -1)
    at = np.flatnonzero(mark >= 0)
    current, one_line = int(Section.NONE), False
    for position, value, is_inline in zip(at.tolist(), mark[at].tolist(), inline[at].tolist(), strict=True):
        if value == _BODY_SYSTEM:
            if current not in _LEADS_TO_EXAM:
                continue
            value = Section.EXAM
        elif value > _BODY_SYSTEM:
            if current not in _SHORT or (value == _LINE and not (one_line and current == Section.ALLERGIES)):
                continue
            value = Section.NONE
        opened[position] = current = value
        one_line = is_inline
    return opened


def _read(path: Path) -> dict[str, int]:
    sections = {}
    for line, row in read_small_table(path, ["heading", "section"]):
        heading, section = row["heading"].lower().rstrip(": "), "_".join(row["section"].lower().split())
        if not heading or section not in _NAMES:
            raise InputError(f"{path}, line {line}: write heading,section with one of {', '.join(_NAMES)}.")
        sections[heading] = _NAMES[section]
    return sections
