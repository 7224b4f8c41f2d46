"""What the page shows, as plain data for its script. Rows refer to each other by their place in a list."""

from collections import defaultdict
from datetime import date
from typing import Any

from clintemp.core.wording import Row, describe_bounds, describe_end, describe_status, name_of
from clintemp.store.timeline import Timeline
from clintemp.view.summary import stays_of, summarise

_ROUTINE = {"vital signs", "physical examination", "laboratory tests"}
_BOUNDS = ("start_earliest", "start_latest", "end_earliest", "end_latest")
_BASES = {
    "date": "a date in the note",
    "relative_date": "a date counted from the note's",
    "duration": "a stated length of time",
    "age": "the patient's age",
    "link": "its tie to something dated",
    "stay": "the stay's dates alone",
    "note_date": "the note's date alone",
    "none": "nothing: the note has no date",
}


def content_of(timeline: Timeline) -> dict[str, Any]:
    notes = [note for note in timeline.notes.to_pylist() if note["status"] == "ok"]
    notes.sort(key=lambda note: note["note_date"] or date.max)
    note_at = {note["note_id"]: at for at, note in enumerate(notes)}
    texts = [] if timeline.texts is None else timeline.texts.to_pylist()
    text_of = {row["note_id"]: row["text"] for row in texts}

    events = sorted(timeline.events.to_pylist(), key=lambda row: (note_at[row["note_id"]], row["start_char"]))
    times = timeline.times.to_pylist()
    span_ids = [event["event_id"] for event in events] + [time["time_id"] for time in times]
    span_at = {span_id: at for at, span_id in enumerate(span_ids)}
    mentions, asides = defaultdict(list), defaultdict(list)
    for at, event in enumerate(events):
        if event["entry_id"]:
            mentions[event["entry_id"]].append(at)
        elif not event["affirmed"]:
            asides[name_of(event), describe_status(event), event["note_id"]].append(at)

    entries = timeline.entries.to_pylist()
    entry_at = {entry["entry_id"]: at for at, entry in enumerate(entries)}
    return {
        "patient": timeline.patient_id,
        "summary": summarise(timeline),
        "stays": [
            {"first": first, "last": last, "discharged": discharged}
            for first, last, discharged in stays_of(timeline)
        ],
        "notes": [
            {
                "id": n["note_id"],
                "date": n["note_date"],
                "type": n["note_type"],
                "text": text_of.get(n["note_id"]),
            }
            for n in notes
        ],
        "spans": [_event(event, note_at[event["note_id"]]) for event in events] + list(map(_time, times)),
        "links": [
            (span_at[link["source_id"]], link["relation"], span_at[link["target_id"]])
            for link in timeline.links.to_pylist()
        ],
        "entries": [_entry(entry, mentions[entry["entry_id"]]) for entry in entries],
        "asides": [_aside(events[found[0]], found) for found in asides.values()],
        "precedence": [
            (entry_at[row["before_id"]], entry_at[row["after_id"]]) for row in timeline.precedence.to_pylist()
        ],
    }


def _event(event: Row, note: int) -> dict[str, Any]:
    return {
        "note": note,
        "text": event["text"],
        "at": (event["phrase_start_char"], event["phrase_end_char"]),
        "sentence": (event["sentence_start_char"], event["sentence_end_char"]),
        "cue": event["cue"] and (event["cue_start_char"], event["cue_end_char"]),
    }


def _time(time: Row) -> dict[str, Any]:
    days = describe_bounds(time["earliest"], time["latest"]) if time["earliest"] else None
    return {"isTime": True, "text": time["text"], "at": (time["start_char"], time["end_char"]), "days": days}


def _lane(entry: Row) -> str:
    if entry["kind"] == "treatment":
        return "drug" if entry["fact_kind"] == "drug" else "procedure"
    is_routine = _ROUTINE & {entry["concept"], *(entry["broader"] or "").split("|")}
    return "measurement" if entry["kind"] == "test" and is_routine else entry["kind"]


def _entry(entry: Row, mentions: list[int]) -> dict[str, Any]:
    return {
        "name": name_of(entry),
        "lane": _lane(entry),
        "course": entry["course"],
        "broader": (entry["broader"] or "").replace("|", ", "),
        "code": " ".join(filter(None, (entry["code_system"], entry["code"]))),
        "bounds": [entry[name] for name in _BOUNDS],
        "began": describe_bounds(entry["start_earliest"], entry["start_latest"]),
        "ended": describe_end(entry),
        "basis": _BASES[entry["date_basis"]],
        "stated": entry["date_basis"] in ("date", "relative_date", "duration", "age"),
        "onlyRecorded": entry["date_basis"] in ("note_date", "none"),
        "conflict": entry["conflict"],
        "mentions": mentions,
    }


def _aside(event: Row, mentions: list[int]) -> dict[str, Any]:
    """One note's mentions of a thing that makes no entry. It is drawn at the note's date."""
    return {
        "name": name_of(event),
        "lane": "aside",
        "course": event["course"],
        "status": describe_status(event),
        "bounds": [event["note_date"]] * len(_BOUNDS),
        "mentions": mentions,
    }
