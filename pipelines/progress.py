"""Shows a job's progress, and what it did."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from clintemp.core.wording import count
from clintemp.store.layout import Run
from clintemp.store.manifest import list_reasons
from transforms.progress import LOGGER

_SECONDS_BETWEEN_LINES = 30


class _Display(logging.Handler):
    """A bar in a terminal, and a line now and then in a log file."""

    def __init__(self, bar: Progress) -> None:
        super().__init__()
        self._bar, self._task = bar, bar.add_task("Reading", total=None)
        self._done: Counter[str] = Counter()
        self._next_line = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        self._done.update(vars(record)["done"])
        read, done = self._done["records_read"], self._done["records_done"]
        line = f"Annotating: {done:,} of {read:,} records" if done else f"Reading: {count(read, 'record')}"
        self._bar.update(self._task, description=line, completed=done, total=read if done else None)
        if not self._bar.console.is_terminal and time.monotonic() >= self._next_line:
            self._bar.console.print(line, highlight=False)
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES


@contextmanager
def show_progress(is_local: bool) -> Iterator[None]:
    """Other runners have their own pages for that, which show the job's counters."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    hidden = not (is_local and console.is_terminal)
    with Progress(
        *columns, console=console, transient=True, disable=hidden, speed_estimate_period=300
    ) as bar:
        display = _Display(bar)
        LOGGER.setLevel(logging.DEBUG)
        LOGGER.propagate = False
        LOGGER.addHandler(display)
        try:
            yield
        finally:
            LOGGER.removeHandler(display)


def summarise(run: Run, seconds: float) -> str:
    counts = run.manifest["counts"]
    reasons, rows = counts["reasons"], counts["rows"]

    def with_reasons(status: str) -> str:
        return f"{counts[status]:,}" + (f" ({list_reasons(reasons[status])})" if reasons[status] else "")

    lines = {
        "Records": f"{counts['records']:,}",
        "  ok": with_reasons("ok"),
        "  skipped": with_reasons("skipped"),
        "  rejected": with_reasons("rejected"),
        "Encounters": (lost := counts["encounters_rejected"])
        and f"{count(lost, 'row')} rejected, as malformed or naming no patient",
        "Stays": (unmatched := counts.get("without_encounter"))
        and f"{count(unmatched, 'note')} matched no stay: patient_id and encounter_id must be written alike, "
        "leading zeros included",
        "Removed": counts.get("removed") and f"{count(counts['removed'], 'note')} of the last run",
        "Unchanged": counts["reused"] and f"{count(counts['reused'], 'note')}, copied from the last run",
        "Events": f"{rows['events']:,}",
        "Patients": f"{counts['patients']:,}, with {count(rows['timeline'], 'timeline entry', 'timeline entries')}",
        "Not read": (ignored := run.manifest["inputs"]["files_ignored"])
        and f"{count(ignored, 'file')} left out by --ignore or known to hold no notes",
        "Time": f"{seconds:.1f} s" if seconds < 120 else str(timedelta(seconds=round(seconds))),
        "Output": run.folder,
    }
    return "\n".join(f"{name:<11} {value}" for name, value in lines.items() if value)
