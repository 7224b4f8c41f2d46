"""Files that each hold one note, with fields from their paths or from a manifest."""

import posixpath
import re
from collections.abc import Sequence
from typing import BinaryIO

from clintemp.core.errors import InputError
from clintemp.core.note import MAX_NOTE_BYTES
from clintemp.core.streams import open_text
from clintemp.reading.cleaning import label
from clintemp.reading.columns import Columns, Row
from clintemp.reading.dates import DateReader
from clintemp.reading.forms import Table, open_form
from clintemp.reading.options import ReadOptions
from clintemp.reading.reasons import Reason

SUFFIX = re.compile(r"\.txt(?:\.gz)?$", re.IGNORECASE)

# Year first only: any other order could be misread, and a run of digits that fits it is likely an id.
_DATE_IN_NAME = re.compile(
    r"(?<![0-9A-Za-z])((?:19|2[012])\d\d)([-_.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)", re.ASCII
)


def read_text_file(file: BinaryIO, source: str, encoding: str) -> Row:
    try:
        # One character over the limit is enough to reject it.
        text = open_text(file, source, encoding).read(MAX_NOTE_BYTES + 1)
    except UnicodeError:
        return {"reason": Reason.BAD_ENCODING}
    except InputError:
        return {"reason": Reason.MALFORMED}
    # UTF-16 with no mark decodes as UTF-8, with a NUL beside every letter.
    return {"reason": Reason.BAD_ENCODING} if "\0" in text[:2] else {"text": text}


def fields_from_path(relative: str) -> dict[str, str]:
    """A file that is in no patient's folder is its own patient, so that strangers never share a timeline."""
    folder, name = posixpath.split(SUFFIX.sub("", relative))
    fields = {"note_id": name, "patient_id": folder or name}
    days = {f"{year}-{month}-{day}" for year, _, month, day in _DATE_IN_NAME.findall(name)}
    return fields | {"note_date": days.pop()} if len(days) == 1 else fields


def read_manifest(
    file: BinaryIO, source: str, options: ReadOptions, files: Sequence[str]
) -> dict[str, dict[str, str]]:
    """Each file that the manifest lists, with its fields. `files` are all the text files."""
    table = open_form(file, source, options)
    assert isinstance(table, Table)
    Columns(options.columns).require(table.header, ["file"], source)
    folder = posixpath.dirname(source)
    by_name: dict[str, list[str]] = {}
    for path in files:
        if path.startswith(folder):
            relative = path[len(folder) :].lstrip("/")
            for name in {path, relative, posixpath.basename(path)}:
                by_name.setdefault(SUFFIX.sub("", name), []).append(path)
    dates = DateReader(source, options.day_first, options.month_first)
    listed: dict[str, dict[str, str]] = {}
    for number, row in enumerate(table.rows, 1):
        name = (label(row.pop("file", None)) or "").replace("\\", "/").removeprefix("./")
        found = by_name.get(SUFFIX.sub("", name), [])
        if len(found) != 1:
            fault = "fits several files" if found else "is malformed, or names no .txt file of the input"
            raise InputError(f"{source}: record {number} {fault}. Give its path from the manifest's folder.")
        fields = {field: text for field, value in row.items() if (text := label(value))}
        for field in [field for field in fields if field.endswith("_date")]:
            # The order of day and month shows only in the manifest as a whole.
            try:
                fields[field] = str(dates.read(fields[field], needs_century=field == "birth_date") or "")
            except ValueError:
                fields[field] = "invalid"
        if listed.setdefault(found[0], fields) != fields:
            raise InputError(
                f"{source}: record {number} lists a file again, differently. Keep one of the two."
            )
    dates.check_order()
    return listed
