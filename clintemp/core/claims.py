"""What each mention says of its fact: the columns of `events` that timelines are built from."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from clintemp.core.arrays import Array, Days
from clintemp.core.labels import DateBasis, FactKind, Standing
from clintemp.core.tables import date_column, days_of, label_column, labels_of

ACTIONS = ("started", "stopped", "held", "changed")
JUDGEMENTS = (
    "key",
    "alias",
    "brief",
    "new",
    "recent",
    "since_admission",
    "by_admission",
    "current",
    "ended",
    *ACTIONS,
)
"""The yes-or-no questions asked of each mention. The schema of `events` spells them out."""
OF_DRUGS = ("current_on_admission", "ended_by_admission")
"""And those asked of drugs alone."""
_PROBABILITIES = ("fact", "minor", *JUDGEMENTS, *OF_DRUGS)


class Bound(IntEnum):
    START_EARLIEST, START_LATEST, END_EARLIEST, END_LATEST = range(4)

    @property
    def column(self) -> str:
        return self.name.lower()

    @property
    def is_of_start(self) -> bool:
        return self in (Bound.START_EARLIEST, Bound.START_LATEST)

    @property
    def side(self) -> int:
        """0 for an earliest day, and 1 for a latest."""
        return self % 2

    @property
    def opposite(self) -> "Bound":
        """The other side of the same start or end."""
        return Bound(self + self.sign)

    @property
    def sign(self) -> int:
        """Multiplied by this, a tighter bound is a greater number."""
        return -1 if self.side else 1


class Offer(NamedTuple):
    """For each mention, a day that it offers as one of its fact's bounds. NaN where it has none."""

    day: Days
    probability: Array
    basis: Array | int


@dataclass(frozen=True, repr=False)
class Claims:
    """One entry a mention."""

    standing: Array
    fact_kind: Array
    fact: Array
    minor: Array
    key: Array
    alias: Array
    brief: Array
    new: Array
    recent: Array
    since_admission: Array
    by_admission: Array
    current: Array
    ended: Array
    started: Array
    stopped: Array
    held: Array
    changed: Array
    current_on_admission: Array
    ended_by_admission: Array
    today: Days
    admission: Days
    """NaN where the note has no date, or is in no known stay."""
    stated: Array
    stated_probability: Array
    """A row for each `Bound`: the day that the note's times give for it (NaN with none), and how likely that is."""
    start_basis: Array

    def offers(self, bound: Bound) -> list[Offer]:
        """Always the same sources in the same order, which stored models depend on."""

        def stated(of: Bound, basis: Array | int) -> Offer:
            return Offer(self.stated[of], self.stated_probability[of], basis)

        def today(probability: Array) -> Offer:
            return Offer(self.today, probability, DateBasis.NOTE_DATE)

        def admission(probability: Array) -> Offer:
            return Offer(self.admission, probability, DateBasis.STAY)

        match bound:
            case Bound.START_EARLIEST:
                return [stated(bound, self.start_basis), today(self.new), admission(self.since_admission)]
            case Bound.START_LATEST:
                recorded, ended = today(np.ones_like(self.fact)), stated(Bound.END_LATEST, DateBasis.LINK)
                return [stated(bound, self.start_basis), recorded, admission(self.by_admission), ended]
            case Bound.END_EARLIEST:
                return [
                    stated(bound, DateBasis.DATE),
                    today(self.current),
                    admission(self.current_on_admission),
                ]
        return [
            stated(bound, DateBasis.DATE),
            today(self.ended),
            today(self.stopped),
            admission(self.ended_by_admission),
        ]

    def columns(self) -> dict[str, pa.Array]:
        return {
            "standing": label_column(Standing, self.standing),
            "fact_kind": label_column(FactKind, self.fact_kind),
            **{f"{name}_probability": _rounded(getattr(self, name)) for name in _PROBABILITIES},
            "admission_date": date_column(self.admission),
            **{f"stated_{bound.column}": date_column(self.stated[bound]) for bound in Bound},
            **{f"{bound.column}_probability": _rounded(self.stated_probability[bound]) for bound in Bound},
            "stated_start_basis": label_column(DateBasis, self.start_basis),
        }

    @classmethod
    def read(cls, events: pa.Table) -> Self:
        def probability(name: str) -> Array:
            return events[f"{name}_probability"].fill_null(0).to_numpy()

        return cls(
            standing=labels_of(events["standing"], Standing),
            fact_kind=labels_of(events["fact_kind"], FactKind),
            **{name: probability(name) for name in _PROBABILITIES},
            today=days_of(events["note_date"], np.nan),
            admission=days_of(events["admission_date"], np.nan),
            stated=np.array([days_of(events[f"stated_{bound.column}"], np.nan) for bound in Bound]),
            stated_probability=np.array([probability(bound.column) for bound in Bound]),
            start_basis=labels_of(events["stated_start_basis"], DateBasis),
        )


def _rounded(probability: Array) -> pa.Array:
    return pa.array(np.round(probability, 2).astype(np.float32))
