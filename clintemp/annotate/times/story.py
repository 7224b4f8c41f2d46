"""The anchors of a note's relative times, as they become known in reading through it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from clintemp.annotate.times.calendar import UNKNOWN, Placed, between
from clintemp.annotate.times.expressions import Anchor
from clintemp.core.labels import Section

HISTORIES = (Section.PAST_HISTORY, Section.SURGICAL_HISTORY)

_STORY_SENTENCES = 3
"""How many sentences back "two days later" may look for its anchor."""
_TOLD_AT_ADMISSION = (Section.CHIEF_COMPLAINT, Section.PRESENT_ILLNESS)

_NAMED_ANCHOR = re.compile(
    r"\s(?:(?:(?:prior )?to|of|after|before|following|from|post|into)\s)?"
    r"(?:(?:the|his|her|this|their|current)\s)?(?:hospital\s)?"
    r"(?:(?P<admission>admission|hospitali[sz]ation|presentation|arrival|being admitted|stay)"
    r"|(?P<discharge>discharge)|(?P<operation>surgery|operation|procedure)|(?P<note>visit|today|dictation))\b"
)
_NAMES_AN_EVENT = re.compile(r"\s(?:prior to|to|of|before|after|following|post|into)\s")
_ARRIVED = re.compile(r"\b(?:admitted|on admission|on arrival|presented)\b")
_SPACES = re.compile(r"\s+")


def plain(text: str) -> str:
    """In lower case with single spaces, so that a wrapped line reads like any other."""
    return (_SPACES.sub(" ", text) if "\n" in text or "  " in text else text).lower()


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
    text: str
    """The whole note."""
    number: int
    """Its place among the note's times."""
    words: str
    before: str
    """The last few words before it in its sentence. Both are `plain`."""

    @property
    def after(self) -> str:
        return plain(self.text[self.end : min(self.end + 48, self.sentence_end)])

    @property
    def named_anchor(self) -> str | None:
        """What the next words count from: admission, discharge, operation or note."""
        match = _NAMED_ANCHOR.match(self.after)
        return match.lastgroup if match else None


def on(day: date | None) -> Placed:
    return between(day, day) if day else UNKNOWN


@dataclass
class Story:
    today: date | None
    admission: date | None
    discharge: date | None
    """None unless a stay is known."""
    is_visit: bool
    """The note tells of one visit, so that "on presentation" is its own day."""
    day_first: bool
    spans: Sequence[Written]
    operation: date | None = None
    """The day of the current operation."""
    operations: set[date] = field(default_factory=set)
    """Every day that has been that."""
    last_operation: tuple[date, Written] | None = None
    """The operation last dated, however old."""
    lacked_operation: bool = False
    """A post-operative day came before any operation was dated."""
    told: Placed = UNKNOWN
    told_by: Written | None = None
    dated: Placed = UNKNOWN
    dated_by: Written | None = None
    """The last date whose year is written or follows from one that is, while the story stays there."""
    day_sections: set[int] | None = None
    """The sections that write a day as "3/5", once they are known."""

    def in_stay(self, day: date | None) -> bool:
        last = self.discharge or self.today
        return bool(day and self.admission and last and self.admission <= day <= last)

    def speaking_day(self, span: Written) -> date | None:
        """A discharge summary's history is told as on the day of admission."""
        summary = self.admission and self.discharge and self.today and self.today >= self.discharge
        return self.admission if summary and span.section in _TOLD_AT_ADMISSION else self.today

    def named(self, span: Written) -> Placed:
        days = {"discharge": self.discharge, "operation": self.operation, "note": self.today}
        return on((days | {"admission": self._arrival(span)}).get(span.named_anchor or ""))

    def _arrival(self, span: Written) -> date | None:
        return self.admission or (
            self.today if self.is_visit and span.section in _TOLD_AT_ADMISSION else None
        )

    def anchor(self, anchor: Anchor, span: Written) -> Placed:
        if anchor == Anchor.ADMISSION:
            return on(self._arrival(span))
        if anchor == Anchor.OPERATION:
            return on(self.operation)
        if anchor != Anchor.STORY:
            return on(self.speaking_day(span))
        leads_on = span.words.endswith(("before", "after", "post", "following")) and span.after[1:2].isalpha()
        if leads_on or span.named_anchor or _NAMES_AN_EVENT.match(span.after):
            return self.named(span)
        last = self.told_by
        if last and (span.sentence - last.sentence > _STORY_SENTENCES or last.section != span.section):
            last = None
        since = last.sentence_end if last else max(span.sentence_start - 200, 0)
        if _ARRIVED.search(span.text[since : span.start].lower()):
            return on(self.admission)
        return self.told if last else UNKNOWN
