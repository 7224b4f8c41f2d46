"""Which reader takes which bytes."""

import codecs
from email.message import Message
from enum import Enum
from functools import partial
from importlib.util import find_spec

from clintemp.core.errors import InputError
from clintemp.reading.documents.cda import cda_document
from clintemp.reading.documents.document import Document, ReadEmbedded, UnreadableError, recording_faults
from clintemp.reading.documents.docx import docx_text
from clintemp.reading.documents.hl7 import hl7_documents
from clintemp.reading.documents.html import declared_charset, html_text
from clintemp.reading.documents.limits import MAX_DOCUMENT_BYTES, check_limit, checked_text
from clintemp.reading.documents.rtf import rtf_text
from clintemp.reading.reasons import Reason

_MAX_NESTING = 2
_LOSES_NOTHING = (Reason.MISSING_TEXT, Reason.NO_ATTACHMENT, Reason.SUPERSEDED, Reason.WITHDRAWN)
_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


class Format(Enum):
    """Each with its suffixes and media types. The text of the earlier ones is the more faithful."""

    TEXT = (".txt", "text/plain")
    HTML = (".html", ".htm", ".xhtml", "text/html", "application/xhtml+xml", "application/xhtml")
    RTF = (".rtf", "text/rtf", "application/rtf", "application/x-rtf")
    DOCX = (".docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document")
    CDA = (
        *(".xml", ".cda", ".ccda", ".ccd", "text/xml", "application/xml"),
        *("application/cda+xml", "application/hl7-cda+xml", "application/hl7-v3+xml"),
    )
    HL7 = (".hl7", "x-application/hl7-v2+er7", "application/hl7-v2+er7", "application/hl7-v2", "text/hl7v2")
    PDF = (".pdf", "application/pdf")


def format_of(kind: str) -> Format | None:
    """`kind` is a media type, with any parameters, or a suffix with its dot."""
    name = kind.partition(";")[0].strip().lower()
    return next((each for each in Format if name in each.value), None)


def read_documents(data: bytes, kind: str, encoding: str = "utf-8") -> list[Document]:
    """At least one document, and more only from HL7 v2. One that can't be used has a `reason`.

    `encoding` is that of text, HTML and HL7 v2 that declare none. Raises only `InputError`, when an
    extra is not installed.
    """
    return _documents(data, kind, encoding, depth=0)


def _documents(data: bytes, kind: str, encoding: str, depth: int) -> list[Document]:
    document = Document()
    read_embedded = partial(_embedded_text, encoding=encoding, depth=depth + 1)
    with recording_faults(document):
        check_limit(len(data), MAX_DOCUMENT_BYTES)
        check_limit(depth, _MAX_NESTING)
        if format_of(kind) is Format.HL7:
            charset = _charset(data, kind) or encoding
            if codecs.lookup(charset).name.startswith("utf-16"):
                data, charset = data.decode(charset).encode(), "utf-8"
            return hl7_documents(data, charset, read_embedded)
        if format_of(kind) is Format.CDA:
            return [cda_document(data, read_embedded)]
        document.text = checked_text(_text(data, kind, encoding, read_embedded))
    return [document]


def _text(data: bytes, kind: str, encoding: str, read_embedded: ReadEmbedded) -> str:
    match format_of(kind):
        case Format.TEXT:
            return _decode(data, _charset(data, kind) or encoding)
        case Format.HTML:
            html = _decode(data, _charset(data, kind) or declared_charset(data) or encoding)
            if "\0" in html:
                raise UnreadableError(Reason.DAMAGED_DOCUMENT)
            return html_text(html)
        case Format.RTF:
            # Latin-1 keeps each byte, for the code page that the document itself names.
            return rtf_text(_decode(data, _charset(data, kind) or "latin-1"))
        case Format.DOCX:
            return docx_text(data, read_embedded)
        case Format.PDF:
            return _pdf_text(data)
    raise UnreadableError(Reason.UNSUPPORTED_ATTACHMENT)


def _pdf_text(data: bytes) -> str:
    if not (find_spec("pypdf") and find_spec("pypdfium2")):
        raise InputError("Some notes are PDF documents. To read them, run: pip install 'clintemp[pdf]'")
    from clintemp.reading.documents.pdf import pdf_text

    return pdf_text(data)


def _embedded_text(data: bytes, kind: str, encoding: str, depth: int) -> str:
    return joined_text(_documents(data, kind, encoding, depth))


def joined_text(documents: list[Document]) -> str:
    """The text of documents that make up one note."""
    if len({each.patient_id for each in documents if each.patient_id}) > 1:
        raise UnreadableError(Reason.MALFORMED)
    replaced = {old for each in documents if each.reason is None for old in each.replaces}
    texts = [
        each.text for each in documents if each.text and not each.reason and each.note_id not in replaced
    ]
    reasons = [each.reason for each in documents if each.reason]
    faults = [each for each in reasons if each not in _LOSES_NOTHING]
    if faults or not texts:
        raise UnreadableError((faults or reasons or [Reason.MISSING_TEXT])[0])
    return "\n\n".join(dict.fromkeys(texts))


def _charset(data: bytes, kind: str) -> str | None:
    header = Message()
    header["Content-Type"] = kind
    marked = (charset for mark, charset in _BYTE_ORDER_MARKS.items() if data.startswith(mark))
    return next(marked, header.get_content_charset())


def _decode(data: bytes, charset: str) -> str:
    try:
        return data.decode(charset).removeprefix("\ufeff")
    except LookupError:
        raise UnreadableError(Reason.BAD_ATTACHMENT) from None
