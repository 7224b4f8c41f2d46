"""Charts, inline (`## id`, fact lines, then marked notes) or as offsets into outside text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date

from clintemp.core.arrays import to_days
from clintemp.core.errors import InputError
from clintemp.core.labels import FactKind, Standing
from clintemp.core.note import Note
from clintemp.labelled.charts import Chart, ChartMark, Fact, Interval
from clintemp.training.formats.draft import check_span
from clintemp.training.formats.inline import header_fields, split_notes, strip_marks
from clintemp.training.formats.marks import Mark, check_header, note_of

_HEADER = re.compile(r"^## +(\S+)(.*)", re.MULTILINE)
_CHART_KEYS = ("born", "split", "corpus")
_NOTE_KEYS = ("type", "note", "admit", "discharge")
_FACT_LINE = "id | tier | kind | name | true start | known start | true end | known end"
_DRUG_DETAIL = re.compile(r"started|stopped|held|changed|(dose|route|freq)=\S+")
_REASONS = ("for", "stop_for")
_VALUE = re.compile(r"\S+@(\?|\d{4}-\d\d-\d\d)")

MarkedNote = tuple[str, Mapping[str, str], str, Iterable[Mark]]
"""A note's id, header, plain text and marks."""


def holds_charts(content: str) -> bool:
    return bool(_HEADER.match(content.lstrip()))


def read_charts(content: str, source: str) -> Iterator[Chart]:
    headers = list(_HEADER.finditer(content))
    stops = [*(header.start() for header in headers[1:]), len(content)]
    for header, stop in zip(headers, stops, strict=True):
        body = content[header.end() : stop]
        fact_lines = body.partition("\n### ")[0].splitlines()
        notes = ((name, fields, *strip_marks(text)) for name, fields, text, _ in split_notes(body))
        try:
            yield _chart(header[1], header_fields(header[2]), fact_lines, notes)
        except InputError as error:
            line = content.count("\n", 0, header.start()) + 1
            raise InputError(f"{source}, the chart at line {line}: {error}") from None


def one_note_chart(note: MarkedNote, fact_lines: Sequence[str]) -> Chart:
    """The note's header also holds the chart's fields."""
    name, header, text, marks = note
    of_chart = {key: value for key, value in header.items() if key in _CHART_KEYS}
    of_note = {key: value for key, value in header.items() if key not in _CHART_KEYS}
    return _chart(name, of_chart, fact_lines, [(name, of_note, text, marks)])


def _chart(
    patient_id: str, header: Mapping[str, str], fact_lines: Sequence[str], marked: Iterable[MarkedNote]
) -> Chart:
    check_header(header, _CHART_KEYS)
    facts = _facts(fact_lines)
    positions = {name: position for position, name in enumerate(facts)}
    patient = {"patient": patient_id} | ({"birth": header["born"]} if "born" in header else {})
    notes: list[Note] = []
    marks: list[ChartMark] = []
    for note_id, fields, text, of_note in marked:
        check_header(fields, _NOTE_KEYS)
        for mark in of_note:
            check_span(text, mark.start, mark.end)
            marks.append(_mark(len(notes), mark, positions))
        notes.append(note_of(note_id, {**fields, **patient}, text))
    if not notes:
        raise InputError("it has no note: start each with a line such as `### note-1 note=2024-03-12`")
    if len({note.note_id for note in notes}) < len(notes):
        raise InputError("two of its notes have the same id")
    return Chart(list(facts.values()), notes, marks, header.get("corpus", ""), header.get("split", ""))


def _facts(lines: Sequence[str]) -> dict[str, Fact]:
    facts = {}
    for number, line in enumerate(filter(str.strip, lines), 1):
        name, *cells = (" ".join(cell.split()) for cell in line.split("|"))
        if name in facts:
            raise InputError(f"fact line {number} repeats an id")
        try:
            facts[name] = _fact(*cells)
        except (ValueError, KeyError, TypeError):
            raise InputError(f"fact line {number} must be `{_FACT_LINE}`, with dates as YYYY-MM-DD") from None
    return facts


def _fact(tier: str, kind: str, name: str, start: str, known_start: str, end: str, known_end: str) -> Fact:
    is_ongoing = end == "ongoing"
    return Fact(
        is_key={"key": True, "other": False}[tier],
        kind=FactKind[kind.upper()],
        name=name,
        known_start=_interval(known_start),
        known_end=_interval(known_end),
        start=_interval(known_start if start == "-" else start),
        end=_interval(known_end if end == "-" or is_ongoing else end),
        is_ongoing=is_ongoing,
    )


def _interval(written: str) -> Interval:
    if written == "-":
        return Interval()
    sides = written.split("..") if ".." in written else [written, written]
    earliest, latest = (
        float(to_days([date.fromisoformat(side)])[0]) if side else unbounded
        for side, unbounded in zip(sides, Interval(), strict=True)
    )
    if earliest > latest:
        raise ValueError("The bounds are reversed.")
    return Interval(earliest, latest)


def _mark(note: int, mark: Mark, facts: Mapping[str, int]) -> ChartMark:
    first, *details = mark.label.split() or [""]
    place = note, mark.start, mark.end
    if first == "?" and not details:
        return ChartMark(*place, Standing.FINDING)
    if first == "m" and len(details) > 1 and all(map(_VALUE.fullmatch, details[1:])):
        return ChartMark(*place, Standing.MEASUREMENT, details=tuple(details))
    pairs = (detail.partition("=") for detail in details)
    reasons = {key: facts[name] for key, _, name in pairs if key in _REASONS and name in facts}
    details = [detail for detail in details if detail.partition("=")[0] not in reasons]
    if first in facts and all(map(_DRUG_DETAIL.fullmatch, details)):
        return ChartMark(
            *place, Standing.FACT, facts[first], tuple(details), *(reasons.get(key, -1) for key in _REASONS)
        )
    raise InputError(
        f"the mark at character {mark.start} of note {note + 1} must be ?, a measurement such as "
        "`m sodium 139@2024-03-12`, or a listed fact's id with any action, dose, route, freq, for and stop_for"
    )
