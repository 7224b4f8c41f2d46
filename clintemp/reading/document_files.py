"""The records of a file that is a document: Word, RTF, HTML, PDF, C-CDA or HL7 v2."""

import re
from dataclasses import asdict
from typing import BinaryIO

from clintemp.core.delimited import TITLE_LINES
from clintemp.core.errors import InputError
from clintemp.core.streams import COMPRESSED_SUFFIX, open_content
from clintemp.reading.columns import Columns, Row
from clintemp.reading.containers import DamagedZipError
from clintemp.reading.documents import MAX_DOCUMENT_BYTES, Document, Format, format_of, read_documents
from clintemp.reading.options import ReadOptions
from clintemp.reading.reasons import Reason

_SUFFIXES = "|".join(kind[1:] for each in Format for kind in each.value if kind.startswith("."))
SUFFIX = re.compile(rf"(\.(?:{_SUFFIXES})){COMPRESSED_SUFFIX}?$", re.IGNORECASE)
"""Of a text file or a document."""
NAME_THEIR_PATIENTS = (Format.CDA, Format.HL7)


def format_of_file(path: str) -> Format | None:
    suffix = SUFFIX.search(path)
    return format_of(suffix[1]) if suffix else None


def read_document_file(file: BinaryIO, source: str, options: ReadOptions, given: Row) -> list[Row]:
    """`given` holds what the file's path or a manifest says."""
    suffix = SUFFIX.search(source)
    assert suffix
    form = format_of(suffix[1])
    try:
        # One byte over the limit is enough to reject it.
        data = open_content(file, source).read(MAX_DOCUMENT_BYTES + 1)
    except InputError as error:
        if form is Format.HL7 or isinstance(error, DamagedZipError):
            raise
        # It is one note, and its path may be its patient's id.
        return [given | {"reason": Reason.DAMAGED_DOCUMENT}]
    documents = read_documents(data, suffix[1], options.encoding)
    first = documents[0]
    if form not in NAME_THEIR_PATIENTS:
        _refuse_table(first.text or "", source, options)
        return [given | {"text": first.text, "reason": first.reason}]
    if form is Format.HL7 and len(data) > MAX_DOCUMENT_BYTES:
        # One rejected record would stand for all its messages.
        raise InputError(f"{source} has over {MAX_DOCUMENT_BYTES >> 20} MiB of messages: split it.")
    if form is Format.CDA and first == Document(reason=Reason.UNSUPPORTED_ATTACHMENT):
        raise InputError(
            f"{source} is XML but no CDA document: export its notes as a table or, if it holds none, leave "
            "it out with --ignore."
        )
    if "patient_id" in given and len({(each.patient_id, each.patient_id_issuer) for each in documents}) > 1:
        raise InputError(f"{source} is about several patients: take it out of the manifest.")
    return [_row(document, form, given, options) for document in documents]


def _row(document: Document, form: Format, given: Row, options: ReadOptions) -> Row:
    row = asdict(document) | given | {"resource": form.name}
    # Other documents refer to it by its own id. A file of messages has no one name for them all.
    row["note_id"] = document.note_id or (given["note_id"] if form is Format.CDA else None)
    if "patient_id" in given or options.columns.get("patient_id_issuer") == "":
        row["patient_id_issuer"] = None
    if document.reason == Reason.WITHDRAWN:
        # With no text it withdraws every copy. With no ids it can withdraw none, which must be counted.
        row["text"] = None
        row["reason"] = document.reason if row["patient_id"] and row["note_id"] else None
    elif document.reason == Reason.NO_ATTACHMENT:
        # A change of status with no content leaves the text as it was.
        row["version"] = None
    return row


def _refuse_table(text: str, source: str, options: ReadOptions) -> None:
    """Reporting tools export a query's rows as a page, and its patients must not become one."""
    columns = Columns(options.columns)
    for line in text.split("\n", TITLE_LINES)[:TITLE_LINES]:
        if columns.fields(line.split("\t")) >= {"patient_id", "text"}:
            raise InputError(f"{source} is a table of notes: export it as CSV.")
