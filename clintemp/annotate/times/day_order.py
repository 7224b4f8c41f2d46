"""Whether a note writes the day or the month first, judged from the dates that have only one reading."""

import re

from clintemp.annotate.times.patterns import YEAR

# It starts at the first mark, because a search for a digit is several times slower.
_AFTER_FIRST_NUMBER = re.compile(rf"([/.-])(?<=\d.)(\d\d?)\1({YEAR}|(?<=/)\d\d)(?![/\d])")
_FIRST_NUMBER = re.compile(r"(?<![\d/.])\d\d?$")
_ENOUGH = 2
"""A date with its century counts twice. One "14/12/16" alone may be three doses."""


def writes_day_first(text: str, default: bool) -> bool:
    """The site's default holds unless all of the note's evidence is against it."""
    against = set()
    for match in _AFTER_FIRST_NUMBER.finditer(text):
        first = _FIRST_NUMBER.search(text, max(match.start() - 2, 0), match.start())
        if not first:
            continue
        one, two = int(first[0]), int(match[2])
        if not 1 <= min(one, two) <= 12 < max(one, two) <= 31:
            continue
        if (one > two) == default:
            return default
        against.add((one, two, match[3]))
    return default != (sum(len(year) // 2 for _, _, year in against) >= _ENOUGH)
