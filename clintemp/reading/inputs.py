"""Which files are inputs, and what each one is."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import BinaryIO

from clintemp.core.errors import InputError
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
_NAMED_LIKE_A_TABLE = re.compile(
    r"(?:manifest|metadata|index|hno_|admissions|encounters|visit_occ|patients|person\.txt)[^/]*$",
    re.IGNORECASE,
)
_TEXTS_TO_OPEN = 200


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
    files: Sequence[str],
    folders: Mapping[str, Sequence[str]],
    open_file: Opener,
    options: ReadOptions,
    encounters: Sequence[str] = (),
) -> Inputs:
    """Sorts out and checks a run's inputs, reading only the start of each table.

    `files` were named by the user or matched by a glob. `folders` maps each folder that was named to the
    full paths of all files under it, at any depth. `encounters` are the files of --encounters. Paths use "/".
    """
    named = set(files) - set(encounters)
    listed = {path for folder, paths in folders.items() for path in _data_files(folder, paths)}
    sources = sorted(named | listed - set(encounters))
    roles = dict.fromkeys(filter(text_files.SUFFIX.search, sources), Role.ONE_NOTE)

    def look_at(paths: Iterable[str]) -> None:
        for path in paths:
            with open_file(path) as file:
                roles[path] = classify(file, path, options, named=path in named)

    def having(role: Role) -> list[str]:
        return [source for source in sources if role in roles[source]]

    # Opening each of a million notes would hold up the launch, and tables are not filed among so many.
    texts = list(roles)
    sample = texts[:: len(texts) // _TEXTS_TO_OPEN + 1]
    look_at({*sample, *filter(_NAMED_LIKE_A_TABLE.search, texts), *(set(sources) - set(texts))})
    if len(sample) < len(texts) and any(Role.NOTES in roles[source] for source in sample):
        look_at(texts)
    texts, tables = having(Role.ONE_NOTE), having(Role.NOTES)
    stays = sorted({*having(Role.ENCOUNTERS), *encounters})
    manifests = having(Role.MANIFEST) if texts else []
    if not tables and not texts:
        # The likeliest cause is a table whose text column has an unusual name.
        _check_all(sources, Role.NOTES, open_file, options)
        raise InputError("The input holds no notes: give CSV, JSON Lines, Parquet, FHIR or .txt files.")
    _check_chosen_columns(tables + manifests + stays, open_file, options)
    _check_all(tables, Role.NOTES, open_file, options)
    _check_all(stays, Role.ENCOUNTERS, open_file, options)

    given = _fields_from_paths(texts, named, folders)
    for source in manifests:
        with open_file(source) as file:
            for path, fields in text_files.read_manifest(file, source, options, texts).items():
                given[path] |= fields
    notes = [NoteFile(source, given.get(source)) for source in sorted(tables + texts)]
    return Inputs(
        notes, stays, sorted(named.union(*folders.values()).difference(tables, texts, stays, manifests))
    )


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
            # Such as a bulk export's own manifest.
            return Role.IGNORED
        raise
    if isinstance(form, Resources):
        return _role_of_resources(form.types, source)
    fields = Columns(options.columns).fields(form.header)
    # A line of a note can look like a header, so a .txt file needs more of one.
    if "text" in fields and (not is_text or len(fields) > 2):
        return Role.NOTES
    if is_text and not _NAMED_LIKE_A_TABLE.search(source):
        return Role.ONE_NOTE
    if "file" in fields and not fields.isdisjoint({"patient_id", "note_id", "note_date"}):
        return Role.MANIFEST
    of_stay = fields & {"encounter_id", "admission_date"}
    is_births = "birth_date" in fields and not of_stay
    if "patient_id" in fields and "note_date" not in fields and (len(of_stay) == 2 or is_births):
        return Role.ENCOUNTERS
    if is_text:
        return Role.ONE_NOTE
    return Role.NOTES if named and form.header else Role.IGNORED


def check(file: BinaryIO, source: str, options: ReadOptions, role: Role = Role.NOTES) -> None:
    """Raises InputError if the file's form, columns, encoding or dates are wrong, reading only its start."""
    form = open_form(file, source, options)
    if isinstance(form, Resources):
        if role == Role.ENCOUNTERS and role not in _role_of_resources(form.types, source):
            raise InputError(f"{source} holds no Encounter or Patient resources: give the file that does.")
    elif role == Role.ENCOUNTERS:
        next(read_encounters(file, source, options), None)
    elif form.header:
        next(read_records(file, source, options), None)


def _role_of_resources(types: set[str], source: str) -> Role:
    """Only a bulk export's file, which is named after its one type, is sure to go on as it starts."""
    if len(types) > 1 or "Bundle" in types or min(types).lower() not in posixpath.basename(source).lower():
        return Role.NOTES | Role.ENCOUNTERS
    if types & fhir.NOTE_TYPES:
        return Role.NOTES
    return Role.ENCOUNTERS if types & fhir.ENCOUNTER_TYPES else Role.IGNORED


def _data_files(folder: str, paths: Sequence[str]) -> list[str]:
    # An earlier run's `texts` table would pass for notes.
    runs = tuple(
        path.removesuffix("run.json") for path in paths if path[len(folder) + 1 :].endswith("/run.json")
    )
    return [
        path
        for path in paths
        if (_TABLE_SUFFIX.search(path) or text_files.SUFFIX.search(path))
        and not (_NOT_DATA.search(path[len(folder) :]) or path.startswith(runs))
    ]


def _check_all(sources: Iterable[str], role: Role, open_file: Opener, options: ReadOptions) -> None:
    for source in sources:
        with open_file(source) as file:
            check(file, source, options, role)


def _check_chosen_columns(sources: Sequence[str], open_file: Opener, options: ReadOptions) -> None:
    """A --column that fits no table is a slip, which would cost every note that field."""
    columns, first = Columns(options.columns), None
    unseen = {field for field, name in options.columns.items() if name}
    for source in sources:
        if not unseen:
            return
        with open_file(source) as file:
            if isinstance(form := open_form(file, source, options), Table):
                first = first or (source, form.header)
                unseen -= columns.chosen_in(form.header)
    if unseen and first:
        raise columns.missing(first[1], min(unseen), first[0])


def _fields_from_paths(
    texts: Sequence[str], named: set[str], folders: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, str]]:
    """Paths count from the deepest folder that holds all that the user gave of them."""
    wanted = set(texts)
    starts = [folder.rstrip("/") + "/" for folder, paths in folders.items() if not wanted.isdisjoint(paths)]
    shared = posixpath.commonprefix([*starts, *(wanted & named)])
    root = shared[: shared.rfind("/") + 1]
    return {source: text_files.fields_from_path(source[len(root) :]) for source in texts}
