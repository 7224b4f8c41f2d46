"""What a time expression says, before any anchor is applied."""

from dataclasses import dataclass
from enum import Enum, auto


class Unit(Enum):
    """With its mean length in days."""

    SECOND = 1 / 86400
    MINUTE = 1 / 1440
    HOUR = 1 / 24
    DAY = 1.0
    WEEK = 7.0
    MONTH = 30.4375
    YEAR = 365.25
    DECADE = 3652.5


class Anchor(Enum):
    NOTE = auto()
    STORY = auto()
    """The point that the narrative has reached, or the event named next: "later", "before admission"."""
    ADMISSION = auto()
    OPERATION = auto()
    UNSTATED = auto()


@dataclass(frozen=True, slots=True)
class Calendar:
    """A date, or as much of one as is written."""

    year: int | None = None
    """Under 100 when the century is not written."""
    month: int | None = None
    day: int | None = None
    months: int = 1
    """How many months it covers from `month`: more than one for a season or part of a year."""
    season: str = ""
    part: str = ""
    """early, mid or late."""
    step: int | None = None
    """-1 for last, 0 for this, 1 for next."""
    year_step: int | None = None
    """The same, said of the year: "March of last year"."""
    in_story: bool = False
    """Its year is that of the date last told: "that April"."""


@dataclass(frozen=True, slots=True)
class Decade:
    year: int


@dataclass(frozen=True, slots=True)
class Range:
    start: Calendar
    end: Calendar


@dataclass(frozen=True, slots=True)
class Weekday:
    day: int
    """Monday is 0."""
    step: int | None = None


@dataclass(frozen=True, slots=True)
class Period:
    """The calendar day, week, month or year some steps from the anchor's: "yesterday", "next month"."""

    unit: Unit
    step: int
    anchor: Anchor = Anchor.NOTE
    overnight: bool = False
    """It runs on into the next day."""


@dataclass(frozen=True, slots=True)
class Amount:
    """A length of time. With a sign, the time that far from an anchor."""

    low: float
    high: float
    unit: Unit
    sign: int = 0
    anchor: Anchor = Anchor.UNSTATED
    up_to: bool = False
    """Any time as far as that: "the next two weeks"."""
    vague: bool = False
    """No number is written: "a few days"."""


@dataclass(frozen=True, slots=True)
class CountedDay:
    """ "HD 3", "POD 2", "day 5"."""

    number: int
    anchor: Anchor


@dataclass(frozen=True, slots=True)
class Then:
    """ "That time": the date last told, whatever its precision."""


@dataclass(frozen=True, slots=True)
class Clock:
    """A time of day, with no day."""


@dataclass(frozen=True, slots=True)
class Frequency:
    value: str | None


@dataclass(frozen=True, slots=True)
class Reference:
    """TIMEX3's PAST_REF, PRESENT_REF or FUTURE_REF."""

    value: str


@dataclass(frozen=True, slots=True)
class Redacted:
    """A date that de-identification removed."""


Expression = (
    Calendar
    | Decade
    | Range
    | Weekday
    | Period
    | Amount
    | CountedDay
    | Then
    | Clock
    | Frequency
    | Reference
    | Redacted
)


def iso_duration(count: float, unit: Unit) -> str:
    if unit == Unit.DECADE:
        return f"P{count * 10:g}Y"
    return f"P{'T' if unit.value < 1 else ''}{count:g}{unit.name[0]}"
