"""The note and the sentence behind an entry."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array, ranges
from clintemp.core.schemas import EVENTS, TIMELINE
from clintemp.store.reader import Store, coded

BOUNDS = ("start_earliest", "start_latest", "end_earliest", "end_latest")
PLACE = ("note_id", "note_date", "sentence_start_char", "sentence_end_char")
VALUE_PLACE = ("event_id", "start_char", "end_char")
MENTIONS = pa.schema([*map(TIMELINE.field, ("patient_id", "position")), *map(EVENTS.field, PLACE + BOUNDS)])


def mentions_of(entries: pa.Table, events: pa.Table) -> pa.Table:
    entry = pc.index_in(events["entry_id"], entries["entry_id"])
    events = events.append_column("position", entries["position"].take(entry))
    return events.select(MENTIONS.names).filter(entry.is_valid()).cast(MENTIONS)


def stored_mentions(store: Store, partition: int, wanted: pa.Table) -> pa.Table:
    """Of one entry for each of some patients, given by patient_id and position."""
    patients = sorted(wanted["patient_id"].to_pylist())
    entries = store.pick(
        "timeline",
        partition,
        ["position", "entry_id"],
        ["patient_id", "position"],
        lambda keys: pc.indices_nonzero(is_wanted(keys, wanted)),
        patients,
    )
    columns = ["patient_id", "entry_id", *PLACE, *BOUNDS]
    return mentions_of(
        entries, _with_id(store, "events", partition, columns, entries["entry_id"], "entry_id", patients)
    )


def mentions_of_values(store: Store, partition: int, values: pa.Table) -> pa.Table:
    """A table's value can stand outside the sentence that names it, so the sentence is stretched to hold it."""
    patients, ids = sorted(values["patient_id"].to_pylist()), values["event_id"]
    events = _with_id(store, "events", partition, ["event_id", *PLACE, *BOUNDS], ids, "event_id", patients)
    events = events.take(pc.index_in(ids, events["event_id"]))
    columns = {name: events[name] for name in (*PLACE, *BOUNDS)} | {
        "patient_id": values["patient_id"],
        "position": values["position"],
        "sentence_start_char": pc.min_element_wise(events["sentence_start_char"], values["start_char"]),
        "sentence_end_char": pc.max_element_wise(events["sentence_end_char"], values["end_char"]),
    }
    return pa.table(columns, MENTIONS)


def texts_of(store: Store, partition: int, mentions: pa.Table) -> pa.Table:
    """Their notes, and any with the same note_id."""
    patients = sorted(mentions["patient_id"].to_pylist())
    return _with_id(store, "texts", partition, None, mentions["note_id"], "note_id", patients)


def _with_id(
    store: Store,
    table: str,
    partition: int,
    columns: list[str] | None,
    ids: pa.ChunkedArray,
    key: str,
    patients: list[str],
) -> pa.Table:
    """The rows that have one of the `ids` in the column `key`. `patients` are theirs, sorted."""
    wanted = pc.SetLookupOptions(ids.combine_chunks())

    def choose(keys: pa.Table) -> pa.Array:
        return pc.indices_nonzero(pc.is_in(keys[key], options=wanted))

    return store.pick(table, partition, columns, [key], choose, patients)


def is_wanted(rows: pa.Table, wanted: pa.Table) -> pa.ChunkedArray:
    """Whether each row has the position that is wanted for its patient."""
    patient = coded(rows["patient_id"])
    positions = wanted["position"].take(pc.index_in(patient.dictionary, wanted["patient_id"]))
    return pc.equal(rows["position"], positions.take(patient.indices))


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
    # Few bytes carry on a character of UTF-8, and each puts the later characters one further on.
    extra = np.flatnonzero(content & 0xC0 == 0x80)
    begun = extra - np.arange(len(extra))
    base = (first_bytes - np.searchsorted(extra, first_bytes))[note]
    first, last = (at + np.searchsorted(begun, at, side="right") for at in (base + start, base + end))
    offsets = np.append(0, np.cumsum(last - first)).astype(np.int32)
    cut = content[ranges(first, last)[1]]
    return pa.StringArray.from_buffers(len(rows), pa.py_buffer(offsets), pa.py_buffer(cut))
