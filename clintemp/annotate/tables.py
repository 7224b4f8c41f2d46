"""From a batch's arrays to the rows of `notes`, `events`, `times`, `links` and `measurements`."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.attributes.classify import find_cues
from clintemp.annotate.batch import Batch
from clintemp.annotate.drugs.details import DrugDetails
from clintemp.annotate.facts.bounds import bound_mentions
from clintemp.annotate.facts.identity import find_regions, find_repeats, find_sides, sentence_hashes
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.mentions import Times
from clintemp.annotate.values.columns import is_the_patients, measurement_columns
from clintemp.core import schemas
from clintemp.core.arrays import Array, Days
from clintemp.core.claims import Bound, Claims
from clintemp.core.labels import (
    EVENT_ATTRIBUTES,
    AdmissionSource,
    DateBasis,
    Relation,
    Section,
    Side,
    TimeClass,
)
from clintemp.core.note import Note, text_hash
from clintemp.core.tables import Annotations, date_column, label_column


def _key(note: Note) -> str:
    """80 bits, so that two of a billion notes share one with a chance under one in a million."""
    return hashlib.blake2b(json.dumps([note.patient_id, note.note_id]).encode(), digest_size=10).hexdigest()


def _table(schema: pa.Schema, count: int, columns: Mapping[str, Any]) -> pa.Table:
    def column(field: pa.Field) -> pa.Array:
        values = columns.get(field.name)
        if values is None:
            return pa.nulls(count, field.type)
        return values if isinstance(values, pa.Array) else pa.array(values, field.type)

    return pa.Table.from_arrays([column(field) for field in schema], schema=schema)


def to_tables(
    reading: Reading, claims: Claims, time_hash: Array, drugs: DrugDetails, value_days: Days
) -> Annotations:
    batch, events, times, links = reading.batch, reading.events, reading.times, reading.links
    tokens = batch.tokens
    event_note, time_note = tokens.note[events.first], tokens.note[times.first]
    notes = _notes(batch, np.bincount(event_note, minlength=len(batch.notes)))
    keys = pa.array([_key(note) for note in batch.notes], pa.string())

    def owners(note: Array) -> dict[str, pa.Array]:
        return {
            name: notes[name].combine_chunks().take(note) for name in ("patient_id", "note_id", "note_date")
        }

    def ids(note: Array, start: Array, mark: str) -> pa.Array:
        return pc.binary_join_element_wise(keys.take(note), pa.array(start).cast(pa.string()), mark)

    event_ids, time_ids = ids(event_note, tokens.start[events.first], "-e"), ids(time_note, times.start, "-t")
    node_ids, node_note = pa.concat_arrays([event_ids, time_ids]), np.concatenate([event_note, time_note])
    event_columns = (
        {"event_id": event_ids} | owners(event_note) | _events(reading) | _facts(reading, claims, time_hash)
    )
    event_columns |= drugs.columns | {
        f"{name}_id": event_ids.take(pa.array(problem, mask=problem < 0))
        for name, problem in drugs.reasons.items()
    }
    value_columns = owners(event_note[reading.measured]) | measurement_columns(reading, value_days)
    value_columns["event_id"] = event_ids.take(reading.measured)
    time_columns = {"time_id": time_ids} | owners(time_note) | _times(batch, times, time_note)
    link_columns = owners(node_note[links.source]) | {
        "source_id": node_ids.take(links.source),
        "relation": label_column(Relation, links.relation),
        "target_id": node_ids.take(links.target),
        "confidence": _rounded(links.confidence),
    }
    return Annotations(
        notes,
        _table(schemas.EVENTS, len(events), event_columns),
        _table(schemas.TIMES, len(times), time_columns),
        _table(schemas.LINKS, len(links.source), link_columns),
        _table(schemas.MEASUREMENTS, len(reading.values), value_columns).filter(is_the_patients(reading)),
    )


def locate_events(reading: Reading) -> pa.Table:
    """The columns of `events` that say where each stands."""
    ids = {
        name: pa.array([getattr(note, name) for note in reading.batch.notes], pa.string()).take(reading.note)
        for name in ("patient_id", "note_id")
    }
    return pa.table(ids | _offsets(reading))


def _offsets(reading: Reading) -> dict[str, Array]:
    batch, tokens, events, phrase = reading.batch, reading.batch.tokens, reading.events, reading.names.phrase
    return {
        "start_char": tokens.start[events.first],
        "end_char": tokens.end[events.last],
        "phrase_start_char": tokens.start[phrase.first],
        "phrase_end_char": tokens.end[phrase.last],
        "sentence_start_char": tokens.start[batch.sentence_first[events.first]],
        "sentence_end_char": tokens.end[batch.sentence_last[events.last]],
    }


def _rounded(probability: Array) -> Array:
    return np.round(probability, 3).astype(np.float32)


def _notes(batch: Batch, event_counts: Array) -> pa.Table:
    notes, dates = batch.notes, batch.dates
    given = ("note_id", "patient_id", "encounter_id", "note_type")
    columns: dict[str, Any] = {name: [getattr(note, name) for note in notes] for name in given}
    columns |= {
        "note_date": date_column(dates.note),
        "admission_date": date_column(dates.admission),
        "discharge_date": date_column(dates.discharge),
        "admission_source": label_column(AdmissionSource, dates.admission_source),
        "status": ["ok"] * len(notes),
        "text_hash": [text_hash(note.text) for note in notes],
        "event_count": event_counts,
    }
    return _table(schemas.NOTES, len(notes), columns)


def _events(reading: Reading) -> dict[str, Any]:
    batch, events, names = reading.batch, reading.events, reading.names
    tokens, cues = batch.tokens, find_cues(batch, events)
    cued = cues.first >= 0
    cue_text = pa.array(tokens.text(cues.first[cued], cues.last[cued]), pa.string())
    return {
        **_offsets(reading),
        **names.columns,
        "section": label_column(Section, batch.section[events.last]),
        **{name: label_column(labels, getattr(events, name)) for name, labels in EVENT_ATTRIBUTES.items()},
        "cue": cue_text.take(pa.array(np.cumsum(cued) - 1, mask=~cued)),
        "cue_start_char": pa.array(tokens.start[cues.first], pa.int32(), mask=~cued),
        "cue_end_char": pa.array(tokens.end[cues.last], pa.int32(), mask=~cued),
        "affirmed": events.affirmed,
        "confidence": _rounded(events.confidence),
    }


def _facts(reading: Reading, claims: Claims, time_hash: Array) -> dict[str, Any]:
    bounds, basis = bound_mentions(reading, claims)
    sentence_hash = sentence_hashes(reading)
    return {
        **claims.columns(),
        **{bound.column: date_column(bounds[bound]) for bound in Bound},
        "date_basis": label_column(DateBasis, basis),
        "side": label_column(Side, find_sides(reading)),
        "region": find_regions(reading),
        "is_repeat": find_repeats(reading),
        "sentence_hash": pa.array(sentence_hash, pa.int32(), mask=sentence_hash == 0),
        "time_hash": pa.array(time_hash, pa.int32(), mask=time_hash == 0),
    }


def _times(batch: Batch, times: Times, note: Array) -> dict[str, Any]:
    values = times.values
    spans = zip(note.tolist(), times.start.tolist(), times.end.tolist(), strict=True)
    return {
        "start_char": times.start,
        "end_char": times.end,
        "text": [batch.notes[index].text[start:end] for index, start, end in spans],
        "time_class": label_column(TimeClass, times.time_class),
        "value": values.value,
        "earliest": date_column(values.earliest),
        "latest": date_column(values.latest),
        **{name: getattr(values, name) for name in ("year_inferred", "approximate", "invalid", "redacted")},
    }
