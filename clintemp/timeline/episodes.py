"""Chains the mentions of one concept, in order of time, into episodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.core.arrays import Array, Days, last_at_or_before, run_starts, shift
from clintemp.core.labels import Course, Kind, Side, TimeBin
from clintemp.timeline.rows import Mentions

# In days, for each sort of thing: problem, test, procedure, other, drug.
_PLACED = np.array([45, 1, 14, 1, 14])
"""A start that is known this well places a mention."""
SILENCE = np.array([60, 0, 21, 1, 45])
"""An episode is over when nothing tells of it for longer."""
SLACK = np.array([7, 0, 2, 1, 21])
"""Stated starts that lie further apart are different episodes."""
LINGERING = 550
"""The silence that a lingering problem outlasts."""
_PAUSE = 30
"""A standing drug that was stopped for longer is started afresh."""
SPAN = 2**23
"""Over twice the calendar's days, so that a key and a day fit in one number."""

Edges = tuple[Array, Array]
"""Pairs of mentions of one thing."""


def on_one_line(key: Array, day: Days) -> Array:
    return key * SPAN + np.clip(day + SPAN // 2, 0, SPAN - 1).astype(np.int64)


def _most_so_far(starts: Array, day: Days) -> Days:
    """The latest of the days before each, within its run."""
    run = np.cumsum(starts)
    latest = np.maximum.accumulate(on_one_line(run, day)) - run * SPAN
    return shift(np.where(shift(starts, 1, False) | (latest == 0), -np.inf, latest - SPAN // 2), -1, -np.inf)


@dataclass(repr=False)
class Episodes:
    """Arrays have one entry a mention."""

    mentions: Mentions

    @cached_property
    def _key(self) -> Array:
        return np.unique(self.mentions.patient << 32 | self.mentions.concept, return_inverse=True)[1]

    @cached_property
    def kind(self) -> Array:
        """A concept has one kind for a patient, whatever the model made of each mention."""
        votes = np.bincount(self._key * len(Kind) + self.mentions.kind, minlength=len(self._key) * len(Kind))
        return votes.reshape(-1, len(Kind)).argmax(axis=1)[self._key]

    @cached_property
    def sort(self) -> Array:
        return np.where(self.mentions.is_drug, len(Kind), self.kind)

    @cached_property
    def standing(self) -> Array:
        return (self.mentions.course == Course.CHRONIC) | (self.mentions.course == Course.ONCE)

    @cached_property
    def _narrow(self) -> Array:
        return self.mentions.start_latest - self.mentions.start_earliest <= _PLACED[self.sort]

    @cached_property
    def placed(self) -> Array:
        """Its start is well known, or it is an episode that is seen to go on."""
        mentions = self.mentions
        remote = mentions.time_bin == TimeBin.WAY_BEFORE_ADMISSION
        going_on = (mentions.end_earliest >= mentions.start_latest) & ~remote
        episode = (self.kind == Kind.PROBLEM) & (mentions.course == Course.EPISODIC)
        return self._narrow | (going_on & (episode | mentions.has_onset))

    @cached_property
    def dated(self) -> Array:
        """Its earliest start is stated or is a stay's, and so can rule an episode out."""
        mentions = self.mentions
        of_stay = np.isfinite(mentions.start_earliest) & (mentions.time_bin >= TimeBin.ON_ADMISSION)
        return mentions.has_onset | (of_stay & ~self.placed)

    @cached_property
    def recalled(self) -> Array:
        """A lingering problem, with nothing to say that it is a fresh one."""
        mentions = self.mentions
        return mentions.lingers & ~self._narrow & ~mentions.has_onset & ~mentions.is_repeat

    @cached_property
    def until(self) -> Days:
        """The last day on which it may have been seen to hold."""
        return np.maximum(self.mentions.start_latest, self.mentions.end_earliest)

    def _in_order(self, chosen: Array, part: Array | int = 0) -> tuple[Array, Array]:
        """The chosen mentions by concept, side and start, and where each concept or side begins."""
        at = np.flatnonzero(chosen)
        key = ((self._key * len(Side) + self.mentions.side) * 2 + part)[at]
        order = np.argsort(on_one_line(key, self.mentions.start_latest[at]), kind="stable")
        return at[order], run_starts(key[order])

    def chain_standing(self) -> Edges:
        """A chronic illness is one entry. So is a standing drug, until it is stopped and started again."""
        mentions = self.mentions
        at, starts = self._in_order(self.standing)
        earliest, ended = mentions.start_earliest[at], mentions.end_latest[at]
        stopped = _most_so_far(starts, np.where(np.isfinite(ended), ended, -np.inf))
        again = (
            np.isfinite(stopped) & (stopped >= _most_so_far(starts, earliest)) & (earliest > stopped + _PAUSE)
        )
        again &= (self.kind[at] == Kind.TREATMENT) & (mentions.course[at] == Course.CHRONIC)
        return at, at[last_at_or_before(starts | again)]

    def chain_placed(self) -> Edges:
        mentions = self.mentions
        at, starts = self._in_order(self.placed & ~self.standing)
        sort, earliest, latest = self.sort[at], mentions.start_earliest[at], mentions.start_latest[at]
        narrow, onset = self._narrow[at], mentions.has_onset[at]
        silence = np.where(self.recalled[at], LINGERING, SILENCE[sort])
        starts |= np.where(narrow | onset, earliest, latest) > _most_so_far(starts, self.until[at]) + silence
        onset |= mentions.is_repeat[at] & narrow
        begun = latest[shift(last_at_or_before(starts | onset), -1)]
        return at, at[last_at_or_before(starts | (onset & (earliest > begun + SLACK[sort])))]

    def chain_vague(self, chosen: Array) -> Edges:
        """Those whose starts can be the same. "A second stroke" is not the first."""
        mentions = self.mentions
        at, starts = self._in_order(chosen, mentions.is_repeat & ~mentions.has_onset)
        apart = self.dated[at] & (mentions.start_earliest[at] > shift(mentions.start_latest[at], -1))
        return at, at[last_at_or_before(starts | apart)]
