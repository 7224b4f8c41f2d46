"""An annotated note and a timeline, coloured for the terminal."""

from __future__ import annotations

import re
import textwrap
from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table
from rich.text import Text

from clintemp.core.wording import describe_bounds, describe_end, describe_status, is_dated, name_of
from clintemp.view.summary import summarise

if TYPE_CHECKING:
    from clintemp.annotate.annotated import AnnotatedNote
    from clintemp.store.timeline import Timeline

KIND_STYLES = {"problem": "red", "test": "blue", "treatment": "green", "other": "magenta"}
_TIME_STYLE = "yellow underline"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NAME_WIDTH = 23


def plain(text: str, style: str = "") -> Text:
    """Users' text as text, at its own length: neither markup nor the terminal's control codes."""
    return Text(_CONTROL.sub(" ", text), style)


def print_note(note: AnnotatedNote) -> None:
    text = plain(note.text)
    events = Table("event", "kind", "concept", "status", "bin", "start", box=None)
    for event in note.events:
        style = KIND_STYLES[event.kind] + (" bold" if event.affirmed else " dim")
        text.stylize(
            style + " strike" * (event.polarity == "NEG"), event.phrase_start_char, event.phrase_end_char
        )
        start = describe_bounds(event.start_earliest, event.start_latest) if event.affirmed else ""
        phrase = plain(" ".join(event.text.split()), style)
        status = describe_status(vars(event))
        events.add_row(phrase, event.kind, plain(event.concept), status, event.time_bin, start)
    times = Table("time", "class", "value", "bounds", "flags", box=None)
    for time in note.times:
        text.stylize(_TIME_STYLE, time.start_char, time.end_char)
        flags = [
            name for name in ("year_inferred", "approximate", "invalid", "redacted") if getattr(time, name)
        ]
        bounds = describe_bounds(time.earliest, time.latest) if time.earliest else ""
        times.add_row(plain(time.text, _TIME_STYLE), time.time_class, time.value, bounds, " ".join(flags))
    console = Console()
    console.print(text, soft_wrap=True)
    for table in (events, times, _values(note), _drugs(note)):
        if table.row_count:
            console.print("", table)


def _values(note: AnnotatedNote) -> Table:
    table = Table("measurement", "value", "unit", "flag", "measured", box=None)
    for value in note.measurements:
        written = value.text if value.text[0] in "<>≤≥" else f"{value.comparator or ''}{value.text}"
        day = describe_bounds(value.earliest, value.latest)
        table.add_row(plain(value.concept, KIND_STYLES["test"]), plain(written), value.unit, value.flag, day)
    return table


def _drugs(note: AnnotatedNote) -> Table:
    table = Table("drug", "action", "dose", "route", "frequency", box=None)
    for event in note.events:
        action = None if event.action == "none" else event.action
        if action or event.dose or event.route or event.frequency:
            dose = plain(f"{event.dose or ''} {event.dose_unit or ''}".strip())
            table.add_row(
                plain(event.concept, KIND_STYLES["treatment"]), action, dose, event.route, event.frequency
            )
    return table


def print_timeline(timeline: Timeline) -> None:
    """Padded lines, since a rich table takes seconds over thousands of rows."""
    console = Console()
    entries = sorted(timeline.entries.to_pylist(), key=lambda entry: not is_dated(entry))
    starts = [describe_bounds(entry["start_earliest"], entry["start_latest"]) for entry in entries]
    start_width = max(map(len, ["Began", *starts]))
    heading = f"{'Began':{start_width}}  {'Kind':10}"
    room, indent = max(console.width - len(heading), _NAME_WIDTH), "\n" + " " * len(heading)
    out = Text.assemble(plain(f"Patient {timeline.patient_id}", "bold"), f": {summarise(timeline)}")
    out = Text("\n").join(out.wrap(console, console.width)).append("\n")
    if entries:
        out.append(f"\n{heading}{'What':{_NAME_WIDTH}}  Course\n", "bold")
    for entry, start in zip(entries, starts, strict=True):
        out.append(f"{start:{start_width}}  ").append(f"{entry['kind']:10}", KIND_STYLES[entry["kind"]])
        lines = textwrap.wrap(_CONTROL.sub(" ", name_of(entry)) + " (!)" * entry["conflict"], room) or [""]
        out.append(indent.join(lines))
        if end := describe_end(entry):
            gap = " " * max(_NAME_WIDTH + 2 - len(lines[-1]), 2)
            fits = len(lines[-1] + gap + end) <= room
            out.append(gap + end if fits else indent + end.rjust(room), "dim")
        out.append("\n")
    if any(entry["conflict"] for entry in entries):
        out.append("\n(!) The notes disagree on its dates or its order.\n")
    console.print(out, soft_wrap=True, end="")
