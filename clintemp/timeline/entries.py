"""One set of bounds for a group of mentions."""

from dataclasses import dataclass

import numpy as np

from clintemp.arrays import Array, Days
from clintemp.labels import Course, DateBasis
from clintemp.timeline.rows import Mentions


@dataclass(frozen=True)
class Groups:
    """Reduces an array with one entry a mention to one with an entry a group."""

    of: Array
    count: int

    @classmethod
    def led_by(cls, label: Array) -> "Groups":
        """Mentions with the same label, which is under their number. Groups go by their first mentions."""
        first = cls(label, len(label)).first()[label]
        leads = first == np.arange(len(label))
        return cls((np.cumsum(leads) - 1)[first], int(leads.sum()))

    def least(self, values: Array, where: Array | bool = True) -> Days:
        found = np.full(self.count, np.inf)
        np.minimum.at(found, self.of, np.where(where, values, np.inf))
        return found

    def most(self, values: Array, where: Array | bool = True) -> Days:
        return -self.least(-values.astype(np.float64), where)

    def any(self, where: Array) -> Array:
        return np.bincount(self.of[where], minlength=self.count) > 0

    def first(self, where: Array | bool = True) -> Array:
        """len(self.of) where there is none."""
        return np.minimum(self.least(np.arange(len(self.of)), where), len(self.of)).astype(np.int64)


@dataclass(frozen=True, repr=False)
class Entries:
    """Unbounded days are infinite."""

    start_earliest: Days
    start_latest: Days
    end_earliest: Days
    end_latest: Days
    basis: Array
    conflict: Array


def combine(mentions: Mentions, groups: Groups) -> Entries:
    """The bounds that all the mentions allow or, where they disagree, bounds that cover them."""
    earliest, latest, onset = mentions.start_earliest, mentions.start_latest, mentions.has_onset
    of = groups.of
    width = latest - earliest
    seen = groups.least(latest)
    first_seen = latest == seen[of]
    # A start that is only implied counts when nothing earlier is known: later notes see it go on.
    implied = ~onset & (earliest <= seen[of]) & (first_seen | (width > 7))
    # "Three years ago" is rounded, so it gives way to a date that it nearly meets.
    rounded = onset & np.isin(mentions.basis, (DateBasis.RELATIVE_DATE, DateBasis.DURATION)) & (width >= 6)
    give = np.where(rounded, width, 0) // 2
    stated = groups.most(np.where(earliest > seen[of], earliest - give, earliest), onset)
    hinted = groups.most(earliest, implied)
    lower = np.where(groups.any(onset & (width <= 6)), stated, np.maximum(stated, hinted))
    conflict = lower > seen
    disputing = onset | first_seen
    covering = np.minimum(groups.least(earliest, onset), groups.most(earliest, first_seen))
    lower = np.where(conflict, covering, lower)
    upper = np.where(conflict, groups.most(latest, disputing), seen)

    lasted = np.maximum(groups.most(mentions.end_earliest), lower)
    overtaken = mentions.end_latest < np.maximum(lasted, upper)[of]
    ended = groups.least(mentions.end_latest, ~overtaken)

    shaping = (earliest == lower[of]) & (np.isfinite(earliest) | first_seen)
    basis = np.minimum(groups.least(mentions.basis, shaping), DateBasis.NONE).astype(np.int64)
    stopped = overtaken & (mentions.course == Course.CHRONIC) & (mentions.end_earliest == mentions.end_latest)
    return Entries(lower, upper, lasted, ended, basis, conflict | groups.any(stopped))
