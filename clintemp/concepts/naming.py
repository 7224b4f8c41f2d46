"""Each event's full phrase and concept."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.arrays import Array
from clintemp.batch import Batch
from clintemp.concepts.index import NO_CONCEPT
from clintemp.concepts.matching import Words, longest_terms
from clintemp.concepts.phrases import Essence, find_phrases
from clintemp.concepts.vocabulary import Vocabulary
from clintemp.concepts.word_lists import Role
from clintemp.labels import Course, EventType
from clintemp.mentions import Events, Spans, Times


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
    return Terms(Words(batch), batch.position[:0])


def name_events(batch: Batch, events: Events, times: Times, terms: Terms, vocabulary: Vocabulary) -> Names:
    words, index, head, count = terms.words, vocabulary.index, events.last, len(events)
    is_head = np.zeros(len(batch.tokens), dtype=bool)
    is_head[head] = True
    found = longest_terms(words, index, head, is_head)
    concept = index.concept[found.term]
    alone = found.first == found.last
    unsure = np.flatnonzero(alone & vocabulary.senses.among(words.written)[batch.tokens.type[head]])
    concept[unsure] = vocabulary.senses.settle(batch, head[unsure])
    concept[alone & (events.event_type == EventType.EVIDENTIAL)] = NO_CONCEPT

    core = Spans(np.minimum(found.first, events.first), found.last)
    phrases = find_phrases(words, events, times, core)
    essence = Essence.of(words, phrases, core)
    keys = essence.keys(words, count)
    modified = keys != words.key_of(core.first, core.last)
    whole = np.where(modified, index.concept[index.find(keys)], NO_CONCEPT)
    modified &= alone & (whole == NO_CONCEPT)
    concept = np.where(whole != NO_CONCEPT, whole, concept)
    concept[modified & words.has(Role.LOOSE, head)] = NO_CONCEPT
    narrower = modified & words.has(Role.GENERAL, head)

    columns = vocabulary.describe(
        np.where(narrower, NO_CONCEPT, concept), np.where(narrower, concept, NO_CONCEPT)
    )
    course = vocabulary.course[concept]
    columns["concept"] = pc.coalesce(columns["concept"], essence.text(words, count))
    columns["text"] = pa.array(batch.tokens.text(phrases.first, phrases.last), pa.string())
    columns["course"] = pa.array(Course.names()).take(course)
    return Names(Spans(phrases.first, phrases.last), course, columns)
