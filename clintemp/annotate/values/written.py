"""A value as the note writes it: its extent, numbers, comparator, unit and flag."""

import re
from typing import NamedTuple

from clintemp.core.labels import Flag
from clintemp.vocabulary.quantities import leading_unit

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+|,\d\d?(?![\d/]))?|\.\d+)"
_BY = r"(?:\ ?[cm]m)?\ ?[x×X]\ ?(?!10(?:[\^*Ee(⁹³]|\d\d?/))"
"""The x of "2.1 x 1.8 cm", but not of "7.2 x 10^9/L"."""
_ROMAN = {"I": 1, "II": 2, "III": 3, "IV": 4, "V": 5}
_VALUE = re.compile(
    rf"""(?P<roman>IV|V|I{{1,3}})(?:[A-Ca-c]\d?)?\b(?:[-/](?:IV|I{{1,3}})\b)?
    | (?P<feet>[2-7])(?:['’]|\ ?(?i:feet|foot|ft)\b\.?,?)\ ?(?P<inches>(?:1[01]|\d)(?:\.\d+)?)(?![\d/])["”]?
    | (?P<pounds>\d\d?)\ ?(?i:lbs?|pounds?)\b\.?,?\ ?(?P<ounces>\d\d?(?:\.\d)?)(?=\ ?(?i:oz|ounce))
    | (?P<whole>\d+)[-\ ](?P<over>[13])/(?P<under>[24])(?![\d/])
    | (?P<first>{_NUMBER})
      (?: (?P<sides>(?:{_BY}{_NUMBER}(?![\d^*])){{1,2}}(?!\ ?(?:day|week|month)))
        | (?:%?[-–]|%?\ to\ (?=\d+\ ?%))(?P<top>{_NUMBER})(?![\d/>])
        | /(?P<second>{_NUMBER})(?:/\d+)?
        | :(?P<titer>\d+)
        | \ ?\+\ ?(?P<added>[1-5])(?!\d)
        | \+(?![/-])
        | [a-fA-C](?![\w/])(?<!\d\d[A-Za-z])(?<!\.\d[A-Za-z])
      )?""",
    re.VERBOSE,
)
_PART = re.compile(r"[^/]+")
_SIGN = re.compile(r"(?:(?<![\w)%*.-])[-−+]|(?<=[A-Za-z]-)-)?(?:(?<![\w.])\.)?$")
_COMPARATORS = {
    "<=": r"<=|</=|=<|≤|at most|no more than|less than or equal to",
    ">=": r">=|>/=|≥|at least|greater than or equal to",
    "<": r"<|less than|below|under",
    ">": r"(?<![-=])>|greater than|more than|above|over|in excess of",
}
_COMPARATOR = re.compile("(?:" + "|".join(f"({words})" for words in _COMPARATORS.values()) + ") ?$", re.I)
_COMPARATOR_ENDINGS = (
    *"<>=≤≥",
    "most",
    "least",
    "than",
    "equal to",
    "below",
    "under",
    "above",
    "over",
    "excess of",
)
_AFTER_NUMBER = re.compile(r"\d%?\*? ?$")
_FLAGS = {
    Flag.HIGH: r"HH?|HI|(?i:high|elevated|raised)|↑",
    Flag.LOW: r"LL?|LO|(?i:low)|↓",
    Flag.NORMAL: r"N|(?i:normal|wnl)",
    Flag.ABNORMAL: r"A|(?i:abnormal|critical)|[*!]+",
}
_ANY_FLAG = "(?:" + "|".join(f"({words})" for words in _FLAGS.values()) + ")"
_FLAG_AFTER = re.compile(
    rf"[ \t]*[(\[]?(?:[*!]+(?=[HL]))?{_ANY_FLAG}(?:[*!)\]]|(?<=[*!↑↓])|(?= *(?:$|[,.;|(\d\n])|  |\t))"
)
_FLAG_BEFORE = re.compile(rf"(?<![\w/&*!]){_ANY_FLAG}(?:(?<=[a-z]{{3}}) (?:at|to|of)|(?<=[HL])) $")
_FLAG_ENDINGS = ("h", "l", " at", " to", " of")
_REACH = 30
"""Characters."""


