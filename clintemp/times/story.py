"""Reads through a note's time expressions in order, following their anchors."""

import math
import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple

from clintemp.arrays import to_date
from clintemp.batch import Batch
from clintemp.labels import AdmissionSource, Direction, Section, TimeClass
from clintemp.times import calendar, patterns
from clintemp.times.calendar import UNKNOWN, Placed
from clintemp.times.expressions import (
    Amount,
    Anchor,
    Calendar,
    Clock,
    CountedDay,
    Decade,
    Expression,
    Frequency,
    Period,
    Range,
    Redacted,
    Reference,
    Then,
    Unit,
    Weekday,
)
from clintemp.times.parse import iso_duration, parse_time

_STORY_SENTENCES = 3
"""How many sentences back "two days later" may look for its anchor."""
_OPERATION_DAYS = 60
_TOLD_AT_ADMISSION = (Section.CHIEF_COMPLAINT, Section.PRESENT_ILLNESS)

_NAMED_ANCHOR = re.compile(
    r"\s(?:(?:to|of|after|before|following|from|post|into)\s)?(?:(?:the|his|her|this|their|current)\s)?(?:hospital\s)?"
    r"(?:(?P<admission>admission|hospitali[sz]ation|presentation|arrival|being admitted|stay)|(?P<discharge>discharge)"
    r"|(?P<operation>surgery|operation|procedure)|(?P<note>visit|today))\b"
)
_NAMES_OTHER_EVENT = re.compile(r"\s(?:to|of)\s")
_SIGN_AFTER = re.compile(r"\s(?:(before|prior to)|after|following|post|into)\b")
_AHEAD = re.compile(r"\b(?:in|within)\s(?:about |approximately |approx |around |~)?$")
_WITHIN = re.compile(r"\bwithin\s\S*\s?$")
_BIRTH = re.compile(r"(?:\bd\.?o\.?b\.?|birth(?: ?date)?|\bborn(?: on| in)?)\s*:?\s*$")
_LENGTH = re.compile(r"\b(?:for|in|x|after|within|last|past)\s?$")
_ARRIVED = re.compile(r"\b(?:admitted|on admission|presented)\b")
_OPERATION = re.compile(patterns.OPERATION)

Bounds = tuple[date, date]


class Written(NamedTuple):
    """A time span, with what the models and the text's structure say of it."""

    note: int
    start: int
    end: int
    time_class: int
    direction: int
    section: int
    sentence: int
    sentence_start: int
    sentence_end: int


