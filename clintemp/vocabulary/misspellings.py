"""The listed word that a misspelt or clipped word stands for."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

MIN_CLIPPED = 5
_MIN_MISSPELT, _MAX_LETTERS = 7, 30
_LONG = 11
"""A word of this many letters may have a slip as well as a difference that can't be heard."""
_END = 3
"""One slip leaves this many letters whole at one end of a word or the other."""
_MAX_CACHED = 100_000
_WORD = re.compile(r"[a-z]+")
_DOUBLED = re.compile(r"(.)(?=\1)")
_TELLING = re.compile(
    r"^(?:ab|ad|e[nx]|[ae]ff|m[ai]cro|int(?:er|ra)|ile|ili)|ureter|urethr|(?:ec|os|o)tom|[aeo]se$"
)
"""Parts in which one letter makes another word: a gastrotomy is no gastrostomy."""


class Speller:
    """`names` are all that the lists hold. `real_words` are near a listed word, but mean something else."""

    def __init__(self, names: Iterable[str], drugs: Iterable[str], real_words: Iterable[str]) -> None:
        self._words = sorted(set(_WORD.findall(" ".join(names).lower())))
        self._drugs = frozenset(drugs)
        self._real = frozenset([*self._words, *real_words])
        self._by_end: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for word in self._words:
            if len(word) >= _MIN_MISSPELT:
                outline = _outline(word)
                for end in _ends(outline):
                    self._by_end[end].append((outline, word))
        self._cache: dict[str, str | None] = {}

    def knows(self, word: str) -> bool:
        return word in self._real

    def correct(self, word: str) -> str | None:
        """None unless exactly one listed word fits. `word` is in lower case and singular."""
        try:
            return self._cache[word]
        except KeyError:
            if len(self._cache) >= _MAX_CACHED:
                self._cache = {}
            self._cache[word] = meant = self._correct(word)
            return meant

    def _correct(self, word: str) -> str | None:
        if word in self._real or not MIN_CLIPPED <= len(word) <= _MAX_LETTERS or not _WORD.fullmatch(word):
            return None
        at = bisect_left(self._words, word)
        if longer := [one for one in self._words[at : at + 2] if one.startswith(word)]:
            return longer[0] if len(longer) == 1 and longer[0] in self._drugs else None
        if len(word) < _MIN_MISSPELT:
            return None
        outline = _outline(word)
        near = {
            listed
            for end in _ends(outline)
            for other, listed in self._by_end.get(end, ())
            if abs(len(other) - len(outline)) < 2
            and _within_one_slip(outline, other)
            and (outline == other or len(word) >= _LONG or _within_one_slip(word, listed))
        }
        if len(near) != 1:
            return None
        [meant] = near
        parts, meant_parts = _TELLING.findall(word), _TELLING.findall(meant)
        return None if len(parts) == len(meant_parts) and parts != meant_parts else meant


def _outline(word: str) -> str:
    """Without the differences that can't be heard: doubled letters, and y for i."""
    return _DOUBLED.sub("", word.replace("y", "i"))


def _ends(outline: str) -> tuple[str, str]:
    """Both hold the first letter, which is seldom mistyped and often tells a word from its opposite."""
    return outline[:_END], f"{outline[0]}-{outline[-_END:]}"


def _within_one_slip(one: str, other: str) -> bool:
    """A slip is a letter added, left out or changed, or two that swap places."""
    shorter = min(len(one), len(other))
    same = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), shorter)
    one, other = one[same:], other[same:]
    swapped = one[:2] == other[1::-1] and one[2:] == other[2:]
    return swapped or one[1:] in (other, other[1:]) or one == other[1:]
