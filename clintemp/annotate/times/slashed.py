"""What two numbers and a slash stand for: a day, a month of some year, or a British length of time."""

import re
from collections.abc import Sequence

from clintemp.annotate.times import calendar, patterns
from clintemp.annotate.times.calendar import Placed
from clintemp.annotate.times.expressions import Calendar
from clintemp.annotate.times.story import HISTORIES, Story, Written
from clintemp.core.labels import Direction, TimeClass

_DAYS_IF_CUED = 14
_DAYS_IF_BARE = 31
_DAYS_IF_HABIT = 183
"""How near to the note "3/19" must fall to be that day: after "s/p", alone, and among other such days."""

_PAIR = re.compile(r"(\d\d?)/(\d\d?)")
_MONTH_AND_YEAR = re.compile(r"(0?[1-9]|1[0-2])/(\d\d)")
_IN = re.compile(r"\b(?:in|early|mid|late)[ -]$")
_ON = re.compile(rf"\b(?:on|by|at|dated|today|yesterday|{patterns.WEEKDAY}),? \(?$")
_HISTORY_CUE = re.compile(r"\b(?:s/p|h/o|status post|hx|history|p[ms]hx?|dx|dx'?e?d|diagnosed|since|quit)\b")
_CUE_CHARACTERS = 120

_BRITISH = re.compile(r"[1-9]\d?(?:-\d\d?)?/(?:7|12|24)")
_LEADS_TO_LENGTH = re.compile(r"(?<!booked )(?<!scheduled )(?<!planned )" + patterns.LEADS_TO_LENGTH)
_LEADS_TO_DAY = re.compile(
    rf"(?:\b(?:on|since|from|to|until|till|through|thru|by|dated?|{patterns.WEEKDAY}|{patterns.DATED_EVENT})"
    r"|\b(?:booked|scheduled|planned) for|\d ?[-–])[ :(]*$"
)
_OPENS_RANGE = re.compile(r" ?(?:[-–]|to|through|thru|until) ?\d\d?/")
_HISTORY_OF = re.compile(r" (?:history|hx|h/o)\b")


def is_length(span: Written, day_first: bool) -> bool:
    """Whether "3/7" is three days."""
    if not _BRITISH.search(span.words):
        return False
    if _HISTORY_OF.match(span.after):
        return True
    if day_first and _LEADS_TO_LENGTH.search(span.before):
        return True
    if _LEADS_TO_DAY.search(span.before) or _OPENS_RANGE.match(span.after):
        return False
    is_short = bool(_BRITISH.fullmatch(span.words)) and not span.words.endswith("24")
    return span.time_class == TimeClass.DURATION or (day_first and is_short)


def in_history(span: Written) -> bool:
    start = max(span.sentence_start, span.start - _CUE_CHARACTERS)
    return span.section in HISTORIES or bool(_HISTORY_CUE.search(span.text[start : span.start].lower()))


def day_or_month(day: Placed, span: Written, story: Story) -> Placed:
    """`day` is "11/22" read as a day. Where November 2022 is as likely, the bounds cover both."""
    short, today = _MONTH_AND_YEAR.fullmatch(span.words), story.today
    ahead = span.direction == Direction.FUTURE
    if not (short and today) or int(short[2]) > today.year % 100 + ahead:
        return day
    month = calendar.place_calendar(Calendar(int(short[2]), int(short[1])), today, Direction(span.direction))
    if _ON.search(span.before):
        return day
    if _IN.search(span.before) or not day.day or (story.day_first and int(short[2]) > 12):
        return month
    cued = in_history(span)
    if not month.earliest or (month.earliest > today and not ahead) or story.in_stay(day.day):
        return day
    if ahead and not cued and day.day >= today:
        return day
    if abs((today - day.day).days) <= _reach(span, story, cued):
        return day
    both = calendar.either(month, day)
    nearest = calendar.place_calendar(Calendar(None, day.day.month, day.day.day), today, Direction.PRESENT)
    # Outside a history the tense may have been misread, and the day be a few weeks ahead.
    is_soon = not cued and nearest.day and 0 < (nearest.day - today).days <= _DAYS_IF_BARE
    return calendar.either(both, nearest) if is_soon else both


def _reach(span: Written, story: Story, cued: bool) -> int:
    """How many days from the note the reading as a day is trusted."""
    if story.day_sections is None:
        story.day_sections = _day_sections(story.spans, story.today.year % 100 if story.today else 0)
    sections = story.day_sections
    if span.section in sections or (sections and not cued):
        return _DAYS_IF_HABIT
    return -1 if span.section in HISTORIES else _DAYS_IF_CUED if cued else _DAYS_IF_BARE


def _day_sections(spans: Sequence[Written], this_year: int) -> set[int]:
    """The sections that hold a slashed pair which can only be a day."""
    sure = [
        span
        for span in spans
        if (pair := _PAIR.fullmatch(span.words))
        and (len(pair[2]) == 1 or this_year < int(pair[2]) <= 31 or _ON.search(span.before))
    ]
    return {span.section for span in sure}
