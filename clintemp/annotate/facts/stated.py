"""The dates, durations and ages that a note states for each mention."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from clintemp.annotate.facts.wording import Wording
from clintemp.annotate.mentions import Links, Times
from clintemp.core.arrays import Array, Days, take, to_days
from clintemp.core.labels import DocTimeRel, Kind, Relation, TimeBin, TimeClass

FIRST_DAY, _LAST_DAY = to_days([date.min, date.max])
SURE_LINK = 0.7
"""What a link needs if it passes over another event, leaves its sentence or orders two events."""


class Window(NamedTuple):
    """Inclusive days. NaN is unbounded."""

    first: Days
    last: Days

    @property
    def known(self) -> Array:
        return ~(np.isnan(self.first) & np.isnan(self.last))

    def replaced(self, where: Array, other: "Window") -> "Window":
        return Window(np.where(where, other.first, self.first), np.where(where, other.last, self.last))

    def on_calendar(self) -> "Window":
        """A count that leads off the calendar bounds nothing."""
        return Window(*(np.where((days < FIRST_DAY) | (days > _LAST_DAY), np.nan, days) for days in self))

    def at(self, index: Array) -> "Window":
        return Window(take(self.first, index, np.nan), take(self.last, index, np.nan))


@dataclass(frozen=True)
class Stated:
    """For each event, the time expression that plays each part; -1 where none does."""

    within: Array
    begins: Array
    ends: Array
    lasts: Array
    after: Array
    before: Array


def best_partner(count: int, subject: Array, partner: Array, confidence: Array) -> Array:
    """For each of `count` events, the other end of its likeliest link; -1 where it has none."""
    order = np.lexsort((partner, confidence))
    found = np.full(count, -1)
    found[subject[order]] = partner[order]
    return found


def _either(first: Array, second: Array) -> Array:
    return np.where(first >= 0, first, second)


def state_times(wording: Wording, times: Times, links: Links, days: Window) -> Stated:
    """Reads the links in the light of prepositions and of words such as "stopped". `days` are the times'."""
    events, batch, count = wording.events, wording.batch, len(wording.events)
    is_length = times.time_class == TimeClass.DURATION
    usable = np.where(is_length, ~np.isnan(times.values.max_days), days.known)
    event, time = np.minimum(links.source, links.target), np.maximum(links.source, links.target) - count
    at = np.flatnonzero((time >= 0) & (event < count))
    beside = batch.sentence[events.last[event[at]]] == batch.sentence[times.first[time[at]]]
    at = at[usable[time[at]] & (beside | (links.confidence[at] >= SURE_LINK))]
    # In "s/p splenectomy, fever since Monday" the date is the fever's.
    past = (events.time_bin == TimeBin.WAY_BEFORE_ADMISSION) | wording.is_old
    past |= wording.is_cited & (events.kind == Kind.TREATMENT) & (events.time_bin < TimeBin.ON_ADMISSION)
    doubtful = (links.confidence[at] < SURE_LINK) | past[event[at]]
    at = at[~(doubtful & wording.stands_between(event[at], times.first[time[at]]))]
    event, time, relation, confidence = event[at], time[at], links.relation[at], links.confidence[at]

    def linked(kept: Array) -> Array:
        return best_partner(count, event[kept], time[kept], confidence[kept])

    def dated(*relations: Relation) -> Array:
        return np.isin(relation, relations) & ~is_length[time]

    within = linked(dated(Relation.CONTAINS, Relation.OVERLAP))
    begins, ends = linked(dated(Relation.BEGINS_ON)), linked(dated(Relation.ENDS_ON))
    earlier = links.source[at] < count
    before, after = linked(dated(Relation.BEFORE) & earlier), linked(dated(Relation.BEFORE) & ~earlier)
    # The linker misses about half of the dates, and one that stands next to an event is mostly its own.
    unlinked = linked(~is_length[time]) < 0
    within = np.where(unlinked, wording.time_beside(times, days.known & ~is_length), within)

    lead = times.first - 1
    lead = lead - batch.tokens.among("about around approximately approx ~ roughly")[lead]

    def led_by(words: str) -> Array:
        return np.where(take(batch.tokens.among(words)[lead], within, False), within, -1)

    begins, ends = _either(begins, led_by("since")), _either(ends, led_by("until till through"))
    before, after = _either(before, led_by("before by")), _either(after, led_by("after"))
    # "On 27 January, eleven days after his transfusion": the date is of what followed.
    follows = (within >= 0) & (take(times.first, within) < wording.precedent_cue)
    before = _either(before, np.where(follows, within, -1))
    begins = _either(begins, np.where(within < 0, _since_then(wording, times, days.known & ~is_length), -1))
    within = np.where((within == before) | (within == after), -1, within)

    started, stopped = wording.start_cue >= 0, wording.stop_cue >= 0
    of_start, of_stop = (
        take(_either(begins, within), take(wording.event_at, cue, -1), -1)
        for cue in (wording.start_cue, wording.stop_cue)
    )
    # "Off prednisone since May" dates its end.
    ends = _either(
        ends,
        np.where(stopped & ~started & take(batch.tokens.among("since")[lead], begins, False), begins, -1),
    )
    # "Started in May and stopped in June": each verb has its own date.
    ends = _either(ends, _either(of_stop, np.where(stopped & ~started, within, -1)))
    begins = _either(begins, _either(np.where(started & (within != ends), within, -1), of_start))
    is_range = take(~np.isnan(times.values.first_latest), begins, False)
    begins = np.where(stopped & ~started & (begins == ends) & ~is_range, -1, begins)
    lasts = np.where(events.doc_time_rel == DocTimeRel.AFTER, -1, linked(is_length[time]))
    return Stated(
        np.where((within == ends) | (within == begins), -1, within), begins, ends, lasts, after, before
    )


def _since_then(wording: Wording, times: Times, usable: Array) -> Array:
    """The date that "ever since" or "since then", just after an event, points back to."""
    batch, after = wording.batch, wording.phrase.last + 1
    since = batch.tokens.among("since")
    points = batch.tokens.among("ever")[after] & since[after + 1]
    points |= since[after] & batch.tokens.among("then")[after + 1]
    dates = np.flatnonzero(usable)
    time = take(dates, np.searchsorted(times.last[dates], after) - 1, -1)
    near = batch.sentence[after - 1] - take(batch.sentence[times.last], time) <= since[after]
    near &= batch.tokens.note[after - 1] == take(batch.tokens.note[times.last], time, -1)
    return np.where(points & near, time, -1)


def at_age(birth: Days, youngest: Array, oldest: Array) -> Window:
    """From the day of reaching one age to the day before reaching the other. Ages are in months."""
    known = (youngest >= 0) & ~np.isnan(birth)
    born = np.where(known, birth, 0).astype(np.int64).astype("datetime64[D]")
    month = born.astype("datetime64[M]")
    first, following = (
        np.where(known, (month + age + (born - month)).astype(np.int64), np.nan) for age in (youngest, oldest)
    )
    return Window(first, following - 1)
