"""The words that the terminal, the page and the notebook share."""

from calendar import monthrange
from collections.abc import Mapping
from datetime import date
from typing import Any

Row = Mapping[str, Any]

_REASONS = {
    ("experiencer", "FAMILY"): "relative's",
    ("experiencer", "OTHER"): "someone else's",
    ("polarity", "NEG"): "denied",
    ("modality", "HEDGED"): "possible",
    ("modality", "HYPOTHETICAL"): "hypothetical",
    ("modality", "GENERIC"): "general",
}


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def describe_bounds(earliest: date | None, latest: date | None) -> str:
    """Whole years and months are written as such, so that no day seems known that is not."""
    if not (earliest and latest):
        return f"by {latest}" if latest else f"from {earliest}" if earliest else "unknown"
    length = len("2020-01-31")
    if earliest.day == 1 and latest.day == monthrange(latest.year, latest.month)[1]:
        length = len("2020" if (earliest.month, latest.month) == (1, 12) else "2020-01")
    first, last = earliest.isoformat()[:length], latest.isoformat()[:length]
    return first if first == last else f"{first} to {last}"


def describe_status(event: Row) -> str:
    if event["affirmed"]:
        return "affirmed"
    # A drug in the allergy list is labelled hypothetical, which would read as harmless.
    if (event["section"], event["kind"], event["polarity"]) == ("allergies", "treatment", "POS"):
        return "in allergy list"
    return ", ".join(word for (key, value), word in _REASONS.items() if event[key] == value) or "planned"


def describe_end(entry: Row) -> str:
    """Empty when it says no more than the start does."""
    earliest, latest = entry["end_earliest"], entry["end_latest"]
    if not latest:
        return f"present {earliest}" if earliest and earliest != entry["start_earliest"] else ""
    # A drug that is first seen at its stop has the same latest start and end, and the stop is the news.
    is_stop = entry.get("fact_kind") == "drug" and entry["start_earliest"] is None
    if latest == entry["start_latest"] and not is_stop:
        return ""
    return f"ended {describe_bounds(earliest if earliest != entry['start_earliest'] else None, latest)}"


def name_of(row: Row) -> str:
    side, concept = row["side"], row["concept"]
    return concept if side in (None, "none", *concept.split()) else f"{side} {concept}"


def is_dated(row: Row) -> bool:
    return bool(row["start_earliest"] or row["start_latest"])
