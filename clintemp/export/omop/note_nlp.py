"""The NOTE_NLP table: a row for each mention."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.schemas import CODE_COLUMNS
from clintemp.export.omop.cdm import NO_MATCH
from clintemp.export.omop.concepts import Concepts
from clintemp.export.omop.text import as_cell, on_one_line
from clintemp.store.evidence import BOUNDS, excerpts, note_keys
from clintemp.store.reader import Store

_WIDTH = 250
_MODIFIERS_WIDTH = 2000
_LEAD = 100
"""How much of a long sentence is kept before the phrase."""
_NAMING = ("concept", "code_system", "code")
_LABELS = ("kind", "section", "polarity", "modality", "experiencer", "doc_time_rel", "time_bin", *BOUNDS)
_IDS = ("event_id", "entry_id")
_DETAILS = (*CODE_COLUMNS, "action", "dose", "dose_unit", "route", "frequency")
_PLACES = ("patient_id", "note_id", "sentence_start_char", "sentence_end_char", "phrase_start_char")
_COLUMNS = [*_PLACES, "text", "affirmed", "fact_kind", *_NAMING, *_LABELS, *_IDS, *_DETAILS]


def describe_mentions(
    store: Store, partition: int, texts: pa.Table | None, concepts: Concepts | None
) -> Iterator[tuple[pa.Table, dict[str, pa.Array]]]:
    """Batches of events, each with the columns that come from those rows alone."""
    for events in store.batches("events", partition, _COLUMNS):
        relation = events["doc_time_rel"]
        present = pc.if_else(pc.equal(relation, "AFTER"), None, "present")
        columns = {
            "snippet": pa.nulls(len(events)) if texts is None else _snippets(events, texts),
            "offset": events["phrase_start_char"],
            "lexical_variant": as_cell(events["text"], _WIDTH),
            "term_exists": pc.if_else(events["affirmed"], "Y", "N"),
            "term_temporal": pc.if_else(pc.equal(relation, "BEFORE"), "past", present),
            "term_modifiers": _modifiers(events),
        }
        yield events, columns | _concept_ids(events, concepts)


def _concept_ids(events: pa.Table, concepts: Concepts | None) -> dict[str, pa.Array]:
    """A row has room for one concept, so a mention of several gets the first."""
    standard = source = pa.repeat(NO_MATCH, len(events))
    if concepts:
        first = pc.list_element(concepts.of_rows(events), 0)
        standard, source = first.field("concept_id"), first.field("source_id")
    return {"note_nlp_concept_id": standard, "note_nlp_source_concept_id": source}


def _snippets(events: pa.Table, texts: pa.Table) -> pa.Array:
    first, last, phrase = (
        events[name].to_numpy() for name in ("sentence_start_char", "sentence_end_char", "phrase_start_char")
    )
    start = np.maximum(first, np.minimum(phrase - _LEAD, last - _WIDTH))
    end = np.minimum(last, start + _WIDTH)
    # The mentions of a sentence follow one another, and share its snippet.
    note = pc.dictionary_encode(note_keys(events).combine_chunks()).indices.to_numpy()
    is_new = np.diff([note, start, end], prepend=-1).any(axis=0)
    notes = events.select(["patient_id", "note_id"]).filter(is_new)
    snippets = on_one_line(excerpts(texts, notes, start[is_new], end[is_new]))
    # A spreadsheet would take a list's bullet for the start of a formula.
    return pc.utf8_ltrim(snippets, " =+-@").take(np.cumsum(is_new) - 1)


def _modifiers(events: pa.Table) -> pa.Array:
    values = {name: _escaped(events[name]) for name in _NAMING}
    values |= {name: events[name].cast(pa.string()) for name in (*_LABELS, *_IDS)}
    values |= {name: _escaped(events[name]) for name in _DETAILS}
    values["action"] = pc.if_else(pc.equal(values["action"], "none"), None, values["action"])
    pairs = [pc.binary_join_element_wise(name, column, "=") for name, column in values.items()]
    joined = pc.binary_join_element_wise(*pairs, ",", null_handling="skip")
    if pc.any(pc.greater(pc.binary_length(joined), _MODIFIERS_WIDTH)).as_py():
        return pc.utf8_slice_codeunits(joined, 0, _MODIFIERS_WIDTH)
    return joined


def _escaped(text: pa.ChunkedArray) -> pa.Array:
    """Cut so that the ids fit term_modifiers even after three values with every character escaped."""
    coded = text.combine_chunks().dictionary_encode()
    distinct = pc.utf8_slice_codeunits(on_one_line(coded.dictionary), 0, 150)
    for mark in "%,=":
        distinct = pc.replace_substring(distinct, mark, f"%{ord(mark):X}")
    return distinct.take(coded.indices)
