"""The details of a chart's marks, in the spellings that the tables use."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

from clintemp.core.arrays import to_days

_FREQUENCIES = {
    "bid": "twice daily",
    "tid": "three times daily",
    "qid": "four times daily",
    "5xd": "five times daily",
    "qod": "every other day",
    "2xw": "twice weekly",
    "3xw": "three times weekly",
    "meals": "with meals",
}
_INTERVAL = re.compile(r"q([\d-]+)(h|d|w|mo|min)")
_PERIODS = {"h": "hours", "d": "days", "w": "weeks", "mo": "months", "min": "minutes"}


def plain_value(text: str) -> str:
    """A value or a dose without what may differ between its mark and its text."""
    return re.sub(r"(?<=\d)=\d+$|[\s,<>=≤≥%]|(?<=\d) ?(?:mg|cm|mm)", "", text.lower().replace(" to ", "-"))


def marked_values(details: Sequence[str]) -> list[tuple[str, float]]:
    """A measurement's plain values, each with its day; NaN where that is unknown."""
    pairs = (detail.rpartition("@") for detail in details[1:])
    return [
        (plain_value(value), float(to_days([None if day == "?" else date.fromisoformat(day)])[0]))
        for value, _, day in pairs
    ]


@lru_cache(maxsize=1 << 12)
def sig_of(details: str) -> tuple[str | None, str | None, str | None, str | None]:
    """A drug's plain dose, route and frequency, and "as needed" if it is so."""
    fields = dict(detail.partition("=")[::2] for detail in details.split())
    frequency, is_needed, _ = fields.get("freq", "").partition("prn")
    frequency = frequency.removesuffix("+")
    if interval := _INTERVAL.fullmatch(frequency):
        frequency = f"every {interval[1]} {_PERIODS[interval[2]]}"
    return (
        plain_value(fields.get("dose", "")) or None,
        fields.get("route"),
        _FREQUENCIES.get(frequency, frequency) or None,
        "as needed" if is_needed else None,
    )
