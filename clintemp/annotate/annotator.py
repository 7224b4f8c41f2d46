"""The per-note pipeline, run over a batch of notes at a time."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from clintemp.annotate.annotated import AnnotatedNote
from clintemp.annotate.attributes.classify import classify_events
from clintemp.annotate.batch import Batch
from clintemp.annotate.concepts.naming import Terms, find_terms, name_events
from clintemp.annotate.drugs.details import read_drugs
from clintemp.annotate.drugs.regimens import find_regimens, with_drugs_of_regimens
from clintemp.annotate.facts.claims import read_claims
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.structure import guess_sections, split_notes, tag_words
from clintemp.annotate.links.find import find_links
from clintemp.annotate.mentions import Events, Links, Times
from clintemp.annotate.pieces import LONGEST_PIECE, annotate_in_pieces
from clintemp.annotate.placement.features import Placing
from clintemp.annotate.placement.place import place_events
from clintemp.annotate.spans.find import SpanScores, find_events, find_times, score_spans
from clintemp.annotate.tables import to_tables
from clintemp.annotate.values.days import date_values
from clintemp.annotate.values.find import find_values
from clintemp.annotate.values.meaning import name_measured
from clintemp.annotate.values.pairs import ValuePairs, pair_values
from clintemp.core.errors import InputError
from clintemp.core.note import MAX_NOTE_BYTES, Note
from clintemp.core.tables import Annotations
from clintemp.models.model import Model
from clintemp.text.sections import Headings
from clintemp.text.tokens import Tokenizer
from clintemp.vocabulary.vocabulary import Vocabulary

BATCH_CHARACTERS = 500_000
"""Enough to pay for each array operation's overhead. More gains little and takes much memory."""
_NOTE_OVERHEAD = 100


@dataclass(repr=False)
class Annotator:
    """Made by `clintemp.load`. Threads may share one."""

    model: Model
    vocabulary: Vocabulary
    headings: Headings
    day_first: bool = False

    def __post_init__(self) -> None:
        self._tokenizer = Tokenizer()
        self._lock = threading.Lock()

    def annotate(self, text: str, note_date: date | str | None = None, **fields: Any) -> AnnotatedNote:
        """One note. `fields` are the other fields of `Note`; dates may be ISO 8601 strings."""
        return AnnotatedNote.of(text, self.annotate_batch([Note.of(text, note_date=note_date, **fields)]))

    def annotate_batch(self, notes: Iterable[Note]) -> Annotations:
        """Any number of notes, as Arrow tables. A note's rows don't depend on the others."""
        return Annotations.joined(
            annotate_in_pieces(batch[0], self._annotate) if _is_long(batch[0]) else self._annotate(batch)
            for batch in in_batches(notes)
        )

    def _annotate(self, notes: Sequence[Note]) -> Annotations:
        reading = self.read(notes)
        tables = with_drugs_of_regimens(self.tabulate(reading), reading, self.vocabulary)
        # What the memo holds points back at the batch, whose arrays would otherwise wait for the collector.
        reading.batch.memo.clear()
        return tables

    def read(self, notes: Sequence[Note]) -> Reading:
        """Layout, spans, times, values, attributes, links, time-bins and concepts."""
        batch = self.structure(notes)
        scores, times, terms, value_pairs = self.spot(batch)
        values = find_values(value_pairs, self.model)
        events = find_events(batch, scores, times, terms.heads, values.name)
        links = self.relate(batch, events, times)
        names = name_events(batch, events, times, terms, self.vocabulary)
        names, subjects = name_measured(batch, events, names, values, self.vocabulary)
        return Reading(
            batch,
            events,
            times,
            links,
            names,
            values,
            subjects,
            find_regimens(names.concept, self.vocabulary),
        )

    def tabulate(self, reading: Reading) -> Annotations:
        """What each mention says of its fact, of its drug, and of its values' days."""
        claims, time_hash = read_claims(reading, self.model)
        drugs = read_drugs(reading, claims, self.model)
        return to_tables(reading, claims, time_hash, drugs, date_values(reading, self.model))

    def spot(self, batch: Batch) -> tuple[SpanScores, Times, Terms, ValuePairs]:
        """What may be an event, a time, a listed term or a value."""
        scores = score_spans(batch, self.model)
        times = find_times(batch, self.model, scores)
        terms = find_terms(batch, self.vocabulary, scores.event_probability)
        return scores, times, terms, pair_values(terms.words, self.vocabulary, scores.value_name, times)

    def structure(self, notes: Sequence[Note]) -> Batch:
        """Tokens, sentences, sections, parts of speech and noun phrases."""
        with self._lock:
            batch = split_notes(notes, self._tokenizer, self.headings, self.model.lexicon, self.day_first)
        tag_words(batch, self.model)
        guess_sections(batch, self.model)
        return batch

    def relate(self, batch: Batch, events: Events, times: Times) -> Links:
        """Everything that follows from the spans. Fills in the events' attributes."""
        classify_events(batch, self.model, events)
        links = find_links(batch, self.model, events, times)
        place_events(Placing(batch, events, times, links), self.model)
        return links


def in_batches(notes: Iterable[Note]) -> Iterator[list[Note]]:
    """A long note is a batch of its own."""
    batch: list[Note] = []
    size = 0
    for note in notes:
        _check(note.text)
        if batch and (size >= BATCH_CHARACTERS or _is_long(note) or _is_long(batch[0])):
            yield batch
            batch, size = [], 0
        batch.append(note)
        size += len(note.text) + _NOTE_OVERHEAD
    if batch:
        yield batch


def _is_long(note: Note) -> bool:
    return len(note.text) > LONGEST_PIECE


def _check(text: str) -> None:
    try:
        too_long = len(text) > MAX_NOTE_BYTES or len(text.encode()) > MAX_NOTE_BYTES
    except UnicodeEncodeError:
        raise InputError(
            "The note holds a lone surrogate, which is not text: decode its source again."
        ) from None
    if too_long:
        raise InputError(
            f"The note is over the limit of {MAX_NOTE_BYTES:,} bytes: split it into its documents."
        )
