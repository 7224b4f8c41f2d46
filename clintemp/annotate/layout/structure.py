"""Text structure: tokens, sentences, sections, parts of speech and noun phrases."""

from collections.abc import Sequence

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.spans.features import SECTION_FEATURES, TAG_FEATURES
from clintemp.annotate.times.anchors import note_dates
from clintemp.core.labels import Section, Tag
from clintemp.core.note import Note
from clintemp.models.lexicon import Lexicon
from clintemp.models.model import Model
from clintemp.text.sections import Headings
from clintemp.text.sentences import sentence_starts
from clintemp.text.tokens import Tokenizer

_SURE_OF_SECTION = 0.6


def split_notes(
    notes: Sequence[Note], tokenizer: Tokenizer, headings: Headings, lexicon: Lexicon, day_first: bool
) -> Batch:
    """What rules alone give."""
    tokens = tokenizer([note.text for note in notes])
    sections, starts = headings.find(tokens, sentence_starts(tokens))
    return Batch(notes, note_dates(notes, day_first), tokens, starts, sections, lexicon)


def tag_words(batch: Batch, model: Model) -> None:
    scorer = model.scorer("tag", "chunk")
    scores = scorer(TAG_FEATURES, batch, len(batch.tokens))
    batch.tag = np.where(batch.tokens.is_pad, Tag.OTHER, scorer.best("tag", scores["tag"]))
    batch.in_chunk = (scorer.best("chunk", scores["chunk"]) == 1) & ~batch.starts & ~batch.tokens.is_pad


def guess_sections(batch: Batch, model: Model) -> None:
    """Give a sentence under no heading the section that its wording suggests, if it clearly suggests one."""
    scorer = model.scorer("section")
    scores = scorer(SECTION_FEATURES, batch, len(batch.sentence_bounds) - 1)["section"]
    probabilities = scorer.probabilities("section", scores, len(Section))
    guess = np.where(
        probabilities.max(axis=1) >= _SURE_OF_SECTION, probabilities.argmax(axis=1), Section.NONE
    )
    headed = batch.sections.section
    batch.section = np.where(headed == Section.NONE, guess[batch.sentence], headed)
