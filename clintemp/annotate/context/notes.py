"""Features of a whole note: its type, its make-up and its place in a stay."""

import re
from functools import lru_cache

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.core.arrays import Array
from clintemp.core.labels import AdmissionSource, Section

_TYPES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"discharge|^ds$|death summ",
        r"radiol|imaging|echo|ecg|ekg|^rr$|patholog",
        r"operati|procedure|\bop\b",
        r"emergency|\be[dr]\b",
        r"history.*physical|h ?& ?p|admi[st]|consult",
        r"progress|nurs|physician",
        r"clinic|office|outpatient|letter|visit",
        r"case",
    )
]

VISIT_NOTE = 3
"""The class of a note whose headings are those of one visit."""
_DISCHARGE = [Section.HOSPITAL_COURSE, Section.DISCHARGE_DIAGNOSIS, Section.DISCHARGE_MEDICATIONS]
_VISIT = [Section.PRESENT_ILLNESS, Section.CHIEF_COMPLAINT, Section.EXAM, Section.PAST_HISTORY, Section.PLAN]


@lru_cache(maxsize=1024)
def _type_of(name: str | None) -> int:
    return next((number for number, kind in enumerate(_TYPES, 1) if kind.search(name or "")), 0)


def note_type(batch: Batch) -> Array:
    """The broad type that the input names for each note; 0 when it names none that is known."""
    return np.array([_type_of(note.note_type) for note in batch.notes], dtype=np.int64)


def note_class(batch: Batch) -> Array:
    """What each note's headings make it: a summary, a visit, an operation, a report, or prose."""
    if "note_class" not in batch.memo:
        has = np.zeros((len(batch.notes), len(Section)), dtype=bool)
        first = batch.sentence_bounds[:-1]
        has[batch.tokens.note[first], batch.sections.section[first]] = True
        tests = [
            has[:, _DISCHARGE].any(axis=1),
            has[:, Section.OPERATIVE_DIAGNOSIS],
            has[:, _VISIT].sum(axis=1) >= 2,
            has[:, [Section.PROCEDURE, Section.FINDINGS, Section.INDICATION]].any(axis=1),
            has[:, 1:].any(axis=1),
        ]
        batch.memo["note_class"] = np.select(tests, [1, 2, VISIT_NOTE, 4, 5], 0)
    return batch.memo["note_class"]


def stay_phase(batch: Batch) -> Array:
    """For each note: 0 with no stay, 1 on the day of admission, 2 during the stay, 3 at or after its end."""
    dates = batch.dates
    no_stay = dates.admission_source >= AdmissionSource.VISIT
    return np.select([no_stay, dates.note >= dates.discharge, dates.note > dates.admission], [0, 3, 2], 1)
