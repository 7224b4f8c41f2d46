"""The longest term that covers a token."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clintemp.annotate.batch import Batch
from clintemp.annotate.concepts.rewording import (
    billing_tags,
    defined_abbreviations,
    respell,
    slashed_drugs,
    slashed_symptoms,
)
from clintemp.core.arrays import Array, ranges, run_starts, shift
from clintemp.core.labels import Tag
from clintemp.text.tokens import Gap
from clintemp.text.words import Shape
from clintemp.vocabulary.index import TermIndex
from clintemp.vocabulary.spelling import phrase_key, spell
from clintemp.vocabulary.vocabulary import Vocabulary
from clintemp.vocabulary.word_lists import Role

MAX_TERM_TOKENS = 16
_NO_START = (Tag.PUNCTUATION, Tag.BASE, Tag.PRESENT, Tag.PAST)


class Words:
    """The spelling of a batch's words. Arrays have one entry a token."""

    def __init__(self, batch: Batch, vocabulary: Vocabulary) -> None:
        self.batch, tokens = batch, batch.tokens
        example = np.zeros(len(tokens.types), dtype=np.int64)
        example[tokens.type] = batch.position
        written = tokens.text(example, example)
        types, normal = spell(written)
        types = types.copy()
        if meant := respell(batch, normal, types["key"], vocabulary):
            types[list(meant)] = spell(list(meant.values()))[0]
            normal = [meant.get(row, word) for row, word in enumerate(normal)]
        self._respelt = list(meant)
        self.is_abbreviation = vocabulary.senses.among(written)[tokens.type]
        self.key, self._lead, self.role = (
            types[name].copy()[tokens.type] for name in ("key", "lead", "role")
        )
        self._normal_row = tokens.type.copy()
        slashed = [*slashed_symptoms(batch), *slashed_drugs(batch, vocabulary)]
        self.slashed = np.array([at[0] for at, _ in slashed], dtype=np.int64)
        """The tokens of shorthand such as "n/v" and "carbo/pem", each of which is an event."""
        for at, wording in (*slashed, *defined_abbreviations(batch, vocabulary), *billing_tags(batch)):
            self.key[at], self._lead[at] = phrase_key(wording)
            self.is_abbreviation[at], self.role[at], self._normal_row[at] = False, 0, len(normal)
            normal.append(" ".join(spell(wording.split())[1]))
        self._normal = pa.array(normal, pa.string())
        # "Diabetes mellitus, type 2" is one name.
        self.is_type = tokens.among("type stage")
        before = np.flatnonzero(self.is_type) - 1
        self.key[before[tokens.shape[before] == Shape.MARK]] = 0
        # In a note that is all in one case, a possessive is three tokens.
        self.key[np.flatnonzero(tokens.among("s") & shift(tokens.among("' ’"), -1))] = 0
        self._totals = np.cumsum(self.key)
        self._counts = np.cumsum(self.key != 0)

    def has(self, role: Role, at: Array | slice = slice(None)) -> Array:
        return self.role[at] & role.value != 0

    def key_of(self, first: Array, last: Array) -> Array:
        return self._totals[last] - self._totals[first - 1]

    def count(self, first: Array, last: Array) -> Array:
        """How many of each span's tokens count towards its key."""
        return self._counts[last] - self._counts[first - 1]

    def known_to(self, index: TermIndex) -> Array:
        """The tokens that may be part of one of its terms."""
        tokens = self.batch.tokens
        known = index.has_word.take(self._lead) | (tokens.shape == Shape.NUMBER)
        return (known | (self.key == 0)) & ~tokens.is_pad & ~self.batch.sections.is_heading

    def fits_case(self, index: TermIndex, found: "Found") -> Array:
        """False where the term is an acronym and the text is not in capitals: "all" is not ALL."""
        shape = self.batch.tokens.shape[found.first]
        return ~index.is_acronym[found.term] | (shape != Shape.LOWER) & (shape != Shape.TITLE)

    def lead(self, at: Array) -> Array:
        return self._lead[at]

    def is_as_written(self, at: Array) -> Array:
        """False where a token is read as other words."""
        word_type = self.batch.tokens.type[at]
        return (self._normal_row[at] == word_type) & ~np.isin(word_type, self._respelt)

    def normal(self, at: Array) -> pa.Array:
        """The words that the tokens stand for, in lower case and singular."""
        return self._normal.take(self._normal_row[at])


