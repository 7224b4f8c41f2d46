"""From the text of a time expression to what it says."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from clintemp.annotate.times import patterns as p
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
    iso_duration,
)

MAX_CHARACTERS = 80
"""Nothing longer is a time expression, and the limit keeps every pattern quick."""

_NUMBER_WORDS = re.compile(
    rf"\b(?:({p.any_of(w for w, n in p.CARDINALS.items() if n >= 20)})[- ])?"
    rf"({p.any_of(p.CARDINALS | p.ORDINALS)})\b(?<!\d second)"
)
_HEDGE = r"(?:about|approximately|approx\.?|around|nearly|almost|roughly|~|over|more than|less than|at least|up to)"
_LEAD = re.compile(
    rf"^(?:(?:on|in|at(?! least)|for|x|since|by|during|within|the|{_HEDGE})(?:\b|(?<=[~x]))\s*)+"
)
_CLOCK_PART = re.compile(
    rf"(?:,? (?:at |@ ?)?|t)(?:{p.CLOCK}|{p.PART_OF_DAY})$"
    rf"|(?<=[a-z]) at \d\d?$| at [0-2]\d[0-5]\d$|(?<=/\d\d) [0-2]\d[0-5]\d$|(?<=/\d{{4}}) [0-2]\d[0-5]\d$"
    rf"|^(?:{p.CLOCK}|[0-2]\d[0-5]\d),? (?:on )?|^(?:early |late )?{p.PART_OF_DAY} (?:hours )?of (?:the )?"
)
_WEEKDAY_PART = re.compile(rf"^(?:{p.STEP} )?{p.WEEKDAY}\.?,? (?:the )?(?=\d|{p.MONTH})")
_REDACTED = re.compile(r"__|\bmm/dd|\bxx+\b|dd/mm|yyyy|\*\*|month \(only\)|date range|year \(\d")

_YEAR = rf"(?P<year>{p.YEAR}|'\d\d)"
_MONTH = rf"(?P<month>{p.MONTH})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_PART = r"(?:(?P<part>early|mid|late|beginning|middle|end|start)(?: of| in)?[- ](?:the )?)?"
_STEP = rf"(?:(?P<step>{p.STEP}) )?"
_OF_YEAR = rf"(?:,? ?(?:of )?(?:{_YEAR}|(?P<year_step>last|this|next) year))?"
_CALENDARS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}[-/.](?P<month>\d\d?)(?:[-/.](?P<day>\d\d?))?",
        rf"(?P<month>\d\d?)(?:-?/|[-.]){_YEAR}",
        rf"(?P<one>\d\d?)(?P<mark>[-/.])(?P<two>\d\d?)(?P=mark)(?P<year>{p.YEAR}|\d\d)",
        r"(?P<one>\d\d?)[-/](?P<two>\d\d?)",
        rf"{_DAY}[-/]?{_MONTH}[-/]?(?P<year>{p.YEAR}|\d\d)",
        rf"{_MONTH}[- ]?(?:the )?{_DAY}(?!\d){_OF_YEAR}",
        rf"{_DAY}[- ]?(?:of )?{_MONTH}{_OF_YEAR}",
        rf"{_PART}{_STEP}(?:month of )?{_MONTH}[-/]?{_OF_YEAR}",
        rf"{_PART}{_STEP}(?P<season>{p.any_of(p.SEASONS)}){_OF_YEAR}",
        rf"{_STEP}(?P<holiday>{p.any_of(p.HOLIDAYS)}){_OF_YEAR}",
        rf"{_PART}(?:year )?{_YEAR}",
        r"(?P<day>\d\d?)(?:st|nd|rd|th)(?: of (?:the|this) month)?",
    )
]
_PARTS = {"beginning": "early", "start": "early", "middle": "mid", "end": "late"}
_RANGE_MARK = re.compile(r" ?[-–] ?|/(?=\d{4}$)| (?:to|through|thru|until|and|or) ")
_DECADE = re.compile(r"(?:(?:early|mid|late)[- ])?((?:19|20|21)\d0|'\d0)'?s")

_COUNT = rf"{p.NUMBER}|an?|(?:a )?{p.any_of(p.VAGUE_COUNTS)}(?: of)?"
_AMOUNT = re.compile(
    rf"(?:(?P<step>{p.STEP}|1st|following|preceding|prior|subsequent) )?"
    rf"(?:(?P<low>{_COUNT})(?P<half>[- ]and[- ]a[- ]half|[- ]1/2)?(?:[- ]{p.UNIT}(?= (?:to|or) ))?"
    rf"(?:(?: ?[-–] ?|[- ](?:to|or)[- ])(?P<high>{p.NUMBER}))?\+?[- ]?(?:more |additional |consecutive |further )?)?"
    rf"(?P<unit>{p.UNIT})(?P<and_half> and a half)?(?:'s?|s')?(?:[- ](?:time|period|long|course|duration|or so))?"
    r"(?:[- ](?P<tail>ago|back|prior|earlier|before|previous(?:ly)?|pta"
    r"|later|after|afterwards?|post|from now|from today"
    r"|following|postop\w*|post-op\w*|thereafter))?"
)
_BRITISH = re.compile(r"(\d\d?)(?:-(\d\d?))?/(7|12|24|52)( ago)?")
_TAILS = dict.fromkeys(("ago", "back"), (-1, Anchor.NOTE)) | dict.fromkeys(
    ("from now", "from today"), (1, Anchor.NOTE)
)
_TAILS |= dict.fromkeys(("prior", "earlier", "before", "previous", "previously"), (-1, Anchor.STORY))
_TAILS |= {"pta": (-1, Anchor.ADMISSION)}

_POSTOP = r"post[- ]?(?:op\w*|surg\w*|procedur\w*)"
_COUNTED_DAYS = [
    (re.compile(pattern), anchor)
    for names, anchor in (
        (rf"(?:pod|{_POSTOP} day)", Anchor.OPERATION),
        (r"(?:hd|hod|hospital day|day of hospitali[sz]ation)", Anchor.ADMISSION),
        (r"(?:day|d|morning)", Anchor.UNSTATED),
    )
    for pattern in (
        rf"{names}[ -]?(?:#|no\.?|number)? ?(\d{{1,3}})",
        rf"(?:his |her )?(\d{{1,3}})(?:st|nd|rd|th) {names}",
    )
]
_DAY_WORD = rf"(?:day|date|{p.PART_OF_DAY})"
_FIXED: list[tuple[re.Pattern[str], Expression]] = [
    (re.compile(pattern), expression)
    for pattern, expression in (
        (rf"(?:earlier |later |early )?(?:today(?:'s)?|tonight|this {p.PART_OF_DAY})", Period(Unit.DAY, 0)),
        (r"yesterday(?:'s)?|yest|yday|last evening", Period(Unit.DAY, -1)),
        (r"last night|overnight|o/n", Period(Unit.DAY, -1, overnight=True)),
        (r"that (?:time|point|visit|stage)|same time|then", Then()),
        (r"tomorrow|tmrw|tmr", Period(Unit.DAY, 1)),
        (r"day before yesterday", Period(Unit.DAY, -2)),
        (r"day after tomorrow", Period(Unit.DAY, 2)),
        (
            rf"(?:later |earlier )?(?:that|(?:the )?same|that same) {_DAY_WORD}",
            Period(Unit.DAY, 0, Anchor.STORY),
        ),
        (rf"(?:next|following|subsequent) {_DAY_WORD}|{_DAY_WORD} after", Period(Unit.DAY, 1, Anchor.STORY)),
        (rf"(?:previous|prior) {_DAY_WORD}|{_DAY_WORD} (?:before|prior)", Period(Unit.DAY, -1, Anchor.STORY)),
        (
            r"(?:right )?now|current(?:ly)?|present(?:ly| time)?"
            r"|this (?:time|point(?: (?:in|of) time)?|stage|moment|juncture)|moment|so far|current time",
            Reference("PRESENT_REF"),
        ),
        (
            r"(?:more |most )?recent(?:ly)?|lately|(?:remote |distant )?past|previously|formerly",
            Reference("PAST_REF"),
        ),
        (r"(?:near )?future|soon|shortly", Reference("FUTURE_REF")),
        (rf"{p.CLOCK}|[01]\d[0-5]\d(?: ?(?:hours|hrs|h))?|2[0-3][0-5]\d ?(?:hours|hrs|h)", Clock()),
    )
]
_FIXED += [
    (re.compile(rf"{words} {unit.name.lower()}"), Period(unit, step, Anchor.STORY))
    for words, step in (("(?:later |earlier )?(?:that|same|that same)", 0), ("following", 1))
    for unit in (Unit.WEEK, Unit.MONTH, Unit.YEAR)
]
_PERIOD = re.compile(
    rf"(?:(?:earlier|later|early|late) )?(?P<step>last|this|next|current) (?P<unit>week(?:end)?|wk|month|mo|year|yr)"
    rf"|(?:(?P<day_step>{p.STEP}) )?(?P<weekday>{p.WEEKDAY})(?:\.|'s)?"
)
_EVERY = re.compile(
    rf"(?:every|each|q\.?|once (?:a|per|every)) ?(?P<count>other|\d{{1,3}})?(?:st|nd|rd|th)?"
    rf"[.-]? ?(?P<unit>{p.UNIT})\.?"
)
_TIMES_PER = re.compile(
    r"(?P<count>once|twice|\d{1,2} ?(?:times|x))[ /-]?(?:a |per |each )?(?P<unit>da(?:il)?y|week|month|year)(?:ly)?"
)


def _in_digits(match: re.Match[str]) -> str:
    tens = p.CARDINALS.get(match[1], 0)
    return (
        str(tens + p.CARDINALS[match[2]]) if match[2] in p.CARDINALS else f"{tens + p.ORDINALS[match[2]]}th"
    )


@lru_cache(maxsize=50_000)
def parse_time(text: str, day_first: bool = False, is_length: bool = False) -> Expression | None:
    """None when it can't be read. `is_length` says that the context makes "2/7" two days, not a date."""
    if len(text) > MAX_CHARACTERS:
        return None
    written = " ".join(text.lower().replace("’", "'").split())
    text = _NUMBER_WORDS.sub(_in_digits, written.replace("[**", "").replace("**]", "").strip(" ,()"))
    text = text.replace("half an hour", "30 minutes").replace("a fortnight", "2 weeks").replace("1th", "1st")
    bare = _LEAD.sub("", text)
    if (british := _BRITISH.fullmatch(bare)) and (is_length or british[4] or british[3] == "52"):
        amount = Amount(int(british[1]), int(british[2] or british[1]), p.BRITISH_UNITS[british[3]])
        return replace(amount, sign=-1, anchor=Anchor.NOTE) if british[4] else amount
    # "Last week" is a calendar week, and "the last week" is seven days.
    if (
        text.startswith("the ")
        and bare.startswith(("last ", "next "))
        and bare.endswith(("week", "month", "year"))
    ):
        return _amount(bare)
    dayless = (_CLOCK_PART.sub("", bare, count=count) for count in (1, 0))
    for candidate in chain([bare], (_WEEKDAY_PART.sub("", one) for one in dayless), [bare.rstrip(".")]):
        if found := _read(candidate, day_first):
            return found
    return Redacted() if _REDACTED.search(written) else None


