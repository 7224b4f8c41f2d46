"""The record that every reader gives and the annotator takes."""

import hashlib
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Self

from clintemp.core.errors import InputError

MAX_NOTE_BYTES = 2 * 1024 * 1024 + 128 * 1024
"""The longest note, in UTF-8: 2 MiB and a margin, so that every note described as "2 MB" fits."""


@dataclass(frozen=True, slots=True, repr=False)
class Note:
    """One clinical note and the dates that anchor it. Any date may be unknown."""

    text: str
    note_date: date | None = None
    note_id: str = ""
    patient_id: str = ""
    encounter_id: str | None = None
    note_type: str | None = None
    admission_date: date | None = None
    discharge_date: date | None = None
    birth_date: date | None = None

    @classmethod
    def of(cls, text: str, **fields: Any) -> Self:
        """A note whose dates may be given as ISO 8601 strings or as datetimes."""
        for name, value in fields.items():
            if name.endswith("_date") and isinstance(value, str | datetime):
                try:
                    moment = datetime.fromisoformat(value) if isinstance(value, str) else value
                except ValueError:
                    raise InputError(f"{name} is not a real date written as YYYY-MM-DD.") from None
                # pandas's missing date is a datetime that differs from itself.
                fields[name] = moment.date() if moment == moment else None
        return cls(text, **fields)

    def __repr__(self) -> str:
        # A repr ends up in logs and tracebacks, where patient data must not.
        return f"<Note of {len(self.text)} characters>"


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
