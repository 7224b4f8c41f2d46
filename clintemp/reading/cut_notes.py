"""Joins notes that an export cut into numbered rows, as Epic's HNO_NOTE_TEXT does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from clintemp.reading.cleaning import text_fault
from clintemp.reading.columns import Row
from clintemp.reading.reasons import Reason, is_usable, leave_out

_DATE = re.compile(r"(?:\d\d?/\d\d?/(?:\d\d){1,2}|\d{4}-\d\d-\d\d)\W?")
_COLUMN_WIDTHS = {254, 255, 256, 512, 1024, 1999, 2048, 3999, 4096, 32767, *range(100, 32001, 50)}
_LONGEST_LINE = 200


def join_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """`rows` are sorted by source and source_row. A joined note takes the place of its first row."""
    notes: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        if row["line"] is None or not (row["patient_id"] and row["note_id"]):
            yield row
        else:
            notes[row["patient_id"], row["note_id"], row["version"]].append(row)
    for same in notes.values():
        yield from _join_copies(same)


def _join_copies(rows: Sequence[Row]) -> list[Row]:
    """A line that comes again belongs to another copy of the note."""
    copies: dict[int, dict[int, Row]] = defaultdict(dict)
    seen: dict[int, int] = defaultdict(int)
    for row in rows:
        copies[seen[row["line"]]][row["line"]] = row
        seen[row["line"]] += 1
    first = copies[0]
    joined = [_join(first)]
    for copy in list(copies.values())[1:]:
        # A copy may hold only some of the lines, so it is judged by those.
        same = all(row["text"] == first[line]["text"] for line, row in copy.items())
        again = _join(copy)
        if again["reason"] != Reason.WITHDRAWN:
            if same:
                leave_out([again], Reason.DUPLICATE)
            else:
                leave_out([again, joined[0]], Reason.CONFLICTING_DUPLICATE)
        joined.append(again)
    return joined


def _join(by_line: dict[int, Row]) -> Row:
    lines = sorted(by_line)
    rows = [by_line[line] for line in lines]
    note: Row = {
        field: next((row[field] for row in rows if row[field] is not None), None) for field in rows[0]
    }
    note["source"], note["source_row"] = min((row["source"], row["source_row"]) for row in rows)
    note["text"] = _join_texts([row["text"] or "" for row in rows])
    fault = next((Reason(row["reason"]) for row in rows if not is_usable(row)), None)
    if lines[0] > 1 or lines[-1] - lines[0] >= len(lines):
        fault = fault or Reason.MISSING_LINE
    if fault := fault or text_fault(note["text"]):
        leave_out([note], fault)
    return note


def _join_texts(texts: Sequence[str]) -> str:
    """A full row may be cut inside a word. A shorter one was trimmed, or is a whole line."""
    width = max(map(len, texts))
    is_fixed = width in _COLUMN_WIDTHS or (len(texts) > 2 and all(len(text) == width for text in texts[:-1]))
    parts = [texts[0]]
    for before, after in pairwise(texts):
        across = before.rpartition(" ")[2] + after.partition(" ")[0]
        is_cut = (is_fixed and len(before) == width) or _DATE.fullmatch(across)
        if not (is_cut or before[-1:].isspace() or after[:1].isspace()):
            parts.append(" " if after[:1].islower() or len(before) > _LONGEST_LINE else "\n")
        parts.append(after)
    return "".join(parts)
