"""What one concept's name says: its words, its part of the body, and the names that can stand for it."""

import re
from collections import defaultdict
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from clintemp.timeline.anatomy import ALIKE, FINDING, REGION
from clintemp.vocabulary.lists import chains, read_shipped, read_terms_file

_ENDINGS = re.compile(r"(?<=\w{4})(?:ions?|ing|ed|ic|e?s|y|e)\b")
_STAGES = frozenset(
    {
        "stage",
        "end-stage",
        "metastatic",
        "metastasis",
        "advanced",
        "decompensated",
        "proliferative",
        "refractory",
    }
)
_SMALL = ("of", "and", "with", "the")
_DESCRIBES = re.compile(
    r"\w+(?:ed|ing|ive|[ai]ble|echoic|dense|intense)|[\w.-]*\d[\w.-]*|\w{1,3}|\w+-like|upper|lower|inner|outer"
    r"|proximal|distal|medial|lateral|anterior|posterior|superior|inferior|central|deep|superficial|wall|shaft"
    r"|vein|artery|grade|open|firm|hard|soft|solid|painful|painless|tender|suspicious|irregular|bulky|plastic"
    r"|percutaneous|laparoscopic|noncontrast|contrast|surgical|sensory|motor|postoperative|primary"
)
"""Words that describe a finding and don't make it another."""
_LONGEST_PART = 3
_SHORTEST_CLIP, _LONGEST_CLIP = 3, 10


class Tie(IntEnum):
    """Why one name can stand for another."""

    VOCABULARY, STAND_IN, LAST_WORDS, OTHER_WORDS, SHORT_FORM, HEAD = range(6)


STEP = len(Tie)
_STAND_IN, _LAST_WORDS, _OTHER_WORDS, _SHORT_FORM, _HEAD = (tie + STEP for tie in list(Tie)[1:])
"""Each tie at one step."""


class Name(NamedTuple):
    key: str
    head: str
    """The key by which a phrase seeks names that end alike; "" for a shipped concept or a single word."""
    offers: dict[str, int]
    """The keys of the names that can stand for it, each with its `Tie` plus `STEP` for each step up to it."""
    words: list[str]
    """Of the name and its synonyms."""
    depth: int
    """More than that of any listed concept that can stand for it."""
    is_stage: bool
    """It is what a broader one may turn into, as with end-stage renal disease."""

    def resembles(self, other: "Name") -> bool:
        """Whether this phrase, whose head the other shares, says nothing that sets it apart."""
        extra = set(self.words).difference(other.words)
        if not extra or self.words[-1] not in FINDING:
            return not extra
        here, there = ({REGION[word] for word in name.words if word in REGION} for name in (self, other))
        described = extra - REGION.keys() - {self.words[-1]}
        return not (here and here.isdisjoint(there)) and all(map(_DESCRIBES.fullmatch, described))


@lru_cache(maxsize=1 << 16)
def _stem(words: str) -> str:
    return _ENDINGS.sub("", words)


class _Shipped(NamedTuple):
    """By each concept's name in lower case."""

    synonyms: dict[str, list[str]]
    stand_ins: dict[str, list[str]]
    """As keys, with the ambiguous abbreviations that it is a sense of."""
    least_depth: dict[str, int]


@cache
def _shipped() -> _Shipped:
    rows = read_shipped()
    depths = {
        row.concept: len(chain.split("|")) if chain else 0
        for row, chain in zip(rows, chains(rows), strict=True)
    }
    stand_ins: dict[str, list[str]] = defaultdict(list)
    least_depth = {}
    for row in read_terms_file("stand_ins"):
        concept, names = row["concept"].lower(), row["names"].split("|")
        stand_ins[concept] += (_stem(name.lower()) for name in names)
        least_depth[concept] = 1 + max(depths.get(name, -1) for name in names)
    for row in read_terms_file("ambiguous"):
        stand_ins[row["concept"].lower()].append(row["abbreviation"].lower())
    return _Shipped({row.concept.lower(): row.names for row in rows}, dict(stand_ins), least_depth)


@lru_cache(maxsize=1 << 15)
def read_name(spelt: str) -> Name:
    """`spelt` is the concept and its broader ones, joined by |."""
    chain = spelt.lower().rstrip("|").split("|")
    name, (synonyms, stand_ins, least_depth) = chain[0], _shipped()
    words = name.split() or [""]
    stems = list(map(_stem, words))
    key, head = " ".join(stems), _head(words[-1])

    # The weakest ties come first, so that a stronger one with the same key replaces it.
    offers = {head: _HEAD}
    if len(words) == 1:
        for length in range(_SHORTEST_CLIP, min(len(name) - 2, _LONGEST_CLIP + 1)):
            offers[name[:length]] = _SHORT_FORM
    else:
        offers["".join([word[0] for word in name.replace("-", " ").split() if word not in _SMALL])] = (
            _SHORT_FORM
        )
    forms = [form.lower().split() for form in synonyms.get(name, ())]
    for form in forms:
        offers[_head(form[-1])] = _HEAD
        offers[_stem(form[-1])] = _OTHER_WORDS + STEP
    if len(words) > 1:
        for stem in stems[:-1]:
            offers[stem] = _OTHER_WORDS
        for word in ALIKE.get(words[-1], ()):
            offers[_stem(word)] = _LAST_WORDS + STEP
        for first in range(max(len(stems) - _LONGEST_PART, 1), len(stems)):
            offers[" ".join(stems[first:])] = _LAST_WORDS
    depth = len(chain) - 1
    for steps in reversed(range(len(chain))):
        depth = max(depth, steps + least_depth.get(chain[steps], 0))
        for stand_in in stand_ins.get(chain[steps], ()):
            offers[stand_in] = _STAND_IN + steps * STEP
    for steps in reversed(range(1, len(chain))):
        offers[_stem(chain[steps])] = Tie.VOCABULARY + steps * STEP
    offers[key] = Tie.VOCABULARY.value

    seeks = head if len(words) > 1 and not forms else ""
    every_word = [word for form in forms for word in form] or words
    return Name(key, seeks, offers, every_word, depth, not _STAGES.isdisjoint(words))


def _head(word: str) -> str:
    return "|" + (FINDING.get(word) or _stem(word))
