"""Places an expression on the calendar, given the day that it is counted from."""

import math
from calendar import monthrange
from dataclasses import dataclass, replace
from datetime import date, timedelta

from clintemp.annotate.times.expressions import (
    Amount,
    Calendar,
    Decade,
    Period,
    Range,
    Unit,
    Weekday,
    iso_duration,
)
from clintemp.core.labels import Direction

_CENTURY_PIVOT = date(2039, 1, 1)
"""Stands in for the note's date to choose a century when there is none, since nothing may depend on today."""
_NEARBY_DAYS = {Direction.PAST: 10, Direction.FUTURE: 10, Direction.UNSURE: 45, Direction.PRESENT: 366}
"""A day this close to the note is meant as such, whatever the tense seems to be."""


@dataclass(frozen=True, slots=True)
class Placed:
    """A value and its inclusive bounds. The fields are those of `TimeValues`."""

    value: str | None = None
    earliest: date | None = None
    latest: date | None = None
    min_days: float = math.nan
    max_days: float = math.nan
    first_latest: date | None = None
    last_earliest: date | None = None
    is_relative: bool = False
    year_inferred: bool = False
    approximate: bool = False
    invalid: bool = False
    redacted: bool = False

    @property
    def day(self) -> date | None:
        """The day, if it is known exactly."""
        return self.earliest if self.earliest == self.latest else None


UNKNOWN = Placed()
INVALID = Placed(invalid=True)


def between(earliest: date, latest: date, approximate: bool = False) -> Placed:
    value = earliest.isoformat() if earliest == latest else f"{earliest}/{latest}"
    return Placed(value, earliest, latest, approximate=approximate)


def either(one: Placed, other: Placed) -> Placed:
    """Bounds that cover two readings."""
    days = [day for placed in (one, other) for day in (placed.earliest, placed.latest) if day]
    return between(min(days), max(days), approximate=True)


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _months(year: int, month: int, count: int, value: str) -> Placed:
    first = date(year, month, 1)
    return Placed(value, first, add_months(first, count) - timedelta(1))


def _in_year(written: Calendar, year: int) -> Placed:
    month = written.month
    try:
        if month is None:
            whole = _months(year, 1, 12, f"{year:04}")
        elif written.day is not None:
            return between(day := date(year, month, written.day), day)
        elif written.season:
            # Seasons by the calendar and by the solstices differ by three weeks, and "winter 2019" by a year.
            first = add_months(date(year, month, 1), -12 if month == 12 and written.year else 0)
            last = add_months(date(year, month, 21), 3)
            return Placed(f"{year:04}-{written.season}", first, last, approximate=True)
        else:
            whole = _months(year, month, 1, f"{year:04}-{month:02}")
    except ValueError:
        return INVALID
    if not written.part or not whole.earliest or not whole.latest:
        return whole
    half = (whole.latest - whole.earliest) / 2
    first = whole.earliest + half * {"early": 0, "mid": 0.5, "late": 1}[written.part]
    return replace(
        whole, earliest=first, latest=min(first + half + timedelta(1), whole.latest), approximate=True
    )


def place_calendar(written: Calendar, today: date | None, direction: Direction) -> Placed:
    if written.year is not None:
        year = written.year
        if year < 100:
            ahead = 20 if direction == Direction.FUTURE else 1
            limit = (today or _CENTURY_PIVOT).year + ahead
            year = limit - (limit - year) % 100
        return _in_year(written, year)
    if written.month is not None and _in_year(written, 2000).invalid:
        return INVALID
    if today is None:
        day = f"-{written.day:02}" if written.day else ""
        return Placed(f"XXXX-{written.season or f'{written.month:02}'}{day}") if written.month else UNKNOWN
    # "This summer" is this year's. "This winter" and "this January" may be either side of the new year.
    year_step = 0 if written.step == 0 and 3 <= (written.month or 0) <= 10 else written.year_step
    if year_step is not None:
        return replace(_in_year(written, today.year + year_step), is_relative=True)
    if written.month is None:
        nearby = [add_months(today, step) for step in (-1, 0, 1)]
        options = [_in_year(replace(written, month=day.month), day.year) for day in nearby]
    else:
        options = [_in_year(written, today.year + step) for step in (-2, -1, 0, 1)]
    return replace(_choose(options, written, today, direction), year_inferred=True)


def _choose(options: list[Placed], written: Calendar, today: date, direction: Direction) -> Placed:
    """Of the same date in successive years, the one that the tense points to."""
    spans = [(one.earliest, one.latest, one) for one in options if one.earliest and one.latest]
    if not spans:
        return UNKNOWN
    gap, nearest = min(
        ((max(a - today, today - b).days, one) for a, b, one in spans), key=lambda pair: pair[0]
    )
    if written.step == -1:
        fitting = [one for _, last, one in spans if last < today][-1:]
    elif written.step == 1:
        fitting = [one for first, _, one in spans if first > today][:1]
    elif direction == Direction.PRESENT or (
        written.month and gap <= _NEARBY_DAYS[direction] and (written.day or not gap)
    ):
        fitting = [nearest]
    elif direction == Direction.FUTURE:
        fitting = [one for _, last, one in spans if last >= today][:1]
    else:
        fitting = [one for first, _, one in spans if first <= today][-1:]
    return fitting[0] if fitting else UNKNOWN