class Written(NamedTuple):
    start: int
    end: int
    number: float | None = None
    second_number: float | None = None
    comparator: str | None = None
    unit: str | None = None
    flag: Flag | None = None


def to_number(text: str) -> float:
    """A comma before three digits sets thousands apart, and any other is a decimal comma."""
    return float(re.sub(r",(?=\d{3})", "", text).replace(",", "."))


def read_part(text: str, start: int, end: int, part: int) -> Written:
    """One of the numbers of a token such as 9.1/27, counted from 1."""
    found = list(_PART.finditer(text, start, end))[part - 1]
    number = re.match(_NUMBER, found[0])
    return Written(*found.span(), to_number(number[0]) if number else None)


def read_value(text: str, start: int, end: int) -> Written:
    """The whole value that begins with the token at these offsets."""
    match = _VALUE.match(text, start)
    if not match:
        return Written(start, end)
    sign = _SIGN.search(text, max(0, start - 2), start)
    if sign and sign[0].endswith(".") and match["first"] and match["first"].isdigit():
        match = _VALUE.match(text, start - 1) or match
    value = _numbers(match)
    if sign and sign[0].strip(".") and value.number is not None and not match["roman"]:
        value = value._replace(start=sign.start(), number=value.number * (1 if "+" in sign[0] else -1))
    value = _with_comparator(text, value)
    flag, after = _flag_after(text, value.end)
    unit, after_unit = leading_unit(text, after)
    if flag is None:
        flag = _flag_after(text, after_unit)[0]
    before = _ending_at(_FLAG_BEFORE, _FLAG_ENDINGS, text, value.start)
    # In "134 L 4.1" the letter is the first value's.
    if before and not _AFTER_NUMBER.search(text, max(0, before.start() - 4), before.start()):
        flag = list(_FLAGS)[(before.lastindex or 1) - 1]
    return value._replace(unit=value.unit or unit, flag=flag)


def _numbers(match: re.Match[str]) -> Written:
    place = match.span()
    if match["roman"]:
        return Written(*place, _ROMAN[match["roman"]])
    if match["feet"]:
        return Written(*place, 12 * int(match["feet"]) + float(match["inches"]), unit="in")
    if match["pounds"]:
        return Written(*place, int(match["pounds"]) + float(match["ounces"]) / 16, unit="lb")
    if match["whole"]:
        return Written(*place, int(match["whole"]) + int(match["over"]) / int(match["under"]))
    first = to_number(match["first"])
    if match["sides"]:
        return Written(*place, max(map(to_number, re.findall(_NUMBER, match[0]))))
    if match["added"]:
        return Written(*place, first + int(match["added"]))
    if match["titer"]:
        return Written(*place, float(match["titer"]))
    if match["top"] and to_number(match["top"]) <= first:
        return Written(*match.span("first"), first)
    other = match["top"] or match["second"]
    return Written(*place, first, to_number(other) if other else None)


def _with_comparator(text: str, value: Written) -> Written:
    found = _ending_at(_COMPARATOR, _COMPARATOR_ENDINGS, text, value.start)
    # In "1.0>1.8" it is an arrow.
    if not found or (
        found[0][0] == ">" and _AFTER_NUMBER.search(text, max(0, found.start() - 4), found.start())
    ):
        return value
    is_word = found[0][0].isalpha()
    if is_word and text[found.start() - 1 : found.start()].isalpha():
        return value
    comparator = list(_COMPARATORS)[(found.lastindex or 1) - 1]
    return value._replace(start=value.start if is_word else found.start(), comparator=comparator)


def _ending_at(
    pattern: re.Pattern[str], endings: tuple[str, ...], text: str, end: int
) -> re.Match[str] | None:
    """`endings` are those that a match can have, in lower case. They spare most values the search."""
    start = max(0, end - _REACH)
    return pattern.search(text, start, end) if text[start:end].rstrip().lower().endswith(endings) else None


def _flag_after(text: str, at: int) -> tuple[Flag | None, int]:
    found = _FLAG_AFTER.match(text, at, at + _REACH)
    return (list(_FLAGS)[(found.lastindex or 1) - 1], found.end()) if found else (None, at)
