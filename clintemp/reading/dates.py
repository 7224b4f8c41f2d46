"""The usual spellings of a date in a table's cell."""

import re
from datetime import date, datetime, timedelta
from functools import lru_cache

from dateutil import parser

from clintemp.core.errors import InputError

_NO_DATE = re.compile(r"|null|none|nan|nat|n/?a|#n/a|\\n|unknown|[-.?]+|0000-00-00.*|\d{4}(?:-\d\d)?", re.I)
# Only the day is wanted, and Oracle and SAS write clocks that dateutil can't read. A year may follow one.
_CLOCK = re.compile(
    r"(?:[T :]\d\d?[:.]\d\d(?!.* \d{4}$|\.\d{4}\b)|(?<=^\d{8})(?:\.0|\d{4})|(?<=\d)(?:Z|[+-]\d\d:)).*"
)
_NUMBERS = re.compile(
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*\W+|\d+:\S+ (?:[ap]m )?)?(\d\d?)[-/., ]+(\d\d?)[-/., ]+(\d{4}|\d\d)\b",
    re.I,
)
_YEAR_FIRST_OR_MONTH_NAMED = re.compile(r"^\d{4}(?:\d{4})?(?!\d)|[a-z]{3}", re.I)
# What databases and spreadsheets store for "no date" and for "not ended".
_PLACEHOLDERS = {date.min, date(1753, 1, 1), date(1899, 12, 30), date(1900, 1, 1), date.max}
_YEARS = range(1800, 2400)
_FIRST_YEAR_OF_1900S = 69


class DateReader:
    """Reads the dates of one file, and keeps count of what they show about the order of day and month."""

    def __init__(self, source: str, day_first: bool = False, month_first: bool = False) -> None:
        self._source, self._day_first, self._month_first = source, day_first, month_first
        self._fitting = self._swapped = self._either = 0

    def read(self, value: object, *, needs_century: bool = False) -> date | None:
        """The day in the value's own time zone. None if it names no day; ValueError if it is impossible.

        With `needs_century`, as for a birth, a year of two digits gives None.
        """
        if value is None:
            return None
        if isinstance(value, date):
            day: date | None = value.date() if isinstance(value, datetime) else value
        else:
            day = self._parse(" ".join(str(value)[:80].split()), needs_century)
        if day is None or day in _PLACEHOLDERS:
            return None
        if day.year not in _YEARS:
            raise ValueError("not a date")
        return day

    def check_order(self, *, finished: bool = True) -> None:
        """Raises InputError if the dates so far are in the other order or, once finished, could be."""
        if self._swapped and self._fitting:
            raise InputError(f"{self._source} has both day-first and month-first dates: write YYYY-MM-DD.")
        if self._swapped and self._day_first:
            raise InputError(f"{self._source} has dates with the month first: leave out --day-first.")
        if self._swapped:
            raise InputError(f"{self._source} has dates with the day first, as in 31/01: give --day-first.")
        if finished and self._either and not (self._fitting or self._day_first or self._month_first):
            raise InputError(
                f"{self._source} has dates like 03/02/2024 that could be day or month first: "
                "give --day-first or --month-first."
            )

    def _parse(self, text: str, needs_century: bool) -> date | None:
        if _NO_DATE.fullmatch(text):
            return None
        if re.fullmatch(r"\d{13}", text):
            # Milliseconds since 1970, as pandas writes JSON.
            return date(1970, 1, 1) + timedelta(milliseconds=int(text))
        text = _CLOCK.sub("", text)
        if numbers := _NUMBERS.search(text):
            first, second, year = map(int, numbers.groups())
            day = self._in_order(year if len(numbers[3]) == 4 else 2000 + year, first, second)
        elif (named := _named_day(text)) is None:
            return None
        else:
            day = named
        if f"{day.year:04}" in text:
            return day
        day = day.replace(year=day.year % 100 + (1900 if day.year % 100 >= _FIRST_YEAR_OF_1900S else 2000))
        if not needs_century and day > date.today() + timedelta(days=1):
            raise ValueError("a date in an unknown century")
        return None if needs_century else day

    def _in_order(self, year: int, first: int, second: int) -> date:
        month, day = (second, first) if self._day_first else (first, second)
        self._swapped += day <= 12 < month <= 31
        found = date(year, month, day)
        self._fitting += day > 12
        self._either += month != day <= 12
        return found


def names_a_day(text: str) -> bool:
    """Whether a cell is filled in, and not with a placeholder, whichever day it means."""
    try:
        return text not in ("", "0") and DateReader("").read(text) is not None
    except ValueError:
        return True


@lru_cache(maxsize=1 << 16)
def _named_day(text: str) -> date | None:
    """dateutil fills in what a text lacks from a default, so two defaults show what that is."""
    if not _YEAR_FIRST_OR_MONTH_NAMED.search(text):
        raise ValueError("not a date")
    try:
        one, other = (parser.parse(text, default=datetime(n, n, n), ignoretz=True) for n in (1, 3))
    except (ValueError, ArithmeticError):
        raise ValueError("not a date") from None
    if one.year != other.year:
        raise ValueError("a date with no year")
    return one.date() if one == other else None
