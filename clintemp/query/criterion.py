"""An eligibility criterion, and the limits that it puts on an entry's first and last day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple, Self

from clintemp.core.errors import InputError
from clintemp.core.note import Note

MAX_DAYS = 100_000
NO_LIMIT = 10**9
"""Further off than any bound, even an unbounded one."""


class Limits(NamedTuple):
    """In days from the index date, inclusive."""

    start_from: int = -NO_LIMIT
    start_by: int = NO_LIMIT
    end_from: int = -NO_LIMIT
    end_by: int = NO_LIMIT


@dataclass(frozen=True, repr=False, kw_only=True)
class Criterion:
    """The fields are the options of `clintemp query`."""

    concepts: Sequence[str]
    within_before: int | None = None
    within_after: int | None = None
    held: bool = False
    ongoing_for: int | None = None
    ended_ago: int | None = None
    index_date: date | None = None
    index_dates: Mapping[str, date] | None = None
    index_admission: bool = False
    index_concept: str | None = None
    as_of: date | None = None
    hedged: bool = False

    @classmethod
    def of(cls, concepts: Sequence[str], **fields: Any) -> Self:
        """Dates may be given as ISO 8601 strings or as datetimes."""
        fields |= {name: _day(name, fields.get(name)) for name in ("index_date", "as_of")}
        if fields.get("index_dates") is not None:
            days = {str(patient): _day("index_dates", day) for patient, day in fields["index_dates"].items()}
            fields["index_dates"] = {patient: day for patient, day in days.items() if day}
        return cls(concepts=concepts, **fields)

    def __post_init__(self) -> None:
        days = (self.within_before, self.within_after, self.ongoing_for, self.ended_ago)
        if any(
            not isinstance(count, int) or not 0 <= count <= MAX_DAYS for count in days if count is not None
        ):
            raise InputError(f"Give the days as a whole number from 0 to {MAX_DAYS:,}.")
        if not self.concepts:
            raise InputError("Name a concept to look for, such as stroke.")
        tests = self._has_window + (self.ongoing_for is not None) + (self.ended_ago is not None)
        if tests > 1:
            raise InputError(
                "Give one of --within-*, --ongoing-for and --ended-ago: a query is one criterion."
            )
        if self.held and not self._has_window:
            raise InputError("--held needs a window: give --within-before or --within-after.")
        indexes = self.index_admission + sum(
            index is not None for index in (self.index_date, self.index_dates, self.index_concept)
        )
        if indexes > 1 or (tests and not (indexes or self.as_of)):
            raise InputError(
                "Say what the days count from, with one of --index-date, --index-file, --index-admission "
                "and --index-concept."
            )
        if indexes and not tests:
            raise InputError(
                "An index needs days: give --within-before, --within-after, --ongoing-for or --ended-ago."
            )

    @property
    def _has_window(self) -> bool:
        return self.within_before is not None or self.within_after is not None

    @property
    def is_timed(self) -> bool:
        return self.limits != Limits()

    @property
    def end_in_question(self) -> str:
        return "start" if self.ended_ago is None else "end"

    @property
    def limits(self) -> Limits:
        """What some entry must meet."""
        if self.ongoing_for is not None:
            return Limits(start_by=-self.ongoing_for, end_from=0)
        if self.ended_ago is not None:
            return Limits(end_by=-self.ended_ago)
        if not self._has_window:
            return Limits()
        first, last = -(self.within_before or 0), self.within_after or 0
        return Limits(start_by=last, end_from=first) if self.held else Limits(start_from=first, start_by=last)

    @property
    def forbidden(self) -> Limits | None:
        """What no entry may meet: a treatment has not ended if a second course came since."""
        return None if self.ended_ago is None else Limits(start_by=0, end_from=1 - self.ended_ago)


def _day(name: str, value: Any) -> date | None:
    try:
        day = Note.of("", note_date=value).note_date
        if day is None or isinstance(day, date):
            return day
    except InputError:
        pass
    raise InputError(f"{name} takes real dates, written as YYYY-MM-DD.")