@dataclass
class Story:
    """What is known so far of one note's dates."""

    text: str
    day_first: bool
    today: date | None
    admission: date | None
    discharge: date | None
    operation: date | None = None
    story: Bounds | None = None
    """The last date told, if it could be placed."""
    story_span: Written | None = None

    @classmethod
    def of(cls, batch: Batch, note: int, day_first: bool) -> "Story":
        dates = batch.dates
        visit = dates.admission_source[note] == AdmissionSource.VISIT
        admission, discharge = (
            None if visit else to_date(days[note]) for days in (dates.admission, dates.discharge)
        )
        return cls(batch.notes[note].text, day_first, to_date(dates.note[note]), admission, discharge)

    def _before(self, span: Written) -> str:
        return self.text[max(span.start - 24, span.sentence_start) : span.start].lower()

    def _after(self, span: Written) -> str:
        return self.text[span.end : min(span.end + 48, span.sentence_end)].lower()

    def read(self, span: Written) -> tuple[int, Placed]:
        text = self.text[span.start : span.end]
        is_length = "/" in text and (
            span.time_class == TimeClass.DURATION
            or (self.day_first and bool(_LENGTH.search(self._before(span))))
        )
        written = parse_time(text, self.day_first, is_length)
        time_class = self._class_of(written, span)
        if time_class == TimeClass.DURATION and isinstance(written, Amount):
            return time_class, _length(written)
        if isinstance(written, Frequency):
            return time_class, Placed(written.value)
        if time_class > TimeClass.TIME:
            return time_class, UNKNOWN
        try:
            placed = self._place(written, span)
        except (OverflowError, ValueError):
            placed = UNKNOWN  # The count leads off the calendar.
        if not isinstance(written, Reference | Clock) and not _BIRTH.search(self._before(span)):
            self._remember(placed, span)
        return time_class, placed

    def _class_of(self, written: Expression | None, span: Written) -> int:
        if isinstance(written, Frequency):
            return TimeClass.SET
        if isinstance(written, Amount) and (written.up_to or not written.sign):
            ahead = span.direction == Direction.FUTURE and _AHEAD.search(self._before(span))
            if ahead and (span.time_class != TimeClass.DURATION or "/" in self.text[span.start : span.end]):
                return TimeClass.DATE
            dated = span.time_class <= TimeClass.TIME and not self._before(span).endswith("for ")
            return span.time_class if dated or span.time_class == TimeClass.SET else TimeClass.DURATION
        if (
            isinstance(written, Calendar | Decade | Range | CountedDay | Amount)
            and span.time_class > TimeClass.TIME
        ):
            return TimeClass.DATE
        return span.time_class

    def _remember(self, placed: Placed, span: Written) -> None:
        self.story_span = span
        self.story = (placed.earliest, placed.latest) if placed.earliest and placed.latest else None
        day = placed.earliest
        if (
            day
            and day == placed.latest
            and (span.section == Section.PROCEDURE or _OPERATION.search(self._sentence(span)))
        ):
            since = self.admission or (self.today or day) - timedelta(_OPERATION_DAYS)
            written = parse_time(self.text[span.start : span.end], self.day_first)
            if since <= day <= (self.today or day) and getattr(written, "anchor", None) != Anchor.OPERATION:
                self.operation = day

    def _sentence(self, span: Written) -> str:
        return self.text[span.sentence_start : span.sentence_end].lower()

    def _speaking_day(self, span: Written) -> date | None:
        """A discharge summary's history is told as on the day of admission."""
        summary = self.admission and self.discharge and self.today and self.today >= self.discharge
        return self.admission if summary and span.section in _TOLD_AT_ADMISSION else self.today

    def _place(self, written: Expression | None, span: Written) -> Placed:
        direction = Direction(span.direction)
        match written:
            case Calendar():
                if _BIRTH.search(self._before(span)):
                    direction = Direction.PAST
                return self._calendar(written, span, direction)
            case Range():
                return calendar.place_range(written, self.today, direction)
            case Decade():
                return calendar.place_decade(written)
            case Redacted():
                return Placed(redacted=True)
            case Reference():
                day = self._speaking_day(span) if written.value == "PRESENT_REF" else None
                return _relative(calendar.between(day, day)) if day else Placed(written.value)
            case Then():
                told = self._anchor(Anchor.STORY, span)
                return calendar.between(*told) if told else UNKNOWN
            case Weekday():
                day = self._speaking_day(span)
                return _relative(calendar.place_weekday(written, day, direction)) if day else UNKNOWN
            case Period():
                return self._period(written, span)
            case Amount():
                return self._offset(written, span)
            case CountedDay():
                return self._counted_day(written, span)
            case Clock():
                return self._clock(span)
        # "The day of admission" and the like.
        named = (
            self._named_anchor(span)
            if self.text[span.start : span.end]
            .lower()
            .endswith(("day", "morning", "afternoon", "evening", "night"))
            else None
        )
        return calendar.between(*named) if named else UNKNOWN

    def _calendar(self, written: Calendar, span: Written, direction: Direction) -> Placed:
        told = self.story
        if written.in_story:
            known = told and told[0].year == told[1].year
            written = replace(written, year=told[0].year) if told and known else written
            return replace(calendar.place_calendar(written, None, direction), year_inferred=bool(known))
        # "On May 3 … and on the 24th" stays in May.
        if (
            written.month is None
            and written.year is None
            and told
            and self._anchor(Anchor.STORY, span) == told
        ):
            return (
                calendar.place_calendar(written, told[0], Direction.PRESENT)
                if told[0] == told[1]
                else UNKNOWN
            )
        return calendar.place_calendar(written, self.today, direction)

    def _named_anchor(self, span: Written) -> Bounds | None:
        match = _NAMED_ANCHOR.match(self._after(span))
        days = {"admission": self.admission, "discharge": self.discharge, "operation": self.operation}
        day = (days | {"note": self.today})[match.lastgroup or ""] if match else None
        return (day, day) if day else None

    def _anchor(self, anchor: Anchor, span: Written) -> Bounds | None:
        if anchor != Anchor.STORY:
            days = {Anchor.ADMISSION: self.admission, Anchor.OPERATION: self.operation}
            day = days[anchor] if anchor in days else self._speaking_day(span)
            return (day, day) if day else None
        after, text = self._after(span), self.text[span.start : span.end].lower()
        leads_on = text.endswith(("before", "after", "post")) and after[1:2].isalpha()
        if (
            _NAMED_ANCHOR.match(after)
            or _NAMES_OTHER_EVENT.match(after)
            or _SIGN_AFTER.match(after)
            or leads_on
        ):
            return self._named_anchor(span)
        told = self.story_span
        recent = (
            told is not None
            and span.sentence - told.sentence <= _STORY_SENTENCES
            and told.section == span.section
        )
        since = told.sentence_end if told and recent else max(span.sentence_start - 200, 0)
        if _ARRIVED.search(self.text[since : span.start].lower()):
            return (self.admission, self.admission) if self.admission else None
        return self.story if recent else None

    def _period(self, written: Period, span: Written) -> Placed:
        # "Overnight" in the story of a stay may be any of its nights.
        if written.overnight and (
            span.section == Section.HOSPITAL_COURSE or span.direction == Direction.FUTURE
        ):
            return UNKNOWN
        anchor = self._anchor(written.anchor, span)
        if anchor is None:
            return UNKNOWN
        if anchor[0] != anchor[1]:
            return calendar.between(anchor[0] + timedelta(written.step), anchor[1] + timedelta(written.step))
        return replace(calendar.place_period(written, anchor[0]), is_relative=written.anchor == Anchor.NOTE)

    def _offset(self, written: Amount, span: Written) -> Placed:
        sign, source, before = written.sign, written.anchor, self._before(span)
        if not sign:
            if match := _SIGN_AFTER.match(self._after(span)):
                sign, source = -1 if match[1] else 1, Anchor.STORY
            elif span.direction == Direction.FUTURE or (
                span.direction == Direction.UNSURE and _AHEAD.search(before)
            ):
                sign, source = 1, Anchor.NOTE
            else:
                return UNKNOWN
        # In a story of the past, "the next month" follows the date last told.
        if written.up_to and sign > 0 and span.direction != Direction.FUTURE:
            source, written = Anchor.STORY, replace(written, high=written.high + 1)
        anchor = self._anchor(source, span)
        if anchor is None:
            return UNKNOWN
        if written.up_to or _WITHIN.search(before):
            written = replace(written, low=0)
        return replace(calendar.place_offset(written, sign, *anchor), is_relative=source == Anchor.NOTE)

    def _counted_day(self, written: CountedDay, span: Written) -> Placed:
        anchor = written.anchor
        if anchor == Anchor.UNSTATED:
            named = _NAMED_ANCHOR.match(self._after(span))
            anchors = {"admission": Anchor.ADMISSION, "operation": Anchor.OPERATION}
            anchor = anchors.get(named.lastgroup or "", anchor) if named else anchor
        # The day of admission is hospital day 1, and the day of an operation is postoperative day 0.
        origin = {Anchor.ADMISSION: self.admission, Anchor.OPERATION: self.operation}.get(anchor)
        if origin:
            day = origin + timedelta(written.number - (anchor == Anchor.ADMISSION))
            late = self.today and day > self.today and span.direction != Direction.FUTURE
            return UNKNOWN if late else calendar.between(day, day)
        # "POD 2, doing well" speaks of the note's own day.
        is_today = span.direction == Direction.PRESENT and not self._before(span).endswith(
            ("on ", "by ", "at ", "until ")
        )
        if not (self.today and is_today) or span.section == Section.HOSPITAL_COURSE:
            return UNKNOWN
        if anchor == Anchor.OPERATION:
            self.operation = self.today - timedelta(written.number)
        return _relative(calendar.between(self.today, self.today))

    def _clock(self, span: Written) -> Placed:
        if self._after(span).startswith((" on ", " the ", " of ")):
            return UNKNOWN  # Its day follows, as a time of its own.
        if self.story_span and self.story_span.sentence == span.sentence:
            return calendar.between(*self.story) if self.story and self.story[0] == self.story[1] else UNKNOWN
        day = self._speaking_day(span)
        return (
            _relative(calendar.between(day, day)) if day and span.direction == Direction.PRESENT else UNKNOWN
        )


def _relative(placed: Placed) -> Placed:
    return replace(placed, is_relative=True)


def _length(amount: Amount) -> Placed:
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
