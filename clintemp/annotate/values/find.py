"""Gives each number to the name that it is a value of, if any."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from clintemp.annotate.context.attachment import likeliest_of_each
from clintemp.annotate.values.pairs import VALUE_FEATURES, ValuePairs
from clintemp.annotate.values.staging import find_stages
from clintemp.annotate.values.written import Written, read_part, read_value
from clintemp.core.arrays import Array
from clintemp.core.labels import Specimen
from clintemp.models.model import Model

VALUE_TASKS = ("value", "specimen")
_NEEDED = 0.45
_BY_PATTERN = 0.9


class _Found(NamedTuple):
    token: int
    name: int
    written: Written
    confidence: float
    specimen: int = Specimen.OTHER
    concept: str | None = None


@dataclass(frozen=True, repr=False)
class Values:
    """One entry a value, in text order."""

    token: Array
    name: Array
    """Tokens: the value's first, and the head of what names it."""
    written: list[Written]
    confidence: Array
    specimen: Array
    concept: list[str | None]
    """Where the value's own form says what it is, as with a TNM stage."""

    def __len__(self) -> int:
        return len(self.token)

    @classmethod
    def of(cls, found: list[_Found]) -> Self:
        def column(name: str, dtype: type = np.int64) -> Array:
            return np.array([getattr(one, name) for one in found], dtype=dtype)

        return cls(
            column("token"),
            column("name"),
            [one.written for one in found],
            column("confidence", np.float32),
            column("specimen"),
            [one.concept for one in found],
        )


def read_candidates(pairs: ValuePairs, at: Array) -> Iterator[Written]:
    tokens, token = pairs.batch.tokens, pairs.item.first[at]
    columns = (tokens.note[token], tokens.start[token], tokens.end[token], pairs.part[at])
    for note, start, end, part in zip(*(column.tolist() for column in columns), strict=True):
        text = tokens.texts[note]
        yield read_part(text, start, end, part) if part else read_value(text, start, end)


def find_values(pairs: ValuePairs, model: Model) -> Values:
    scorer, tokens = model.scorer(*VALUE_TASKS), pairs.batch.tokens
    scores = scorer(VALUE_FEATURES, pairs, len(pairs))
    probability, specimen = (
        scorer.chance("value", scores["value"]),
        scorer.best("specimen", scores["specimen"]),
    )
    # "158/92" is one value and "9.1/27" two, as the likeliest reading of the token has it.
    likeliest = likeliest_of_each(pairs.item.first, probability, _NEEDED)
    is_split = np.isin(pairs.item.first, pairs.item.first[likeliest[pairs.part[likeliest] > 0]])
    at = likeliest_of_each(
        pairs.item.first << 3 | pairs.part, probability * (is_split == (pairs.part > 0)), _NEEDED
    )
    columns = (pairs.item.first[at].tolist(), pairs.name.last[at].tolist(), read_candidates(pairs, at))
    found = list(map(_Found, *columns, probability[at].tolist(), specimen[at].tolist()))
    stages = [
        _Found(token, name, written, _BY_PATTERN, concept=concept)
        for token, name, written, concept in find_stages(pairs.batch)
    ]
    kept: list[_Found] = []
    reached = -1, 0
    for one in sorted(stages + found, key=lambda one: (tokens.note[one.token], one.written.start)):
        note = int(tokens.note[one.token])
        # The 55 of "50-55" is no value of its own, but "ER/PR positive" gives two receptors one word.
        is_shared = one.concept and kept and kept[-1].concept not in (None, one.concept)
        if (note, one.written.start) >= reached or is_shared:
            kept.append(one)
            reached = note, one.written.end
    return Values.of(kept)
