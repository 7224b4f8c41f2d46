"""Rules over the CRF's time spans: add dates in standard forms, and drop scores, doses and ratios."""

from typing import NamedTuple

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.times import patterns as p
from clintemp.annotate.times.guesses import (
    LEADS_TO_DATE,
    MODEL,
    STANDARD_DATE,
    RankedSpan,
    guess_time_spans,
    ignoring_case,
)
from clintemp.annotate.times.parse import parse_time
from clintemp.core.arrays import Array


class CharSpans(NamedTuple):
    note: Array
    start: Array
    end: Array


_DATE_INSIDE = ignoring_case(
    rf"(?<![\w/])(?:{STANDARD_DATE.pattern}|{p.SHORT_DATE}|(?:{p.MONTH}\.? {p.DAY}\b)|{p.YEAR}\b(?![/:]))"
)
_YEAR_LIST = ignoring_case(rf"{p.YEAR},?\s(?:and|&)\s.*{p.YEAR}")
_BETWEEN = ignoring_case(r"\bbetween\s")
_HAS_UNIT = ignoring_case(rf"(?<![a-z]){p.UNIT}\b")
_ANCHOR_AT_END = ignoring_case(r"(?<=before|.after)\s+(?:admission|discharge|surgery)$")
_LENGTH_OF_PAIN = ignoring_case(r"(?<=pain )\d\d?/(?:7|12|52)\b")
_BARE_NUMBER = ignoring_case(r"(?:\[\*\*)?[\d/.-]+(?:\*\*\])?")
_NEVER = ignoring_case(
    r"\d{5,}|\d+\.\d+|(?:the |his |her )?\d0'?s|\d{1,3}|\d{3}/\d+|\d+/\d{3}|[^\w_]+|date/time"
)
_MEASURE = ignoring_case(rf"\s?{p.MEASURE}")
_DOSE = ignoring_case(rf"(?:\[\*\*)?[\d/.,-]+(?:\*\*\])?\s?(?!times){p.MEASURE}")
_SCORE = ignoring_case(p.SCORE)
_AGE = ignoring_case(r"[\s-]?(?:old\b|of age\b|(?:of )?gestation|pregnant\b)")
_CLAUSE = ignoring_case(r"\s(?:pain|strength|power|cultures|pulses|lymph)\b")
_SECONDARY_TO = ignoring_case(r"2/2 (?!(?:for|with|and|at|was|showed)\b)[a-z]")


def mend_time_spans(batch: Batch, proposed: CharSpans) -> CharSpans:
    """In text order, without overlaps."""
    texts, day_first = batch.tokens.texts, batch.dates.day_first.tolist()
    spans = [
        (note, *part, MODEL)
        for note, start, end in zip(*(column.tolist() for column in proposed), strict=True)
        for part in _parts(texts[note], *_to_convention(texts[note], start, end))
    ]
    spans += guess_time_spans(batch)
    kept: list[RankedSpan] = []
    for span in sorted(spans):
        note, start, end, rank = span
        is_length = day_first[note] and _LENGTH_OF_PAIN.match(texts[note], start)
        if not is_length and _is_quantity(texts[note], start, end):
            continue
        if kept and kept[-1][0] == note and start < kept[-1][2]:
            _, last_start, last_end, last_rank = kept[-1]
            # A span that holds the other wins. Otherwise a certain date beats the CRF, which beats a guess.
            holds = start == last_start and end > last_end
            if holds or (end > last_end and rank < last_rank):
                kept[-1] = span
        else:
            kept.append(span)
    return CharSpans(*np.array(kept, dtype=np.int64).reshape(-1, 4).T[:3])


def _parts(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The dates inside a span that is a list of them, or that took in its neighbours: "#2  4/12"."""
    words = text[start:end]
    if parse_time(words):
        is_list = _YEAR_LIST.search(words) and not _BETWEEN.search(text, max(start - 9, 0), end)
    else:
        is_list = not _HAS_UNIT.search(words)
    dates = [match.span() for match in _DATE_INSIDE.finditer(text, start, end)] if is_list else []
    return dates or [(start, end)]


def _to_convention(text: str, start: int, end: int) -> tuple[int, int]:
    """A span drops a preposition or its anchor at its end, and takes in MIMIC-III's brackets."""
    if text.endswith(" prior", start, end) and text.startswith(" to ", end):
        end -= len(" prior")
    if text.endswith(("ion", "rge", "ery"), start, end) and (
        anchor := _ANCHOR_AT_END.search(text, start, end)
    ):
        end = anchor.start()
    if text.endswith("[**", 0, start):
        start -= 3
    if text.startswith("**]", end):
        end += 3
    return start, end


def _is_quantity(text: str, start: int, end: int) -> bool:
    if _NEVER.fullmatch(text, start, end) or _DOSE.fullmatch(text, start, end) or _AGE.match(text, end):
        return True
    if not _BARE_NUMBER.fullmatch(text, start, end):
        return False
    before = text[max(start - 24, 0) : start]
    if STANDARD_DATE.fullmatch(text, start, end):
        # "Advair 50/2000 units", but a full date stays one whatever follows it.
        return end - start <= 7 and bool(_MEASURE.match(text, end))
    if _SECONDARY_TO.match(text, start) and not LEADS_TO_DATE.search(before):
        return True
    measured = _MEASURE.match(text, end)
    # "On 3/10 pain was worse" is a date.
    return bool(
        _SCORE.search(before)
        or (measured and not (LEADS_TO_DATE.search(before) and _CLAUSE.match(text, end)))
    )
