"""The NOTE_NLP table of OMOP CDM 5.4: a row for each mention."""

from datetime import date
from os import PathLike

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from clintemp.core.errors import InputError
from clintemp.export.files import create, inert, whole_folder
from clintemp.export.ids import Numbering
from clintemp.store.evidence import BOUNDS, excerpts, note_keys
from clintemp.store.reader import OpenRun, Store

NOTE_NLP = pa.schema(
    {
        "note_nlp_id": pa.int32(),
        "note_id": pa.int32(),
        "section_concept_id": pa.int32(),
        "snippet": pa.string(),
        "offset": pa.string(),
        "lexical_variant": pa.string(),
        "note_nlp_concept_id": pa.int32(),
        "note_nlp_source_concept_id": pa.int32(),
        "nlp_system": pa.string(),
        "nlp_date": pa.date32(),
        "nlp_datetime": pa.timestamp("s"),
        "term_exists": pa.string(),
        "term_temporal": pa.string(),
        "term_modifiers": pa.string(),
    }
)
_MAPPING = pa.schema({"note_id": pa.int32(), "source_patient_id": pa.string(), "source_note_id": pa.string()})
_LARGEST = 2**31 - 1
_WIDTH = 250
_LEAD = 100
"""How much of a long sentence is kept before the phrase."""
_FREE_MODIFIERS = ("concept", "code_system", "code")
_MODIFIERS = ("kind", "section", "polarity", "modality", "experiencer", "doc_time_rel", "time_bin", *BOUNDS)


def export_omop(run: OpenRun, output: str | PathLike[str], nlp_date: date | None = None) -> dict[str, int]:
    """Writes NOTE_NLP.csv and note_ids.csv, and returns counts. `nlp_date` defaults to the last note's date."""
    store, manifest = run.store, run.manifest
    if manifest["counts"]["rows"]["events"] > _LARGEST:
        raise InputError(f"note_nlp_id holds {_LARGEST:,} rows at most: run on parts of the archive.")
    with whole_folder(output) as folder:
        numbering = Numbering((_notes(store, each)["note_id"] for each in store.partitions), _LARGEST)
        constants = {
            "nlp_system": f"clintemp {manifest['versions']['clintemp']} model {manifest['model_hash'][:12]}",
            "nlp_date": nlp_date or _last_day(store),
            "nlp_datetime": None,
            # 0 is OMOP's "no matching concept".
            **{name: 0 for name in NOTE_NLP.names if name.endswith("_concept_id")},
        }
        count = 0
        with (
            create(folder / "NOTE_NLP.csv") as table_file,
            create(folder / "note_ids.csv") as mapping_file,
            csv.CSVWriter(table_file, NOTE_NLP) as table,
            csv.CSVWriter(mapping_file, _MAPPING) as mapping,
        ):
            for partition in store.partitions:
                notes = _notes(store, partition)
                numbers, keys = numbering.number(notes["note_id"]), note_keys(notes)
                mapping.write(
                    inert(pa.table([numbers, notes["patient_id"], notes["note_id"]], schema=_MAPPING))
                )
                texts = store.read("texts", partition) if store.has_text else None
                for events in store.batches("events", partition):
                    columns = _describe(events, texts) | {
                        "note_nlp_id": count + 1 + np.arange(len(events)),
                        "note_id": numbers[pc.index_in(note_keys(events), keys).to_numpy()],
                        **{name: pa.repeat(value, len(events)) for name, value in constants.items()},
                    }
                    table.write(pa.table(columns).select(NOTE_NLP.names).cast(NOTE_NLP))
                    count += len(events)
    return {"rows": count, "notes given a new id": numbering.invented}


def _notes(store: Store, partition: int) -> pa.Table:
    notes = store.read("notes", partition, ["patient_id", "note_id", "note_date", "status"])
    return notes.filter(pc.field("status") == "ok")


def _last_day(store: Store) -> date:
    days = [day for each in store.partitions if (day := pc.max(_notes(store, each)["note_date"]).as_py())]
    if not days:
        raise InputError("No note has a date, and NOTE_NLP needs one: give --nlp-date.")
    return max(days)


def _describe(events: pa.Table, texts: pa.Table | None) -> dict[str, pa.Array]:
    relation = events["doc_time_rel"]
    present = pc.if_else(pc.equal(relation, "AFTER"), None, "present")
    pairs = [_pair(name, _escaped(events[name])) for name in _FREE_MODIFIERS]
    pairs += [_pair(name, events[name].cast(pa.string())) for name in (*_MODIFIERS, "event_id", "entry_id")]
    phrase = inert(pa.table({"text": _on_one_line(events["text"])}))["text"]
    return {
        "snippet": pa.nulls(len(events)) if texts is None else _snippets(events, texts),
        "offset": events["phrase_start_char"],
        "lexical_variant": pc.utf8_slice_codeunits(phrase, 0, _WIDTH),
        "term_exists": pc.if_else(events["affirmed"], "Y", "N"),
        "term_temporal": pc.if_else(pc.equal(relation, "BEFORE"), "past", present),
        "term_modifiers": pc.binary_join_element_wise(*pairs, ",", null_handling="skip"),
    }


def _snippets(events: pa.Table, texts: pa.Table) -> pa.Array:
    first, last, phrase = (
        events[name].to_numpy() for name in ("sentence_start_char", "sentence_end_char", "phrase_start_char")
    )
    start = np.maximum(first, np.minimum(phrase - _LEAD, last - _WIDTH))
    snippets = _on_one_line(excerpts(texts, events, start, np.minimum(last, start + _WIDTH)))
    # A spreadsheet would take a list's bullet for the start of a formula.
    return pc.utf8_ltrim(snippets, " =+-@")


def _on_one_line(text: pa.Array) -> pa.Array:
    """PostgreSQL refuses NUL, and some loaders a line break."""
    return pc.replace_substring_regex(text, r"[\x00-\x1f]+", " ")


def _escaped(text: pa.Array) -> pa.Array:
    """Cut so that three, with every character escaped, still fit term_modifiers."""
    text = pc.utf8_slice_codeunits(_on_one_line(text), 0, 150)
    for mark in "%,=":
        text = pc.replace_substring(text, mark, f"%{ord(mark):X}")
    return text


def _pair(name: str, values: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(name, values, "=")
