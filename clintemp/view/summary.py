"""What a patient's notes say as a whole: how many there are, and the stays."""

from datetime import date

from clintemp.core.wording import count, describe_bounds
from clintemp.store.timeline import Timeline


def summarise(timeline: Timeline) -> str:
    notes = timeline.notes.select(["status", "note_date"]).to_pylist()
    used = [note["note_date"] for note in notes if note["status"] == "ok"]
    words = f"{count(len(timeline.entries), 'entry', 'entries')} from {count(len(used), 'note')}"
    if dates := [day for day in used if day]:
        words += f" dated {describe_bounds(min(dates), max(dates))}"
    if unused := len(notes) - len(used):
        words += f"; {count(unused, 'record')} skipped or rejected"
    return words


def stays_of(timeline: Timeline) -> list[tuple[date, date, bool]]:
    """Each admission, its last known day, and whether that is a discharge. A day's visit is no stay."""
    stays: dict[date, tuple[bool, date]] = {}
    for note in timeline.notes.to_pylist():
        admitted, discharged = note["admission_date"], note["discharge_date"]
        visit = note["admission_source"] == "visit" or admitted == discharged
        if note["status"] == "ok" and admitted and not visit:
            end = bool(discharged), max(admitted, discharged or note["note_date"] or admitted)
            stays[admitted] = max(end, stays.get(admitted, end))
    return [(admitted, last, discharged) for admitted, (discharged, last) in sorted(stays.items())]