def _read(text: str, day_first: bool) -> Expression | None:
    if calendar := _calendar(text.removeprefix("that "), day_first):
        return replace(calendar, in_story=text.startswith("that "))
    for pattern, expression in _FIXED:
        if pattern.fullmatch(text):
            return expression
    if match := _PERIOD.fullmatch(text):
        if match["weekday"]:
            return Weekday(p.WEEKDAYS[match["weekday"]], p.STEPS.get(match["day_step"]))
        return Period(p.UNITS[match["unit"].removesuffix("end")], p.STEPS[match["step"]])
    for pattern, anchor in _COUNTED_DAYS:
        if match := pattern.fullmatch(text):
            return CountedDay(int(match[1]), anchor)
    if match := _DECADE.fullmatch(text):
        return Decade(int(match[1].replace("'", "19")))
    return _frequency(text) or _amount(text) or _range(text, day_first)


def _calendar(text: str, day_first: bool) -> Calendar | None:
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _CALENDARS)), None)
    if not match:
        return None
    fields = {name: value for name, value in match.groupdict().items() if value}
    year = int(fields["year"].lstrip("'")) if "year" in fields else None
    if "one" in fields:
        return _numeric(int(fields["one"]), int(fields["two"]), year, day_first, fields["two"])
    step = p.STEPS.get(fields.get("step", ""))
    part = _PARTS.get(fields.get("part", ""), fields.get("part", ""))
    found = Calendar(year, part=part, step=step, year_step=p.STEPS.get(fields.get("year_step", "")))
    if "season" in fields:
        month, name = p.SEASONS[fields["season"]]
        return replace(found, month=month, months=3, season=name, part="")
    if "holiday" in fields:
        month, day = p.HOLIDAYS[fields["holiday"]]
        return replace(found, month=month, day=day or None)
    written = fields.get("month", "")
    if written.isdigit() and int(written) > 12 and "day" not in fields:
        return None  # "2014-19" is a range.
    number = int(written) if written.isdigit() else p.MONTHS.get(written)
    return replace(found, month=number, day=int(fields["day"]) if "day" in fields else None)


