"""The cue phrases of `cues.csv`: words that negate, hedge, date or reassign what stands near them."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clintemp.core.arrays import Array
from clintemp.core.hashing import code
from clintemp.text.phrases import PhraseIndex, word_codes
from clintemp.text.tokens import Tokens

# "Her mother had cancer", "cancer in her mother": the same words govern both ways.
_BOTH_WAYS = ("relative", "other_person", "past", "future", "stay")
_NONE = np.array([[-1], [-1], [0]])


class Nearest(NamedTuple):
    """For each token asked about: the cue's tokens (-1 where there is none) and its code (0 there)."""

    first: Array
    last: Array
    code: Array


@cache
def _rows() -> list[dict[str, str]]:
    with Path(__file__).with_name("cues.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@cache
def _relatives() -> str:
    return " ".join(
        row["phrase"] for row in _rows() if row["category"] == "relative" and row["phrase"].isalpha()
    )


@cache
def _table() -> tuple[PhraseIndex, Array, dict[tuple[str, bool], Array]]:
    rows = _rows()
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
        index, codes, self._members = _table()
        # An ex-husband or a half-sister is a relative as the last word is.
        words = np.where(tokens.among(_relatives(), "tail"), tokens.field("tail"), tokens.word)
        found = index.find(words, sentence).outermost()
        self._phrase, self._sentence = found.phrase, sentence
        self._rows = np.array([found.first, found.last, codes[found.phrase]], dtype=np.int64)
        self._lists: dict[tuple[str, bool], Array] = {}

    def before(self, category: str, at: Array, scope: Array | None = None) -> Nearest:
        """The last cue that ends before each token, in its sentence or in its unit of `scope`."""
        cues = self._of(category, True)
        return _within(
            cues, cues[1, :-1].searchsorted(at) - 1, at, self._sentence if scope is None else scope
        )

    def after(self, category: str, at: Array) -> Nearest:
        """The first cue that starts after each token, in its sentence."""
        cues = self._of(category, False)
        return _within(cues, cues[0, :-1].searchsorted(at, side="right"), at, self._sentence)

    def _of(self, category: str, ahead: bool) -> Array:
        """The fields of `Nearest` by cues, with a last column that stands for none."""
        key = category, ahead
        if key not in self._lists:
            self._lists[key] = np.concatenate(
                (self._rows[:, self._members[key][self._phrase]], _NONE), axis=1
            )
        return self._lists[key]


def _within(cues: Array, index: Array, at: Array, scope: Array) -> Nearest:
    index[scope[cues[0][index]] != scope[at]] = -1
    return Nearest(*cues.take(index, axis=1))
