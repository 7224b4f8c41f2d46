"""The phrase around an event's head word, and its normalised form."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.concepts.matching import Words, reach
from clintemp.annotate.mentions import Events, Spans, Times
from clintemp.core.arrays import Array, ranges, shift
from clintemp.core.labels import Kind, Tag
from clintemp.text.tokens import Gap
from clintemp.text.words import Shape
from clintemp.vocabulary.modifiers import MAX_MODIFIERS
from clintemp.vocabulary.word_lists import Role

_MAX_MODIFIERS = 5
_MAX_ACRONYM = 5
_MODIFIES = np.isin(np.arange(len(Tag)), [Tag.NOUN, Tag.ADJECTIVE, Tag.PARTICIPLE, Tag.GERUND])


class Phrases(NamedTuple):
    """One entry an event. "Severe pain in the left groin" has the object "left groin"."""

    first: Array
    core_last: Array
    """The last token before the preposition."""
    object_first: Array
    """Past `last` when there is no object."""
    last: Array


def find_phrases(words: Words, events: Events, times: Times, core: Spans) -> Phrases:
    """Widens each event's `core`, which is its head or the term that covers it."""
    batch, tokens, tag = words.batch, words.batch.tokens, words.batch.tag
    is_word = (tokens.shape >= Shape.LOWER) & (tokens.shape <= Shape.MIXED)
    free = is_word & (_MODIFIES[tag] | words.has(Role.GRADE | Role.SITE)) & (words.key != 0)
    free &= ~words.has(Role.OUTSIDE) & ~batch.sections.is_heading
    free[ranges(core.first, core.last + 1)[1]] = False
    free[ranges(times.first, times.last + 1)[1]] = False
    # The tail of a measure: "12-lead", "3-cm".
    free &= ~(
        shift(tokens.shape == Shape.NUMBER, -2) & (tokens.gap == Gap.NONE) & shift(tokens.among("-"), -1)
    )
    # The tail of a shorthand or a contraction: "c/b", "can't".
    free &= ~((tokens.end - tokens.start == 1) & (tokens.gap == Gap.NONE) & shift(tokens.among("/ ' ’"), -1))
    carries_on = (batch.in_chunk | shift(words.has(Role.GRADE), -1) & (tag == Tag.NOUN)) & ~batch.starts

    first = reach(carries_on & shift(free, -1), core.first, -1, _MAX_MODIFIERS)

    link = core.last + 1
    is_of = tokens.among("of")[link]
    placed = tokens.among("in on over to at")[link] & (events.kind == Kind.PROBLEM)
    start = link + 1 + tokens.among("the his her their my your both a an")[link + 1]
    end = reach(carries_on & free, start, 1, _MAX_MODIFIERS)
    whole = (
        free[start] & (batch.sentence[end] == batch.sentence[core.last]) & (tag[core.last] < Tag.PARTICIPLE)
    )
    whole &= ~(batch.in_chunk[end + 1] & is_word[end + 1] & ~words.has(Role.OUTSIDE, end + 1))
    completes = is_of & (tag[end] == Tag.NOUN) & (first == core.last) & (core.first == core.last)
    has_object = whole & ((is_of | placed) & words.has(Role.SITE, end) | completes)
    last = np.where(has_object, end, core.last)
    return Phrases(first, core.last, np.where(has_object, start, last + 1), last)


class Essence(NamedTuple):
    """The tokens of each phrase that say what it is, with a part of the body first: "groin pain"."""

    owner: Array
    token: Array

    @classmethod
    def of(cls, words: Words, phrases: Phrases, core: Spans) -> "Essence":
        first, core_last, object_first, last = phrases
        turned = (object_first <= last) & words.has(Role.SITE, last)
        starts = np.stack([np.where(turned, object_first, last + 1), first], axis=1)
        stops = np.stack([last, np.where(turned, core_last, last)], axis=1) + 1
        part, token = ranges(starts.ravel(), stops.ravel())
        owner = part // 2
        kept = ~words.has(Role.GRADE, token) | (token >= core.first[owner]) & (token <= core.last[owner])
        kept &= (token <= core_last[owner] + 1) | (token >= object_first[owner])
        return cls(owner[kept], token[kept])

    def _bounds(self, count: int) -> Array:
        return np.append(0, np.cumsum(np.bincount(self.owner, minlength=count)))

    def keys(self, words: Words, count: int) -> Array:
        return np.diff(np.append(np.uint64(0), np.cumsum(words.key[self.token]))[self._bounds(count)])

    def modifiers(self, words: Words, core: Spans) -> Array:
        """The keys of each phrase's words outside its `core`: parts of the body, then the nearest."""
        first, last = core.first[self.owner], core.last[self.owner]
        at = np.flatnonzero(((self.token < first) | (self.token > last)) & (words.key[self.token] != 0))
        owner, token = self.owner[at], self.token[at]
        order = np.lexsort((abs(token - first[at]), ~words.has(Role.SITE, token), owner))
        owner, token = owner[order], token[order]
        column = np.arange(len(owner)) - np.searchsorted(owner, owner)
        kept = column < MAX_MODIFIERS
        keys = np.zeros((len(core.first), MAX_MODIFIERS), dtype=np.uint64)
        keys[owner[kept], column[kept]] = words.key[token[kept]]
        return keys

    def _keeps_capitals(self, words: Words, count: int) -> Array:
        """Acronyms and people's names, but not the capitals of a title, a sentence or a note that has no others."""
        batch, token = words.batch, self.token
        shapes = batch.tokens.shape
        shape, is_lower = shapes[token], shapes == Shape.LOWER
        sentence_has_lower = np.bincount(batch.sentence[is_lower], minlength=batch.sentence.max() + 1) > 0
        phrase_has_lower = np.bincount(self.owner[is_lower[token]], minlength=count) > 0
        is_short = batch.tokens.end[token] - batch.tokens.start[token] <= _MAX_ACRONYM
        is_acronym = (
            np.isin(shape, (Shape.UPPER, Shape.MIXED)) & is_short & sentence_has_lower[batch.sentence[token]]
        )
        is_name = (
            (shape == Shape.TITLE) & phrase_has_lower[self.owner] & is_lower[token - 1] & ~batch.starts[token]
        )
        return (is_acronym | is_name) & (words.role[token] == 0) & words.is_as_written(token)

    def text(self, words: Words, count: int) -> pa.Array:
        normal = words.normal(self.token)
        keeps = self._keeps_capitals(words, count)
        written = words.batch.tokens.text(self.token[keeps], self.token[keeps])
        normal = pc.replace_with_mask(normal, pa.array(keeps), pa.array(written, pa.string()))
        return pc.binary_join(pa.ListArray.from_arrays(self._bounds(count).astype(np.int32), normal), " ")
