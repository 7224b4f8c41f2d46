"""When each mention began and ended, as far as its own note says."""

from dataclasses import dataclass

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.concepts.naming import Names
from clintemp.annotate.facts.drugs import is_drug
from clintemp.annotate.facts.lingering import grows_slowly
from clintemp.annotate.facts.setting import Setting
from clintemp.annotate.facts.stated import SURE_LINK, Window, at_age, best_partner, state_times
from clintemp.annotate.facts.wording import Wording
from clintemp.annotate.mentions import Events, Links, Times
from clintemp.core.arrays import Array, Days, last_at_or_before, take
from clintemp.core.labels import Course, DateBasis, DocTimeRel, EventType, Kind, Relation, Section, TimeBin

ACUTE_DAYS = 7
"""An acute problem that is seen on a day, with no word of an earlier start, began within this many days."""
_CLINIC_DAYS = 90
"""The same for an episodic problem that is seen at a clinic."""
_MONTH = 27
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
    bounder = _Bounder(batch, events, times, links, names)
    bounder.start_from_holding()
    bounder.start_from_statements()
    bounder.start_from_order()
    return bounder.finish()


class _Bounder:
    """Each step overrules the one before it where it has stronger evidence."""

    def __init__(self, batch: Batch, events: Events, times: Times, links: Links, names: Names) -> None:
        self.batch, self.events, self.times, self.links = batch, events, times, links
        self.wording, self.setting = Wording(batch, events, names.phrase), Setting(batch, events)
        self.today = self.setting.today
        self.nowhere = np.full(len(events), np.nan)
        self.over, self.now, self.lasting, self.planned = (events.doc_time_rel == rel for rel in DocTimeRel)
        self.chronic = (names.course == Course.CHRONIC) | self.wording.is_chronic
        self.listed = names.course != Course.UNKNOWN
        self.drug = is_drug(names.columns["concept"], names.columns["broader"])
        self.problem = events.kind == Kind.PROBLEM
        self.slow = grows_slowly(names.columns["concept"]) & ~self.wording.is_acute
        self.days = self.setting.days_of(times)
        self.stated = state_times(self.wording, times, links, self.days)
        self.container = self._partner(Relation.CONTAINS, of_target=True)
        self.held, self.basis = self.setting.held()
        self.told = self._date_holding()
        self.begins, self.ends = self._stated_limits()
        self.start = Window(self.nowhere, self.held.last)
        self.counted_from = np.where(self.basis == DateBasis.RELATIVE_DATE, self.stated.within, -1)

    def _partner(self, relation: Relation, of_target: bool) -> Array:
        links, count = self.links, len(self.events)
        kept = (links.relation == relation) & (links.source < count) & (links.target < count)
        kept &= (relation == Relation.CONTAINS) | (links.confidence >= SURE_LINK)
        subject, partner = (links.target, links.source) if of_target else (links.source, links.target)
        return best_partner(count, subject[kept], partner[kept], links.confidence[kept])

    def _basis_of(self, time: Array) -> Array:
        relative = take(self.times.values.is_relative, time, False)
        return np.where(relative, DateBasis.RELATIVE_DATE, DateBasis.DATE)

    def _possible(self, window: Window) -> Array:
        """What has happened is not dated after its note, a plan before it, nor the distant past today."""
        remote = (self.events.time_bin == TimeBin.WAY_BEFORE_ADMISSION) & (window.first == self.today)
        misplaced = np.where(self.planned, window.last < self.today, (window.first > self.today) | remote)
        return window.known & ~misplaced

    def _date_holding(self) -> Array:
        """Narrows `held` to the mention's date or to its container's, and says where there is one."""
        within = self.days.at(self.stated.within)
        dated = self._possible(within)
        # "Pain today" says no more than the note's date does.
        told = dated & ~(
            (within.first == self.today) & (self.problem | self.chronic | self.lasting | self.drug)
        )
        self.held = self.held.replaced(dated, within)
        self.basis = np.where(told, self._basis_of(self.stated.within), self.basis)
        self.basis = np.where(told & self._found_that_day(), DateBasis.LINK, self.basis)
        container = self.container
        for _ in range(2):
            around = self.held.at(container)
            inherits = ~dated & take(told, container, False) & ~self.lasting & self._possible(around)
            self.held, self.basis = (
                self.held.replaced(inherits, around),
                np.where(inherits, DateBasis.LINK, self.basis),
            )
            dated, told = dated | inherits, told | inherits
        return told

    def _found_that_day(self) -> Array:
        """ "CT on 3 May showed a stone", "admitted 3 May with pneumonia": the date is the occasion's."""
        events, within, head = self.events, self.stated.within, self.events.last
        admitted = self.batch.tokens.among("admitted readmitted presented seen")[head]
        occasion = last_at_or_before((events.kind == Kind.TEST) | admitted)
        shares = (occasion >= 0) & (self.batch.sentence[head[occasion]] == self.batch.sentence[head])
        shares &= (within[occasion] == within) & (take(self.times.first, within) < head)
        shown = last_at_or_before(events.event_type == EventType.EVIDENTIAL) > occasion
        return shares & (self.problem | (shown & (events.kind == Kind.TREATMENT)))

    def _stated_limits(self) -> tuple[Window, Window]:
        """The stated start and end. A treatment's "2014-2019" gives both."""
        stated, values = self.stated, self.times.values
        opening = Window(self.days.first, np.fmin(self.days.last, values.first_latest))
        closing = Window(np.fmax(self.days.first, values.last_earliest), self.days.last)
        ranged = np.where(stated.begins >= 0, stated.begins, stated.within)
        spans = take(~np.isnan(values.first_latest), ranged, False)
        self.begun = np.where(spans, ranged, stated.begins)
        return opening.at(self.begun), closing.at(np.where(spans & (stated.ends < 0), ranged, stated.ends))

    def _set_start(self, where: Array, start: Window, basis: Array | int, time: Array | int = -1) -> None:
        self.start, self.basis = self.start.replaced(where, start), np.where(where, basis, self.basis)
        counted = (self.basis == DateBasis.RELATIVE_DATE) | (self.basis == DateBasis.DURATION)
        self.counted_from = np.where(where, np.where(counted, time, -1), self.counted_from)

    def start_from_holding(self) -> None:
        """That something held on a day dates its start only if it is a point event or an acute episode."""
        events, held, setting = self.events, self.held, self.setting
        standing = np.isin(self.batch.section[events.last], _STANDING) & (events.kind == Kind.TREATMENT)
        standing |= (events.time_bin == TimeBin.WAY_BEFORE_ADMISSION) | self.wording.is_old
        standing |= ~self.over & (events.time_bin == TimeBin.BEFORE_ADMISSION)
        cited = self.wording.is_cited & ~self.drug & ~self.problem
        standing |= cited & self.now & ~setting.in_stay
        standing |= cited & (events.kind == Kind.TREATMENT) & (events.time_bin == TimeBin.BEFORE_ADMISSION)
        fresh = ~self.chronic & (~self.lasting | (setting.in_stay & self.listed))
        fresh &= ~self.drug | setting.is_acute_care | self.over | self.planned
        fresh |= (self.wording.start_cue >= 0) & ~self.problem
        fresh &= ~standing & ~self.slow & ((self.wording.stop_cue < 0) | (setting.in_stay & ~self.chronic))

        # A finding or a device is older than the test that shows it.
        shown = (events.kind == Kind.TREATMENT) & (take(events.kind, self.container, -1) != Kind.TREATMENT)
        found = (self.basis == DateBasis.LINK) & (self.problem | self.chronic | shown)
        fresh &= ~found | (self.problem & setting.is_acute_care)
        acute = setting.is_acute_care | self.wording.is_acute | self.over
        lead = np.where(acute, ACUTE_DAYS, np.where(self.listed, _CLINIC_DAYS, np.nan))
        # What a later day's note sees may date from any day of the stay.
        seen = setting.in_stay & (self.basis == DateBasis.NOTE_DATE) & ~self.planned
        seen &= (events.kind != Kind.TEST) | self.wording.is_cited
        since = np.where(seen & ~self.wording.is_acute, np.minimum(held.first, setting.admission), held.first)
        implied = np.where(fresh, since - np.where(self.problem & ~self.planned, lead, 0), np.nan)
        # "Diabetes (2009)" in a history is when it began; "on metformin on 3 May" is not.
        onset = (~self.chronic | self.over | (held.last - held.first >= _MONTH)) & ~self.wording.is_last
        onset &= ~(self.drug & self.wording.is_adjusted & (self.wording.start_cue < 0))
        self.start = Window(
            np.where(self.told & ~found, np.where(onset, held.first, np.nan), implied), held.last
        )

    def start_from_statements(self) -> None:
        stated, ends, untold = self.stated, self.ends, ~self.told
        ended = Window(self.nowhere, np.fmin(ends.last, self.start.last))
        in_stay = (self.basis == DateBasis.STAY) & (self.start.first <= ended.last)
        self._set_start(ends.known & untold & ~in_stay, ended, self._basis_of(stated.ends), stated.ends)

        # A length counts back from its end or from today, but "Keflex for 7 days" looks ahead.
        counts_back = self.lasting | (self.now & self.problem)
        reached = self.held.replaced(~counts_back, Window(self.nowhere, self.nowhere))
        is_history = take(self.batch.tokens.among("history hx h/o")[self.times.last + 1], stated.lasts, False)
        reached = reached.replaced(
            is_history & self.over & ~self.setting.in_stay & self.problem & ~np.isnan(self.held.first),
            Window(self.today, self.today),
        )
        presenting = self.problem & self.setting.in_stay & (self.events.time_bin == TimeBin.BEFORE_ADMISSION)
        reached = reached.replaced(presenting, Window(self.setting.admission, self.setting.admission))
        reached, length = reached.replaced(ends.known, ends), self._length()
        counted = Window(reached.first - length.last, reached.last - length.first)
        self._set_start(counted.known & untold, counted, DateBasis.DURATION, stated.lasts)

        aged = at_age(self.batch.dates.birth[self.setting.note], *self.wording.age)
        self._set_start(self._possible(aged), aged, DateBasis.AGE)
        self._set_start(self._possible(self.begins), self.begins, self._basis_of(self.begun), self.begun)

    def _length(self) -> Window:
        return Window(self.times.values.min_days, self.times.values.max_days).at(self.stated.lasts)

    def start_from_order(self) -> None:
        """Narrows an undated start by what it is said to follow or to precede."""
        start, firm = self.start, (self.basis <= DateBasis.AGE) & ~np.isnan(self.start.first)
        anchors = start.replaced(~firm, Window(self.nowhere, self.nowhere))
        earlier, later = (
            anchors.at(self._partner(Relation.BEFORE, of_target)) for of_target in (True, False)
        )
        first = np.where(self.chronic, np.nan, np.fmax(self.days.at(self.stated.after).first, earlier.first))
        last = np.fmin(self.days.at(self.stated.before).last, later.last)
        narrowed = Window(np.fmax(start.first, first), np.fmin(start.last, last))
        moved = ((narrowed.first == first) | (narrowed.last == last)) & ~(narrowed.first > narrowed.last)
        self._set_start(moved & ~firm, narrowed, DateBasis.LINK)

    def _end(self, start: Window) -> Window:
        today, held, stopped = self.today, self.held, self.wording.stop_cue >= 0
        # "History of MI" does not say that it goes on, whatever tense the model hears.
        recalled = (self.events.time_bin == TimeBin.WAY_BEFORE_ADMISSION) & self.listed & ~self.chronic
        going_on = (self.now | self.lasting) & ~stopped & ~(recalled & ~self.begins.known)
        seen = np.where(going_on | self.told, held.first, np.nan)
        # The past tense does not end a chronic illness, a mass, or the problem that the patient came with.
        presenting = self.problem & ~self.setting.in_stay & (self.events.time_bin == TimeBin.BEFORE_ADMISSION)
        outlasts = self.chronic | self.slow | presenting
        end = Window(seen, np.where((self.over & ~outlasts) | stopped, today, np.nan))
        brief = np.isin(self.events.kind, (Kind.TEST, Kind.OTHER)) & ~self.lasting
        contained = self.told & self.over & (held.last - held.first >= _MONTH)
        closed = (brief | (contained & ~self.slow)) & ~self.chronic & (self.begun < 0)
        end = end.replaced(closed, Window(seen, np.fmin(held.last, today)))
        length = self._length()
        run = Window(start.first + np.maximum(length.first - 1, 0), np.fmin(start.last + length.last, today))
        end = end.replaced(self.over & (self.basis <= DateBasis.RELATIVE_DATE) & (run.first <= run.last), run)
        end = end.replaced(self.planned, Window(self.nowhere, self.nowhere))
        end = end.replaced(self.ends.known & ~(self.ends.last < start.first), self.ends)
        # An end that is only planned may not come, so it stays open.
        end = end.replaced(~self.planned & (end.first > today), Window(today, self.nowhere))
        first = np.fmax(end.first, start.first)
        return Window(first, np.where((end.last < first) | (end.last < start.last), np.nan, end.last))

    def finish(self) -> Bounds:
        latest = np.where(self.planned, self.start.last, np.fmin(self.start.last, self.today))
        start = Window(np.where(self.start.first > latest, np.nan, self.start.first), latest)
        start = start.on_calendar()
        end = self._end(start).on_calendar()
        # "Today" is written afresh every day.
        is_today = self.days.at(self.counted_from).first == self.today
        return Bounds(
            *start,
            *end,
            basis=np.where(start.known | end.known, self.basis, DateBasis.NONE),
            side=self.wording.side,
            is_repeat=self.wording.is_repeat,
            sentence_hash=self.wording.sentence_hash(),
            time_hash=np.where(is_today, 0, take(self.wording.time_hash(self.times), self.counted_from)),
        )
