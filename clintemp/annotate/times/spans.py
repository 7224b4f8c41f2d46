"""Rules over the CRF's time spans: add dates in standard forms, and drop scores, doses and ratios."""

import re
from itertools import product
from typing import NamedTuple

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.times import patterns as p
from clintemp.core.arrays import Array, shift
from clintemp.text.words import Shape


class CharSpans(NamedTuple):
    note: Array
    start: Array
    end: Array


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


_SHORT_DATE = r"(?:0?[1-9]|[12]\d|3[01])/(?:0?[1-9]|[12]\d|3[01])(?![/\d]|\.\d)"
_CERTAIN = _compile(
    rf"{p.FULL_DATE}|\[\*\*(?:{p.YEAR}(?:-\d\d?-\d\d?)?|\d\d?-?/{p.YEAR})\*\*\]|(?:0?[1-9]|1[0-2])/{p.YEAR}(?![/\d])"
    rf"|{p.MONTH}\.?,? (?:of )?{p.YEAR}\b"
)
# These count only after a word that leads to a date, and only where the CRF found nothing.
_LIKELY = _compile(
    rf"{p.YEAR}(?:-{p.YEAR})?\b(?![/:-]|\.\d)|{_SHORT_DATE}|\[\*\*\d\d?-\d\d?\*\*\]|\d\d?/52\b"
    rf"|{p.DAY} {p.MONTH}\b|{p.MONTH}\.? {p.DAY}\b"
)
_LEADS_TO_DATE = _compile(r"\b(?:on|since|until|till|dated|from)\s$")
_LEADS_TO_YEAR = _compile(r"\b(?:in|since|until|from)\s$")
_LEADS_TO_LENGTH = _compile(r"\b(?:for|in|x|after|within|last|past)\s?$")
_BRITISH = _compile(r"\d\d?/(?:7|12|52)\b(?!/)(?: ago\b)?")
_YEAR_RANGE = _compile(rf"{p.YEAR}-{p.YEAR}\b")
_DAY_WORDS = "yesterday today tomorrow tonight"

_BARE_NUMBER = _compile(r"(?:\[\*\*)?[\d/.-]+(?:\*\*\])?")
_NEVER = _compile(r"\d{5,}|\d+\.\d+|(?:the |his |her )?\d0'?s|\d{1,3}|\d{3}/\d+|\d+/\d{3}|[^\w_]+")
_MEASURE = _compile(rf"\s?{p.MEASURE}")
_DOSE = _compile(rf"(?:\[\*\*)?[\d/.,-]+(?:\*\*\])?\s?(?!times){p.MEASURE}")
_SCORE = _compile(p.SCORE)
_AGE = _compile(r"[\s-]?(?:old\b|of age\b|(?:of )?gestation|pregnant\b)")
_CLAUSE = _compile(r"\s(?:pain|strength|power|cultures|pulses|lymph)\b")
_SECONDARY_TO = _compile(r"2/2 [a-z]")

_DIGITS = ("d", "dd")
_DATE_PATTERNS = " ".join(
    ["dddd", "[**"]
    + [f"{a}/{b}" for a, b in product(_DIGITS, (*_DIGITS, "dddd"))]
    + [mark.join(parts) for mark in "/-." for parts in product(_DIGITS, _DIGITS, ("dd", "dddd"))]
    + [mark.join(parts) for mark in "/-" for parts in product(("dddd",), _DIGITS, _DIGITS)]
)
_MONTH_WORDS = " ".join(name + end for name in p.MONTHS for end in ("", "."))
_MONTH_PREFIXES = " ".join(name[:3] + end for name in p.MONTHS for end in "-12")


def mend_time_spans(batch: Batch, proposed: CharSpans, day_first: bool) -> CharSpans:
    """In text order, without overlaps."""
    texts = batch.tokens.texts
    spans = [
        (note, *_to_convention(texts[note], start, end), 1)
        for note, start, end in zip(*(column.tolist() for column in proposed), strict=True)
    ]
    spans += _by_rule(batch, day_first)
    kept: list[tuple[int, int, int, int]] = []
    for span in sorted(spans):
        note, start, end, rank = span
        if _is_quantity(texts[note], start, end):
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


def _by_rule(batch: Batch, day_first: bool) -> list[tuple[int, int, int, int]]:
    tokens = batch.tokens
    month = tokens.among(_MONTH_WORDS) | tokens.among(_MONTH_PREFIXES, "prefix")
    before_month = (tokens.shape == Shape.NUMBER) & (shift(month, 1) | shift(month, 2) | shift(month, 3))
    at = np.flatnonzero(tokens.among(_DATE_PATTERNS, "pattern") | month | before_month)
    found = []
    for note, start in zip(tokens.note[at].tolist(), tokens.start[at].tolist(), strict=True):
        text = tokens.texts[note]
        before = text[max(start - 10, 0) : start]
        if match := _CERTAIN.match(text, start):
            found.append((note, start, match.end(), 0))
        elif day_first and _LEADS_TO_LENGTH.search(before) and (match := _BRITISH.match(text, start)):
            found.append((note, start, match.end(), 2))
        elif match := _LIKELY.match(text, start):
            lead = _LEADS_TO_YEAR if match[0][:4].isdigit() else _LEADS_TO_DATE
            # "From 8/10 to 3/10" is as likely a pain score.
            unsure = "/" in match[0] and before.lower().endswith("from ")
            if (lead.search(before) and not unsure) or _YEAR_RANGE.fullmatch(match[0]):
                found.append((note, start, match.end(), 2))
    removed = tokens.among("___") & shift(tokens.among("on since until dated"), -1)
    removed |= tokens.among("___") & shift(tokens.among(":"), -1) & shift(tokens.among("date birth dob"), -2)
    at = np.flatnonzero(tokens.among(_DAY_WORDS) | removed)
    columns = (tokens.note[at].tolist(), tokens.start[at].tolist(), tokens.end[at].tolist())
    return found + [(note, start, end, 2) for note, start, end in zip(*columns, strict=True)]


def _to_convention(text: str, start: int, end: int) -> tuple[int, int]:
    """A span drops a preposition at its end, and takes in MIMIC-III's brackets."""
    if text.endswith(" prior", start, end) and text.startswith(" to ", end):
        end -= len(" prior")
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
    if _CERTAIN.fullmatch(text, start, end):
        # "Advair 50/2000 units", but a full date stays one whatever follows it.
        return end - start <= 7 and bool(_MEASURE.match(text, end))
    if _SECONDARY_TO.match(text, start) and not _LEADS_TO_DATE.search(before):
        return True
    measured = _MEASURE.match(text, end)
    # "On 3/10 pain was worse" is a date.
    return bool(
        _SCORE.search(before)
        or (measured and not (_LEADS_TO_DATE.search(before) and _CLAUSE.match(text, end)))
    )
