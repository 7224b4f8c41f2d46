"""The note and the sentence behind an entry."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.arrays import Array, ranges
from clintemp.output.schemas import EVENTS, TIMELINE
from clintemp.query.store import Store

BOUNDS = ("start_earliest", "start_latest", "end_earliest", "end_latest")
PLACE = ("note_id", "note_date", "sentence_start_char", "sentence_end_char")
MENTIONS = pa.schema([*map(TIMELINE.field, ("patient_id", "position")), *map(EVENTS.field, PLACE + BOUNDS)])


def mentions_of(entries: pa.Table, events: pa.Table) -> pa.Table:
    entry = pc.index_in(events["entry_id"], entries["entry_id"])
    events = events.append_column("position", entries["position"].take(entry))
    return events.select(MENTIONS.names).filter(entry.is_valid()).cast(MENTIONS)


def stored_mentions(store: Store, partition: int, wanted: pa.Table) -> pa.Table:
    """Of one entry for each of some patients, given by patient_id and position."""
    patients = sorted(wanted["patient_id"].to_pylist())
    entries = store.patients("timeline", partition, patients, ["patient_id", "position", "entry_id"])
    events = store.patients("events", partition, patients, ["patient_id", "entry_id", *PLACE, *BOUNDS])
    return mentions_of(entries.filter(is_wanted(entries, wanted)), events)


def is_wanted(rows: pa.Table, wanted: pa.Table) -> pa.ChunkedArray:
    """Whether each row has the position that is wanted for its patient."""
    return pc.equal(
        rows["position"], wanted["position"].take(pc.index_in(rows["patient_id"], wanted["patient_id"]))
    )


def best_dated(mentions: pa.Table, end: str) -> pa.Table:
    """Each patient's mention with the narrowest bounds on the "start" or the "end", and then the first."""
    latest = f"{end}_latest"
    mentions = mentions.append_column("width", pc.days_between(mentions[f"{end}_earliest"], mentions[latest]))
    order = ("width", latest, "note_date", "note_id", "sentence_start_char")
    mentions = mentions.sort_by([(name, "ascending") for name in order])
    return mentions.take(pc.index_in(mentions["patient_id"].unique(), mentions["patient_id"]))


def note_keys(rows: pa.Table) -> pa.ChunkedArray:
    """The patient id's length keeps the two ids apart, whatever they hold."""
    length = pc.utf8_length(rows["patient_id"]).cast(pa.string())
    return pc.binary_join_element_wise(length, rows["patient_id"], rows["note_id"], " ")


def excerpts(texts: pa.Table, rows: pa.Table, start: Array, end: Array) -> pa.Array:
    """From `start` to `end`, in code points, of the note of each of the `rows`."""
    if not len(rows):
        return pa.array([], pa.string())
    used, note = np.unique(pc.index_in(note_keys(rows), note_keys(texts)).to_numpy(), return_inverse=True)
    notes = texts["text"].take(used).combine_chunks()
    first_bytes = np.frombuffer(notes.buffers()[1], np.int32, len(notes) + 1)
    content = np.frombuffer(notes.buffers()[2], np.uint8, first_bytes[-1])
    # Each byte that does not carry on a character of UTF-8 starts one.
    byte_of = np.append(np.flatnonzero(content & 0xC0 != 0x80), len(content))
    base = np.searchsorted(byte_of, first_bytes[:-1])[note]
    first, last = byte_of[base + start], byte_of[base + end]
    offsets = np.append(0, np.cumsum(last - first)).astype(np.int32)
    cut = content[ranges(first, last)[1]]
    return pa.StringArray.from_buffers(len(rows), pa.py_buffer(offsets), pa.py_buffer(cut))
