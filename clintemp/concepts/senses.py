"""Abbreviations with several meanings, settled by their section and the words around them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from clintemp.arrays import Array, ranges, run_starts, shift
from clintemp.concepts.index import NO_CONCEPT
from clintemp.hashing import code
from clintemp.labels import Section
from clintemp.text.words import singular

if TYPE_CHECKING:
    # A query looks concepts up without paying for spaCy.
    from clintemp.batch import Batch

_REACH = 12
_NEXT_TO_IT, _IN_SENTENCE, _IN_SECTION, _NEARBY, _DEFAULT = 8, 4, 3, 2, 1


class Senses:
    """The rows of `ambiguous.csv`. A sense with no concept is a meaning that the list doesn't hold."""

    def __init__(self, rows: Sequence[Mapping[str, str]], concepts: Mapping[str, int]) -> None:
        rows = sorted(rows, key=lambda row: row["abbreviation"])
        self._rows: dict[str, range] = {}
        self._concept = np.array([concepts.get(row["concept"], NO_CONCEPT) for row in rows])
        self._prior = np.zeros((len(rows), len(Section)))
        for number, row in enumerate(rows):
            written = row["abbreviation"]
            senses = range(self._rows.get(written, [number])[0], number + 1)
            self._rows[written] = senses
            self._prior[number] = _DEFAULT * bool(row["default"])
            sections = [Section[name.upper()] for name in row["sections"].split("|") if name]
            self._prior[number, sections] += _IN_SECTION
        for written, senses in list(self._rows.items()):
            # A word may open a sentence or stand in a note that is all in capitals.
            forms = [written.title(), written.upper()] * written.islower() + [
                written + "s"
            ] * written.isupper()
            self._rows |= {form: senses for form in forms if form not in self._rows}
        self._context = np.sort(
            [
                number << 32 | code(singular(word))
                for number, row in enumerate(rows)
                for word in row["context"].split("|")
            ]
        )

    def concepts(self, written: str) -> list[int]:
        return [concept for concept in self._concept[self._rows.get(written, [])] if concept != NO_CONCEPT]

    def among(self, words: Sequence[str]) -> Array:
        return np.fromiter(map(self._rows.__contains__, words), bool, len(words))

    def settle(self, batch: Batch, at: Array) -> Array:
        """The concept of the abbreviation at each token; none where no sense has more for it than the rest."""
        tokens = batch.tokens
        rows = np.array(
            [(rows.start, rows.stop) for rows in map(self._rows.__getitem__, tokens.text(at, at))]
        )
        owner, sense = ranges(*rows.reshape(-1, 2).astype(np.int64).T)
        token = at[owner, None]
        offsets = np.append(np.arange(-_REACH, 0), np.arange(1, _REACH + 1))
        near = np.clip(token + offsets, 0, len(tokens) - 1)
        pairs = sense[:, None] << 32 | batch.of_tokens("lemma")[near]
        found = self._context[np.searchsorted(self._context, pairs) % len(self._context)] == pairs
        weight = np.where(
            batch.sentence[near] == batch.sentence[token],
            np.where(abs(offsets) == 1, _NEXT_TO_IT, _IN_SENTENCE),
            _NEARBY * (tokens.note[near] == tokens.note[token]),
        )
        score = (found * weight).sum(axis=1) + self._prior[sense, batch.section[at[owner]]]
        order = np.lexsort((-score, owner))
        best, score = run_starts(owner), score[order]
        runner_up = np.where(shift(best, 1, True), 0, shift(score, 1))
        return np.where(score > runner_up, self._concept[sense[order]], NO_CONCEPT)[best]
