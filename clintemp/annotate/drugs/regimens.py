"""A regimen's name, such as FOLFOX, is a mention of each of its drugs."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.facts.reading import Reading
from clintemp.core.arrays import Array
from clintemp.core.labels import Course
from clintemp.core.tables import Annotations, with_columns
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.vocabulary import Vocabulary

_OF_THE_WHOLE = ("dose", "dose_unit", "route")
"""Columns that can't be true of each drug."""


def find_regimens(concept: Array, vocabulary: Vocabulary) -> Array:
    """Which of these concepts are regimens."""
    distinct, which = np.unique(concept, return_inverse=True)
    return np.array([bool(vocabulary.drugs_of(one)) for one in distinct.tolist()], dtype=bool)[which]


def with_drugs_of_regimens(tables: Annotations, reading: Reading, vocabulary: Vocabulary) -> Annotations:
    """A row for each drug that its sentence does not name, after the regimen's own, which then makes no entry."""
    concept, sentence = reading.names.concept, reading.batch.sentence[reading.events.last]
    regimens = np.flatnonzero(reading.is_regimen)
    if not len(regimens):
        return tables
    events = tables.events
    named = set(zip(sentence.tolist(), concept.tolist(), strict=True))
    found = []
    for row in regimens.tolist():
        for number, drug in enumerate(vocabulary.drugs_of(concept[row]), 1):
            if (sentence[row], drug) not in named:
                named.add((sentence[row], drug))
                found.append((row, drug, number))
    rows, concepts, numbers = np.array(found, dtype=np.int64).reshape(-1, 3).T
    drugs = events.take(rows)
    drugs = with_columns(
        drugs,
        vocabulary.describe(concepts, np.full(len(concepts), NO_CONCEPT))
        | {name: pa.nulls(len(drugs), pa.string()) for name in _OF_THE_WHOLE}
        | {
            "event_id": pc.binary_join_element_wise(
                drugs["event_id"], pa.array(numbers).cast(pa.string()), "."
            ),
            "course": pa.array(Course.names()).take(vocabulary.course[concepts]),
            "regimen": drugs["concept"],
        },
    )
    is_fact = pc.and_(reading.is_regimen, pc.equal(events["standing"], "fact"))
    fact, minor = events["fact_probability"].to_numpy(), events["minor_probability"].to_numpy()
    events = with_columns(
        events,
        {
            "standing": pc.if_else(is_fact, "finding", events["standing"]),
            "fact_probability": pa.array(fact * ~reading.is_regimen),
            "minor_probability": pa.array(minor + fact * reading.is_regimen),
        },
    )
    order = np.argsort(np.append(np.arange(len(events)), rows), kind="stable")
    counts = tables.notes["event_count"].to_numpy() + np.bincount(
        reading.note[rows], minlength=len(tables.notes)
    )
    notes = with_columns(tables.notes, {"event_count": pa.array(counts, pa.int32())})
    return replace(tables, notes=notes, events=pa.concat_tables([events, drugs]).take(order))
