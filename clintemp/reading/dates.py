"""The usual spellings of a date in a table's cell."""

import re
from datetime import date, datetime, timedelta

from clintemp.core.errors import InputError

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTHS.split(), 1) for spelling in (name, name[:3])
}
_YEAR, _MONTH, _DAY = r"(?P<year>\d{4}|\d\d)", r"(?P<month>[a-z]{3,9})\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_CLOCK = r"(?:(?:t|,? |:| at )\d\d?[:.]?\d\d.*| \d\d? ?[ap]m|z|[+-]\d\d:\d\d)?"
_SPELLINGS = [
    re.compile(_WEEKDAY + spelling + _CLOCK, re.ASCII)
    for spelling in (
        r"(?P<year>\d{4})[-/. ](?P<month>\d\d?|[a-z]{3,9})[-/. ](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:\d{4}(?:\d\d)?(?:\.\d+)?(?:[+-]\d{4})?|\.0)?",
        rf"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?{_YEAR}",
        rf"{_DAY}(?:\.? |[-/.]| of )?{_MONTH}(?:,? |[-/])?{_YEAR}",
        rf"{_MONTH}[ /-]{_DAY}(?:,? |[-/,]){_YEAR}",
    )
]
_NO_DATE = re.compile(r"|null|none|nan|nat|n/?a|#n/a|\\n|unknown|[-.?]+|0000-00-00.*|\d{4}(?:-\d\d)?")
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
            day = self._parse(" ".join(str(value)[:80].lower().split()), needs_century)
        if day is None or day in _PLACEHOLDERS:
            return None
        if day.year not in _YEARS:
            raise ValueError("not a date")
        return day

    def check_order(self, *, finished: bool = True) -> None:
        """Raises InputError if the dates so far are in the other order or, once finished, could be."""
        if self._swapped > self._fitting and self._day_first:
            raise InputError(f"{self._source} has dates with the month first: leave out --day-first.")
        if self._swapped > self._fitting:
            raise InputError(
                f"{self._source} has dates with the day first, as in 31/01/2024: give --day-first."
            )
        if finished and self._either and not (self._fitting or self._day_first or self._month_first):
            raise InputError(
                f"{self._source} has dates like 03/02/2024 that could be day or month first: "
                "give --day-first or --month-first."
            )

    def _parse(self, text: str, needs_century: bool) -> date | None:
        match = next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None)
        if match is None:
            if _NO_DATE.fullmatch(text):
                return None
            if re.fullmatch(r"\d{13}", text):
                # Milliseconds since 1970, as pandas writes JSON.
                return date(1970, 1, 1) + timedelta(milliseconds=int(text))
            raise ValueError("not a date")
        year = int(match["year"])
        if len(match["year"]) == 2:
            if needs_century:
                return None
            year += 1900 if year >= _FIRST_YEAR_OF_1900S else 2000
        if "first" in match.re.groupindex:
            return self._in_order(year, int(match["first"]), int(match["second"]))
        month = match["month"]
        return date(year, int(month) if month.isdigit() else _MONTH_NUMBERS.get(month, 0), int(match["day"]))

    def _in_order(self, year: int, first: int, second: int) -> date:
        month, day = (second, first) if self._day_first else (first, second)
        self._swapped += day <= 12 < month <= 31
        found = date(year, month, day)
        self._fitting += day > 12
        self._either += month != day <= 12
        return found
