"""The year of a date that has none, from the date it is paired with or from the story being told."""

import re
from dataclasses import replace
from datetime import date, timedelta

from clintemp.annotate.times import calendar
from clintemp.annotate.times.calendar import Placed
from clintemp.annotate.times.expressions import Calendar
from clintemp.annotate.times.parse import parse_time
from clintemp.annotate.times.slashed import in_history
from clintemp.annotate.times.story import Story, Written
from clintemp.core.labels import Direction

_LONGEST_LIST = 6
_STORY_SENTENCES = 6
_LOOKS_BACK = timedelta(14)
"""A story may step back a little: "admitted 3/3/2019 with a cough that began on 2/25"."""
_NEXT_STEP_DAYS = 62
_FURTHEST_STEP_DAYS = 183
_RECENT_DAYS = 31

_TO = r"[-–]|to|through|thru|until|till"
_RANGE = re.compile(rf"\s?(?:{_TO})\s?", re.IGNORECASE)
_JOINED = re.compile(rf",?\s{{0,2}}(?:{_TO}|and|or|&)\s{{0,2}}(?:on\s)?|,\s", re.IGNORECASE)
_PRESENT_WORDS = re.compile(r"\b(?:now|today|recent(?:ly)?|last|latest|current(?:ly)?|this|since)\b")
_NEW_PARAGRAPH = re.compile(r"\n[ \t\r]*\n")


def from_pair(written: Calendar, span: Written, story: Story) -> Placed | None:
    """For "March 3 to April 21, 2021" and "3/3/2021 - 4/21"."""
    left = span
    for right in story.spans[span.number + 1 : span.number + _LONGEST_LIST]:
        if not _JOINED.fullmatch(span.text, left.end, right.start):
            break
        other = parse_time(right.words, story.day_first)
        if not (isinstance(other, Calendar) and other.month):
            break
        if other.year is not None:
            end = calendar.place_calendar(other, story.today, Direction(right.direction)).latest
            return calendar.last_by(written, end) if end else None
        left = right
    told, by = story.told, story.told_by
    if by and told.earliest and not told.approximate and _RANGE.fullmatch(span.text, by.end, span.start):
        opening = parse_time(by.words, story.day_first)
        if isinstance(opening, Calendar) and opening.month:
            return calendar.first_from(written, told.earliest)
    return None


def from_story(written: Calendar, by_tense: Placed, span: Written, story: Story) -> Placed | None:
    """For "admitted 3/3/2019 … on 3/5". Where the note's own year is as likely, the bounds cover both."""
    told, by = story.dated, story.dated_by
    if not (by and told.earliest and told.latest and _carries_on(by, span)):
        return None
    if by_tense.earliest and story.in_stay(by_tense.earliest):
        return None
    same_sentence = by.sentence == span.sentence
    if len(told.value or "") == len("2019"):
        # Only "In 2019 he …" sets the year for a whole sentence.
        opens = same_sentence and span.text[by.sentence_start : by.start].lower() == "in "
        return calendar.first_from(written, told.earliest) if opens else None
    placed = calendar.first_from(written, told.earliest - _LOOKS_BACK)
    if not placed.earliest or (story.today and placed.earliest > story.today):
        return None
    step = (placed.earliest - told.latest).days
    if step > _FURTHEST_STEP_DAYS:
        return None
    if placed.earliest == by_tense.earliest or not by_tense.earliest:
        return placed if step <= _NEXT_STEP_DAYS else None
    if _is_recent(by_tense.latest, story.today) and not (same_sentence or step <= _LOOKS_BACK.days):
        return None if step > _NEXT_STEP_DAYS else calendar.either(placed, by_tense)
    is_listed = in_history(span) and not span.before.endswith(("on ", "in "))
    if is_listed or (step > _NEXT_STEP_DAYS and not same_sentence):
        return replace(calendar.either(placed, by_tense), year_inferred=True)
    return placed


def _carries_on(by: Written, span: Written) -> bool:
    return (
        span.direction != Direction.FUTURE
        and by.section == span.section
        and span.sentence - by.sentence <= _STORY_SENTENCES
        and not _NEW_PARAGRAPH.search(span.text, by.end, span.start)
        and not _PRESENT_WORDS.search(span.text[by.end : span.start].lower())
    )


def _is_recent(day: date | None, today: date | None) -> bool:
    return bool(day and today and (today - day).days <= _RECENT_DAYS)
