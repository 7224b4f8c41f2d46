"""The mentions that make entries, read from the events table into arrays."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.facts.drugs import is_drug
from clintemp.annotate.facts.lingering import lingers
from clintemp.core.arrays import Array, Days
from clintemp.core.labels import Course, DateBasis, EventType, Kind, Label, Section, Side, TimeBin
from clintemp.timeline.fillers import find_fillers

_DIAGNOSES = (Section.ADMISSION_DIAGNOSIS, Section.OPERATIVE_DIAGNOSIS, Section.DISCHARGE_DIAGNOSIS)
_MILESTONES = pa.array(["discharge", "discharged", "transfer", "transferred"])
"""Of kind `other`, these make entries, as does whatever the vocabulary lists: admission, death."""
_EMPTY = (
    "symptom sign finding result problem issue condition change increase level size measuring measured "
    "treatment treated management care medication evaluation evaluated workup investigation check checked "
    "examination exam examined auscultation palpation percussion applied placed prepped draped"
)
"""Alone, these words name nothing that a timeline could show."""


@dataclass(frozen=True, repr=False)
class Mentions:
    """In an order that depends only on each patient's own rows. Unbounded days are infinite."""

    row: Array
    """In the events table."""
    patient: Array
    note: Array
    note_date: Days
    concept: Array
    """A position in the list of concepts."""
    kind: Array
    is_drug: Array
    course: Array
    side: Array
    time_bin: Array
    is_repeat: Array
    is_listed: Array
    """Some vocabulary names it."""
    is_filler: Array
    lingers: Array
    sentence_hash: Array
    time_hash: Array
    start_earliest: Days
    start_latest: Days
    end_earliest: Days
    end_latest: Days
    basis: Array

    def __len__(self) -> int:
        return len(self.row)

    def at(self, index: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def has_onset(self) -> Array:
        """The note states when it began, where other mentions only imply it."""
        return (self.basis <= DateBasis.AGE) & np.isfinite(self.start_earliest)


def _labels(column: pa.ChunkedArray, labels: type[Label]) -> Array:
    return pc.index_in(column, pa.array(labels.names())).fill_null(0).to_numpy()


def _days(column: pa.ChunkedArray, unknown: float) -> Days:
    return column.cast(pa.int32()).cast(pa.float64()).fill_null(unknown).to_numpy()


def _ranks(column: pa.ChunkedArray) -> Array:
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    return pc.rank(coded.dictionary).to_numpy().astype(np.int64)[coded.indices.to_numpy()]


def read_mentions(events: pa.Table) -> tuple[Mentions, list[str]]:
    """Each concept is spelt with its broader ones, joined by |."""
    kind, course = _labels(events["kind"], Kind), _labels(events["course"], Course)
    notable = (
        (kind != Kind.OTHER)
        | (course != Course.UNKNOWN)
        | pc.is_in(events["concept"], _MILESTONES).to_numpy()
    )
    notable &= ~pc.is_in(events["concept"], pa.array(_EMPTY.split())).to_numpy()
    is_verb = _labels(events["event_type"], EventType) != EventType.NA
    row = np.flatnonzero(events["affirmed"].to_numpy() & notable & ~is_verb)

    patient, note = _ranks(events["patient_id"].take(row)), _ranks(events["note_id"].take(row))
    note_date = _days(events["note_date"], np.inf)[row]
    order = np.lexsort((events["start_char"].to_numpy()[row], note, note_date, patient))
    row = row[order]

    names, broader = (events[name].take(row).combine_chunks() for name in ("concept", "broader"))
    coded = pc.binary_join_element_wise(names, broader.fill_null(""), "|").dictionary_encode()
    concept = coded.indices.to_numpy().astype(np.int64)
    # A diagnosis that is binned as distant past is more often this stay's than an earlier bout.
    time_bin = _labels(events["time_bin"], TimeBin)[row]
    diagnosed = np.isin(_labels(events["section"], Section)[row], _DIAGNOSES) & (kind[row] == Kind.PROBLEM)
    time_bin = np.where(diagnosed, np.maximum(time_bin, TimeBin.BEFORE_ADMISSION), time_bin)
    # A site's term may have neither course nor code, but it has a confidence of 1.
    is_listed = (course != Course.UNKNOWN) | events["code"].is_valid().to_numpy()
    is_listed = (is_listed | (events["confidence"].to_numpy() >= 1))[row]
    mentions = Mentions(
        row,
        patient[order],
        note[order],
        note_date[order],
        concept,
        kind[row],
        is_drug(names, broader),
        course[row],
        _labels(events["side"], Side)[row],
        time_bin,
        events["is_repeat"].fill_null(False).to_numpy()[row],
        is_listed,
        ~is_listed & find_fillers(events.select(["concept", "kind", "section", "confidence"]).take(row)),
        lingers(coded.dictionary)[concept],
        events["sentence_hash"].fill_null(0).to_numpy()[row],
        events["time_hash"].fill_null(0).to_numpy()[row],
        _days(events["start_earliest"], -np.inf)[row],
        _days(events["start_latest"], np.inf)[row],
        _days(events["end_earliest"], -np.inf)[row],
        _days(events["end_latest"], np.inf)[row],
        _labels(events["date_basis"], DateBasis)[row],
    )
    return mentions, coded.dictionary.to_pylist()
