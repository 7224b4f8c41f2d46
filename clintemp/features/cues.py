"""The cue phrases of `cues.csv`: words that negate, hedge, date or reassign what stands near them."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clintemp.arrays import Array, take
from clintemp.hashing import code
from clintemp.text.phrases import Matches, PhraseIndex, word_codes
from clintemp.text.tokens import Tokens

# "Her mother had cancer", "cancer in her mother": the same words govern both ways.
_BOTH_WAYS = ("relative", "other_person", "past", "future", "stay")


class Nearest(NamedTuple):
    """For each token asked about: the cue's tokens (-1 where there is none) and its code (0 there)."""

    first: Array
    last: Array
    code: Array


@cache
def _table() -> tuple[PhraseIndex, Array, dict[tuple[str, bool], Array]]:
    with Path(__file__).with_name("cues.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    phrases = {phrase: number for number, phrase in enumerate(dict.fromkeys(row["phrase"] for row in rows))}
    members: dict[tuple[str, bool], Array] = defaultdict(lambda: np.zeros(len(phrases), dtype=bool))
    for row in rows:
        for ahead in (True, False) if row["category"] in _BOTH_WAYS else (row["governs"] == "after",):
            members[row["category"], ahead][phrases[row["phrase"]]] = True
    codes = np.array([code(phrase) for phrase in phrases], dtype=np.uint32)
    return PhraseIndex([word_codes(phrase) for phrase in phrases]), codes, dict(members)


class Cues:
    """The cues of a batch. Only the longest counts where they nest, so "cannot rule out" negates nothing."""

    def __init__(self, tokens: Tokens, sentence: Array) -> None:
        index, self._codes, self._members = _table()
        self._found = index.find(tokens.word, sentence).outermost()
        self._sentence = sentence

    def before(self, category: str, at: Array, scope: Array | None = None) -> Nearest:
        """The last cue that ends before each token, in its sentence or in its unit of `scope`."""
        found = self._of(category, True)
        return self._nearest(found, np.searchsorted(found.last, at) - 1, at, scope)

    def after(self, category: str, at: Array) -> Nearest:
        """The first cue that starts after each token, in its sentence."""
        found = self._of(category, False)
        index = np.searchsorted(found.first, at, side="right")
        return self._nearest(found, np.where(index < len(found.first), index, -1), at, None)

    def _of(self, category: str, ahead: bool) -> Matches:
        return self._found.where(self._members[category, ahead][self._found.phrase])

    def _nearest(self, found: Matches, index: Array, at: Array, scope: Array | None) -> Nearest:
        scope = self._sentence if scope is None else scope
        index = np.where(take(scope[found.first], index, -1) == scope[at], index, -1)
        return Nearest(
            take(found.first, index, -1), take(found.last, index, -1), take(self._codes[found.phrase], index)
        )
