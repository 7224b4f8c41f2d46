"""A batch of notes with its text structure: what every later step reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from clintemp.annotate.context.cues import Cues
from clintemp.annotate.times.anchors import NoteDates
from clintemp.core.arrays import Array, last_at_or_before, run_starts
from clintemp.core.note import Note
from clintemp.models.lexicon import VECTOR_SCALE, Lexicon
from clintemp.text.sections import Sections
from clintemp.text.tokens import Gap, Tokens
from clintemp.text.words import WORD_FIELDS


@dataclass
class Batch:
    """Arrays have one entry a token unless they say otherwise."""

    notes: Sequence[Note]
    dates: NoteDates
    tokens: Tokens
    starts: Array
    """True at each sentence's first token."""
    sections: Sections
    lexicon: Lexicon
    tag: Array = field(init=False)
    """`labels.Tag`."""
    in_chunk: Array = field(init=False)
    """True where a token carries on the noun phrase of the token before it."""
    section: Array = field(init=False)
    """The heading's section or, in text under no heading, the one that the wording suggests."""
    memo: dict[str, Any] = field(default_factory=dict, init=False)
    """Results that several feature groups share."""

    @cached_property
    def position(self) -> Array:
        return np.arange(len(self.tokens))

    @cached_property
    def sentence(self) -> Array:
        return np.cumsum(self.starts) - 1

    @cached_property
    def sentence_bounds(self) -> Array:
        """Each sentence's first token, and then the number of tokens."""
        return np.append(np.flatnonzero(self.starts), len(self.tokens))

    @cached_property
    def sentence_first(self) -> Array:
        return self.sentence_bounds[self.sentence]

    @cached_property
    def sentence_last(self) -> Array:
        return self.sentence_bounds[self.sentence + 1] - 1

    @cached_property
    def note_bounds(self) -> Array:
        """Each note's first token, padding included, and then the number of tokens."""
        return np.append(np.flatnonzero(run_starts(self.tokens.note)), len(self.tokens))

    @cached_property
    def paragraph(self) -> Array:
        return np.cumsum((self.tokens.gap == Gap.PARAGRAPH) | run_starts(self.sections.start))

    @cached_property
    def chunk_first(self) -> Array:
        return last_at_or_before(~self.in_chunk)

    @cached_property
    def entries(self) -> Array:
        """The lexicon's entry for each word type."""
        return self.lexicon.look_up(self.tokens.types)

    @cached_property
    def vectors(self) -> Array:
        """The vector of each word type."""
        return self.lexicon.vectors[self.entries["vector"]] / np.float32(VECTOR_SCALE)

    @cached_property
    def cues(self) -> Cues:
        return Cues(self.tokens, self.sentence)

    def of_types(self, name: str) -> Array:
        """A field of the word table or of the lexicon, for each word type."""
        return (self.tokens.types if name in WORD_FIELDS else self.entries)[name]

    def of_tokens(self, name: str) -> Array:
        if name not in self.memo:
            self.memo[name] = self.of_types(name).astype(np.uint32)[self.tokens.type]
        return self.memo[name]
