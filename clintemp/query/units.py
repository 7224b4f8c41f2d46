"""The unit that a criterion's numbers are in."""

from collections import Counter
from collections.abc import Collection

from clintemp.core.errors import InputError
from clintemp.query.criterion import Criterion
from clintemp.query.ranges import Range
from clintemp.query.sought import Sought
from clintemp.query.values import read_values
from clintemp.store.reader import Store
from clintemp.vocabulary.quantities import scales_of, standard_unit, unit_named


def range_of(store: Store, criterion: Criterion, sought: Sought) -> Range:
    known = [name for name in sought.names if scales_of(name)]
    unit = _given_unit(criterion.unit) if criterion.unit else _default_unit(store, criterion, sought, known)
    for name in known:
        units = [scale.unit for scale in scales_of(name)]
        if unit not in units:
            mend = (
                f"give --unit as one of {', '.join(filter(None, units))}"
                if any(units)
                else "leave out --unit"
            )
            raise InputError(f"{name} is not measured in {unit}: {mend}.")
    return Range(criterion.at_least, criterion.at_most, unit, tuple(known))


def _given_unit(written: str) -> str:
    unit = unit_named(written)
    if unit is None:
        raise InputError(f'"{written}" is no unit that clintemp reads: give --unit as in mg/dL, mmol/L or %.')
    return unit


def _default_unit(store: Store, criterion: Criterion, sought: Sought, known: list[str]) -> str | None:
    """That of the concepts named, or else of the values found, or else the one that most are written in."""
    if known and len(known) == len(sought.labels):
        return _shared_unit(known)
    counts: Counter[tuple[str, str | None]] = Counter()
    for partition in store.partitions:
        values = read_values(store, partition, sought, criterion).originals
        for row in values.group_by(["concept", "unit"]).aggregate([("number", "count")]).to_pylist():
            counts[row["concept"], row["unit"]] += row["number_count"]
    if found := {concept for concept, _ in counts if scales_of(concept)}.union(known):
        return _shared_unit(found)
    written: Counter[str | None] = Counter()
    for (_, unit), count in counts.items():
        written[unit] += count
    return min(written, key=lambda unit: (-written[unit], unit or ""), default=None)


def _shared_unit(concepts: Collection[str]) -> str | None:
    units = {standard_unit(concept) for concept in concepts}
    if len(units) > 1:
        listed = ", ".join(sorted(unit or "none" for unit in units)[:5])
        raise InputError(f"These tests have different units ({listed}): name one test, or give --unit.")
    return units.pop()
