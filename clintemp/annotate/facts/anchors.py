"""The dates, lengths and ages in a note that can date a mention, and which mentions each may date."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from clintemp.annotate.facts.ages import at_age, find_ages
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.lines import lines_of
from clintemp.core.arrays import Array, last_at_or_before, ranges, run_starts, take, to_days
from clintemp.core.hashing import join
from clintemp.core.labels import DateBasis, Section, TimeBin, TimeClass

_FIRST_DAY, _LAST_DAY = to_days([date.min, date.max])
_EACH_SIDE = 3
_SENTENCES_AHEAD = 2
_TOLD_AT_ADMISSION = (Section.CHIEF_COMPLAINT, Section.PRESENT_ILLNESS)
_OPENS_LINE = 3
"""In tokens: how far into a line a date may stand and still head the lines below."""


class Anchors(NamedTuple):
    """One entry an anchor, in text order."""

    first: Array
    last: Array
    """Tokens."""
    time: Array
    """Its position among the times; -1 for an age."""
    basis: Array
    opening: Array
    closing: Array
    """Earliest and latest days, a row an anchor. They differ for a range, such as "2014-2019"."""

    def at(self, index: Array) -> "Anchors":
        return Anchors(*(column[index] for column in self))


def find_anchors(reading: Reading) -> Anchors:
    found = Anchors(*map(np.concatenate, zip(_of_times(reading), _of_ages(reading), strict=True)))
    days = np.hstack([found.opening, found.closing])
    usable = np.flatnonzero(((days >= _FIRST_DAY) & (days <= _LAST_DAY)).all(axis=1))
    return found.at(usable[np.argsort(found.first[usable], kind="stable")])


def _of_times(reading: Reading) -> Anchors:
    """A length counts back from the day on which the note speaks, and runs up to that day."""
    batch, times, values = reading.batch, reading.times, reading.times.values
    dates, note = batch.dates, batch.tokens.note[times.first]
    is_summary = dates.note[note] >= dates.discharge[note]
    recalled = is_summary & np.isin(batch.section[times.first], _TOLD_AT_ADMISSION)
    speaking_day = np.where(recalled, np.fmin(dates.admission[note], dates.note[note]), dates.note[note])
    counted_back = np.column_stack([speaking_day - values.max_days, speaking_day - values.min_days])

    is_length = (times.time_class == TimeClass.DURATION)[:, None]
    opening = np.column_stack([values.earliest, np.fmin(values.latest, values.first_latest)])
    closing = np.column_stack([np.fmax(values.earliest, values.last_earliest), values.latest])
    basis = np.where(values.is_relative, DateBasis.RELATIVE_DATE, DateBasis.DATE)
    return Anchors(
        times.first,
        times.last,
        np.arange(len(times)),
        np.where(is_length[:, 0], DateBasis.DURATION, basis),
        np.where(is_length, counted_back, opening),
        np.where(is_length, speaking_day[:, None], closing),
    )


def _of_ages(reading: Reading) -> Anchors:
    batch = reading.batch
    is_remote = reading.events.time_bin == TimeBin.WAY_BEFORE_ADMISSION
    token, youngest, oldest = find_ages(batch.tokens, reading.names.phrase.last[is_remote])
    days = at_age(batch.dates.birth[batch.tokens.note[token]], youngest, oldest)
    return Anchors(token, token, np.full(len(token), -1), np.full(len(token), DateBasis.AGE), days, days)


@dataclass
class Candidates:
    """Pairs of a mention and an anchor, by mention."""

    reading: Reading
    anchors: Anchors
    mention: Array
    anchor: Array
    judged: Mapping[str, Array]
    """For each event of the reading: its `fact_kind`, and the probability of each of `JUDGEMENTS`."""

    def __len__(self) -> int:
        return len(self.mention)


def pair_with_anchors(reading: Reading, mentions: Array, judged: Mapping[str, Array]) -> Candidates:
    """Each of these events with the anchors around it, the last dated line above it, and the note's first date."""
    batch, anchors, at = reading.batch, find_anchors(reading), reading.events.last[mentions]
    lines, note = lines_of(batch), reading.note[mentions]
    following = np.searchsorted(anchors.first, at)
    first_of_note = np.searchsorted(anchors.first, batch.note_bounds[note])
    limit = np.minimum(
        batch.sentence_bounds.take(batch.sentence[at] + 1 + _SENTENCES_AHEAD, mode="clip"),
        batch.note_bounds[note + 1],
    )
    start = np.maximum(following - _EACH_SIDE, first_of_note)
    near, anchor = ranges(start, np.minimum(following + _EACH_SIDE, np.searchsorted(anchors.first, limit)))

    opens_line = anchors.first - lines.opening[lines.line[anchors.first]] <= _OPENS_LINE
    dated_line = take(last_at_or_before(opens_line), following - 1, -1)
    keys = [near << 32 | anchor]
    for other in (dated_line, first_of_note):
        wanted = np.flatnonzero((other >= first_of_note) & (other < start))
        keys.append(wanted << 32 | other[wanted])
    pairs = np.sort(np.concatenate(keys))
    mention, anchor = mentions[pairs >> 32], pairs & 0xFFFFFFFF
    kept = _worth_asking(reading, anchors.at(anchor), mention)
    return Candidates(reading, anchors, mention[kept], anchor[kept], judged)


def _worth_asking(reading: Reading, anchors: Anchors, mention: Array) -> Array:
    """The positions of the pairs that may say something new, in order."""
    batch, head, today = reading.batch, reading.events.last[mention], reading.today[mention]
    sentences_on = batch.sentence[anchors.first] - batch.sentence[head]
    day = anchors.opening[:, 0]
    # A length or an age dates only what stands by it, and the note's own day is asked of every mention anyway.
    reaches = (anchors.basis <= DateBasis.RELATIVE_DATE) & (day != today)
    at = np.flatnonzero((reaches | (sentences_on == 0) | (sentences_on == 1)) & ~(day > today))
    # Of several that give the same days, the nearest speaks for all.
    days = join(*(column[at].astype(np.int64) for column in (day, anchors.closing[:, 1])))
    at_days = mention[at] << 32 | days
    order = np.lexsort((np.abs(anchors.first - head)[at], sentences_on[at] != 0, at_days))
    return np.sort(at[order[run_starts(at_days[order])]])