class Found(NamedTuple):
    """One entry a token asked about. Where no term covers it, `term` is -1 and the span is the token."""

    first: Array
    last: Array
    term: Array


def reach(joined: Array, at: Array, step: int, limit: int) -> Array:
    """How far each token's run goes that way. `joined` is true where a token carries on from the one before."""
    end, going = at.copy(), np.arange(len(at))
    for _ in range(limit):
        going = going[joined[end[going] + (step > 0)]]
        if not len(going):
            break
        end[going] += step
    return end


def longest_terms(words: Words, index: TermIndex, at: Array, is_head: Array) -> Found:
    """`is_head` marks the tokens that are events. In slices, since a token in a list has a hundred spans."""
    parts = [
        _longest_terms(words, index, part, is_head) for part in np.array_split(at, len(at) // 30_000 + 1)
    ]
    return Found(*map(np.concatenate, zip(*parts, strict=True)))


def _longest_terms(words: Words, index: TermIndex, at: Array, is_head: Array) -> Found:
    batch, known = words.batch, words.known_to(index)
    joined = known & ~batch.starts
    joined[1:] &= known[:-1]
    low, high = (reach(joined, at, step, MAX_TERM_TOKENS - 1) for step in (-1, 1))
    owner, first = ranges(low, at + 1)
    counts = words.key[first] != 0
    owner, first = owner[counts], first[counts]
    pair, last = ranges(at[owner], np.minimum(high[owner] + 1, first + MAX_TERM_TOKENS))
    term = index.find(words.key_of(first[pair], last))
    hit = np.flatnonzero(term >= 0)
    owner, first, last, term = owner[pair[hit]], first[pair[hit]], last[hit], term[hit]

    term, in_order = index.by_first_word(term, words.lead(first))
    kept = (words.key[last] != 0) | (last == at[owner])
    turned = np.flatnonzero(~in_order)
    kept[turned] &= _may_turn(words, first[turned], last[turned], at[owner[turned]], is_head)
    # The longest; then one in the list's own order; then the one that ends soonest, as English heads come last.
    rank = (words.count(first, last) * 2 + in_order) * MAX_TERM_TOKENS - (last - at[owner])
    order = np.flatnonzero(kept)
    order = order[np.argsort(owner[order] * 1024 - rank[order], kind="stable")]
    best = order[run_starts(owner[order])]
    found = Found(at.copy(), at.copy(), np.full(len(at), -1))
    for column, values in zip(found, (first, last, term), strict=True):
        column[owner[best]] = values[best]
    return found


def _may_turn(words: Words, first: Array, last: Array, head: Array, is_head: Array) -> Array:
    """Whether a term's words in another order are one phrase, as "pain in the chest" is and "pain chest clear" not."""
    batch = words.batch
    span, token = ranges(first + 1, last + 1)

    def any_of(mask: Array) -> Array:
        return np.bincount(span[mask], minlength=len(first)) > 0

    others = any_of(is_head[token] & (token != head[span])) | (is_head[first] & (first != head))
    others |= any_of((batch.tokens.shape[token] == Shape.MARK) & (words.key[token] != 0))
    # "Complaint of visual loss" holds no "visual complaint".
    others |= batch.in_chunk[last + 1] & (batch.tag[last + 1] == Tag.NOUN) & ~words.is_type[last - 1]
    linked = any_of((words.key[token] == 0) & (batch.tokens.shape[token] != Shape.MARK))
    apart = any_of(~batch.in_chunk[token] | (batch.tokens.gap[token] >= Gap.LINE))
    typed = any_of(words.is_type[token])
    return (first < last) & ~others & ~np.isin(batch.tag[first], _NO_START) & (linked | typed | ~apart)
