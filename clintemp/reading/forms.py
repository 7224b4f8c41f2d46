"""Tells a file's form from its first bytes, and gives its records by field whatever the form."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any, BinaryIO

from clintemp.core.delimited import NULLS, Delimited, plain
from clintemp.core.errors import InputError
from clintemp.core.streams import first_bytes, open_text, read_blocks, read_lines
from clintemp.reading import json_arrays, parquet
from clintemp.reading.columns import Columns, Row, pick
from clintemp.reading.containers import SHEET
from clintemp.reading.json_lines import read_objects
from clintemp.reading.lakes import partition_values
from clintemp.reading.options import ReadOptions
from clintemp.reading.reasons import Reason
from clintemp.reading.workbooks import Sheet

_SAMPLE_LINES = 100
_SAMPLE_CHARACTERS = 1 << 20
_KEYS = ("note_id", "patient_id", "line", "version")
_PEEK_CHARACTERS = 4096


@dataclass(frozen=True, repr=False)
class Table:
    header: Sequence[str]
    rows: Iterator[Row]
    is_regular: bool = True
    """False where only a line of some other text may look like a header."""
    is_blank: bool = False
    """A JSON array with nothing in it."""


@dataclass(frozen=True, repr=False)
class Resources:
    """FHIR, as JSON."""

    types: set[str]
    """Those of its first lines."""
    objects: Iterator[dict[str, Any] | None]


def open_form(file: BinaryIO, source: str, options: ReadOptions, errors: str = "strict") -> Table | Resources:
    columns = Columns(options.columns)
    form = _read_form(file, source, options, columns, errors)
    if isinstance(form, Resources):
        return form
    return _with_partitions(form, partition_values(source), columns)


def _with_partitions(table: Table, values: dict[str, str | None], columns: Columns) -> Table:
    """As if each folder such as note_date=2024-03-09 were a column, unless the file has one of that name."""
    names = set(map(plain, table.header))
    added = {name: value for name, value in values.items() if plain(name) not in names}
    header = [*table.header, *added]
    best = {field: header[position] for field, position in reversed(columns.locate(header))}
    fields = {field: added[name] for field, name in best.items() if name in added}
    return replace(table, header=header, rows=(row | fields for row in table.rows))


def _read_form(
    file: BinaryIO, source: str, options: ReadOptions, columns: Columns, errors: str
) -> Table | Resources:
    """The one place that chooses a reader."""
    if SHEET.fullmatch(source):
        sheet = Sheet(file, source, columns.known)
        return Table(sheet.header, sheet.rows(columns.locate(sheet.header)))
    if first_bytes(file).startswith(parquet.MARK):
        stored = parquet.Parquet(file, source)
        return Table(stored.header, stored.rows(columns.locate(stored.header)))
    if json_arrays.START.match(_peek(file, source, options.encoding)):
        values = json_arrays.read_array(read_blocks(file, source, options.encoding, errors), source)
        first = list(_sample(values))
        return _json_form(list(filter(None, first)), chain(first, values), columns)
    lines = read_lines(file, source, options.encoding, errors=errors)
    top = list(_sample(lines))
    objects = [found for found in read_objects(top) if found is not None]
    start = next((line.lstrip() for line in top if not line.isspace()), "")
    if objects and (start.startswith("{") or 2 * len(objects) >= len(top)):
        return _json_form(objects, read_objects(chain(top, lines)), columns)
    delimited = Delimited(chain(top, lines), source, columns.known)
    rows = _delimited_rows(delimited, columns.locate(delimited.header), source)
    return Table(delimited.header, rows, delimited.is_regular)


def _peek(file: BinaryIO, source: str, encoding: str) -> str:
    """A wrong encoding is left for the reader to report."""
    try:
        return open_text(file, source, encoding, "replace").read(_PEEK_CHARACTERS).removeprefix("\ufeff")
    except UnicodeError:
        return ""


def _json_form(
    first: Sequence[dict[str, Any]], everything: Iterator[dict[str, Any] | None], columns: Columns
) -> Table | Resources:
    if types := {str(found["resourceType"]) for found in first if "resourceType" in found}:
        return Resources(types, everything)
    header = list({plain(key): key for found in first for key in found}.values())
    return Table(header, _object_rows(everything, columns.locate), is_blank=not first)


def _sample(records: Iterator[Any]) -> Iterator[Any]:
    size = 0
    for record in islice(records, _SAMPLE_LINES):
        yield record
        size += len(str(record))
        if size > _SAMPLE_CHARACTERS:
            return


def _object_rows(
    objects: Iterable[dict[str, Any] | None], locate: Callable[[Sequence[str]], list[tuple[str, int]]]
) -> Iterator[Row]:
    located = lru_cache(maxsize=64)(locate)
    for found in objects:
        yield (
            {"reason": Reason.MALFORMED}
            if found is None
            else pick(located(tuple(found)), list(found.values()))
        )


def _delimited_rows(table: Delimited, located: Sequence[tuple[str, int]], source: str) -> Iterator[Row]:
    ids = [position for field, position in located if field in ("note_id", "patient_id")]
    text, is_cut = dict(located).get("text"), "line" in dict(located)
    # A broken record still says whose it is.
    keys = [(field, at) for field, at in located if field in _KEYS]
    was_sound = True
    for cells, sound in table.records(ids, text):
        row = pick(located if sound else keys, cells) if cells else {}
        row = {field: value for field, value in row.items() if value not in NULLS}
        if is_cut and not sound and (cells or was_sound) and not all(row.get(field) for field, _ in keys):
            raise InputError(
                f"{source}, near line {table.line_number}: a broken row hides which note it is part of. "
                "Export again with every text in quotes, or as Parquet."
            )
        if "text" in row:
            row["text"] = table.unescape(row["text"])
        was_sound = sound
        yield row if sound else row | {"reason": Reason.MALFORMED}
