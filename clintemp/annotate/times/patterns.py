"""The words and patterns of English time expressions. All match lower-case text."""

from collections.abc import Iterable

from clintemp.annotate.times.expressions import Unit

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {form: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for form in (name, name[:3])} | {
    "sept": 9
}
_DAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
WEEKDAYS = {form: n for n, name in enumerate(_DAY_NAMES.split()) for form in (name, name[:3])}
WEEKDAYS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}

SEASONS = {
    "spring": (3, "SP"),
    "summer": (6, "SU"),
    "fall": (9, "FA"),
    "autumn": (9, "FA"),
    "winter": (12, "WI"),
}
"""The first month, in the northern hemisphere, and TIMEX3's name."""
HOLIDAYS = {
    "christmas": (12, 25),
    "christmas day": (12, 25),
    "christmas eve": (12, 24),
    "halloween": (10, 31),
}
HOLIDAYS |= {"new year's day": (1, 1), "new year's eve": (12, 31), "thanksgiving": (11, 0)}
HOLIDAYS |= {"xmas": (12, 25), "new year's": (1, 1), "valentine's day": (2, 14)}

UNITS = {
    form: unit
    for unit, forms in {
        Unit.SECOND: "second seconds sec secs",
        Unit.MINUTE: "minute minutes min mins",
        Unit.HOUR: "hour hours hr hrs h",
        Unit.DAY: "day days d night nights",
        Unit.WEEK: "week weeks wk wks w",
        Unit.MONTH: "month months mo mos mth mths mon",
        Unit.YEAR: "year years yr yrs y",
        Unit.DECADE: "decade decades",
    }.items()
    for form in forms.split()
}
BRITISH_UNITS = {"24": Unit.HOUR, "7": Unit.DAY, "52": Unit.WEEK, "12": Unit.MONTH}

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS = {word: n for n, word in enumerate(_ONES.split())} | {
    w: 10 * n for n, w in enumerate(_TENS.split(), 2)
}
ORDINALS = {word: n for n, word in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
VAGUE_COUNTS = {"couple": (2, 3), "few": (2, 6), "several": (2, 10), "some": (2, 12), "many": (3, 60)}

STEPS = {"last": -1, "past": -1, "previous": -1, "this past": -1, "this": 0, "current": 0}
STEPS |= {"next": 1, "coming": 1, "this coming": 1, "upcoming": 1, "this upcoming": 1}

FREQUENCIES = {
    form: value
    for value, forms in {
        "RP1D": "daily qd od qday qhs hs nightly qam qpm nocte mane bedtime everyday qdaily",
        "RPT12H": "bid bd",
        "RPT8H": "tid tds",
        "RPT6H": "qid qds",
        "RP2D": "qod",
        "RPT1H": "hourly qh",
        "RP1W": "weekly qweek qwk",
        "RP2W": "fortnightly",
        "RP1M": "monthly",
        "RP3M": "quarterly",
        "RP1Y": "yearly annually annual",
    }.items()
    for form in forms.split()
}


def any_of(words: Iterable[str]) -> str:
    """An alternation of a collection's words, longest first."""
    return "(?:" + "|".join(sorted(words, key=lambda word: (-len(word), word))) + ")"


MONTH = any_of(MONTHS)
WEEKDAY = any_of(WEEKDAYS)
UNIT = any_of(UNITS)
STEP = any_of(STEPS)
YEAR = r"(?:19|20|21|22)\d\d"
DAY = r"\d\d?(?:st|nd|rd|th)?"
NUMBER = r"\d{1,4}(?:\.\d{1,2})?"
CLOCK = r"(?:\d\d?:\d\d(?::\d\d)? ?(?:[ap]\.?m\.?)?|\d\d? ?(?:[ap]\.?m\.?|o'clock)|noon|midnight|midday)"
PART_OF_DAY = r"(?:morning|afternoon|evening|night|a\.?m\.?|p\.?m\.?)"

FULL_DATE = (
    rf"(?:{YEAR}[-/]\d\d?[-/]\d\d?|\d\d?/\d\d?/(?:{YEAR}|\d\d)|\d\d?-\d\d?-(?:{YEAR}|\d\d)|\d\d?\.\d\d?\.{YEAR}"
    rf"|\d\d?[-/]{MONTH}[-/](?:{YEAR}|\d\d)|\d\d?{MONTH}{YEAR}"
    rf"|{MONTH}\.?\s{{1,3}}{DAY},?\s{{1,3}}{YEAR}|{DAY}\s(?:of\s)?{MONTH}\.?,?\s{{1,3}}{YEAR})(?![/\d]|[.-]\d\d?\b(?![/-]|\.\s))"
)
SHORT_DATE = r"(?:0?[1-9]|[12]\d|3[01])/(?:0?[1-9]|[12]\d|3[01])(?![/\d]|\.\d)"
LEADS_TO_LENGTH = r"\b(?:for|in|x|after|within|last|past)\s?$"

MEASURE = (
    r"(?:%|(?:mg|mcg|ug|g|gm|grams?|kg|lbs?|ml|cc|l|units?|u|iu|meq|mmol|mmhg|mm|cm|k?cal(?:ories?)?|cells|ft|feet"
    r"|ng|pg|ppd|packs?|cigarettes?|cigs|drinks?|beers?|glasses|tabs?|tablets?|pills?|puffs?|times|episodes"
    r"|bottles?|sets?|cultures|nodes?|lymph|cores?|inch(?:es)?|strength|power|pain|murmur|systolic|diastolic|sem"
    r"|holosystolic|pulses|reflexes|ns|normal\ssaline)\b)"
)
"""What follows a quantity, and never a date."""

SCORE = (
    r"\b(?:pain|score[ds]?|scale|rate[ds]?|rating|grade|strength|power|motor|murmur|vision|acuity|bp|gcs|apgars?"
    r"|reflexes|dtrs|pulses|severity|intensity|ratio|titer|titre|recall(?:ed|s)?|peep|bipap|lot|accession|room|no\.|#)"
    r"(?:\s(?:is|was|of|at|as|now|it|a))*[\s:=]*$"
)
"""What comes before a score or an identifier."""

_IMAGING = (
    r"(?:tte|tee|echo|echocardiogram|e[ck]g|eeg|emg|cxr|kub|x-?ray|cta?|mr[ia]|mrcp|pet|scan|ultrasound|u/s)"
)
NAMED_OPERATION = r"(?:ectomy|otomy|ostomy|plasty|\b(?:cabg|orif|tka|tha|tkr|thr|turp|tah|bso|[am]vr)\b)"
OPERATION = (
    r"surgery|operation|operated|operating room|\bto (?:the )?or\b|procedure"
    rf"|(?:underwent|\bs/p\b)(?!(?:\s[a-z]+){{0,2}}\s{_IMAGING}\b)"
    rf"|{NAMED_OPERATION}|repair|resection|replacement|transplant|c[ae]+sarean"
)
DATED_EVENT = (
    rf"(?:{_IMAGING}|doppler"
    r"|mammogram|egd|ercp|cath|pci|lp|biopsy|bx|labs|surgery|ed|er|visit|[a-z]+(?:scopy|gram|centesis)"
    rf"|[a-z]*{NAMED_OPERATION}|(?:re)?admitted|discharged|seen|(?:re)?started|stopped|placed|removed|done"
    r"|(?:in|ex)tubated|performed)"
)
"""A test, a procedure or a thing done, which a date may follow with no preposition."""
