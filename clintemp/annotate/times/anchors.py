"""A note's own dates: from the input, and else from its header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from clintemp.annotate.times.calendar import place_calendar
from clintemp.annotate.times.day_order import writes_day_first
from clintemp.annotate.times.expressions import Calendar
from clintemp.annotate.times.parse import parse_time
from clintemp.annotate.times.patterns import FULL_DATE
from clintemp.core.arrays import Array, Days, to_days
from clintemp.core.labels import AdmissionSource, Direction
from clintemp.core.note import Note

HEADER_CHARACTERS = 1500
_LONGEST_TOLD_STAY = 90

_HEADER = re.compile(
    r"\b(?=[abdenrsv])(?:"
    r"(?P<admission>(?:admission|admit|adm\.?) date|date (?:of admission|admitted)|doa)"
    r"|(?P<discharge>(?:discharge|d/c|dc) date|date (?:of discharge|discharged))"
    r"|(?P<admitted>admit(?:ted)?(?: on)?)|(?P<discharged>discharged(?: on)?)"
    r"|(?P<birth>date of birth|birth ?date|d\.?o\.?b\.?)"
    r"|(?P<note>(?:note|visit|service|exam|encounter|report) date|dos"
    r"|date of (?:note|service|visit|exam(?:ination)?|consult(?:ation)?|evaluation|encounter|report|study))"
    r"|(?P<bare>date(?:/time)?)"
    rf")(?P<colon>[ \t]*:)?\s{{0,12}}(?:\[\*\*)?(?P<date>{FULL_DATE})"
)
_TELLS_OF_STAY = re.compile(
    r"hospital (?:day|course)|\bhd ?#? ?\d|discharge (?:summary|diagnos|med)|(?:before|on) admission"
)
_OPENS_FIELD = re.compile(r"(?:^|\n|\t|  |[|\d\]] )[ \t]*$")


@dataclass(frozen=True)
class NoteDates:
    """One entry a note. With no known stay, the visit (the note's date) is both admission and discharge."""

    note: Days
    admission: Days
    discharge: Days
    birth: Days
    admission_source: Array
    day_first: Array
    """Whether the note writes 3 February as 03/02."""


def note_dates(notes: Sequence[Note], day_first: bool) -> NoteDates:
    orders = [writes_day_first(note.text, day_first) for note in notes]
    rows = list(map(_dates_of, notes, orders))
    note, admission, discharge, birth = (to_days(row[column] for row in rows) for column in range(4))  # type: ignore[misc]
    source = np.array([row[4] for row in rows], dtype=np.int64)
    return NoteDates(note, admission, discharge, birth, source, np.array(orders, dtype=bool))


def _dates_of(note: Note, day_first: bool) -> tuple[date | None, date | None, date | None, date | None, int]:
    header = _header_dates(note, day_first)
    admission, discharge, source = note.admission_date, note.discharge_date, AdmissionSource.INPUT
    if admission is None:
        admission, source = header.get("admission"), AdmissionSource.HEADER
    discharge = discharge or header.get("discharge")
    if admission and discharge and discharge < admission:
        admission = discharge = None
    day = note.note_date or header.get("note") or header.get("discharge")
    if admission is None and discharge is None and day:
        admission, discharge, source = day, day, AdmissionSource.VISIT
    birth = note.birth_date or header.get("birth")
    return day, admission, discharge, birth, source if admission else AdmissionSource.NONE


def _header_dates(note: Note, day_first: bool) -> dict[str, date]:
    head = note.text[:HEADER_CHARACTERS].lower()
    found: dict[str, date] = {}
    if not any(word in head for word in ("date", "admit", "discharged", "dob", "d.o.b", "dos:", "doa")):
        return found
    for match in _HEADER.finditer(head):
        name = next(name for name, text in match.groupdict().items() if text)
        written = parse_time(match["date"], day_first)
        today = note.note_date or found.get("note")
        day = (
            place_calendar(written, today, Direction.PAST).earliest if isinstance(written, Calendar) else None
        )
        if day is None:
            continue
        if name == "bare":
            # Not the end of some other label, such as "Injury date:".
            if not (match["colon"] and _OPENS_FIELD.search(head[max(match.start() - 8, 0) : match.start()])):
                continue
            name = "note"
        elif name in ("admitted", "discharged"):
            # In prose it may tell of an earlier stay, which is not this note's.
            recent = today is None or 0 <= (today - day).days <= _LONGEST_TOLD_STAY
            if not (recent and (match["colon"] or _TELLS_OF_STAY.search(note.text.lower()))):
                continue
            name = "admission" if name == "admitted" else "discharge"
        if name == "birth" and today and day > today:
            continue
        found.setdefault(name, day)
    return found
