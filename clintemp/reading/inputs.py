"""Which files are inputs, and what each one is."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import BinaryIO

from clintemp.errors import InputError
from clintemp.reading import fhir, text_files
from clintemp.reading.columns import Columns
from clintemp.reading.forms import Resources, Table, open_form
from clintemp.reading.options import ReadOptions
from clintemp.reading.records import read_encounters, read_records

Opener = Callable[[str], AbstractContextManager[BinaryIO]]

_TABLE_SUFFIX = re.compile(
    r"\.(?:csv|tsv|psv|tab|jsonl|ndjson|json|parquet|pq)(?:\.gz)?$|\.gz$", re.IGNORECASE
)
_NOT_DATA = re.compile(
    r"(?:^|/)(?:\.[^/]|~\$|__MACOSX/|_temporary/|_SUCCESS|(?:readme|license|sha256sums)\b)", re.I
)


class Role(Flag):
    IGNORED = 0
    NOTES = auto()
    ONE_NOTE = auto()
    ENCOUNTERS = auto()
    """Stays, or patients' birth dates."""
    MANIFEST = auto()


@dataclass(frozen=True, repr=False)
class NoteFile:
    source: str
    given: Mapping[str, str] | None = None
    """For a file that is one note, its fields. Pass it to `read_records`; it is patient data."""


@dataclass(frozen=True, repr=False)
class Inputs:
    """Each sorted by source, with no file twice."""

    notes: list[NoteFile]
    encounters: list[str]
    ignored: list[str]
    """Tell the user how many there are."""


def find_inputs(
    files: Sequence[str], folders: Mapping[str, Sequence[str]], open_file: Opener, options: ReadOptions
) -> Inputs:
    """Sorts out and checks a run's inputs, reading only the start of each table.

    `files` were named by the user or matched by a glob. `folders` maps each folder that was named to the
    full paths of all files under it, at any depth. Paths use "/". Give --encounters files to `check`.
    """
    named = set(files)
    listed = {path for paths in folders.values() for path in paths}
    hidden = {
        path for folder, paths in folders.items() for path in paths if _NOT_DATA.search(path[len(folder) :])
    }
    roles = {}
    for source in sorted(named | listed):
        is_data = _TABLE_SUFFIX.search(source) or text_files.SUFFIX.search(source)
        if source not in named and (source in hidden or not is_data):
            roles[source] = Role.IGNORED
            continue
        with open_file(source) as file:
            roles[source] = classify(file, source, options, named=source in named)
            check(file, source, options, roles[source])

    def having(role: Role) -> list[str]:
        return [source for source, found in roles.items() if role in found]

    texts = having(Role.ONE_NOTE)
    given = _fields_from_paths(texts, named, folders)
    for source in having(Role.MANIFEST) if texts else []:
        with open_file(source) as file:
            table = open_form(file, source, options)
            assert isinstance(table, Table)
            for path, fields in text_files.read_manifest(table, source, options, texts):
                given[path] |= fields
    notes = [NoteFile(source, given.get(source)) for source in sorted(having(Role.NOTES) + texts)]
    if not notes:
        _explain_no_notes([source for source in roles if source not in hidden], open_file, options)
    return Inputs(notes, having(Role.ENCOUNTERS), [source for source, role in roles.items() if not role])


def classify(file: BinaryIO, source: str, options: ReadOptions, *, named: bool = False) -> Role:
    """What a file holds. A table that the user `named` is taken for notes unless it is plainly not."""
    is_text = bool(text_files.SUFFIX.search(source))
    try:
        # Column names are ASCII, so a .txt file in an unknown encoding can still show that it is a table.
        lenient = is_text and options.encoding == "utf-8"
        form = open_form(file, source, replace(options, encoding="latin-1") if lenient else options)
    except InputError:
        if is_text:
            return Role.ONE_NOTE
        if not named and source.lower().endswith(".json"):
            return Role.IGNORED
        raise
    if isinstance(form, Resources):
        notes = Role.NOTES if form.types & fhir.NOTE_TYPES else Role.IGNORED
        return notes | (Role.ENCOUNTERS if form.types & fhir.ENCOUNTER_TYPES else Role.IGNORED)
    fields = Columns(options.columns).fields(form.header)
    if is_text and not (fields & {"text", "file"} and len(fields) > 1):
        return Role.ONE_NOTE
    if "text" in fields:
        return Role.NOTES
    if "file" in fields and len(fields) > 1:
        return Role.MANIFEST
    usual = fields | Columns({}).fields(form.header)
    if "patient_id" in usual and "note_date" not in usual:
        is_stays = {"encounter_id", "admission_date"} <= usual
        if is_stays or ("birth_date" in usual and not usual & {"encounter_id", "admission_date"}):
            return Role.ENCOUNTERS
    return Role.NOTES if named and form.header else Role.IGNORED


def check(file: BinaryIO, source: str, options: ReadOptions, role: Role = Role.NOTES) -> None:
    """Raises InputError if the file's form, columns, encoding or dates are wrong, reading only its start."""
    if Role.NOTES in role:
        next(read_records(file, source, options), None)
    if Role.ENCOUNTERS in role:
        next(read_encounters(file, source, options), None)


def _fields_from_paths(
    texts: Sequence[str], named: set[str], folders: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, str]]:
    """Paths count from the deepest folder that holds all that the user gave of them."""
    wanted = set(texts)
    starts = [folder.rstrip("/") + "/" for folder, paths in folders.items() if not wanted.isdisjoint(paths)]
    shared = posixpath.commonprefix([*starts, *(wanted & named)])
    root = shared[: shared.rfind("/") + 1]
    return {source: text_files.fields_from_path(source[len(root) :]) for source in texts}


def _explain_no_notes(sources: Sequence[str], open_file: Opener, options: ReadOptions) -> None:
    # The likeliest cause is a table whose text column has an unusual name.
    for source in filter(_TABLE_SUFFIX.search, sources):
        with open_file(source) as file:
            check(file, source, options)
    raise InputError("The input holds no notes: give CSV, JSON Lines, Parquet, FHIR NDJSON or .txt files.")
