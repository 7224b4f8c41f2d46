"""What the reader of each format gives."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from clintemp.core.errors import InputError
from clintemp.reading.reasons import Reason

_HL7_TIME = re.compile(r"(\d{4})(?:(\d\d)(?:(\d\d)[\d.]*)?)?(?:[+-]\d{4})?")

ReadEmbedded = Callable[[bytes, str], str]
"""The text of a document inside another, from its bytes and its media type or suffix."""


@dataclass(repr=False)
class Document:
    """One note. Only C-CDA and HL7 v2 give more than a `text` or a `reason`."""

    text: str | None = None
    reason: Reason | None = None
    """Why the note can't be used. Its ids are still given where they could be read."""
    note_id: str | None = None
    patient_id: str | None = None
    patient_id_issuer: str | None = None
    """Two issuers may give one id to different patients."""
    encounter_id: str | None = None
    note_type: str | None = None
    note_date: str | None = None
    birth_date: str | None = None
    admission_date: str | None = None
    discharge_date: str | None = None
    """Dates are ISO 8601 and unchecked: 2024-03-25, 2024-03 or 2024. Any other value stays as written."""
    replaces: tuple[str, ...] = ()
    version: str | None = None
    """Digits. Of documents with the same ids, the one with the highest number is the latest."""


class UnreadableError(ValueError):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@contextmanager
def recording_faults(document: Document) -> Iterator[None]:
    """Turns a failure into the document's `reason`. A parser's own message may quote the note."""
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except UnreadableError as error:
        document.reason = document.reason or error.reason
    except UnicodeError:
        document.reason = document.reason or Reason.BAD_ENCODING
    # Parsers meet damaged input with errors of every type.
    except Exception:
        document.reason = document.reason or Reason.DAMAGED_DOCUMENT


def iso_day(time: str | None) -> str | None:
    """The day of an HL7 time stamp, in its own time zone."""
    match = _HL7_TIME.fullmatch(time or "")
    return "-".join(filter(None, match.groups())) if match else time or None


def decode_base64(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise UnreadableError(Reason.BAD_ATTACHMENT) from None
