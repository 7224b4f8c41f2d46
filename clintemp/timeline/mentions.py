"""The mentions that may be of facts, read from the events table into arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array, Days, last_at_or_before, place_in_run, run_starts, shift
from clintemp.core.claims import Claims
from clintemp.core.labels import Course, DocTimeRel, Experiencer, Polarity, Section, Side, TimeBin
from clintemp.core.tables import codes_of, days_of, labels_of
from clintemp.timeline.groups import Groups
from clintemp.timeline.names import Names

LEAST_LIKELY = 0.2
"""A mention less likely than this to be of a fact joins no entry."""
MOST_OF_A_NOTE = 50_000
"""How many of one note's mentions may join entries, which bounds memory. No real note comes near it."""


@dataclass(frozen=True, repr=False)
class Mentions:
    """By patient, note date, note and place in the note: an order that no other patient changes."""

    row: Array
    """In the events table."""
    patient: Array
    note: Array
    sentence: Array
    event: Array
    """These four count up through all the events, mentions of facts or not."""
    note_size: Array
    """How many events its note has."""
    previous_note_day: Days
    """The day of the patient's last note before this note's day; NaN with none."""
    last_note_day: Days
    course_days: Array
    planned_end: Days
    """These two are NaN with none."""
    name: Array
    """A position in `names`."""
    names: Names
    claims: Claims
    is_listed: Array
    """Some vocabulary names it."""
    is_sites: Array
    is_affirmed: Array
    is_denied: Array
    """It is negated, or said of somebody else."""
    is_repeat: Array
    course: Array
    side: Array
    region: Array
    """Its code; 0 with none."""
    section: Array
    doc_time_rel: Array
    time_bin: Array
    sentence_hash: Array
    time_hash: Array
    fact_nearby: Array
    fact_elsewhere: Array
    """The mean probability of being a fact: of the events on either side, and of all of its concept's events."""

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def is_active(self) -> Array:
        """It tells of a present matter, and not of the past history."""
        is_history = (self.time_bin == TimeBin.WAY_BEFORE_ADMISSION) | (self.section == Section.PAST_HISTORY)
        return self.is_affirmed & ~is_history & (self.claims.current >= 0.5)

    @cached_property
    def quiet_days(self) -> Days:
        """Since its concept was last active in an earlier note or, failing that, first mentioned; NaN with neither."""
        order = np.lexsort((self.names["key"][self.name], self.patient))
        opens = run_starts(self.names["key"][self.name[order]]) | run_starts(self.patient[order])
        before_note = last_at_or_before(opens | run_starts(self.note[order])) - 1
        last = last_at_or_before(opens | self.is_active[order])[before_note]
        today, quiet = self.claims.today[order], np.empty(len(self))
        quiet[order] = np.where(before_note >= last_at_or_before(opens), today - today[last], np.nan)
        return quiet

    @classmethod
    def read(cls, events: pa.Table) -> Self:
        patient, note_id = _ranks(events["patient_id"]), _ranks(events["note_id"])
        day = days_of(events["note_date"], np.inf)
        order = np.lexsort((events["start_char"].to_numpy(), note_id, day, patient))
        patient, day, fact = patient[order], day[order], events["fact_probability"].to_numpy()[order]
        opens_note = run_starts(patient) | run_starts(note_id[order])
        opens_sentence = opens_note | run_starts(events["sentence_start_char"].to_numpy()[order])
        earlier = last_at_or_before(run_starts(patient) | run_starts(day)) - 1
        previous_note_day = np.where((earlier >= 0) & (patient[earlier] == patient), day[earlier], np.nan)
        note = np.cumsum(opens_note)
        nearby = np.mean([shift(fact, step) * (shift(note, step) == note) for step in (-2, -1, 1, 2)], axis=0)
        patients = Groups.of_labels(patient)
        concepts = Groups.of_labels(patient << 32 | codes_of(events["concept"])[order])

        at = _within_limit(np.flatnonzero(fact >= LEAST_LIKELY), note, concepts.of)
        rows = events.select([name for name in events.column_names if name not in _UNREAD]).take(order[at])
        chains = pc.binary_join_element_wise(rows["concept"], rows["broader"].fill_null(""), "|")
        coded = chains.combine_chunks().dictionary_encode()
        course, is_sites = labels_of(rows["course"], Course), rows["confidence"].to_numpy() >= 1
        return cls(
            row=order[at],
            patient=patient[at],
            note=note[at],
            sentence=np.cumsum(opens_sentence)[at],
            event=at,
            note_size=np.bincount(note)[note[at]],
            previous_note_day=previous_note_day[at],
            last_note_day=patients.most(day, np.isfinite(day))[patients.of[at]],
            course_days=rows["course_days"].cast(pa.float64()).fill_null(np.nan).to_numpy(),
            planned_end=days_of(rows["planned_end"], np.nan),
            name=coded.indices.to_numpy().astype(np.int64),
            names=Names.of(coded.dictionary.to_pylist()),
            claims=Claims.read(rows),
            is_listed=(course != Course.UNKNOWN) | rows["code"].is_valid().to_numpy() | is_sites,
            is_sites=is_sites,
            is_affirmed=rows["affirmed"].to_numpy(),
            is_denied=(labels_of(rows["polarity"], Polarity) == Polarity.NEG)
            | (labels_of(rows["experiencer"], Experiencer) != Experiencer.PATIENT),
            is_repeat=rows["is_repeat"].fill_null(False).to_numpy(),
            course=course,
            side=labels_of(rows["side"], Side),
            region=codes_of(rows["region"]),
            section=labels_of(rows["section"], Section),
            doc_time_rel=labels_of(rows["doc_time_rel"], DocTimeRel),
            time_bin=labels_of(rows["time_bin"], TimeBin),
            sentence_hash=rows["sentence_hash"].fill_null(0).to_numpy(),
            time_hash=rows["time_hash"].fill_null(0).to_numpy(),
            fact_nearby=nearby[at],
            fact_elsewhere=concepts.mean(fact)[concepts.of[at]],
        )


_UNREAD = {"event_id", "entry_id", "patient_id", "note_id", "text", "cue", "indication_id", "stop_reason_id"}
"""Long texts that would be copied for nothing."""


def _within_limit(at: Array, note: Array, concept: Array) -> Array:
    """A note over the limit keeps the first mention of each concept, then the second of each, and so on."""
    if len(at) <= MOST_OF_A_NOTE:
        return at
    at = at[np.lexsort((concept[at], note[at]))]
    at = at[np.lexsort((place_in_run(run_starts(note[at] << 32 | concept[at])), note[at]))]
    return np.sort(at[place_in_run(run_starts(note[at])) < MOST_OF_A_NOTE])


def _ranks(column: pa.ChunkedArray) -> Array:
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    return pc.rank(coded.dictionary).to_numpy().astype(np.int64)[coded.indices.to_numpy()]
