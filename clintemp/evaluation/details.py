"""Scores values, and what mentions say of drugs, against the marks of charts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.claims import ACTIONS
from clintemp.core.labels import Standing
from clintemp.core.tables import days_of
from clintemp.labelled.charts import Chart
from clintemp.labelled.details import marked_values, plain_value, sig_of
from clintemp.labelled.judging import Marked, numbered_marks

DETAILS = ("values", "doses", "actions", "routes", "frequencies", "indications", "stop_reasons")

Item = tuple[Any, ...]
"""One of `DETAILS`, a mark's number, and what is said of that mention."""


def tally_details(
    charts: Sequence[Chart], marked: Marked, events: pa.Table, measurements: pa.Table
) -> tuple[Counter[Item], Counter[Item]]:
    """What the marks say, and what the tables do. An unmarked mention has a number of its own, below zero."""
    mention = np.where(marked.mark >= 0, marked.mark, -1 - np.arange(len(events)))
    # Two events under one mark, as in "Furosemide (LASIX)", are one mention.
    found = Counter(set(_of_drugs(events, marked, mention)))
    return Counter(marked_details(charts)), found + Counter(_of_values(events, measurements, marked, mention))


def _day(day: float) -> float | None:
    return None if np.isnan(day) else day


def marked_details(charts: Sequence[Chart]) -> Iterator[Item]:
    for number, (_, mark) in enumerate(numbered_marks(charts)):
        if mark.standing == Standing.MEASUREMENT:
            yield from (("values", number, value, _day(day)) for value, day in marked_values(mark.details))
            continue
        dose, route, *frequency = sig_of(" ".join(mark.details))
        said: list[tuple[str, object]] = [
            ("doses", dose),
            ("routes", route),
            ("frequencies", " ".join(filter(None, frequency))),
        ]
        said += [("actions", action) for action in ACTIONS if action in mark.details]
        said += [("indications", mark.indication + 1), ("stop_reasons", mark.stop_reason + 1)]
        yield from ((name, number, value) for name, value in said if value)


def _of_values(events: pa.Table, values: pa.Table, marked: Marked, mention: np.ndarray) -> Iterator[Item]:
    event = pc.index_in(values["event_id"], events["event_id"]).to_numpy()
    earliest, latest = (days_of(values[name], np.nan) for name in ("earliest", "latest"))
    days = np.where(earliest == latest, earliest, np.nan)
    for at, text, day in zip(event, values["text"].to_pylist(), days.tolist(), strict=True):
        if marked.standing[at] != Standing.FINDING:
            yield "values", mention[at], plain_value(text), _day(day)


def _of_drugs(events: pa.Table, marked: Marked, mention: np.ndarray) -> Iterator[Item]:
    """Only facts carry these marks, so a mention counts if it is marked as one or the tables take it for one."""
    columns = {
        "doses": [dose and plain_value(dose) for dose in events["dose"].to_pylist()],
        "actions": [action if action in ACTIONS else None for action in events["action"].to_pylist()],
        "routes": events["route"].to_pylist(),
        "frequencies": events["frequency"].to_pylist(),
    }
    for name, column in (("indications", "indication_id"), ("stop_reasons", "stop_reason_id")):
        problem = pc.index_in(events[column], events["event_id"]).fill_null(-1).to_numpy()
        is_slight = marked.standing[problem] == Standing.FINDING
        columns[name] = np.where(
            (problem < 0) | is_slight, 0, marked.fact[problem] + 1 - (marked.fact[problem] < 0)
        )
    is_taken = pc.equal(events["standing"], "fact").fill_null(False).to_numpy() & (
        marked.standing != Standing.FINDING
    )
    for at in np.flatnonzero(is_taken | (marked.fact >= 0)).tolist():
        yield from ((name, mention[at], column[at]) for name, column in columns.items() if column[at])
