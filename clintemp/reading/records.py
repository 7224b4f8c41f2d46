"""Streams of records and of encounters, each in one schema whatever the file's form."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa

from clintemp.reading import fhir
from clintemp.reading.cleaning import clean_encounter, clean_record
from clintemp.reading.columns import Columns, Row, lists_births
from clintemp.reading.dates import DateReader
from clintemp.reading.document_files import format_of_file, read_document_file
from clintemp.reading.documents import Format
from clintemp.reading.fhir import References
from clintemp.reading.forms import Resources, Table, open_form
from clintemp.reading.options import ReadOptions
from clintemp.reading.text_files import read_text_file

_TEXT, _DATE = pa.string(), pa.date32()

RECORDS = pa.schema(
    {
        "note_id": _TEXT,
        "patient_id": _TEXT,
        "encounter_id": _TEXT,
        "note_type": _TEXT,
        "note_date": _DATE,
        "admission_date": _DATE,
        "discharge_date": _DATE,
        "birth_date": _DATE,
        "text": _TEXT,
        "patient_id_issuer": _TEXT,
        "line": pa.int64(),
        "version": _TEXT,
        "resource": _TEXT,
        "replaces": pa.list_(_TEXT),
        "status": _TEXT,
        "reason": _TEXT,
        "source": _TEXT,
        "source_row": pa.int64(),
    }
)
"""A record as read. Only status, source and source_row are never null: an unusable one may lack patient_id.

`line` is set in the rows of a note that was cut up, `resource` is a FHIR type, CDA or HL7, and `replaces` holds
note ids.
"""

ENCOUNTERS = pa.schema(
    {
        "patient_id": _TEXT,
        "encounter_id": _TEXT,
        "admission_date": _DATE,
        "discharge_date": _DATE,
        "birth_date": _DATE,
        "reason": _TEXT,
    }
)
"""A stay, or with no encounter_id only a birth date. A row with no patient_id could not be used."""

_BATCH_ROWS = 8192
_BATCH_CHARACTERS = 4 * 1024 * 1024
_NAMED_LIKE_A_DATE = re.compile(
    r"date|time|dttm|written|created|signed|authored|(?:\b|_)(?:dt|dos|day|on|at|when)(?:\b|_)", re.IGNORECASE
)


def read_records(
    file: BinaryIO,
    source: str,
    options: ReadOptions,
    given: Row | None = None,
    references: References | None = None,
) -> Iterator[pa.RecordBatch]:
    """Every record of a file, usable or not, in `RECORDS` batches of a few megabytes.

    `given` holds the fields of a file that is a text or a document.
    """
    rows: Iterable[Row]
    if given is not None and format_of_file(source) is Format.TEXT:
        rows = [{**given, **read_text_file(file, source, options)}]
    elif given is not None:
        rows = read_document_file(file, source, options, given)
    elif isinstance(form := open_form(file, source, options), Resources):
        rows = fhir.notes(form.objects, references or References())
    else:
        return table_records(form, source, source, options)
    return _records(rows, source, source, options)


def table_records(table: Table, name: str, source: str, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """`name` is what messages call the table, and `source` what its records do."""
    return _records(_note_rows(table, name, options), name, source, options)


def read_encounters(
    file: BinaryIO, source: str, options: ReadOptions, references: References | None = None
) -> Iterator[pa.RecordBatch]:
    """The stays and birth dates of a file, in `ENCOUNTERS` batches."""
    form = open_form(file, source, options)
    if isinstance(form, Resources):
        return _encounters(fhir.encounters(form.objects, references or References()), source, options)
    return table_encounters(form, source, options)


def table_encounters(table: Table, name: str, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    columns = Columns(options.columns)
    of_stay = [] if lists_births(columns.fields(table.header)) else ["encounter_id", "admission_date"]
    columns.require(table.header, ["patient_id", *of_stay], name)
    return _encounters(table.rows, name, options)


def _records(rows: Iterable[Row], name: str, source: str, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    dates = DateReader(name, options.day_first, options.month_first)
    # A file's name may hold bytes that are not UTF-8.
    source = source.encode(errors="backslashreplace").decode()
    records = (
        clean_record(row, dates, options.encoding) | {"source": source, "source_row": number}
        for number, row in enumerate(rows, 1)
    )
    return _batches(records, RECORDS, dates)


def _encounters(rows: Iterable[Row], name: str, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    dates = DateReader(name, options.day_first, options.month_first)
    return _batches((clean_encounter(row, dates) for row in rows), ENCOUNTERS, dates)


def _note_rows(table: Table, source: str, options: ReadOptions) -> Iterator[Row]:
    columns = Columns(options.columns)
    columns.require(table.header, ["text", "patient_id", "note_id"], source)
    used = {position for _, position in columns.locate(table.header)}
    unused = [name for position, name in enumerate(table.header) if position not in used]
    # Notes may be undated, but not because their date's column has an unusual name.
    if options.columns.get("note_date", any(map(_NAMED_LIKE_A_DATE.search, unused))):
        columns.require(table.header, ["note_date"], source)
    return table.rows


def _batches(rows: Iterable[Row], schema: pa.Schema, dates: DateReader) -> Iterator[pa.RecordBatch]:
    held: list[Row] = []
    size = 0
    for row in rows:
        if size >= _BATCH_CHARACTERS or len(held) == _BATCH_ROWS:
            dates.check_order(finished=False)
            yield pa.RecordBatch.from_pylist(held, schema)
            held, size = [], 0
        held.append(row)
        size += len(row.get("text") or "")
    dates.check_order()
    if held:
        yield pa.RecordBatch.from_pylist(held, schema)
