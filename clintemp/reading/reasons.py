"""The closed lists of `notes.status` and `notes.reason`."""

from collections.abc import Iterable
from enum import StrEnum, auto

from clintemp.reading.columns import Row


class Status(StrEnum):
    OK = auto()
    SKIPPED = auto()
    REJECTED = auto()


class Reason(StrEnum):
    MALFORMED = auto()
    MISSING_NOTE_ID = auto()
    MISSING_PATIENT_ID = auto()
    ROUNDED_ID = auto()
    MISSING_TEXT = auto()
    MISSING_LINE = auto()
    INVALID_DATE = auto()
    TOO_LARGE = auto()
    BAD_ENCODING = auto()
    BAD_ATTACHMENT = auto()
    DAMAGED_DOCUMENT = auto()
    ENCRYPTED_DOCUMENT = auto()
    SCANNED_DOCUMENT = auto()
    CONFLICTING_DUPLICATE = auto()
    CONFLICTING_ISSUERS = auto()
    ANNOTATION_FAILED = auto()

    DUPLICATE = auto()
    WITHDRAWN = auto()
    SUPERSEDED = auto()
    NO_ATTACHMENT = auto()
    ATTACHMENT_URL_ONLY = auto()
    UNSUPPORTED_ATTACHMENT = auto()

    STAY_ENDS_BEFORE_START = auto()
    INVALID_STAY_DATE = auto()
    CONFLICTING_STAYS = auto()
    INVALID_BIRTH_DATE = auto()

    @property
    def status(self) -> Status:
        return Status.OK if self in _FLAGS else Status.SKIPPED if self in _ON_PURPOSE else Status.REJECTED


_ON_PURPOSE = {
    Reason.DUPLICATE,
    Reason.WITHDRAWN,
    Reason.SUPERSEDED,
    Reason.NO_ATTACHMENT,
    Reason.ATTACHMENT_URL_ONLY,
    Reason.UNSUPPORTED_ATTACHMENT,
}
_FLAGS = {
    Reason.STAY_ENDS_BEFORE_START,
    Reason.INVALID_STAY_DATE,
    Reason.CONFLICTING_STAYS,
    Reason.INVALID_BIRTH_DATE,
}


def is_usable(record: Row) -> bool:
    return record["status"] == Status.OK


def leave_out(records: Iterable[Row], reason: Reason) -> None:
    for record in records:
        record["status"], record["reason"] = reason.status, reason
