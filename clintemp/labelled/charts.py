"""A chart: one patient's notes, with every fact of their history marked."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from clintemp.core.labels import FactKind, Standing
from clintemp.core.note import Note


class Interval(NamedTuple):
    """Inclusive days since 1970-01-01. An open side is infinite."""

    earliest: float = -inf
    latest: float = inf

    def meets(self, other: "Interval") -> bool:
        return self.earliest <= other.latest and other.earliest <= self.latest


@dataclass(frozen=True, repr=False)
class Fact:
    is_key: bool
    kind: FactKind
    name: str
    known_start: Interval
    known_end: Interval
    """What a careful reader of all the notes can tell."""
    start: Interval
    end: Interval
    """The true day where the chart's author gives one, and else what the reader can tell."""
    is_ongoing: bool


class ChartMark(NamedTuple):
    note: int
    """A position in the chart's notes."""
    start: int
    end: int
    standing: Standing
    fact: int = -1
    """For a mention of a fact, its position in the chart's facts."""
    details: tuple[str, ...] = ()
    """A drug's action, dose, route and frequency, or a measurement's name and values, as they are written."""
    indication: int = -1
    stop_reason: int = -1
    """The facts that the text says a drug was given for, and stopped for."""


@dataclass(frozen=True, repr=False)
class Chart:
    facts: list[Fact]
    notes: list[Note]
    marks: list[ChartMark]
    corpus: str = ""
    split: str = ""

    @property
    def patient_id(self) -> str:
        return self.notes[0].patient_id
