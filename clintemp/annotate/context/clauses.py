"""A shallow stand-in for a parse: the verb, tense, label and governing words around a token."""

from functools import cached_property

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.core.arrays import Array, first_at_or_after, last_at_or_before, shift
from clintemp.core.hashing import join
from clintemp.core.labels import Tag

_LISTED = np.isin(
    np.arange(len(Tag)),
    [Tag.OTHER, Tag.NOUN, Tag.ADJECTIVE, Tag.CONJUNCTION, Tag.NUMBER, Tag.PUNCTUATION, Tag.DETERMINER],
)


class Clauses:
    """One entry a token. A position of -1 means none in the sentence; it indexes padding, whose codes are 0."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch

    def last_before(self, mask: Array) -> Array:
        found = shift(last_at_or_before(mask), -1, -1)
        return np.where(found >= self._batch.sentence_first, found, -1)

    def first_after(self, mask: Array) -> Array:
        found = shift(first_at_or_after(mask), 1, len(mask))
        return np.where(found <= self._batch.sentence_last, found, -1)

    @cached_property
    def _breaks_list(self) -> Array:
        batch = self._batch
        modifier = shift(batch.in_chunk, 1) | (batch.in_chunk & (batch.tag == Tag.GERUND))
        return ~(_LISTED[batch.tag] | modifier) | batch.tokens.among(": ; no but neither")

    @cached_property
    def governor(self) -> Array:
        """The word before the list of noun phrases that the token stands in."""
        return self.last_before(self._breaks_list)

    @cached_property
    def follower(self) -> Array:
        """The word after that list."""
        return self.first_after(self._breaks_list)

    @cached_property
    def verb_before(self) -> Array:
        return self.last_before(self._batch.tag >= Tag.PARTICIPLE)

    @cached_property
    def verb_after(self) -> Array:
        return self.first_after(self._batch.tag >= Tag.PARTICIPLE)

    @cached_property
    def finite_verb(self) -> Array:
        """The tensed verb or modal at or before the token, or else the first one after it."""
        finite = self._batch.tag >= Tag.MODAL
        before = np.where(finite, self._batch.position, self.last_before(finite))
        return np.where(before >= 0, before, self.first_after(finite))

    @cached_property
    def tense(self) -> Array:
        """The finite verb's tag, and whether a participle follows it. 0 with no verb."""
        tag, verb = self._batch.tag, self.finite_verb
        perfect = (tag[verb + 1] == Tag.PARTICIPLE) & self._batch.tokens.among("has have had")[verb]
        return np.where(verb >= 0, tag[verb] * 2 + perfect, 0)

    @cached_property
    def label(self) -> Array:
        """The code of the word before the last colon in the sentence, as in "Tobacco: none"."""
        colon = self.last_before(self._batch.tokens.among(":"))
        return np.where(colon >= 0, self._batch.tokens.word[colon - 1], 0)

    @cached_property
    def heading(self) -> Array:
        """The code of the first words of the section's heading."""
        sections, word = self._batch.sections, self._batch.tokens.word
        said = np.where(sections.is_heading, word, 0)
        return join(said, shift(said, 1), shift(said, 2))[sections.start]

    @cached_property
    def finite_count(self) -> Array:
        return np.cumsum(self._batch.tag >= Tag.MODAL)

    @cached_property
    def break_count(self) -> Array:
        return np.cumsum(self._breaks_list)

    @cached_property
    def comma_count(self) -> Array:
        return np.cumsum(self._batch.tokens.among(","))

    @cached_property
    def bracket_count(self) -> Array:
        return np.cumsum(self._batch.tokens.among("( ) : ; - --"))


def clauses_of(batch: Batch) -> Clauses:
    if "clauses" not in batch.memo:
        batch.memo["clauses"] = Clauses(batch)
    return batch.memo["clauses"]
