"""Which files are inputs, and what each one is."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from pathlib import Path
from typing import BinaryIO

from clintemp.core.delimited import plain
from clintemp.core.errors import InputError
from clintemp.reading import fhir, text_files
from clintemp.reading.columns import Columns, Row, lists_births
from clintemp.reading.containers import Opener
from clintemp.reading.document_files import NAME_THEIR_PATIENTS, SUFFIX, format_of_file, read_document_file
from clintemp.reading.documents import Format
from clintemp.reading.forms import Resources, Table, open_form
from clintemp.reading.options import ReadOptions
from clintemp.reading.records import read_encounters, read_records

_NOT_DATA = re.compile(
    r"(?:^|/)(?:\.[^/]|~\$|__MACOSX/|_temporary/|_SUCCESS|_committed_|_started_|_(?:common_)?metadata$)"
    r"|/(?:read[ _-]?me|license|sha256sums|changelog|robots)(?:\.\w+)?$|/(?:index\.html|thumbs\.db|desktop\.ini)$"
    r"|\.(?:sql|py|sh|r|ipynb|log|crc|md5|sha256|ya?ml|ann)$",
    re.IGNORECASE,
)
_OTHER_TABLES = set(Path(__file__).with_name("other_tables.csv").read_text().split()[1:])
"""The tables of MIMIC and OMOP that hold no notes, and a bulk export's own files."""
_NAMED_LIKE_A_TEXT = re.compile(r"note|text|txt|body|report|document|narrative|content|\d{4}", re.I)
"""Such a column, or a number where a name should be, means that a table of stays may be one of notes."""
_TEXTS_TO_OPEN = 200
_IGNORE_IT = " If it holds no notes, leave it out with --ignore."


class UnknownTableError(InputError):
    """A table that may hold notes, under a name that only the user can give."""


class Role(Flag):
    IGNORED = 0
    NOTES = auto()
    ONE_NOTE = auto()
    ENCOUNTERS = auto()
    """Stays, or patients' birth dates."""
    MANIFEST = auto()


@dataclass(frozen=True, repr=False)
class Inputs:
    """Each sorted by source, with no file twice."""

    notes: dict[str, Row | None]
    """With the fields of each text file and document, which are patient data."""
    encounters: list[str]
    ignored: list[str]
    """Tell the user how many there are."""
    references: fhir.References
    headers: dict[str, Sequence[str]]
    """Of each table."""


