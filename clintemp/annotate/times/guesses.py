"""Time spans found by their form and the words beside them, for those that the CRF misses."""

import re
from itertools import product

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.times import patterns as p
from clintemp.annotate.times.story import HISTORIES
from clintemp.core.arrays import shift
from clintemp.text.words import Shape

CERTAIN, MODEL, LIKELY = range(3)
"""Of two spans that overlap, the lower rank wins."""

RankedSpan = tuple[int, int, int, int]
"""Note, start, end and rank."""


def ignoring_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


STANDARD_DATE = ignoring_case(
    rf"{p.FULL_DATE}|\[\*\*(?:{p.YEAR}(?:-\d\d?-\d\d?)?|\d\d?-?/{p.YEAR})\*\*\]|(?:0?[1-9]|1[0-2])/{p.YEAR}(?![/\d])"
    rf"|{p.MONTH}\.?,? (?:of )?{p.YEAR}\b"
)
LEADS_TO_DATE = ignoring_case(r"\b(?:on|since|until|till|dated|from)\s$")

_YEAR = ignoring_case(rf"{p.YEAR}(-{p.YEAR})?\b(?![/:-]|\.\d(?!\d?\.\s))")
_LEADS_TO_YEAR = ignoring_case(
    rf"\b(?:in|since|until|from)\s$|\b(?:in|since)\s(?:{p.YEAR},?\s(?:and\s|&\s)?)+$"
    rf"|{p.NAMED_OPERATION}(?:\W+(?:left|right|bilateral|[lr]))?[ \t(|,:]+$"
)
_CELL = re.compile(r"(?:  |\t|\| ?)$")
_NAMED_DAY = ignoring_case(rf"\[\*\*\d\d?-\d\d?\*\*\]|{p.DAY} {p.MONTH}\b|{p.MONTH}\.? {p.DAY}\b")
_SHORT_DATE = ignoring_case(p.SHORT_DATE)
_SHORT_RANGE = ignoring_case(rf"({p.SHORT_DATE})(\s?[-–]\s?|\s(?:to|through|thru|until)\s)({p.SHORT_DATE})")
_SCALES = ("2", "3", "4", "5", "6", "10")
_LEADS_TO_DAY = ignoring_case(r"\b(?:on|since|until|till|through|thru|dated)\s$")
_EVENT_BEFORE = ignoring_case(rf"\b{p.DATED_EVENT}[ :(]{{1,3}}$")
_EVENT_AFTER = ignoring_case(r"(?: [a-z]+)? (?:visit|admission|appointment)\b")
_FRACTION = re.compile(r"1/[234]|2/[23]|3/4")
_ENDS_PHRASE = ignoring_case(r"[.,:;)]|\s(?:show|reveal|was\b|with\b|for\b)")
_COUNTED = ignoring_case(r"\s(?:of|positive|pos|negative)\b")
_ROW_LABEL = re.compile(r"0\d/\d\d(?:  |\t|:)|\d\d/0\d(?:  |\t|:)")
_BRITISH = ignoring_case(r"[1-9]\d?/(7|12|52)\b(?!/)(?: ago\b)?")

_SHORTHAND = ignoring_case(
    r"(?:pod|hd|hospital day|post-?op(?:erative)? day) ?#? ?\d\d?\b(?![/:.]\d)"
    r"|(?<=[\s(])'\d\d(?![\w'\"])"
    r"|(?<![\d./-])\d\d?(?: ?(?:d|wks?|mos?|yrs?|days?|weeks?|months?|years?) ago\b|(?:d|wks?)(?= of\b))"
    r"|(?:(?<=\bx)|(?<=\bx ))\d\d? ?(?:d|wks?|mos?|yrs?)\b"
    rf"|(?:(?<=since )|(?<=until )){p.WEEKDAY}\b"
)
_DAY_WORDS = "yesterday yest yday today tomorrow tonight"

_DIGITS = ("d", "dd")
_DATE_PATTERNS = " ".join(
    ["dddd", "[**"]
    + [f"{a}/{b}" for a, b in product(_DIGITS, (*_DIGITS, "dddd"))]
    + [mark.join(parts) for mark in "/-." for parts in product(_DIGITS, _DIGITS, ("dd", "dddd"))]
    + [mark.join(parts) for mark in "/-" for parts in product(("dddd",), _DIGITS, _DIGITS)]
)
_MONTH_WORDS = " ".join(name + end for name in p.MONTHS for end in ("", "."))
_MONTH_PREFIXES = " ".join(name[:3] + end for name in p.MONTHS for end in "-12")


