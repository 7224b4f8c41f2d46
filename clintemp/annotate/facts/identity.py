"""What tells one fact's mentions from another's: the side and part of the body, "repeat", and copied wording."""

from functools import cache

import numpy as np
import pyarrow as pa

from clintemp.annotate.batch import Batch
from clintemp.annotate.facts.reading import Reading
from clintemp.core.arrays import Array, first_at_or_after, is_in, last_at_or_before, ranges, shift, take
from clintemp.core.hashing import code
from clintemp.core.labels import Side, Tag
from clintemp.text.words import Shape
from clintemp.vocabulary.word_classes import read_word_classes

_LEFT, _RIGHT = "left l lt left-sided l-sided lle lue", "right r rt right-sided r-sided rle rue"
_ENDS_MODIFIERS = (Tag.PREPOSITION, Tag.CONJUNCTION, Tag.SUBORDINATOR, Tag.DETERMINER, Tag.TO)
_MODIFIER_REACH = 3
_REGION_REACH = 4
_AROUND_TIME = 3
_SHORTEST_SENTENCE = 8
"""In tokens. Shorter ones, such as "Influenza vaccine given today.", recur without being copied."""


def _modifier(reading: Reading, mask: Array) -> Array:
    """The nearest such token in each event's phrase, or just before it with only modifiers between; else -1."""
    batch, phrase = reading.batch, reading.names.phrase
    pauses = np.cumsum(np.isin(batch.tag, _ENDS_MODIFIERS) | batch.tokens.among(", ; / + & ( ) s/p"))
    at = last_at_or_before(mask)[phrase.last]
    is_near = (phrase.first - at <= _MODIFIER_REACH) & (batch.sentence[at] == batch.sentence[phrase.first])
    is_near &= (pauses[at] == pauses[phrase.first]) & (at > shift(reading.events.last, -1, -1))
    return np.where((at >= 0) & (is_near | (at >= phrase.first)), at, -1)


def find_sides(reading: Reading) -> Array:
    batch, tokens, phrase = reading.batch, reading.batch.tokens, reading.names.phrase
    is_left = tokens.among(_LEFT)
    is_litres = tokens.among("l") & shift(
        (tokens.shape == Shape.NUMBER) & (tokens.end - tokens.start < 4), -1
    )
    # "Right after" and "left with" name no side.
    is_other_sense = shift(np.isin(batch.tag, (Tag.PREPOSITION, Tag.SUBORDINATOR, Tag.ADVERB)), 1)
    sided = (
        (is_left | tokens.among(_RIGHT)) & ~is_litres & ~(is_other_sense & ~shift(tokens.among("the"), -1))
    )
    at = _modifier(reading, sided)
    # "Fracture of the left wrist", "pain R knee".
    link, following = tokens.among("of in on to the his her , ("), phrase.last + 1
    for _ in range(2):
        following = following + link[following]
    trails = sided[following] & (batch.sentence[following] == batch.sentence[phrase.last])
    at = np.where((at < 0) & trails & ~np.isin(following, at), following, at)
    is_both = _modifier(reading, tokens.among("bilateral bilaterally b/l both")) >= 0
    return np.select([(at < 0) | is_both, take(is_left, at, False)], [Side.NONE, Side.LEFT], Side.RIGHT)


@cache
def _regions() -> tuple[pa.Array, Array, Array]:
    """Their names, and the codes of their words, ascending, with each one's region."""
    region_of = read_word_classes("regions")
    names = list(dict.fromkeys(region_of.values()))
    words, regions = np.array(
        sorted((code(word), names.index(region)) for word, region in region_of.items())
    ).T
    return pa.array(names), words, regions


def find_regions(reading: Reading) -> pa.Array:
    """The first part of the body in each event's phrase, or else in the words that follow before the next event."""
    batch, phrase = reading.batch, reading.names.phrase
    names, words, regions = _regions()
    lemma = batch.of_types("lemma")
    region = np.where(is_in(lemma, words), regions.take(words.searchsorted(lemma), mode="clip"), -1)[
        batch.tokens.type
    ]
    at = first_at_or_after(region >= 0)[phrase.first]
    pause = first_at_or_after(batch.starts | (batch.tag >= Tag.PARTICIPLE) | batch.tokens.among(", ; and"))
    stop = np.minimum(
        np.minimum(pause[phrase.last + 1], phrase.last + 1 + _REGION_REACH),
        shift(phrase.first, 1, len(region)),
    )
    is_named = at < np.maximum(stop, phrase.last + 1)
    return names.take(pa.array(region.take(at, mode="clip"), mask=~is_named))


def find_repeats(reading: Reading) -> Array:
    return _modifier(reading, (reading.phase == code("repeat")) | reading.batch.tokens.among("new")) >= 0


def sentence_hashes(reading: Reading) -> Array:
    """0 for a short sentence."""
    batch = reading.batch
    sentence, which = np.unique(batch.sentence[reading.events.last], return_inverse=True)
    bounds = batch.sentence_bounds
    return hash_spans(batch, bounds[sentence], bounds[sentence + 1], _SHORTEST_SENTENCE)[which]


def time_hashes(batch: Batch, first: Array, last: Array) -> Array:
    """Of each time expression with the words around it."""
    start = np.maximum(first - _AROUND_TIME, batch.sentence_first[first])
    return hash_spans(batch, start, np.minimum(last + _AROUND_TIME, batch.sentence_last[last]) + 1, 1)


def hash_spans(batch: Batch, starts: Array, stops: Array, shortest: int) -> Array:
    """Of each run of tokens; 0 for one with fewer than `shortest`."""
    owner, token = ranges(starts, stops)
    mixed = batch.tokens.word[token] * ((token - starts[owner]) * 0x3C6EF372 + 0x1E3779B1)
    mixed = np.where(batch.tokens.is_pad[token], 0, (mixed ^ mixed >> 29) & 0x7FFFFFFF)
    total = np.bincount(owner, mixed, len(starts)).astype(np.int64) % 0x7FFFFFFF + 1
    length = np.bincount(owner, ~batch.tokens.is_pad[token], len(starts))
    return np.where(length >= shortest, total, 0)