def last_by(written: Calendar, day: date) -> Placed:
    """The last time that a date with no year begins by this day."""
    options = (_in_year(written, day.year - back) for back in (0, 1))
    found = next((one for one in options if one.earliest and one.earliest <= day), UNKNOWN)
    return replace(found, year_inferred=True)


def first_from(written: Calendar, day: date) -> Placed:
    """The first time that a date with no year ends on or after this day."""
    options = (_in_year(written, day.year + ahead) for ahead in (0, 1))
    found = next((one for one in options if one.latest and one.latest >= day), UNKNOWN)
    return replace(found, year_inferred=True)


def place_range(written: Range, today: date | None, direction: Direction) -> Placed:
    end = place_calendar(written.end, today, direction)
    if written.start.year is not None and written.end.year is None and written.end.month:
        start = place_calendar(written.start, today, direction)
        end = first_from(written.end, start.earliest) if start.earliest else end
    elif end.latest and written.start.year is None:
        start = _choose(
            [_in_year(written.start, end.latest.year + n) for n in (-1, 0)],
            Calendar(),
            end.latest,
            Direction.PAST,
        )
    else:
        start = place_calendar(written.start, today, direction)
    if start.invalid or end.invalid:
        return INVALID
    if not start.earliest or not end.latest or start.earliest > end.latest:
        return UNKNOWN
    return replace(
        end,
        value=f"{start.value}/{end.value}",
        earliest=start.earliest,
        first_latest=start.latest,
        last_earliest=end.earliest,
    )


def place_decade(written: Decade) -> Placed:
    return _months(written.year, 1, 120, f"{written.year // 10}")


def place_weekday(written: Weekday, today: date, direction: Direction) -> Placed:
    if written.step is None and direction == Direction.UNSURE:
        return UNKNOWN
    back = (today.weekday() - written.day) % 7
    this_week = written.step == 0 and written.day > today.weekday() and direction != Direction.PAST
    if written.step == 1 or this_week or (written.step != -1 and direction == Direction.FUTURE):
        first = last = today + timedelta(7 - back)
        # On a Monday, "next Friday" is this week's to some people and the following week's to others.
        if written.step == 1 and written.day > today.weekday():
            last += timedelta(7)
    else:
        first = last = today - timedelta(back or (0 if direction == Direction.PRESENT else 7))
        if written.step == -1 and written.day < today.weekday():
            first -= timedelta(7)
    return between(first, last, first != last)


def place_period(written: Period, today: date) -> Placed:
    """Weeks start on Monday, as in ISO 8601."""
    if written.unit == Unit.YEAR:
        return _in_year(Calendar(), today.year + written.step)
    if written.unit == Unit.MONTH:
        day = add_months(today, written.step)
        return _in_year(Calendar(month=day.month), day.year)
    if written.unit == Unit.WEEK:
        monday = today + timedelta(7 * written.step - today.weekday())
        year, week, _ = monday.isocalendar()
        return Placed(f"{year:04}-W{week:02}", monday, monday + timedelta(6))
    day = today + timedelta(written.step)
    return Placed(day.isoformat(), day, day + timedelta(written.overnight))


def place_offset(amount: Amount, sign: int, earliest: date, latest: date) -> Placed:
    """The time that lies `amount` from an anchor. People round, so a count is good to about half a unit."""
    unit = amount.unit
    if unit.value < 1:
        near, far = math.floor(amount.low * unit.value), math.ceil(amount.high * unit.value)
    else:
        slack = 0.5 if unit != Unit.DAY and amount.low == amount.high else 0
        near = math.ceil((amount.low - slack) * unit.value)
        far = max(near, math.floor((amount.high + slack) * unit.value))
    near = max(near, 0)
    first, last = (
        earliest + timedelta(near if sign > 0 else -far),
        latest + timedelta(far if sign > 0 else -near),
    )
    placed = between(first, last, approximate=near != far)
    if amount.vague:
        return replace(placed, value="FUTURE_REF" if sign > 0 else "PAST_REF")
    if amount.low != amount.high or earliest != latest or unit.value <= 1:
        return placed
    middle = earliest + timedelta(sign * round(amount.low * unit.value))
    return replace(placed, value=middle.isoformat()[: {Unit.WEEK: 10, Unit.MONTH: 7}.get(unit, 4)])


def length(amount: Amount) -> Placed:
    exact = amount.low == amount.high
    unit = amount.unit
    if amount.vague:
        value = iso_duration(0, unit).replace("0", "X")
    else:
        value = iso_duration(amount.low if exact else (amount.low + amount.high) / 2, unit)
    slack = 0.5 if exact and unit.value > Unit.DAY.value else 0
    low, high = max(amount.low - slack, 0) * unit.value, (amount.high + slack) * unit.value
    shortest = math.ceil(low) if unit.value >= 1 else math.floor(low)
    longest = max(shortest, math.floor(high) if unit.value >= 1 else math.ceil(high))
    return Placed(value, min_days=shortest, max_days=longest, approximate=not exact)
