"""Files that each hold one note, with fields from their paths or from a manifest."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

from clintemp.core.errors import InputError
from clintemp.core.note import MAX_NOTE_BYTES
from clintemp.core.streams import is_misread, open_text
from clintemp.reading.cleaning import label
from clintemp.reading.columns import Columns, Row
from clintemp.reading.containers import DamagedZipError, unzipped_path
from clintemp.reading.dates import DateReader
from clintemp.reading.document_files import NAME_THEIR_PATIENTS, SUFFIX, format_of_file
from clintemp.reading.forms import Resources, Table, open_form
from clintemp.reading.options import ReadOptions
from clintemp.reading.reasons import Reason

NAMED_LIKE_A_TABLE = re.compile(
    r"(?:manifest|metadata|index|hno_|pat_enc|admissions|encounters|visit_occ|patients|person\.)[^/]*$", re.I
)

# Year first only: any other order could be misread, and a run of digits that fits it is likely an id.
_DATE_IN_NAME = re.compile(
    r"(?<![0-9A-Za-z])((?:19|2[012])\d\d)([-_.]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?!\d)", re.ASCII
)
_DATED_FOLDER = re.compile(
    r"(?:^|/)(?:19|20)\d\d(?:[-_/ ]?(?:0[1-9]|1[0-2]|q[1-4])(?:[-_/]?[0-3]\d)?)?$", re.I
)
_OTHER_FOLDER = re.compile(r"(?:^|/)(?:[^\d/]+|(?:batch|part|export|ward|unit|site|notes)[^/]*)$", re.I)
_PATIENT_IN_NAME = re.compile(r"(?<![a-z])(?:p|pt|pat|patient|mrn|subj|subject)[-_ ]?(\d+)", re.I)
_MESSAGES_OR_CDA = re.compile(r"\s*(?:(?:MSH|FHS|BHS)\|\^~|(?:<[?!][^>]*>\s*)*<(?:\w+:)?ClinicalDocument\b)")
_IN_LAYOUT = {"*": "[^/]*", "{patient_id}": "(?P<patient_id>[^/]+?)", "{note_id}": "(?P<note_id>[^/]+)"}


def as_table(file: BinaryIO, source: str, options: ReadOptions) -> Table | Resources | None:
    """The file's form, unless it is one note. A line of a note can look like a header."""
    try:
        # Column names are ASCII, so a file in an unknown encoding can still show that it is a table.
        lenient = not options.encoding.lower().replace("-", "").startswith(("utf16", "utf32"))
        # By its name alone, since folders such as mrn=7/date=2024-03-09 would make any note a table.
        name = posixpath.basename(source)
        form = open_form(file, name, replace(options, encoding="ascii") if lenient else options, "replace")
    except InputError:
        return None
    if isinstance(form, Resources):
        return form
    if form.is_blank:
        return None
    fields = Columns(options.columns).fields(form.header)
    names_records = len(fields) > 2 and bool(fields & {"text", "note_id", "encounter_id"})
    if ("text" in fields and names_records) or (len(fields) > 1 and NAMED_LIKE_A_TABLE.search(source)):
        return form
    return form if (names_records or form.is_regular) and not options.layout else None


def read_text_file(file: BinaryIO, source: str, options: ReadOptions) -> Row:
    if as_table(file, source, options):
        raise InputError(
            f"{source} is a table among many notes: rename it to .csv or, if it is a note, give --layout."
        )
    try:
        # One character over the limit is enough to reject it.
        stream = open_text(file, source, options.encoding)
        text = stream.read(MAX_NOTE_BYTES + 1)
    except UnicodeError:
        return {"reason": Reason.BAD_ENCODING}
    except DamagedZipError:
        raise
    except InputError:
        return {"reason": Reason.MALFORMED}
    if _MESSAGES_OR_CDA.match(text):
        raise InputError(f"{source} holds HL7 messages or a CDA document: name such files .hl7 or .xml.")
    return {"reason": Reason.BAD_ENCODING} if is_misread(text, stream.encoding) else {"text": text}


def fields_from_paths(
    paths: Sequence[str], root: str, layout: str | None, listed: dict[str, Row]
) -> dict[str, Row]:
    """A file that is in no folder below `root` is its own patient, so that strangers never share a timeline."""
    pattern = "".join(
        _IN_LAYOUT.get(part, re.escape(part)) for part in re.split(r"(\*|\{\w+\})", layout or "")
    )
    found, named = {}, dict[str, set[str]]()
    for path in paths:
        folder, name = posixpath.split(SUFFIX.sub("", unzipped_path(path[len(root) :])))
        if format_of_file(path) in NAME_THEIR_PATIENTS:
            found[path] = {"note_id": name}
            continue
        fields = found[path] = {"note_id": name, "patient_id": folder or name}
        days = {f"{year}-{month}-{day}" for year, _, month, day in _DATE_IN_NAME.findall(name)}
        fields |= {"note_date": days.pop()} if len(days) == 1 else {}
        if "patient_id" in listed.get(path, {}):
            continue
        if layout:
            if not (match := re.search(f"(?:^|/){pattern}$", SUFFIX.sub("", unzipped_path(path)))):
                raise InputError("A note's path does not fit --layout: mend either, or give --ignore.")
            fields |= match.groupdict()
        elif folder:
            named.setdefault(folder, set()).update(_PATIENT_IN_NAME.findall(name))
    is_mixed = any(len(patients) > 1 or _OTHER_FOLDER.search(folder) for folder, patients in named.items())
    if is_mixed or (named and all(map(_DATED_FOLDER.search, named))):
        raise InputError(
            "The folders of the notes may not be patients: say where the patient is, with --layout "
            "'{patient_id}/{note_id}' or --layout '{patient_id}_{note_id}', or give a manifest."
        )
    return {path: fields | listed.get(path, {}) for path, fields in found.items()}


def read_manifest(
    file: BinaryIO, source: str, options: ReadOptions, files: Sequence[str]
) -> dict[str, dict[str, str]]:
    """Each file that the manifest lists, with its fields. `files` are all the texts and documents."""
    table = open_form(file, source, options)
    assert isinstance(table, Table)
    Columns(options.columns).require(table.header, ["file"], source)
    folder = posixpath.dirname(source)
    by_name: dict[str, list[str]] = {}
    for path in files:
        if path.startswith(folder):
            relative = path[len(folder) :].lstrip("/")
            names = {path, relative, unzipped_path(relative), posixpath.basename(path)}
            for name in names | {SUFFIX.sub("", name) for name in names}:
                by_name.setdefault(name, []).append(path)
    dates = DateReader(source, options.day_first, options.month_first)
    listed: dict[str, dict[str, str]] = {}
    for number, row in enumerate(table.rows, 1):
        name = (label(row.pop("file", None)) or "").replace("\\", "/").removeprefix("./")
        found = by_name.get(name) or by_name.get(SUFFIX.sub("", name), [])
        if len(found) != 1:
            fault = "fits several files" if found else "is malformed, or names no note's file of the input"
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
