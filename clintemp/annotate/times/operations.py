"""The operation that a post-operative day is counted from."""

import re
from datetime import date

from clintemp.annotate.times import patterns
from clintemp.annotate.times.story import Story, Written
from clintemp.core.labels import Direction, Section

_RECENT_DAYS = 60
_STORY_SENTENCES = 3

_OPERATION = re.compile(patterns.OPERATION)
_FIELD = re.compile(
    r"\b(?:date of (?:surgery|operation|procedure)|(?:surgery|operation|operative|procedure|op) date)\W*$"
)
_OTHER_DAY = re.compile(
    r"\b(?:admitted|admission|discharged?|seen|presented|visit)(?: home| date)?(?: on)?\W*$"
)


def note_operation(day: date, span: Written, story: Story) -> None:
    """Records the day if it is that of an operation which has been done."""
    if story.today and day > story.today:
        return
    is_field = bool(_FIELD.search(span.text[max(span.start - 32, 0) : span.start].lower()))
    if not (is_field or _dates_operation(span, story)):
        return
    if story.admission:
        is_current = story.admission <= day
    else:
        is_current = is_field or ((story.today or day) - day).days <= _RECENT_DAYS
    story.last_operation = day, span
    if is_current:
        story.operation = day
        story.operations.add(day)


def _dates_operation(span: Written, story: Story) -> bool:
    """Each operation that a sentence names takes one date: not the discharge that follows it."""
    if _OTHER_DAY.search(span.before):
        return False
    if span.section == Section.PROCEDURE:
        return True
    start, end = span.sentence_start, span.sentence_end
    if story.last_operation and story.last_operation[1].sentence == span.sentence:
        start = story.last_operation[1].end
    return bool(_OPERATION.search(span.text[start:end].lower()))


def operation_for(span: Written, story: Story) -> date | None:
    """An old operation counts only while its story is being told: "colectomy 3/4/2019, leak on POD 5"."""
    if story.last_operation and span.direction != Direction.PRESENT:
        day, by = story.last_operation
        if by.section == span.section and span.sentence - by.sentence <= _STORY_SENTENCES:
            since = span.text[min(by.sentence_end, span.start) : span.sentence_end].lower()
            is_recalled = span.before.endswith(("on ", "by ")) and not story.in_stay(story.today)
            if is_recalled and not _OPERATION.search(since):
                return day
    return story.operation
