"""An eligibility criterion, and the limits that it puts on an entry's first and last day."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from math import isfinite
from numbers import Real
from typing import Any, NamedTuple, Self

import pyarrow.compute as pc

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
    at_least: float | None = None
    at_most: float | None = None
    unit: str | None = None

    @classmethod
    def of(cls, concepts: Iterable[str | Iterable[str]], **fields: Any) -> Self:
        """Concepts may be given in lists, and dates as ISO 8601 strings or as datetimes."""
        fields |= {name: _day(name, fields.get(name)) for name in ("index_date", "as_of")}
        if fields.get("index_dates") is not None:
            days = {str(patient): _day("index_dates", day) for patient, day in fields["index_dates"].items()}
            fields["index_dates"] = {patient: day for patient, day in days.items() if day}
        return cls(concepts=_terms(concepts), **fields)

    def __post_init__(self) -> None:
        if not self.concepts:
            raise InputError("Name a concept to look for, such as stroke.")
        if not isinstance(self.index_concept, str | None):
            raise InputError("index_concept takes one name or code, as text.")
        self._check_timing()
        self._check_range()

    def _check_range(self) -> None:
        for end in (self.at_least, self.at_most):
            if end is not None and (isinstance(end, bool) or not isinstance(end, Real) or not isfinite(end)):
                raise InputError("--at-least and --at-most take a number, such as 6.5.")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise InputError("--at-least is more than --at-most, so no value could fit: swap them.")
        if self.unit is not None and not (isinstance(self.unit, str) and self.unit and self.has_range):
            raise InputError(
                "--unit names the unit of --at-least or --at-most: give both a number and a unit."
            )
        if self.hedged and self.has_range:
            raise InputError("A value is never hedged: leave out --hedged.")

    def _check_timing(self) -> None:
        days = (self.within_before, self.within_after, self.ongoing_for, self.ended_ago)
        if any(
            not isinstance(count, int) or not 0 <= count <= MAX_DAYS for count in days if count is not None
        ):
            raise InputError(f"Give the days as a whole number from 0 to {MAX_DAYS:,}.")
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
    def has_range(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    def is_known(self, column: str = "note_date") -> pc.Expression:
        """Whether a row is dated by `as_of`. Null for an undated note, which may have been written at any time."""
        return pc.scalar(True) if self.as_of is None else pc.field(column) <= self.as_of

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


def _terms(concepts: object) -> list[str]:
    if isinstance(concepts, str):
        return [concepts]
    if not isinstance(concepts, Iterable) or isinstance(concepts, bytes):
        raise InputError('Give each concept or code as text, such as "stroke" or "83367".')
    return [term for each in concepts for term in _terms(each)]


def _day(name: str, value: Any) -> date | None:
    try:
        day = Note.of("", note_date=value).note_date
        if day is None or isinstance(day, date):
            return day
    except InputError:
        pass
    raise InputError(f"{name} takes real dates, written as YYYY-MM-DD.")
