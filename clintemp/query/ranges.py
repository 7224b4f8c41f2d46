"""Whether a value lies in a range: on every reading of it, on some, or on none."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from clintemp.vocabulary.quantities import Scale, plausible_readings, scales_of, standard_unit, to_standard


class Value(NamedTuple):
    """Columns of `measurements`."""

    concept: str
    number: float
    second_number: float | None
    comparator: str | None
    unit: str | None
    standard_number: float | None


class Fit(NamedTuple):
    may_fit: bool
    doubt: str | None = None
    """Why it is not certain that the value fits."""


class _Reading(NamedTuple):
    """The numbers that a value covers, in one unit."""

    low: float
    high: float
    is_low_open: bool = False
    is_high_open: bool = False


@dataclass(frozen=True)
class Range:
    """Both ends count."""

    at_least: float | None
    at_most: float | None
    unit: str | None
    tests: tuple[str, ...] = ()
    """Those that were named. Their units also serve a narrower test that is not reported in `unit`."""

    def __str__(self) -> str:
        ends = {"at least": self.at_least, "at most": self.at_most}
        words = " and ".join(f"{name} {end:.10g}" for name, end in ends.items() if end is not None)
        return f"{words} {self.unit or '(no unit)'}"

    def fit(self, value: Value) -> Fit:
        if value.unit == self.unit:
            return self._fit_of([_reading(value.number, value.second_number, value.comparator)])
        standard, readings = self._in_standard_unit(value.concept), _standard_readings(value)
        if not (standard and readings):
            return Fit(True, "unit differs" if value.unit else "unit unknown")
        return standard._fit_of(readings)

    def _in_standard_unit(self, concept: str) -> "Range | None":
        unit = standard_unit(concept)
        for test in (concept, *self.tests):
            scales = {scale.unit: scale for scale in scales_of(test)}
            if self.unit in scales and unit in scales:
                at_least, at_most = (
                    _convert(end, scales[self.unit], scales[unit]) for end in (self.at_least, self.at_most)
                )
                return Range(at_least, at_most, unit)
        return None

    def _fit_of(self, readings: list[_Reading]) -> Fit:
        least = -inf if self.at_least is None else self.at_least
        most = inf if self.at_most is None else self.at_most
        inside = [least <= reading.low and reading.high <= most for reading in readings]
        outside = [_is_outside(reading, least, most) for reading in readings]
        if all(inside) or all(outside):
            return Fit(all(inside))
        # Where no reading settles it, knowing the unit would not help.
        return Fit(True, "unit unknown" if any(inside) or any(outside) else "value uncertain")


def _convert(number: float | None, source: Scale, target: Scale) -> float | None:
    if number is None:
        return None
    # Rounded as standard numbers are, so that a value equal to a limit stays equal to it.
    return float(f"{(source.to_standard(number) - target.offset) / target.factor:.6g}")


def _is_outside(reading: _Reading, least: float, most: float) -> bool:
    is_below = reading.high < least or (reading.high == least and reading.is_high_open)
    is_above = reading.low > most or (reading.low == most and reading.is_low_open)
    return is_below or is_above


def _reading(number: float, top: float | None, comparator: str | None) -> _Reading:
    low, high = sorted((number, number if top is None else top))
    if comparator in ("<", "<="):
        # "<0.01" is under a limit of detection, and so not negative.
        return _Reading(0 if high > 0 else -inf, high, is_high_open=comparator == "<")
    if comparator in (">", ">="):
        return _Reading(low, inf, is_low_open=comparator == ">")
    return _Reading(low, high)


def _standard_readings(value: Value) -> list[_Reading]:
    """One for each unit that the value may be in."""
    known = value.standard_number
    numbers = _standard_numbers(value, value.number) if known is None else [known]
    if value.second_number is None:
        return [_reading(number, None, value.comparator) for number in numbers]
    tops = _standard_numbers(value, value.second_number)
    return [
        _reading(number, min((top for top in tops if top >= number), default=inf), value.comparator)
        for number in numbers
    ]


def _standard_numbers(value: Value, number: float) -> list[float]:
    if value.unit is None:
        return plausible_readings(value.concept, number)
    converted = to_standard(value.concept, number, value.unit)
    return [] if converted is None else [converted]
