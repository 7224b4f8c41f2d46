"""One set of bounds for a group of mentions."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clintemp.annotate.facts.bounds import ACUTE_DAYS
from clintemp.core.arrays import Array, Days
from clintemp.core.labels import Course, DateBasis
from clintemp.timeline.kinship import Kinship
from clintemp.timeline.rows import Mentions

_WEEK = 6
"""From its first day to its last."""
_COUNTED = (DateBasis.RELATIVE_DATE, DateBasis.DURATION)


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

    def of_those(self, kept: Array) -> "Groups":
        """The groups of the kept mentions, in the same order."""
        left = self.any(kept)
        return Groups((np.cumsum(left) - 1)[self.of[kept]], int(left.sum()))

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
    earliest, latest, of = mentions.start_earliest, mentions.start_latest, groups.of
    # What two notes had already recorded did not begin after them: such a date is a later sighting's.
    second_note = groups.least(mentions.note_date, mentions.note != mentions.note[groups.first()][of])
    outvoted = mentions.has_onset & (earliest > second_note[of])
    onset = mentions.has_onset & ~outvoted
    vague = latest - earliest > _WEEK
    seen = groups.least(latest)
    first_seen = latest == seen[of]
    # "Three years ago" is rounded, so it gives way to what another note dates earlier.
    rounded = onset & vague & np.isin(mentions.basis, _COUNTED) & ~first_seen & np.isfinite(latest)
    earliest = earliest - np.where(rounded, latest - earliest, 0) // 2
    # A start that is only implied comes from the first sighting: later notes see the thing go on.
    implied = (earliest <= seen[of]) & (first_seen | (latest - earliest > ACUTE_DAYS))
    lower = groups.most(earliest, onset | (implied & ~groups.any(onset & ~vague)[of]))
    conflict = lower > seen
    covering = np.minimum(groups.least(earliest, onset), groups.most(earliest, first_seen))
    lower = np.where(conflict, covering, lower)
    upper = np.where(conflict, groups.most(latest, onset | first_seen), seen)

    lasted = np.maximum(groups.most(mentions.end_earliest), lower)
    overtaken = mentions.end_latest < np.maximum(lasted, upper)[of]
    ended = groups.least(mentions.end_latest, ~overtaken)

    shaping = (earliest == lower[of]) & (np.isfinite(earliest) | first_seen)
    basis = np.minimum(groups.least(mentions.basis, shaping), DateBasis.NONE).astype(np.int64)
    stopped = overtaken & (mentions.course == Course.CHRONIC) & (mentions.end_earliest == mentions.end_latest)
    return Entries(lower, upper, lasted, ended, basis, conflict | groups.any(stopped | outvoted))


def most_specific(mentions: Mentions, groups: Groups, kinship: Kinship) -> Array:
    """The mention that names each group: a listed concept before a phrase, and then the narrowest."""
    rank = np.where(mentions.is_listed, 1 + kinship.depth[mentions.concept], 0)
    rank = np.where(mentions.is_filler, -1, rank)
    return groups.first(rank == groups.most(rank)[groups.of])


def found_under(mentions: Mentions, groups: Groups, named: Array, concepts: list[str]) -> pa.Array:
    """Each entry's broader concepts, and then its other mentions' listed ones, so that a join hides none."""
    own = mentions.concept[named]
    others = mentions.is_listed & (mentions.concept != own[groups.of])
    pairs = (groups.of << 32 | mentions.concept)[others]
    chains: dict[int, str] = {}
    for pair in pairs[np.sort(np.unique(pairs, return_index=True)[1])].tolist():
        group = pair >> 32
        chains[group] = f"{chains.get(group) or concepts[own[group]]}|{concepts[pair & 0xFFFFFFFF]}"
    which = own.copy()
    which[list(chains)] = len(concepts) + np.arange(len(chains))
    spelt = [concept.partition("|")[2] for concept in concepts]
    spelt += ["|".join([*filter(None, dict.fromkeys(chain.split("|")))][1:]) for chain in chains.values()]
    return pa.array([chain or None for chain in spelt], pa.string()).take(which)
