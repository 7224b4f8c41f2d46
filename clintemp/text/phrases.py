"""Finds the phrases of a list in a batch of notes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clintemp.core.arrays import Array, shift
from clintemp.core.hashing import code
from clintemp.text.tokens import TOKEN

_ODD = 0x9E3779B97F4A7C15
_MASK = 2**64 - 1


class Matches(NamedTuple):
    first: Array
    last: Array
    phrase: Array
    """The phrase's position in the list."""

    def where(self, kept: Array) -> "Matches":
        return Matches(self.first[kept], self.last[kept], self.phrase[kept])

    def outermost(self) -> "Matches":
        """In text order, without the matches that lie inside a longer one."""
        ordered = self.where(np.lexsort((-self.last, self.first)))
        return ordered.where(ordered.last > shift(np.maximum.accumulate(ordered.last), -1, -1))


def word_codes(phrase: str) -> list[int]:
    """A phrase as `Tokens.word` would hold it."""
    return [code(match[0].lower()) for match in TOKEN.finditer(phrase)]


class PhraseIndex:
    """A trie over word codes, walked for every position of the batch at once.

    Of phrases with the same codes, the last wins.
    """

    def __init__(self, phrases: Sequence[Sequence[int]]) -> None:
        levels: list[dict[int, int]] = [{} for _ in range(max(map(len, phrases), default=0))]
        for number, phrase in enumerate(phrases):
            key = 0
            for depth, word in enumerate(phrase):
                key = (key * _ODD + word) & _MASK
                if depth == len(phrase) - 1:
                    levels[depth][key] = number
                else:
                    levels[depth].setdefault(key, -1)
        self._levels = []
        for level in levels:
            keys = np.fromiter(level, dtype=np.uint64, count=len(level))
            order = np.argsort(keys)
            self._levels.append((keys[order], np.fromiter(level.values(), dtype=np.int64)[order]))
        # Most words start no phrase, and a bitmap says so faster than a search.
        self._may_start = np.zeros(1 << 16, dtype=bool)
        self._may_start[[phrase[0] & 0xFFFF for phrase in phrases if phrase]] = True

    def find(self, words: Array, sentence: Array) -> Matches:
        """Every match that lies within one sentence, overlapping ones included."""
        first = np.flatnonzero(self._may_start[words & 0xFFFF])
        key = np.zeros(len(first), dtype=np.uint64)
        found = [(first[:0],) * 3]
        for depth, (keys, numbers) in enumerate(self._levels):
            if not len(first):
                break
            # Notes end in padding, which matches nothing, so this never leaves the array.
            last = first + depth
            key = key * np.uint64(_ODD) + words[last]
            at = np.minimum(np.searchsorted(keys, key), len(keys) - 1)
            alive = (keys[at] == key) & (sentence[last] == sentence[first])
            first, key, number = first[alive], key[alive], numbers[at[alive]]
            whole = number >= 0
            found.append((first[whole], first[whole] + depth, number[whole]))
        return Matches(*map(np.concatenate, zip(*found, strict=True)))