def find_inputs(
    files: Sequence[str],
    folders: Mapping[str, Sequence[str]],
    open_file: Opener,
    options: ReadOptions,
    encounters: Sequence[str] = (),
    *,
    with_database: bool = False,
) -> Inputs:
    """Sorts out and checks a run's inputs, reading the start of each table and the whole of FHIR.

    `files` were named by the user or matched by a glob. `folders` maps each folder that was named to the
    full paths of all files under it, at any depth. `encounters` are the files of --encounters. Paths use "/".
    `with_database`, the files need not hold notes, and the caller must `check_chosen_columns`.
    """
    named = set(files) - set(encounters)
    listed = {path for folder, paths in folders.items() for path in _data_files(folder, paths)}
    sources = sorted(named | listed - set(encounters))
    roles = dict.fromkeys(filter(SUFFIX.search, sources), Role.ONE_NOTE)

    def look_at(paths: Iterable[str]) -> None:
        for path in paths:
            with open_file(path) as file:
                roles[path] = classify(file, path, options, named=path in named)

    def having(role: Role) -> list[str]:
        return [source for source in sources if role in roles[source]]

    # Opening each of a million notes would hold up the launch, and tables are not filed among so many.
    texts = [source for source in roles if format_of_file(source) is Format.TEXT]
    sample = texts[:: len(texts) // _TEXTS_TO_OPEN + 1]
    look_at({*sample, *filter(text_files.NAMED_LIKE_A_TABLE.search, texts), *(set(sources) - set(roles))})
    if len(sample) < len(texts) and any(Role.NOTES in roles[source] for source in sample):
        look_at(texts)
    texts, tables = having(Role.ONE_NOTE), having(Role.NOTES)
    stays = sorted({*having(Role.ENCOUNTERS), *encounters})
    manifests = having(Role.MANIFEST)
    if not (tables or texts) and (named or folders or not with_database):
        raise InputError("The input holds no notes: give tables, FHIR, documents or .txt files.")
    references, headers = fhir.References(), {}
    for source in dict.fromkeys(tables + manifests + stays):
        with open_file(source) as file:
            if isinstance(form := open_form(file, source, options), Table):
                headers[source] = form.header
                continue
            if source in encounters and Role.ENCOUNTERS not in _role_of_resources(form.types, source):
                raise InputError(
                    f"{source} holds no Encounter or Patient resources: give the file that does."
                )
            references.add(form.objects)
    if not with_database:
        check_chosen_columns(headers, options)
    for paths, read in ((tables, read_records), (stays, read_encounters)):
        for source in paths:
            with open_file(source) as file:
                next(read(file, source, options), None)

    listing: dict[str, Row] = {}
    for source in manifests:
        with open_file(source) as file:
            listing |= text_files.read_manifest(file, source, options, texts)
    root = _root(set(texts), named, folders)
    given = text_files.fields_from_paths(texts, root, options.layout, listing)
    if tables and not options.layout:
        _refuse_stray_documents(set(texts) - named - set(listing), root)
    # One document of each format shows at once whether its library is installed.
    for kind, source in {format_of_file(source): source for source in texts}.items():
        if kind is not Format.TEXT:
            with open_file(source) as file:
                read_document_file(file, source, options, given[source])
    ignored = sorted(named.union(*folders.values()).difference(tables, texts, stays, manifests))
    return Inputs(
        {source: given.get(source) for source in sorted(tables + texts)}, stays, ignored, references, headers
    )


def classify(file: BinaryIO, source: str, options: ReadOptions, *, named: bool = False) -> Role:
    """What a file holds. It is taken for notes unless it is plainly not, so that none is passed over."""
    is_other = not named and plain(posixpath.basename(source).partition(".")[0]) in _OTHER_TABLES
    is_text = format_of_file(source) is Format.TEXT
    if SUFFIX.search(source) and not is_text:
        return Role.ONE_NOTE
    try:
        form = (text_files.as_table if is_text else open_form)(file, source, options)
    except InputError as error:
        if is_other and source.lower().endswith(".json"):
            return Role.IGNORED
        raise InputError(f"{error}{'' if named else _IGNORE_IT}") from None
    if form is None:
        return Role.ONE_NOTE
    if isinstance(form, Resources):
        return _role_of_resources(form.types, source)
    columns = Columns(options.columns)
    fields = columns.fields(form.header)
    if "text" in fields:
        return Role.NOTES
    if is_text and not text_files.NAMED_LIKE_A_TABLE.search(source):
        raise UnknownTableError(
            f"{columns.missing(form.header, 'text', source)} If it is one note, give --layout."
        )
    if "file" in fields and not fields.isdisjoint({"patient_id", "note_id", "note_date"}):
        return Role.MANIFEST
    is_stays = {"encounter_id", "admission_date"} <= fields or (
        lists_births(fields) and "note_date" not in fields
    )
    if (
        "patient_id" in fields
        and is_stays
        and (is_other or not any(map(_NAMED_LIKE_A_TEXT.search, form.header)))
    ):
        return Role.ENCOUNTERS
    if is_other or form.is_blank or not file.seek(0, 2):
        return Role.IGNORED
    raise UnknownTableError(f"{columns.missing(form.header, 'text', source)}{'' if named else _IGNORE_IT}")


def _role_of_resources(types: set[str], source: str) -> Role:
    """Only a bulk export's file, which is named after its one type, is sure to go on as it starts."""
    if len(types) > 1 or "Bundle" in types or min(types).lower() not in posixpath.basename(source).lower():
        return Role.NOTES | Role.ENCOUNTERS
    if types & {*fhir.NOTE_TYPES, "Binary"}:
        return Role.NOTES
    return Role.ENCOUNTERS if types & fhir.ENCOUNTER_TYPES else Role.IGNORED


def _data_files(folder: str, paths: Sequence[str]) -> list[str]:
    # An earlier run's `texts` table would pass for notes.
    runs = tuple(
        path.removesuffix("run.json") for path in paths if path[len(folder) + 1 :].endswith("/run.json")
    )
    # What macOS adds to a zip lies beside the folder that was zipped.
    inside = [path for path in paths if path.startswith(folder) and not path.startswith(runs)]
    return [path for path in inside if not _NOT_DATA.search(path[len(folder) :])]


def _refuse_stray_documents(paths: set[str], root: str) -> None:
    """Beside tables of notes, a document that is in no patient's folder is more likely their manual."""
    for path in sorted(paths):
        if format_of_file(path) not in (Format.TEXT, *NAME_THEIR_PATIENTS) and "/" not in path[len(root) :]:
            raise InputError(f"{path} names no patient: give --layout or a manifest.{_IGNORE_IT}")


def check_chosen_columns(headers: Mapping[str, Sequence[str]], options: ReadOptions) -> None:
    """A --column that fits no table is a slip, which would cost every note that field."""
    names = {plain(name) for header in headers.values() for name in header}
    for field, name in options.columns.items():
        if headers and name and plain(name) not in names:
            source, header = next(iter(headers.items()))
            raise Columns(options.columns).missing(header, field, source)


def _root(texts: set[str], named: set[str], folders: Mapping[str, Sequence[str]]) -> str:
    """Paths count from the deepest folder that holds all that the user gave of them."""
    starts = [folder.rstrip("/") + "/" for folder, paths in folders.items() if not texts.isdisjoint(paths)]
    shared = posixpath.commonprefix([*starts, *(texts & named)])
    return shared[: shared.rfind("/") + 1]
