"""What a note's own dates, with a mention's tense and time-bin, say of when the mention held."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.facts.stated import Window
from clintemp.annotate.mentions import Events, Times
from clintemp.core.arrays import Array, Days
from clintemp.core.labels import AdmissionSource, DateBasis, DocTimeRel, Kind, Section, TimeBin

_YEAR = 366
_OF_A_STAY = (Section.HOSPITAL_COURSE, Section.DISCHARGE_DIAGNOSIS, Section.DISCHARGE_MEDICATIONS)
_OF_ADMISSION = (Section.CHIEF_COMPLAINT, Section.PRESENT_ILLNESS)
_SUMMARY = re.compile(r"discharge|^ds$", re.IGNORECASE)
_URGENT = re.compile(r"emergency|urgent|\b(?:ed|er|mdm|a&e)\b", re.IGNORECASE)
_TITLE_CHARACTERS = 40


@dataclass
class Setting:
    """Results have one entry an event unless they say otherwise."""

    batch: Batch
    events: Events

    @cached_property
    def note(self) -> Array:
        return self.batch.tokens.note[self.events.first]

    @cached_property
    def today(self) -> Days:
        return self.batch.dates.note[self.note]

    @cached_property
    def admission(self) -> Days:
        return self.batch.dates.admission[self.note]

    @cached_property
    def in_stay(self) -> Array:
        known = self.batch.dates.admission_source[self.note] < AdmissionSource.VISIT
        return known & ~(self.admission > self.today)

    def _titled(self, pattern: re.Pattern[str]) -> Array:
        """For each note: its type matches or, when it has none, the start of its first line."""
        titles = (
            note.note_type or note.text[:_TITLE_CHARACTERS].partition("\n")[0] for note in self.batch.notes
        )
        return np.array([bool(pattern.search(title)) for title in titles], dtype=bool)

    @cached_property
    def is_acute_care(self) -> Array:
        overnight = self.in_stay & (self.batch.dates.discharge[self.note] != self.admission)
        return overnight | self._titled(_URGENT)[self.note]

    @cached_property
    def _unplaced_stay(self) -> Array:
        """For each note: it sums up a stay whose admission is not known."""
        batch, tells = self.batch, self._titled(_SUMMARY)
        tells[batch.tokens.note[np.isin(batch.sections.section, _OF_A_STAY)]] = True
        return tells & (batch.dates.admission_source >= AdmissionSource.VISIT)

    def days_of(self, times: Times) -> Window:
        """For each time expression, its days, as far as they can date an event."""
        values, tokens = times.values, self.batch.tokens
        note, label = tokens.note[times.first], times.first - 1
        birth = self.batch.dates.birth[note]
        # A newborn's stay does have events on that day.
        born = (
            (values.earliest == birth)
            & (values.latest == birth)
            & (self.batch.dates.admission[note] != birth)
        )
        label = label - tokens.among(": on in")[label]
        born |= tokens.among("dob d.o.b d.o.b. birth birthdate born")[label]
        # Such a summary's "2 days ago" counts from the admission.
        adrift = self._unplaced_stay[note] & values.is_relative
        adrift &= np.isin(self.batch.section[times.first], _OF_ADMISSION)
        return Window(np.where(born | adrift, np.nan, values.earliest), np.where(born, np.nan, values.latest))

    def held(self) -> tuple[Window, Array]:
        """The days within which each mention held, and their basis."""
        today, admission, time_bin = self.today, self.admission, self.events.time_bin
        over, now, lasting, planned = (self.events.doc_time_rel == rel for rel in DocTimeRel)
        discharge, nowhere = self.batch.dates.discharge[self.note], np.full(len(today), np.nan)

        held = Window(nowhere, today)
        recent = (time_bin == TimeBin.BEFORE_ADMISSION) | ~self.in_stay & (time_bin >= TimeBin.ON_ADMISSION)
        recent &= over & ~self._unplaced_stay[self.note]
        held = held.replaced(recent, Window(np.fmin(admission, today) - _YEAR, today))
        held = held.replaced((now | lasting) & ~self._unplaced_stay[self.note], Window(today, today))
        earlier = self.in_stay & (time_bin <= TimeBin.BEFORE_ADMISSION)
        # But for the presenting illness, "before admission" is too often a mistake for "in the stay".
        presenting = np.isin(self.batch.section[self.events.last], _OF_ADMISSION)
        doubted = recent & ~(presenting & (self.events.kind == Kind.PROBLEM))
        held = held.replaced(
            earlier,
            Window(
                np.where(over, held.first, admission), np.where(doubted, np.fmin(discharge, today), admission)
            ),
        )
        later = time_bin == TimeBin.AFTER_ADMISSION
        this_day = now & later & ~np.isnan(today) & ~(discharge <= today)
        # The two bins of a stay are too easily mistaken for each other to narrow it.
        during = self.in_stay & (later | (time_bin == TimeBin.ON_ADMISSION)) & ~this_day
        held = held.replaced(during, Window(admission, np.fmin(discharge, today)))
        held = held.replaced(planned, Window(today, nowhere))
        return held, np.where((during | earlier) & ~planned, DateBasis.STAY, DateBasis.NOTE_DATE)
