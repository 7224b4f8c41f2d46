"""Settles what one time expression means where it stands, and places it."""

import re
from dataclasses import replace
from datetime import timedelta

from clintemp.annotate.times import calendar, patterns, slashed, years
from clintemp.annotate.times.calendar import UNKNOWN, Placed
from clintemp.annotate.times.expressions import (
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
from clintemp.annotate.times.operations import note_operation, operation_for
from clintemp.annotate.times.parse import parse_time
from clintemp.annotate.times.story import Story, Written, on
from clintemp.core.labels import Direction, Section, TimeClass

_FURTHEST_YEARS_AHEAD = 30

_SIGN_AFTER = re.compile(r"\s(?:(before|prior to)|after|following|post|into)\b")
_AHEAD = re.compile(r"\b(?:in|within)\s(?:about |approximately |approx |around |~)?$")
_REVIEW = re.compile(r"\b(?:review|r/v|f/u|follow[- ]?up|see|opd?|clinic|recheck|repeat):? (?:in )?$")
_WITHIN = re.compile(r"\bwithin\s\S*\s?$")
_BIRTH = re.compile(r"(?:\bd\.?o\.?b\.?|birth(?: ?date)?|\bborn(?: on| in)?)\s*:?\s*$")
_IN, _ON = re.compile(r"\bin\s$"), re.compile(r"\b(?:on|by|at|until)\s$")
_ITS_DATE = re.compile(rf"(?:,| on)?\s({patterns.FULL_DATE})")
_PART_OF_DAY = re.compile(rf"(?:the )?(?:day|time|({patterns.PART_OF_DAY}))")


def read_time(span: Written, story: Story) -> tuple[int, Placed]:
    """The class, corrected where the wording settles it, and the value."""
    words, before = span.words, span.before
    written = parse_time(words, story.day_first, "/" in words and slashed.is_length(span, story.day_first))
    if isinstance(written, Amount) and "/" in words and _REVIEW.search(before):
        span = span._replace(direction=Direction.FUTURE, before=f"{before}in ")  # "Review 6/52".
    time_class = _class_of(written, span)
    if time_class == TimeClass.DURATION and isinstance(written, Amount):
        return time_class, calendar.length(written)
    if isinstance(written, Frequency):
        return time_class, Placed(written.value)
    if time_class > TimeClass.TIME:
        return time_class, UNKNOWN
    is_birth = bool(_BIRTH.search(before))
    try:
        placed = _place(written, span._replace(direction=Direction.PAST) if is_birth else span, story)
    except (OverflowError, ValueError):
        placed = UNKNOWN  # The count leads off the calendar.
    if not is_birth and not isinstance(written, Reference | Clock):
        _remember(written, placed, span, story)
    return time_class, placed


def _remember(written: Expression | None, placed: Placed, span: Written, story: Story) -> None:
    story.told, story.told_by = placed, span
    if placed.is_relative:
        story.dated_by = None
    elif placed.earliest and not placed.year_inferred and isinstance(written, Calendar | Range):
        story.dated, story.dated_by = placed, None if placed.approximate else span
    if placed.day and getattr(written, "anchor", None) != Anchor.OPERATION:
        note_operation(placed.day, span, story)


def _class_of(written: Expression | None, span: Written) -> int:
    if isinstance(written, Frequency):
        return TimeClass.SET
    if isinstance(written, Amount) and (written.up_to or not written.sign):
        ahead = span.direction == Direction.FUTURE and _AHEAD.search(span.before)
        if ahead and (span.time_class != TimeClass.DURATION or "/" in span.words):
            return TimeClass.DATE
        dated = span.time_class <= TimeClass.TIME and not span.before.endswith("for ")
        dated &= "/" not in span.words or bool(_SIGN_AFTER.match(span.after))
        return span.time_class if dated or span.time_class == TimeClass.SET else TimeClass.DURATION
    if (
        isinstance(written, Calendar | Decade | Range | CountedDay | Amount)
        and span.time_class > TimeClass.TIME
    ):
        return TimeClass.DATE
    return span.time_class


def _relative(placed: Placed) -> Placed:
    return replace(placed, is_relative=placed.earliest is not None)


def _place(written: Expression | None, span: Written, story: Story) -> Placed:
    direction, day = Direction(span.direction), story.speaking_day(span)
    match written:
        case Calendar():
            return _calendar(written, span, story)
        case Range():
            return _range(written, span, story)
        case Decade():
            return calendar.place_decade(written)
        case Redacted():
            return Placed(redacted=True)
        case Reference():
            return _relative(on(day)) if day and written.value == "PRESENT_REF" else Placed(written.value)
        case Then():
            told = story.anchor(Anchor.STORY, span)
            return replace(told, first_latest=None, last_earliest=None) if told.earliest else UNKNOWN
        case Weekday():
            return _relative(calendar.place_weekday(written, day, direction)) if day else UNKNOWN
        case Period():
            return _period(written, span, story)
        case Amount():
            return _offset(written, span, story)
        case CountedDay():
            return _counted_day(written, span, story)
    part = _PART_OF_DAY.fullmatch(span.words)
    if part and span.named_anchor:
        # "The day of admission", "the night before surgery".
        sign = _SIGN_AFTER.match(span.after)
        return _period(Period(Unit.DAY, (-1 if sign[1] else 1) if sign else 0, Anchor.STORY), span, story)
    if part and part[1] and direction == Direction.FUTURE and span.words.endswith(("morning", "am", "a.m.")):
        return _period(Period(Unit.DAY, 1), span, story)
    return _clock(span, story) if isinstance(written, Clock) else UNKNOWN


def _calendar(written: Calendar, span: Written, story: Story) -> Placed:
    direction, today, told = Direction(span.direction), story.today, story.told
    if written.in_story:
        year = (
            told.earliest.year
            if told.earliest and told.latest and told.earliest.year == told.latest.year
            else None
        )
        placed = calendar.place_calendar(replace(written, year=year), None, direction)
        return replace(placed, year_inferred=year is not None)
    # "On May 3 … and on the 24th" stays in May.
    if (
        written.month is None
        and written.year is None
        and told.earliest
        and story.anchor(Anchor.STORY, span) == told
    ):
        return calendar.place_calendar(written, told.day, Direction.PRESENT) if told.day else UNKNOWN
    if today and written.month is None and (written.year or 0) > today.year + _FURTHEST_YEARS_AHEAD:
        return UNKNOWN  # "At 2100" is the hour.
    if written.day and written.year is None and span.words.startswith("[**") and _IN.search(span.before):
        written = replace(written, day=None)  # MIMIC-III writes a month's name as a month and day.
    placed = calendar.place_calendar(written, today, direction)
    if not _lacks_year(written):
        return placed
    is_day = not (placed.invalid or ("/" in span.words and _IN.search(span.before)))
    if is_day and (shared := _in_shared_year(written, placed, span, story)):
        return shared
    return slashed.day_or_month(placed, span, story)


def _lacks_year(written: Calendar) -> bool:
    return bool(written.month) and written.year is written.step is written.year_step is None


def _in_shared_year(written: Calendar, by_tense: Placed, span: Written, story: Story) -> Placed | None:
    """The story moves on to a date that takes its year from another, and ends at one that does not."""
    shared = years.from_pair(written, span, story)
    if shared and shared.earliest == by_tense.earliest and not story.dated_by:
        return shared
    shared = shared or years.from_story(written, by_tense, span, story)
    if shared and shared.approximate and shared.earliest != by_tense.earliest and "/" in span.words:
        return calendar.either(shared, slashed.day_or_month(by_tense, span, story))
    if not (shared and shared.approximate):
        story.dated, story.dated_by = shared or UNKNOWN, span if shared else None
    return shared


def _range(written: Range, span: Written, story: Story) -> Placed:
    direction = Direction(span.direction)
    if _lacks_year(written.start) and _lacks_year(written.end):
        by_tense = calendar.place_calendar(written.end, story.today, direction)
        end = years.from_story(written.end, by_tense, span, story)
        if end and end.earliest and not end.approximate:
            in_year = replace(written, end=replace(written.end, year=end.earliest.year))
            return replace(calendar.place_range(in_year, story.today, direction), year_inferred=True)
    return calendar.place_range(written, story.today, direction)


def _period(written: Period, span: Written, story: Story) -> Placed:
    # "Overnight" in the story of a stay may be any of its nights.
    if written.overnight and (span.section == Section.HOSPITAL_COURSE or span.direction == Direction.FUTURE):
        return UNKNOWN
    anchor = story.anchor(written.anchor, span)
    if anchor.day:
        return replace(calendar.place_period(written, anchor.day), is_relative=written.anchor == Anchor.NOTE)
    if not (anchor.earliest and anchor.latest):
        return UNKNOWN
    first, last = (calendar.place_period(written, day) for day in (anchor.earliest, anchor.latest))
    return first if first == last else replace(calendar.either(first, last), approximate=anchor.approximate)


def _offset(written: Amount, span: Written, story: Story) -> Placed:
    sign, source, ahead = written.sign, written.anchor, span.direction == Direction.FUTURE
    if not sign:
        if match := _SIGN_AFTER.match(span.after):
            sign, source = -1 if match[1] else 1, Anchor.STORY
        elif ahead or (span.direction == Direction.UNSURE and _AHEAD.search(span.before)):
            sign, source = 1, Anchor.NOTE
    # In a story of the past, "the next month" follows the date last told.
    if written.up_to and sign > 0 and not ahead:
        source, written = Anchor.STORY, replace(written, high=written.high + 1)
    anchor = story.anchor(source, span)
    if not (sign and anchor.earliest and anchor.latest):
        return UNKNOWN
    if written.up_to or _WITHIN.search(span.before):
        written = replace(written, low=0)
    placed = calendar.place_offset(written, sign, anchor.earliest, anchor.latest)
    return replace(placed, is_relative=source == Anchor.NOTE)


def _counted_day(written: CountedDay, span: Written, story: Story) -> Placed:
    anchor, today = written.anchor, story.today
    if anchor == Anchor.UNSTATED:
        anchor = {"admission": Anchor.ADMISSION, "operation": Anchor.OPERATION}.get(
            span.named_anchor or "", anchor
        )
    # The day of admission is hospital day 1, and the day of an operation is postoperative day 0.
    origin = story.admission if anchor == Anchor.ADMISSION else None
    if anchor == Anchor.OPERATION:
        origin = operation_for(span, story)
        story.lacked_operation |= origin is None
    if origin:
        day = origin + timedelta(written.number - (anchor == Anchor.ADMISSION))
        return UNKNOWN if today and day > today and span.direction != Direction.FUTURE else on(day)
    # "POD 2, doing well" speaks of the note's own day.
    recalled = span.section == Section.HOSPITAL_COURSE or _ON.search(span.before)
    if not today or span.direction != Direction.PRESENT or recalled:
        return UNKNOWN
    if anchor == Anchor.OPERATION:
        story.operation = today - timedelta(written.number)
    return _relative(on(today))


def _clock(span: Written, story: Story) -> Placed:
    if (match := _ITS_DATE.match(span.after)) and isinstance(
        day := parse_time(match[1], story.day_first), Calendar
    ):
        return on(calendar.place_calendar(day, story.today, Direction(span.direction)).day)
    if span.after.startswith((" on ", " the ", " of ")):
        return UNKNOWN  # Its day follows, as a time of its own.
    if story.told_by and story.told_by.sentence == span.sentence:
        return on(story.told.day)
    return _relative(on(story.speaking_day(span))) if span.direction == Direction.PRESENT else UNKNOWN
