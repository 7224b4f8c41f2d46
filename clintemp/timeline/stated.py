"""The dates, durations and ages that a note states for each mention."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clintemp.arrays import Array, Days, take
from clintemp.labels import DocTimeRel, Relation, TimeClass
from clintemp.mentions import Links, Times
from clintemp.timeline.wording import Wording

YEAR = 365.25


class Window(NamedTuple):
    """Inclusive days. NaN is unbounded."""

    first: Days
    last: Days

    @property
    def known(self) -> Array:
        return ~(np.isnan(self.first) & np.isnan(self.last))

    def replaced(self, where: Array, other: "Window") -> "Window":
        return Window(np.where(where, other.first, self.first), np.where(where, other.last, self.last))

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


def state_times(wording: Wording, times: Times, links: Links, usable: Array) -> Stated:
    """Reads the links to `usable` times in the light of prepositions and of words such as "stopped"."""
    events, tokens = wording.events, wording.batch.tokens
    count = len(events)
    event, time = np.minimum(links.source, links.target), np.maximum(links.source, links.target) - count
    to_time = (time >= 0) & (event < count) & take(usable, np.maximum(time, -1), False)
    is_length = take(times.time_class == TimeClass.DURATION, np.maximum(time, -1), False)

    def linked(kept: Array) -> Array:
        kept = kept & to_time
        return best_partner(count, event[kept], time[kept], links.confidence[kept])

    def dated(*relations: Relation) -> Array:
        return np.isin(links.relation, relations) & ~is_length

    within = linked(dated(Relation.CONTAINS, Relation.OVERLAP))
    begins, ends = linked(dated(Relation.BEGINS_ON)), linked(dated(Relation.ENDS_ON))

    lead = times.first - 1
    lead = lead - tokens.among("about around approximately approx ~ roughly")[lead]
    since, until = tokens.among("since")[lead], tokens.among("until till through")[lead]
    begins = _either(begins, np.where(take(since, within, False), within, -1))
    ends = _either(ends, np.where(take(until, within, False), within, -1))

    started, stopped = wording.start_cue >= 0, wording.stop_cue >= 0
    of_start, of_stop = (
        take(_either(begins, within), take(wording.event_at, cue, -1), -1)
        for cue in (wording.start_cue, wording.stop_cue)
    )
    # "Started in May and stopped in June": each verb has its own date.
    ends = _either(ends, _either(of_stop, np.where(stopped & ~started, within, -1)))
    begins = _either(begins, _either(np.where(started & (within != ends), within, -1), of_start))
    is_range = take(~np.isnan(times.values.first_latest), _either(begins, within), False)
    begins = np.where(stopped & ~started & (begins == ends) & ~is_range, -1, begins)

    earlier = dated(Relation.BEFORE) & (links.source < count)
    planned = events.doc_time_rel == DocTimeRel.AFTER
    return Stated(
        within=np.where((within == ends) | (within == begins), -1, within),
        begins=begins,
        ends=ends,
        lasts=np.where(planned, -1, linked(is_length)),
        after=linked(dated(Relation.BEFORE) & ~earlier),
        before=linked(earlier),
    )


def at_age(birth: Days, years: Array) -> Window:
    """From one birthday to the day before the next."""
    known = (years >= 0) & ~np.isnan(birth)
    born = np.where(known, birth, 0).astype(np.int64).astype("datetime64[D]")
    month = born.astype("datetime64[M]")
    first, following = (
        np.where(known, (month + 12 * age + (born - month)).astype(np.int64), np.nan)
        for age in (years, years + 1)
    )
    return Window(first, following - 1)
