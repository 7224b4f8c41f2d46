"""How two concepts' names relate: "MI" and NSTEMI, "graft" and skin graft, "pred" and prednisone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple, Self

import numpy as np

from clintemp.core.arrays import Array
from clintemp.core.hashing import code
from clintemp.vocabulary.lists import read_shipped, read_terms_file
from clintemp.vocabulary.word_classes import read_word_classes

NAME = np.dtype(
    [
        ("key", np.uint32),
        ("head", np.uint32),
        ("region", np.uint32),
        ("initials", np.uint32),
        ("words", np.uint32, 4),
        ("prefixes", np.uint32, 4),
        ("broader", np.uint32, 4),
        ("stand_ins", np.uint32, 10),
        ("synonym_words", np.uint32, 12),
    ]
)
"""Codes of stems, padded with 0. `key` is the whole name's, as `broader` and `stand_ins` are other names'."""

_ENDINGS = re.compile(r"(?<=\w{4})(?:ions?|ing|ed|ic|al|e?s|y|e)\b")
_WORD = re.compile(r"[^\W_]+")
_SMALL_WORDS = frozenset(("of", "and", "with", "the", "in", "to"))
_PREFIX_LETTERS = 4


class _Lists(NamedTuple):
    """By a concept's name, or by a word, in lower case."""

    synonyms: dict[str, list[str]]
    stand_ins: dict[str, list[str]]
    region: dict[str, str]
    alike: dict[str, str]


@cache
def _lists() -> _Lists:
    stand_ins: dict[str, list[str]] = defaultdict(list)
    for row in read_terms_file("stand_ins"):
        stand_ins[row["concept"].lower()] += row["names"].split("|")
    for row in read_terms_file("ambiguous"):
        stand_ins[row["concept"].lower()].append(row["abbreviation"])
    region, alike = map(read_word_classes, ("regions", "alike_words"))
    return _Lists({row.concept.lower(): row.names for row in read_shipped()}, dict(stand_ins), region, alike)


def _words(name: str) -> list[str]:
    return [word for word in _WORD.findall(name.lower()) if word not in _SMALL_WORDS] or [name]


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return _ENDINGS.sub("", _lists().alike.get(word, word))


def _key(name: str) -> str:
    return " ".join(map(_stem, _words(name)))


def _padded(field: str, texts: Iterable[str]) -> list[int]:
    codes = [code(text) for text in dict.fromkeys(texts)]
    (length,) = NAME[field].shape
    return (codes + [0] * length)[:length]


@lru_cache(maxsize=1 << 16)
def _describe(chain: str) -> bytes:
    """A row of `NAME`, for a concept and its broader ones joined by |."""
    name, *broader = chain.lower().removesuffix("|").split("|")
    lists, words = _lists(), _words(name)
    synonym_words = [word for synonym in lists.synonyms.get(name, ()) for word in _words(synonym)]
    region = next((lists.region[word] for word in words + synonym_words if word in lists.region), "")
    initials = "".join(word[:1] for word in words) * (len(words) > 1)
    stand_ins = (other for concept in (name, *broader) for other in lists.stand_ins.get(concept, ()))
    codes = [code(text) for text in (_key(name), _stem(words[-1]), region, initials)]
    codes += _padded("words", map(_stem, reversed(words)))
    codes += _padded("prefixes", (word[:_PREFIX_LETTERS] for word in reversed(words)))
    codes += _padded("broader", map(_key, broader))
    codes += _padded("stand_ins", map(_key, stand_ins))
    codes += _padded("synonym_words", (_stem(word) for word in synonym_words if word not in words))
    return np.array(codes, dtype=np.uint32).tobytes()


@dataclass(frozen=True, repr=False)
class Names:
    chains: Sequence[str]
    """Each concept and its broader ones, joined by |."""
    rows: Array

    @classmethod
    def of(cls, chains: Sequence[str]) -> Self:
        return cls(chains, np.frombuffer(b"".join(map(_describe, chains)), NAME))

    def __getitem__(self, field: str) -> Array:
        return self.rows[field]


def count_shared(some: Array, others: Array) -> Array:
    """For each row, how many of the codes in `some` are among those in `others`."""
    some, others = (codes if codes.ndim == 2 else codes[:, None] for codes in (some, others))
    is_among = np.zeros(some.shape, dtype=bool)
    for column in others.T:
        is_among |= some == column[:, None]
    return (is_among & (some != 0)).sum(axis=1)
