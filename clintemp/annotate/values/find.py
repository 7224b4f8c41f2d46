"""Gives each number to the name that it is a value of, if any."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from clintemp.annotate.context.attachment import likeliest_of_each
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.values.pairs import VALUE_FEATURES, ValuePairs
from clintemp.annotate.values.rivals import RIVAL_FEATURES, Shortlist
from clintemp.annotate.values.specimens import SPECIMEN_FEATURES
from clintemp.annotate.values.staging import SIZE, find_stages
from clintemp.annotate.values.written import Written, read_part, read_value
from clintemp.core.arrays import Array
from clintemp.core.labels import Specimen
from clintemp.models.model import Model

_WORTH_A_LOOK, _NEEDED = 0.02, 0.45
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


def shortlist_values(pairs: ValuePairs, model: Model) -> Shortlist:
    scorer = model.scorer("rough_value")
    probability = scorer.chance("rough_value", scorer(VALUE_FEATURES, pairs, len(pairs))["rough_value"])
    at = np.flatnonzero(probability >= _WORTH_A_LOOK)
    return Shortlist(pairs, at, probability[at], list(read_candidates(pairs, at)))


def _specimens(pairs: ValuePairs, model: Model) -> Array:
    scorer = model.scorer("specimen")
    return scorer.best("specimen", scorer(SPECIMEN_FEATURES, pairs, len(pairs))["specimen"])


def _choose(shortlist: Shortlist, probability: Array) -> Array:
    """ "158/92" is one value and "9.1/27" two, as the likeliest reading of the token has it."""
    number, part = shortlist.pairs.item.first[shortlist.at], shortlist.pairs.part[shortlist.at]
    likeliest = likeliest_of_each(number, probability, _NEEDED)
    is_split = np.isin(number, number[likeliest[part[likeliest] > 0]])
    return likeliest_of_each(number << 3 | part, probability * (is_split == (part > 0)), _NEEDED)


def find_values(pairs: ValuePairs, model: Model) -> Values:
    shortlist, scorer, tokens = shortlist_values(pairs, model), model.scorer("value"), pairs.batch.tokens
    specimen = _specimens(pairs, model)[shortlist.at]
    probability = scorer.chance("value", scorer(RIVAL_FEATURES, shortlist, len(shortlist))["value"])
    number, name = pairs.item.first[shortlist.at], pairs.name.last[shortlist.at]
    chosen = _choose(shortlist, probability)
    # The values of "blood pressure" may have chosen either word.
    name = name + (np.isin(name + 1, name[chosen]) & ~lines_of(pairs.batch).cell_starts[name + 1])
    found = [
        _Found(number[at], name[at], shortlist.written[at], probability[at], specimen[at])
        for at in chosen.tolist()
    ]
    stages = [
        _Found(token, name, written, _BY_PATTERN, concept=concept)
        for token, name, written, concept in find_stages(pairs.batch)
    ]
    # What the models found of a size has the likelier name.
    learned = {one.token for one in found}
    stages = [one for one in stages if one.concept != SIZE or one.token not in learned]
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
