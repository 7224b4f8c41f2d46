"""Each event's full phrase and concept."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.arrays import Array, ranges, take
from clintemp.batch import Batch
from clintemp.concepts.vocabulary import Vocabulary
from clintemp.labels import Course
from clintemp.mentions import Events, Spans, Times
from clintemp.text.phrases import Matches


@dataclass(frozen=True)
class Terms:
    matches: Matches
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
    matches = vocabulary.index.find(batch.of_tokens("lemma"), batch.sentence).outermost()
    return Terms(matches, matches.last[:0])


def name_events(batch: Batch, events: Events, times: Times, terms: Terms, vocabulary: Vocabulary) -> Names:
    matches = terms.matches
    match_at = np.full(len(batch.tokens), -1)
    owner, token = ranges(matches.first, matches.last + 1)
    match_at[token] = owner
    match = match_at[events.last]
    known = match >= 0
    phrase = Spans(
        np.where(known, take(matches.first, match), events.first),
        np.where(known, take(matches.last, match), events.last),
    )
    concept = vocabulary.concept_of_phrase[take(matches.phrase, match)]
    rows = pa.array(concept, mask=~known)
    columns = {name: column.take(rows) for name, column in vocabulary.columns.items()}
    text = pa.array(batch.tokens.text(phrase.first, phrase.last), pa.string())
    course = np.where(known, vocabulary.course[concept], Course.UNKNOWN)
    columns |= {"text": text, "concept": pc.coalesce(columns["concept"], pc.utf8_lower(text))}
    return Names(phrase, course, columns | {"course": pa.array(Course.names()).take(course)})
