"""Units, and how the values of a test compare across them."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from clintemp.vocabulary.lists import read_terms_file

_LONGEST_UNIT = 32
"""Characters."""
_UNIT_TEXT = re.compile(r"[ \t\xa0\u2009]*[^\s,;:(][^\n,;:]*")
_UNIT_END = re.compile(r"(?<=\S)(?![^\W_]|/[^\W_]|\^)|(?<=[%°])")


class Scale(NamedTuple):
    """A unit in which a quantity is reported: a row of `measurements.csv`."""

    unit: str | None
    loinc: str | None
    factor: float
    offset: float
    low: float
    high: float

    def to_standard(self, number: float) -> float:
        return float(f"{number * self.factor + self.offset:.6g}")


def _plain(spelling: str) -> str:
    return "".join(spelling.lower().split()).replace("µ", "u").replace("μ", "u").replace("×", "x")


@cache
def _units() -> dict[str, dict[str, str]]:
    """By spelling."""
    rows = read_terms_file("units")
    return {_plain(name): row for row in rows for name in (row["unit"], *row["spellings"].split("|")) if name}


@cache
def _scales() -> dict[str, list[Scale]]:
    """By concept, the standard one first."""
    scales = defaultdict(list)
    for row in read_terms_file("measurements"):
        numbers = (float(row[name] or 0) for name in ("factor", "offset", "low", "high"))
        scales[row["concept"]].append(Scale(row["unit"] or None, row["loinc"] or None, *numbers))
    return dict(scales)


@cache
def value_names() -> dict[str, list[str]]:
    """Words in lower case that name a quantity only where a value follows, each with its likeliest concept first."""
    names = defaultdict(list)
    for row in read_terms_file("value_names"):
        names[row["name"].lower()].append(row["concept"])
    return dict(names)


@cache
def value_words() -> str:
    """The last word of each of `value_names`, set apart by spaces."""
    return " ".join(name.split()[-1] for name in value_names())


@cache
def unit_words() -> str:
    """How each spelling of a unit begins, set apart by spaces."""
    names = (name for row in read_terms_file("units") for name in (row["unit"], *row["spellings"].split("|")))
    return " ".join({re.split(r"(?<=.)[ /^]", name.lower())[0] for name in names if name})


@lru_cache(maxsize=1 << 12)
def unit_named(text: str) -> str | None:
    """Our spelling of a unit."""
    row = _units().get(_plain(text))
    return row["unit"] if row else None


def ucum_of(unit: str) -> str | None:
    return _units().get(_plain(unit), {}).get("ucum") or None


def leading_unit(text: str, at: int) -> tuple[str | None, int]:
    """The longest unit that the text has next in its line, and where it ends."""
    words = _UNIT_TEXT.match(text, at, at + _LONGEST_UNIT)
    unit, length = _leading_unit(words[0]) if words else (None, 0)
    return unit, at + length


@lru_cache(maxsize=1 << 12)
def _leading_unit(text: str) -> tuple[str | None, int]:
    ends = [found.start() for found in _UNIT_END.finditer(text)][:6]
    return next(((unit, end) for end in reversed(ends) if (unit := unit_named(text[:end]))), (None, 0))


def scales_of(concept: str) -> list[Scale]:
    return _scales().get(concept, [])


def standard_unit(concept: str) -> str | None:
    return next((scale.unit for scale in scales_of(concept)), None)


def to_standard(concept: str, number: float, unit: str | None) -> float | None:
    """None where the concept is not known to be reported in that unit."""
    return next((scale.to_standard(number) for scale in scales_of(concept) if scale.unit == unit), None)


def plausible_scales(concept: str, number: float) -> list[Scale]:
    return [scale for scale in scales_of(concept) if scale.low <= number <= scale.high]


def plausible_readings(concept: str, number: float) -> list[float]:
    """The standard numbers that a value with no unit could be."""
    return list(dict.fromkeys(scale.to_standard(number) for scale in plausible_scales(concept, number)))