def guess_time_spans(batch: Batch) -> list[RankedSpan]:
    return _dates(batch) + _shorthand(batch) + _single_words(batch)


def _dates(batch: Batch) -> list[RankedSpan]:
    tokens, day_first = batch.tokens, batch.dates.day_first.tolist()
    month = tokens.among(_MONTH_WORDS) | tokens.among(_MONTH_PREFIXES, "prefix")
    before_month = (tokens.shape == Shape.NUMBER) & (shift(month, 1) | shift(month, 2) | shift(month, 3))
    at = np.flatnonzero(tokens.among(_DATE_PATTERNS, "pattern") | month | before_month)
    columns = (tokens.note[at], tokens.start[at], batch.sections.section[at])
    found = []
    for note, start, section in zip(*(column.tolist() for column in columns), strict=True):
        text = tokens.texts[note]
        if match := STANDARD_DATE.match(text, start):
            found.append((note, start, match.end(), CERTAIN))
        else:
            spans = _likely_dates(text, start, section in HISTORIES, day_first[note])
            found += [(note, *span, LIKELY) for span in spans]
    return found


def _likely_dates(text: str, start: int, in_history: bool, day_first: bool) -> list[tuple[int, int]]:
    before = text[max(start - 40, 0) : start]
    is_time: object = False
    if match := _YEAR.match(text, start):
        is_time = match[1] or _LEADS_TO_YEAR.search(before) or (in_history and _CELL.search(before))
    elif (match := _BRITISH.match(text, start)) and (day_first or match[1] == "52"):
        is_time = int(match[0].partition("/")[0]) < 52
    elif match := _SHORT_RANGE.match(text, start):
        out_of = [match[side].partition("/")[2] for side in (1, 3)]
        if out_of[0] == out_of[1] or (_FRACTION.fullmatch(match[1]) and out_of[1] in _SCALES):
            return []  # "From 8/10 to 3/10", "1/4 to 1/2".
        return [match.span()] if match[2] in ("-", "–") else [match.span(1), match.span(3)]
    elif match := _SHORT_DATE.match(text, start):
        is_time = _is_day(match, before)
    elif match := _NAMED_DAY.match(text, start):
        is_bracketed = before.endswith("(") and text.startswith(")", match.end())
        is_time = is_bracketed or LEADS_TO_DATE.search(before) or _EVENT_BEFORE.search(before)
    return [match.span()] if match and is_time else []


def _is_day(match: re.Match[str], before: str) -> bool:
    text, end = match.string, match.end()
    if _LEADS_TO_DAY.search(before[-10:]):
        return True
    if before[-1:] in ("", "\n") and _ROW_LABEL.match(text, match.start()):
        return True
    if _COUNTED.match(text, end) or (_FRACTION.fullmatch(match[0]) and not _ENDS_PHRASE.match(text, end)):
        return False
    return bool(_EVENT_BEFORE.search(before[-24:]) or _EVENT_AFTER.match(text, end))


def _shorthand(batch: Batch) -> list[RankedSpan]:
    tokens = batch.tokens
    is_number = tokens.shape == Shape.NUMBER
    opens = tokens.among("pod hd hospital postop post-op postoperative post-operative '")
    opens &= shift(is_number, 1) | shift(is_number, 2)
    opens |= is_number & (shift(tokens.among("d wk wks mo mos yr yrs"), 1) | shift(tokens.among("ago"), 2))
    opens |= tokens.among(" ".join(p.WEEKDAYS))
    at = np.flatnonzero(opens)
    return [
        (note, start, match.end(), LIKELY)
        for note, start in zip(tokens.note[at].tolist(), tokens.start[at].tolist(), strict=True)
        if (match := _SHORTHAND.match(tokens.texts[note], start))
    ]


def _single_words(batch: Batch) -> list[RankedSpan]:
    tokens = batch.tokens
    removed = tokens.among("___") & shift(tokens.among("on since until dated"), -1)
    removed |= tokens.among("___") & shift(tokens.among(":"), -1) & shift(tokens.among("date birth dob"), -2)
    at = np.flatnonzero(tokens.among(_DAY_WORDS) | removed)
    columns = (tokens.note[at].tolist(), tokens.start[at].tolist(), tokens.end[at].tolist())
    return [(note, start, end, LIKELY) for note, start, end in zip(*columns, strict=True)]
