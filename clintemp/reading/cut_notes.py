"""Joins notes that an export cut into numbered rows, as Epic's HNO_NOTE_TEXT does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from clintemp.reading.cleaning import text_fault
from clintemp.reading.columns import Row
from clintemp.reading.reasons import Reason, is_usable, leave_out


def join_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """`rows` are sorted by source and source_row. A joined note takes the place of its first row."""
    notes: dict[tuple[str, str], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row["line"] is None or not (row["patient_id"] and row["note_id"]):
            yield row
        else:
            notes[row["patient_id"], row["note_id"]][row["version"] or ""].append(row)
    for versions in notes.values():
        newer_is_usable = False
        # Versions are serial numbers, so the longer one is the later.
        for version in sorted(versions, key=lambda version: (len(version), version), reverse=True):
            copies = _join_copies(versions[version])
            usable = [copy for copy in copies if is_usable(copy)]
            if newer_is_usable:
                leave_out(usable, Reason.SUPERSEDED)
            newer_is_usable |= bool(usable)
            yield from copies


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
    # A cut can fall inside a word or a date, so nothing goes between the rows.
    note["text"] = "".join(row["text"] or "" for row in rows)
    fault = next((Reason(row["reason"]) for row in rows if not is_usable(row)), None)
    if lines[0] > 1 or lines[-1] - lines[0] >= len(lines):
        fault = fault or Reason.MISSING_LINE
    if fault := fault or text_fault(note["text"]):
        leave_out([note], fault)
    return note
