"""An annotated note, coloured for the terminal."""

import re
from datetime import date
from types import SimpleNamespace

from rich.console import Console
from rich.table import Table
from rich.text import Text

from clintemp.annotated import AnnotatedNote

KIND_STYLES = {"problem": "red", "test": "blue", "treatment": "green", "other": "magenta"}
_TIME_STYLE = "yellow underline"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_UNREMARKABLE = {"POS", "ACTUAL", "PATIENT"}


def plain(text: str, style: str = "") -> Text:
    """Users' text as text, at its own length: neither markup nor the terminal's control codes."""
    return Text(_CONTROL.sub(" ", text), style)


def describe_bounds(earliest: date | None, latest: date | None) -> str:
    if earliest and latest:
        return str(earliest) if earliest == latest else f"{earliest} to {latest}"
    return f"by {latest}" if latest else f"from {earliest}" if earliest else "unknown"


def _status(event: SimpleNamespace) -> str:
    flags = [
        flag for flag in (event.polarity, event.modality, event.experiencer) if flag not in _UNREMARKABLE
    ]
    return "affirmed" if event.affirmed else " ".join(flags).lower().replace("neg", "negated") or "planned"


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
        events.add_row(phrase, event.kind, plain(event.concept), _status(event), event.time_bin, start)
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
    for table in (events, times):
        if table.row_count:
            console.print("", table)
