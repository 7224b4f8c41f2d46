"""The tests that the words around a value's name may stand for."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.values.find import Values
from clintemp.core.arrays import Array, ranges, shift
from clintemp.core.labels import Kind
from clintemp.text.tokens import Gap
from clintemp.text.words import Shape
from clintemp.vocabulary.quantities import value_names
from clintemp.vocabulary.spelling import phrase_key
from clintemp.vocabulary.vocabulary import Vocabulary

_TOKENS_BEFORE, _TOKENS_AFTER = 4, 3
_NO_NAME = "is was were are at to and with a an the his her from in on"
_AFTER_A_COMMA = "ur urine serum plasma absolute total direct free ionized"
"""As in "Sodium, Ur"."""
_MANY_SENSES = re.compile(
    r"pressures?|rate|count|ratio|index|volume|length|height|weight|score|gradient|protein|saturation|flow"
)
"""Heads that an unknown word before them makes another quantity: "wedge pressure", "specimen weight"."""
_CIRCUMSTANCES = re.compile(
    r"max\w*|min\w*|peak|average|supine|sitting|standing|lying|resting|discharge|admi\w+|arrival|triage|baseline"
    r"|today\S*|current|office|clinic|home|slow|fast|low|high|elevated|body|actual|measured|serum|blood|total"
)


class Wording(NamedTuple):
    """The words of a name, in lower case."""

    words: tuple[str, ...]
    head: int
    opening: int
    """Positions among them: of the head, and of the first word of its phrase."""


def find_wordings(batch: Batch, values: Values, phrase_first: Array) -> list[Wording]:
    """A name runs on over words and glued slashes, but not into another name, another cell or a value's unit."""
    tokens, name = batch.tokens, values.name
    is_slash = tokens.among("/ -") & (tokens.gap == Gap.NONE) & shift(tokens.gap == Gap.NONE, 1)
    is_word = (tokens.shape >= Shape.LOWER) & (tokens.shape <= Shape.MIXED) & ~tokens.among(_NO_NAME)
    is_part = is_word | is_slash | (tokens.among(", ( )") & shift(is_word, -1))
    is_part[name], is_part[values.token] = False, False
    is_part[values.token[[written.unit is not None for written in values.written]] + 1] = False
    carries_on = ~lines_of(batch).cell_starts & ~batch.starts
    first, last = name.copy(), name.copy()
    first -= tokens.among(_AFTER_A_COMMA)[name] & tokens.among(",")[name - 1]
    for _ in range(_TOKENS_BEFORE):
        first -= (is_word | is_slash)[first - 1] & is_part[first - 1] & carries_on[first]
    for _ in range(_TOKENS_AFTER):
        last += is_part[last + 1] & carries_on[last + 1] & (last < values.token)
    first += tokens.among("of")[first] & (first < name)
    last -= tokens.among("of")[last] & (last > name)
    value, token = ranges(first, last + 1)
    kept = (tokens.shape[token] != Shape.MARK) | (token == name[value])
    value, token = value[kept], token[kept]
    words, bounds = (
        [word.lower() for word in tokens.text(token, token)],
        value.searchsorted(np.arange(len(name) + 1)),
    )
    places = (
        np.bincount(value[token < at[value]], minlength=len(name))
        for at in (name, np.minimum(phrase_first, name))
    )
    return [
        Wording(tuple(words[start:stop]), head, opening)
        for (start, stop), head, opening in zip(
            pairwise(bounds.tolist()), *(one.tolist() for one in places), strict=True
        )
    ]


@cache
def _short_names() -> dict[int, list[str]]:
    return {int(phrase_key(name)[0][0]): concepts for name, concepts in value_names().items()}


@lru_cache(maxsize=1 << 12)
def senses_of(wording: Wording, vocabulary: Vocabulary) -> list[str]:
    """Of the longest run of its words that names a test, the likeliest first. A run with the head comes first."""
    words, head, opening = wording
    runs = [
        (start, stop)
        for start in range(head + 1)
        for stop in range(start + 1, len(words) + 1)
        if stop >= head
    ]
    for start, stop in sorted(runs, key=lambda run: (run[0] - run[1], run[1] <= head, -run[0])):
        is_modified = start > opening and not _CIRCUMSTANCES.fullmatch(words[start - 1])
        if is_modified and _MANY_SENSES.fullmatch(words[stop - 1]):
            continue
        if stop == head and not _is_light(words[head]):
            continue
        if senses := _named(words[start:stop], vocabulary):
            return senses
    return []


def _is_light(word: str) -> bool:
    return word in (
        "level",
        "levels",
        "lvl",
        "score",
        "count",
        "ct",
        "value",
        "result",
        "reading",
        "test",
        "total",
    )


@lru_cache(maxsize=1 << 12)
def _named(words: tuple[str, ...], vocabulary: Vocabulary) -> list[str]:
    if len(words) > 1:
        words = tuple("urine" if word in ("ur", "urinary") else word for word in words)
    phrase = " ".join(words)
    short = _short_names().get(int(phrase_key(phrase)[0][0]), [])
    # "Ionized Ca" is "ionized calcium", and a drug that has a value is its level.
    spelt_out = [
        " ".join([*words[:-1], sense]) for sense in value_names().get(words[-1], ()) if len(words) > 1
    ]
    numbers = map(vocabulary.concept_named, (phrase, *spelt_out, f"{phrase} level"))
    return short + [vocabulary.name_of(number) for number in numbers if vocabulary.kind[number] == Kind.TEST]
