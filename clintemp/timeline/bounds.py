"""When each mention began and ended, as far as its own note says."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.arrays import Array, Days, take
from clintemp.batch import Batch
from clintemp.concepts.naming import Names
from clintemp.labels import (
    AdmissionSource,
    Course,
    DateBasis,
    DocTimeRel,
    Kind,
    Relation,
    Section,
    TimeBin,
    TimeClass,
)
from clintemp.mentions import Events, Links, Times
from clintemp.timeline.stated import Window, at_age, best_partner, state_times
from clintemp.timeline.wording import Wording

ACUTE_DAYS = 7
"""An acute problem that is seen on a day, with no word of an earlier start, began within this many days."""
_YEAR = 366
_MONTH = 27

_OF_A_STAY = (Section.HOSPITAL_COURSE, Section.DISCHARGE_DIAGNOSIS, Section.DISCHARGE_MEDICATIONS)
_OF_ADMISSION = (Section.CHIEF_COMPLAINT, Section.PRESENT_ILLNESS)
_STANDING = (Section.PAST_HISTORY, Section.SURGICAL_HISTORY, Section.SOCIAL_HISTORY, Section.MEDICATIONS)


@dataclass(frozen=True)
class Bounds:
    """One entry an event. The fields are those of the events table; a hash of 0 is null."""

    start_earliest: Days
    start_latest: Days
    end_earliest: Days
    end_latest: Days
    basis: Array
    side: Array
    is_repeat: Array
    sentence_hash: Array
    time_hash: Array


def bound_mentions(batch: Batch, events: Events, times: Times, links: Links, names: Names) -> Bounds:
    return _Bounder(batch, events, times, links, names).bounds()


class _Bounder:
    def __init__(self, batch: Batch, events: Events, times: Times, links: Links, names: Names) -> None:
        self.batch, self.events, self.times, self.links = batch, events, times, links
        self.wording = Wording(batch, events, names.phrase)
        self.note = batch.tokens.note[events.first]
        self.today = batch.dates.note[self.note]
        self.nowhere = np.full(len(events), np.nan)
        self.over, self.now, self.lasting, self.planned = (events.doc_time_rel == rel for rel in DocTimeRel)
        self.chronic = names.course == Course.CHRONIC
        self.problem = events.kind == Kind.PROBLEM
        self.listed = (names.course == Course.EPISODIC) | (names.course == Course.ONCE)
        self.days = self._days()
        values = times.values
        usable = np.where(times.time_class == TimeClass.DURATION, ~np.isnan(values.max_days), self.days.known)
        self.stated = state_times(self.wording, times, links, usable)

    @cached_property
    def _unplaced_stay(self) -> Array:
        """For each note: it sums up a stay whose admission is not known."""
        batch = self.batch
        tells = np.array(["discharge" in (note.note_type or "").lower() for note in batch.notes], dtype=bool)
        tells[batch.tokens.note[np.isin(batch.sections.section, _OF_A_STAY)]] = True
        return tells & (batch.dates.admission_source >= AdmissionSource.VISIT)

    def _days(self) -> Window:
        """The days of each time expression, as far as they can date an event."""
        values, dates = self.times.values, self.batch.dates
        note = self.batch.tokens.note[self.times.first]
        born = (values.earliest == dates.birth[note]) & (values.latest == dates.birth[note])
        born |= self.batch.tokens.among("dob d.o.b d.o.b. birth birthdate")[
            self.times.first - 1 - self.batch.tokens.among(":")[self.times.first - 1]
        ]
        # Such a summary's "2 days ago" counts from the admission.
        adrift = self._unplaced_stay[note] & values.is_relative
        adrift &= np.isin(self.batch.section[self.times.first], _OF_ADMISSION)
        return Window(np.where(born | adrift, np.nan, values.earliest), np.where(born, np.nan, values.latest))

    def _by_bin(self) -> tuple[Window, Array]:
        """When each mention held, going by its time-bin and its tense, and the basis of that."""
        dates, today, time_bin = self.batch.dates, self.today, self.events.time_bin
        admission, discharge = dates.admission[self.note], dates.discharge[self.note]
        in_stay = (dates.admission_source[self.note] < AdmissionSource.VISIT) & ~(admission > today)
        stay_end = np.fmin(discharge, today)
        current = self.now | self.lasting
        during = (time_bin == TimeBin.ON_ADMISSION) | (time_bin == TimeBin.AFTER_ADMISSION)

        held = Window(self.nowhere, today)
        recent = self.over & (time_bin == TimeBin.BEFORE_ADMISSION)
        held = held.replaced(recent, Window(np.fmin(admission, today) - _YEAR, today))
        held = held.replaced(current & ~self._unplaced_stay[self.note], Window(today, today))
        earlier = in_stay & (time_bin <= TimeBin.BEFORE_ADMISSION)
        held = held.replaced(earlier, Window(np.where(current, admission, held.first), admission))
        this_day = (
            self.now & (time_bin == TimeBin.AFTER_ADMISSION) & (today == stay_end) & ~(discharge <= today)
        )
        of_stay = in_stay & during & ~this_day
        held = held.replaced(of_stay, Window(admission, stay_end))
        held = held.replaced(self.planned, Window(today, self.nowhere))
        basis = np.where((of_stay | earlier) & ~self.planned, DateBasis.STAY, DateBasis.NOTE_DATE)
        return held, basis

    def _partner(self, relation: Relation, of_target: bool) -> Array:
        links, count = self.links, len(self.events)
        kept = (links.relation == relation) & (links.source < count) & (links.target < count)
        subject, partner = (links.target, links.source) if of_target else (links.source, links.target)
        return best_partner(count, subject[kept], partner[kept], links.confidence[kept])

    def _basis_of(self, time: Array) -> Array:
        relative = take(self.times.values.is_relative, time, False)
        return np.where(relative, DateBasis.RELATIVE_DATE, DateBasis.DATE)

    def _possible(self, window: Window) -> Array:
        """What has happened is not dated after its note, nor a plan before it."""
        return window.known & ~np.where(self.planned, window.last < self.today, window.first > self.today)

    def _held(self) -> tuple[Window, Array, Array]:
        """The days within which each mention held, their basis, and whether a date says so."""
        held, basis = self._by_bin()
        within = self.days.at(self.stated.within)
        dated = self._possible(within)
        # "Pain today" says no more than the note's date does.
        told = dated & ~((within.first == self.today) & (self.problem | self.chronic))
        held, basis = held.replaced(dated, within), np.where(told, self._basis_of(self.stated.within), basis)

        container = self._partner(Relation.CONTAINS, of_target=True)
        for _ in range(2):
            inherits = (
                ~dated & take(told, container, False) & ~self.lasting & self._possible(held.at(container))
            )
            held, basis = (
                held.replaced(inherits, held.at(container)),
                np.where(inherits, DateBasis.LINK, basis),
            )
            dated, told = dated | inherits, told | inherits
        return held, basis, told

    def _start_from_held(self, held: Window, told: Array) -> Window:
        """Holding on a day dates the start of a point event, and of nothing else."""
        events, started = self.events, self.wording.start_cue >= 0
        standing = np.isin(self.batch.section[events.last], _STANDING)
        standing |= events.time_bin == TimeBin.WAY_BEFORE_ADMISSION
        standing |= ~self.over & (events.time_bin == TimeBin.BEFORE_ADMISSION)
        fresh = ~self.chronic & ~self.lasting & (self.wording.stop_cue < 0)
        by_bin = (fresh | (started & ~self.problem)) & ~standing
        # "Diabetes (2009)" in a history is when it began.
        by_date = told & (~self.chronic | (held.last - held.first >= _MONTH) | self.over)
        lead = np.where(self.problem & ~told & ~self.planned, ACUTE_DAYS, 0)
        return Window(np.where(by_date | by_bin, held.first - lead, np.nan), held.last)

    def bounds(self) -> Bounds:
        stated, values, today = self.stated, self.times.values, self.today
        held, basis, told = self._held()
        start = self._start_from_held(held, told)
        source = np.where(basis == DateBasis.RELATIVE_DATE, stated.within, -1)

        ends = self.days.at(stated.ends)
        ends = Window(np.fmax(ends.first, take(values.last_earliest, stated.ends, np.nan)), ends.last)
        ranged = np.where(stated.begins >= 0, stated.begins, stated.within)
        spans = take(~np.isnan(values.first_latest), ranged, False) & ~ends.known & ~self.problem
        ends = ends.replaced(spans, Window(values.last_earliest, self.days.last).at(ranged))
        start = start.replaced(ends.known & ~told, Window(self.nowhere, np.fmin(ends.last, start.last)))
        basis = np.where(ends.known & ~told, self._basis_of(stated.ends), basis)

        aged = at_age(self.batch.dates.birth[self.note], self.wording.age)
        by_age = self._possible(aged) & ~told
        start, basis = start.replaced(by_age, aged), np.where(by_age, DateBasis.AGE, basis)

        length = Window(values.min_days, values.max_days).at(stated.lasts)
        reached = self._reached(held, ends)
        by_length = length.known & reached.known & ~told & ~by_age
        start = start.replaced(by_length, Window(reached.first - length.last, reached.last - length.first))
        basis, source = (
            np.where(by_length, DateBasis.DURATION, basis),
            np.where(by_length, stated.lasts, source),
        )

        begun = np.where(spans, ranged, stated.begins)
        begins = self.days.at(begun)
        begins = Window(begins.first, np.fmin(begins.last, take(values.first_latest, begun, np.nan)))
        by_start = self._possible(begins)
        start, basis = start.replaced(by_start, begins), np.where(by_start, self._basis_of(begun), basis)
        source = np.where(by_start, np.where(basis == DateBasis.RELATIVE_DATE, begun, -1), source)

        start, basis = self._between(start, basis)
        start = Window(start.first, np.where(self.planned, start.last, np.fmin(start.last, today)))
        start = Window(np.where(start.first > start.last, np.nan, start.first), start.last)
        end = self._end(
            start, held, told, ends, length.replaced(~by_start, Window(self.nowhere, self.nowhere))
        )
        counted = take(
            ~(self.days.first == self.batch.dates.note[self.batch.tokens.note[self.times.first]]),
            source,
            False,
        )
        return Bounds(
            *start,
            *end,
            basis=np.where(start.known | end.known, basis, DateBasis.NONE),
            side=self.wording.side,
            is_repeat=self.wording.is_repeat,
            sentence_hash=self.wording.sentence_hash(),
            time_hash=np.where(counted, take(self.wording.time_hash(self.times), source), 0),
        )

    def _reached(self, held: Window, ends: Window) -> Window:
        """The day that a duration counts back from: its end, or the day it is told if it still goes on."""
        dates, time_bin = self.batch.dates, self.events.time_bin
        in_stay = dates.admission_source[self.note] < AdmissionSource.VISIT
        presenting = self.problem & in_stay & (time_bin == TimeBin.BEFORE_ADMISSION)
        reached = held.replaced(self.over & ~presenting, Window(self.nowhere, self.nowhere))
        admission = dates.admission[self.note]
        return reached.replaced(presenting, Window(admission, admission)).replaced(ends.known, ends)

    def _between(self, start: Window, basis: Array) -> tuple[Window, Array]:
        """Narrows an undated start by what it is said to follow or to precede."""
        firm = basis <= DateBasis.AGE
        anchors = Window(np.where(firm, start.first, np.nan), np.where(firm, start.last, np.nan))
        first = np.fmax(
            self.days.at(self.stated.after).first, anchors.at(self._partner(Relation.BEFORE, True)).first
        )
        last = np.fmin(
            self.days.at(self.stated.before).last, anchors.at(self._partner(Relation.BEFORE, False)).last
        )
        first = np.where(self.chronic | (first > start.last), np.nan, first)
        narrowed = Window(np.fmax(start.first, first), np.fmin(start.last, last))
        moved = (~np.isnan(first) & ~(first <= start.first)) | (~np.isnan(last) & ~(last >= start.last))
        moved &= ~firm & ~(narrowed.first > narrowed.last)
        return start.replaced(moved, narrowed), np.where(moved, DateBasis.LINK, basis)

    def _end(self, start: Window, held: Window, told: Array, ends: Window, length: Window) -> Window:
        today, stopped = self.today, self.wording.stop_cue >= 0
        current = (self.now | self.lasting) & ~stopped
        seen = np.where(current | told, held.first, np.nan)
        # A chronic illness that is told of in the past tense has not ended for that.
        end = Window(seen, np.where((self.over & ~self.chronic) | (stopped & ~self.planned), today, np.nan))
        brief = np.isin(self.events.kind, (Kind.TEST, Kind.OTHER)) & ~self.lasting & ~self.chronic
        contained = told & self.over & ~self.chronic & (held.last - held.first >= _MONTH)
        end = end.replaced(
            (brief | contained) & (self.stated.begins < 0), Window(seen, np.fmin(held.last, today))
        )
        run = Window(start.first + np.maximum(length.first - 1, 0), np.fmin(start.last + length.last, today))
        end = end.replaced(self.over & length.known & (run.first <= run.last), run)
        end = end.replaced(ends.known & ~(ends.last < start.first), ends)
        end = Window(np.fmax(end.first, start.first), np.where(self.planned & ~ends.known, np.nan, end.last))
        # An end that is only planned may not come, so it stays open.
        ahead = ~self.planned & (end.first > today)
        end = end.replaced(ahead, Window(today, self.nowhere))
        return Window(end.first, np.where((end.last < end.first) | (end.last < start.last), np.nan, end.last))