def _numeric(one: int, two: int, year: int | None, day_first: bool, two_as_written: str) -> Calendar:
    if year is None and 1 <= one <= 12 and (two > 31 or two_as_written == "00"):
        return Calendar(two, one)
    month, day = (two, one) if day_first else (one, two)
    # 25/03/2024 has one reading, whatever the site's habit.
    return Calendar(year, day, month) if month > 12 >= day else Calendar(year, month, day)


def _range(text: str, day_first: bool) -> Range | None:
    text = text.removeprefix("from ").removeprefix("between ")
    for mark in _RANGE_MARK.finditer(text):
        left, right = text[: mark.start()], text[mark.end() :]
        start, end = _calendar(left, day_first), _calendar(right, day_first)
        if start and not end and right.isdecimal() and len(right) <= 2:
            if start.day:
                end = replace(start, day=int(right))
            elif start.year and not start.month:
                end = Calendar(start.year // 100 * 100 + int(right))
        elif start and start.day and not end and (rest := re.fullmatch(rf"(\d\d?),? ({p.YEAR})", right)):
            end = replace(start, day=int(rest[1]), year=int(rest[2]))
        elif end and end.day and not start and left.isdecimal() and len(left) <= 2:
            start = replace(end, day=int(left))
        if start and end:
            return Range(start if start.month or start.year else replace(start, month=end.month), end)
    return None


def _amount(text: str) -> Amount | None:
    match = _AMOUNT.fullmatch(text)
    if not match:
        return None
    count, unit, vague = match["low"], p.UNITS[match["unit"]], False
    low: float
    high: float
    if count is None and match["unit"].endswith("s"):
        (low, high), vague = p.VAGUE_COUNTS["many"], True
    elif count is None and not (match["step"] or match["tail"]):
        return None
    elif count is None or count in ("a", "an"):
        low = high = 1
    elif count[0].isdigit():
        low = float(count) + (0.5 if match["half"] else 0)
        high = float(match["high"] or low)
    else:
        (low, high), vague = p.VAGUE_COUNTS[count.removeprefix("a ").removesuffix(" of")], True
    if match["and_half"]:
        low, high = low + 0.5, high + 0.5
    sign, anchor = 0, Anchor.UNSTATED
    if tail := match["tail"]:
        sign, anchor = _TAILS.get(tail, (1, Anchor.OPERATION if "op" in tail else Anchor.STORY))
    elif p.STEPS.get(match["step"]):
        sign, anchor = p.STEPS[match["step"]], Anchor.NOTE
    return Amount(min(low, high), max(low, high), unit, sign, anchor, bool(sign and not tail), vague)


def _frequency(text: str) -> Frequency | None:
    if value := p.FREQUENCIES.get(text.replace(".", "").replace(" ", "")):
        return Frequency(value)
    if match := _TIMES_PER.fullmatch(text):
        count = {"once": 1, "twice": 2}.get(match["count"]) or int(match["count"].rstrip(" timesx"))
        unit = p.UNITS[match["unit"].replace("il", "")]
        if count == 1:
            return Frequency("R" + iso_duration(1, unit))
        evenly = unit == Unit.DAY and count and 24 % count == 0
        return Frequency(
            "R" + iso_duration(24 // count, Unit.HOUR) if evenly else f"{count}X{iso_duration(1, unit)}"
        )
    if match := _EVERY.fullmatch(text):
        count = 2 if match["count"] == "other" else int(match["count"] or 1)
        return Frequency("R" + iso_duration(count, p.UNITS[match["unit"]]))
    return Frequency(None) if text.startswith(("every ", "each ")) else None
