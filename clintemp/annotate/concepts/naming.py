"""Each event's full phrase and concept."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.batch import Batch
from clintemp.annotate.concepts.abbreviations import settle
from clintemp.annotate.concepts.codes import true_codes
from clintemp.annotate.concepts.matching import Words, longest_terms
from clintemp.annotate.concepts.meaning import Meanings
from clintemp.annotate.concepts.phrases import Essence, find_phrases
from clintemp.annotate.mentions import Events, Spans, Times
from clintemp.annotate.spans.find import EVENT_THRESHOLD
from clintemp.core.arrays import Array, last_at_or_before, run_starts
from clintemp.core.labels import Course, Tag, TimeClass
from clintemp.text.words import Shape
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.vocabulary import Vocabulary

_TERM_THRESHOLD = 0.2
"""A shipped term with no event in it needs only this much from the CRF: chosen on the dev notes."""
_NAME_THRESHOLD = 0.02
"""The same for a drug's name, an acronym, or an abbreviation that its context settles: they mean little else."""
_ALL_BUT_CERTAIN = 0.99
"""The most that the model may claim, so that a confidence of 1 marks a site's own term."""


@dataclass(frozen=True)
class Terms:
    words: Words
    heads: Array
    """Tokens that the vocabulary makes events, whatever the CRF says."""


@dataclass(frozen=True)
class Names:
    """One entry an event."""

    phrase: Spans
    concept: Array
    """The vocabulary's number for it, or `NO_CONCEPT`."""
    course: Array
    is_drug: Array
    columns: dict[str, pa.Array]
    """`text`, `concept`, `code_system`, `code`, `broader` and `course`, as in the events table."""


def find_terms(batch: Batch, vocabulary: Vocabulary, event_probability: Array) -> Terms:
    words, is_event = Words(batch, vocabulary), event_probability >= EVENT_THRESHOLD
    senses, index = vocabulary.senses, vocabulary.index
    at = np.flatnonzero((event_probability >= _NAME_THRESHOLD) & ~is_event)
    found = longest_terms(words, index, at, is_event)
    concept, events = index.concept[found.term], np.cumsum(is_event)
    is_name = vocabulary.is_drug[concept] | index.is_acronym[found.term] & words.fits_case(index, found)
    kept = (concept != NO_CONCEPT) & (is_name | (event_probability[at] >= _TERM_THRESHOLD))
    short = np.flatnonzero((found.term < 0) & words.is_abbreviation[at])
    kept[short] = settle(senses, batch, at[short]) != NO_CONCEPT
    kept &= events[found.last] == events[found.first - 1]
    at, first = at[kept], found.first[kept]
    at, first = np.append(at, words.slashed), np.append(first, words.slashed)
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
    """Also sets the kind of each event whose concept has one, and makes a site's own terms certain."""
    words, count = terms.words, len(events)
    meanings = Meanings(words, events, vocabulary)
    phrases = find_phrases(words, events, times, meanings.core)
    essence = Essence.of(words, phrases, meanings.core)
    meanings.weigh_modifiers(essence)
    events.kind, course = meanings.kinds(), meanings.courses()
    events.confidence = np.where(meanings.is_sites, 1, np.minimum(events.confidence, _ALL_BUT_CERTAIN))
    columns = vocabulary.describe(meanings.concept, meanings.parent)
    columns["icd10cm"] = true_codes(columns["icd10cm"], words, phrases, meanings, vocabulary)
    ending = pc.if_else(pa.array(meanings.is_test_for), " test", "")
    unlisted = pc.binary_join_element_wise(essence.text(words, count), ending, "")
    columns["concept"] = pc.coalesce(columns["concept"], unlisted)
    columns["course"] = pa.array(Course.names()).take(course)

    # A date that stands for a further event is named by the event before it.
    is_date = np.isin(events.last, times.last[times.time_class == TimeClass.DATE])
    named = last_at_or_before(~is_date | run_starts(batch.sentence[events.last]))
    events.kind = events.kind[named]
    columns = {name: column.take(named) for name, column in columns.items()}
    columns["text"] = pa.array(batch.tokens.text(phrases.first, phrases.last), pa.string())
    return Names(
        Spans(phrases.first, phrases.last),
        meanings.concept[named],
        course[named],
        meanings.are_drugs()[named],
        columns,
    )
