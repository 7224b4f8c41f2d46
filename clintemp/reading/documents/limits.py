"""How much of a document is read before it is refused as too large."""

from clintemp.core.note import MAX_NOTE_BYTES
from clintemp.reading.documents.document import UnreadableError
from clintemp.reading.reasons import Reason

MAX_DOCUMENT_BYTES = 64 * 2**20
"""As stored, and again once inflated."""
MAX_MARKUP = 500_000
"""Tags and attributes, control words or fields. Each costs far more memory or time than its bytes do."""


def check_limit(amount: int, limit: int) -> None:
    if amount > limit:
        raise UnreadableError(Reason.TOO_LARGE)


def count_markup(xml: bytes) -> int:
    return xml.count(b"<") + xml.count(b'="') + xml.count(b"='")


def checked_text(text: str) -> str:
    check_limit(len(text.encode()), MAX_NOTE_BYTES)
    if not text.strip():
        raise UnreadableError(Reason.MISSING_TEXT)
    return text
