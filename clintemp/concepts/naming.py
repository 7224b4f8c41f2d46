"""Each event's full phrase and concept."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.arrays import Array, run_starts
from clintemp.batch import Batch
from clintemp.concepts.index import NO_CONCEPT
from clintemp.concepts.matching import Words, longest_terms
from clintemp.concepts.meaning import Meanings
from clintemp.concepts.phrases import Essence, find_phrases
from clintemp.concepts.vocabulary import Vocabulary
from clintemp.labels import Course, Tag
from clintemp.mentions import Events, Spans, Times
from clintemp.tasks.spans import EVENT_THRESHOLD
from clintemp.text.words import Shape

_TERM_THRESHOLD = 0.2
"""A shipped term with no event in it needs only this much from the CRF: chosen on the dev notes."""


@dataclass(frozen=True)
class Terms:
    words: Words
    heads: Array
    """Tokens that the vocabulary makes events, whatever the CRF says."""


@dataclass(frozen=True)
class Names:
    """One entry an event."""

    phrase: Spans
    course: Array
    columns: dict[str, pa.Array]
    """`text`, `concept`, `code_system`, `code`, `broader` and `course`, as in the events table."""


def find_terms(batch: Batch, vocabulary: Vocabulary, event_probability: Array) -> Terms:
    words, is_event = Words(batch), event_probability >= EVENT_THRESHOLD
    at = np.flatnonzero((event_probability >= _TERM_THRESHOLD) & ~is_event)
    found = longest_terms(words, vocabulary.index, at, is_event)
    events = np.cumsum(is_event)
    kept = vocabulary.index.concept[found.term] != NO_CONCEPT
    kept &= events[found.last] == events[found.first - 1]
    at, first = at[kept], found.first[kept]
    if vocabulary.site:
        own = np.flatnonzero(words.known_to(vocabulary.site) & (words.key != 0))
        found = longest_terms(words, vocabulary.site, own, np.zeros_like(is_event))
        kept = (found.term >= 0) & words.fits_case(vocabulary.site, found)
        at, first = np.append(at, own[kept]), np.append(first, found.first[kept])
    # Each term's head is the word that the CRF favours or, where it favours none, the last.
    is_word = (batch.tokens.shape[at] < Shape.NUMBER) & (batch.tag[at] != Tag.CONJUNCTION)
    order = np.lexsort((-at, -event_probability[at].round(1), ~is_word, first))
    return Terms(words, at[order[run_starts(first[order])]])


def name_events(batch: Batch, events: Events, times: Times, terms: Terms, vocabulary: Vocabulary) -> Names:
    """Also sets the kind of each event whose concept has one."""
    words, count = terms.words, len(events)
    meanings = Meanings(words, events, vocabulary)
    phrases = find_phrases(words, events, times, meanings.core)
    essence = Essence.of(words, phrases, meanings.core)
    meanings.weigh_modifiers(essence.keys(words, count))
    events.kind, course = meanings.kinds(), meanings.courses()
    columns = vocabulary.describe(meanings.concept, meanings.parent)
    ending = pc.if_else(pa.array(meanings.is_test_for), " test", "")
    unlisted = pc.binary_join_element_wise(essence.text(words, count), ending, "")
    columns["concept"] = pc.coalesce(columns["concept"], unlisted)
    columns["text"] = pa.array(batch.tokens.text(phrases.first, phrases.last), pa.string())
    columns["course"] = pa.array(Course.names()).take(course)
    return Names(Spans(phrases.first, phrases.last), course, columns)
