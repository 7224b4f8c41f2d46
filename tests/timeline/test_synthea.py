"""The whole pipeline against the dated conditions of a Synthea export. Run with -s to see the counts."""

import json
from collections import Counter, defaultdict
from datetime import date

import pyarrow as pa

from clintemp.reading.options import ReadOptions
from clintemp.reading.records import read_encounters, read_records
from clintemp.reading.settling import settle
from clintemp.timeline.build import build_timelines


def read(reader, path):
    with path.open("rb") as file:
        return pa.Table.from_batches(list(reader(file, path.name, ReadOptions())))


def test_entries_hold_the_onsets_of_disorders(annotator, corpora):
    folder = corpora / "fhir"
    stays = pa.concat_tables(
        read(read_encounters, folder / f"{name}.000.ndjson") for name in ("Encounter", "Patient")
    )
    settled = settle(read(read_records, folder / "DocumentReference.000.ndjson"), stays)
    notes = sorted(
        (usable.note for usable in settled.usable), key=lambda note: (note.note_date, note.note_id)
    )
    built = build_timelines(annotator.annotate_batch(notes))
    entries = {entry["entry_id"]: entry for entry in built.timeline.to_pylist()}
    events = defaultdict(list)
    for event in built.events.select(["note_id", "start_char", "entry_id"]).drop_null().to_pylist():
        events[event["note_id"]].append(event)

    counts = Counter()
    for condition in map(json.loads, (folder / "Condition.000.ndjson").read_text().splitlines()):
        name, onset = condition["code"]["text"].lower(), date.fromisoformat(condition["onsetDateTime"][:10])
        patient = condition["subject"]["reference"].removeprefix("Patient/")
        telling = (
            n for n in notes if n.patient_id == patient and n.note_date >= onset and name in n.text.lower()
        )
        if name.endswith(("(finding)", "(situation)")) or not (note := next(telling, None)):
            continue
        # The last, because the history above it lists earlier bouts under the same name.
        start = note.text.lower().rindex(name)
        length = len(name.removesuffix(" (disorder)").partition(" due to ")[0])
        found = [event for event in events[note.note_id] if 0 <= event["start_char"] - start < length]
        counts["named"] += 1
        if found:
            entry = entries[found[-1]["entry_id"]]
            holds = (entry["start_earliest"] or date.min) <= onset <= (entry["start_latest"] or date.max)
            counts.update(found=1, held=holds, latest_is_onset=holds and entry["start_latest"] == onset)
            counts["two_sided"] += holds and entry["start_earliest"] is not None
    print(dict(counts))
    assert counts["found"] >= 0.88 * counts["named"] > 0
    assert counts["held"] >= 0.85 * counts["found"]
