"""The text layer of a PDF. pypdf checks the file, since PDFium, which reads it, inflates without limit."""

import io
import logging
import threading
from contextlib import closing
from typing import Any

import pypdf
import pypdfium2 as pdfium
from pypdf.errors import DependencyError, FileNotDecryptedError, LimitReachedError
from pypdf.generic import BooleanObject, DictionaryObject, IndirectObject, StreamObject

from clintemp.core.note import MAX_NOTE_BYTES
from clintemp.reading.documents.document import UnreadableError
from clintemp.reading.documents.limits import MAX_DOCUMENT_BYTES, check_limit
from clintemp.reading.documents.pdf_annotations import read_annotations
from clintemp.reading.documents.pdf_page import page_text
from clintemp.reading.reasons import Reason

_MAX_PAGES = 2000
_MAX_PAGE_BYTES = 8 * 2**20
"""Of drawing commands, which take PDFium many times their size in memory."""
_LIMITS: dict[str, Any] = {
    "zlib_maximum_output_length": MAX_DOCUMENT_BYTES,
    "lzw_maximum_output_length": MAX_DOCUMENT_BYTES,
    "run_length_maximum_output_length": MAX_DOCUMENT_BYTES,
    # Recovery would give the start of a damaged page as if it were all of it.
    "zlib_maximum_recovery_input_length": 0,
}
_PDFIUM = threading.Lock()
"""PDFium is not thread-safe, even for different files."""

# Its warnings quote the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL + 1)


def pdf_text(data: bytes) -> str:
    if b"%PDF-" not in data[:1024] or b"%%EOF" not in data.rstrip(b"\0\r\n ")[-1024:]:
        raise UnreadableError(Reason.DAMAGED_DOCUMENT)
    try:
        with pypdf.apply_configuration(**_LIMITS):
            reader = pypdf.PdfReader(io.BytesIO(data))
            _check(reader)
            annotations = [read_annotations(page) for page in reader.pages]
    except (FileNotDecryptedError, DependencyError, NotImplementedError):
        is_encrypted = b"/Encrypt" in data
        raise UnreadableError(
            Reason.ENCRYPTED_DOCUMENT if is_encrypted else Reason.DAMAGED_DOCUMENT
        ) from None
    except LimitReachedError as error:
        is_damaged = str(error).startswith("Recovery")
        raise UnreadableError(Reason.DAMAGED_DOCUMENT if is_damaged else Reason.TOO_LARGE) from None
    texts, length = [], 0
    with _PDFIUM, closing(pdfium.PdfDocument(data)) as document:
        for page, marks in zip(document, annotations, strict=True):
            with closing(page):
                texts.append(page_text(page, marks))
            length += len(texts[-1])
            check_limit(length, MAX_NOTE_BYTES)
    # A sentence or a list may go on over the page.
    return "\n".join(filter(None, texts))


def _check(reader: pypdf.PdfReader) -> None:
    check_limit(len(reader.pages), _MAX_PAGES)
    if "/Collection" in reader.root_object or reader.root_object.get("/NeedsRendering") == BooleanObject(
        True
    ):
        # The pages of a portfolio or an XFA form only say to open it in Acrobat.
        raise UnreadableError(Reason.UNSUPPORTED_ATTACHMENT)
    size = 0
    seen: set[int] = set()
    for page in reader.pages:
        contents = page.get_contents()
        if contents is None and "/Contents" in page:
            raise UnreadableError(Reason.DAMAGED_DOCUMENT)
        page_size = 0 if contents is None else len(contents.get_data())
        check_limit(page_size, _MAX_PAGE_BYTES)
        size += page_size
        unread = [page.get("/Resources")]
        while unread:
            value = unread.pop()
            if isinstance(value, IndirectObject):
                if value.idnum not in seen:
                    seen.add(value.idnum)
                    unread.append(value.get_object())
            elif isinstance(value, list):
                unread += value
            elif isinstance(value, DictionaryObject):
                unread += value.values()
                size += _inflated_size(value)
            check_limit(size, MAX_DOCUMENT_BYTES)


def _inflated_size(value: DictionaryObject) -> int:
    """Pictures are never inflated."""
    if not isinstance(value, StreamObject) or value.get("/Subtype") == "/Image":
        return 0
    size = len(value.get_data())
    if value.get("/Subtype") == "/Form":
        check_limit(size, _MAX_PAGE_BYTES)
    return size
