"""A partition's values, as entries that a criterion can turn on."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.schemas import MEASUREMENTS
from clintemp.query.criterion import Criterion
from clintemp.query.ranges import Range, Value
from clintemp.query.sought import Sought
from clintemp.store.database import select
from clintemp.store.distinct import distinct_rows
from clintemp.store.evidence import VALUE_PLACE
from clintemp.store.reader import Store
from clintemp.store.values import IS_ORIGINAL, PRESSURE, PRESSURE_PARTS, split_pressures
from clintemp.vocabulary.quantities import scales_of

SHOWN = {
    "text": "value",
    "unit": "unit",
    "standard_number": "standard_number",
    "standard_unit": "standard_unit",
}
"""The columns that an answer gives of the deciding value, and its names for them."""
MISFIT = "values do not fit"
VALUES = pa.schema([*map(MEASUREMENTS.field, ("patient_id", *VALUE_PLACE, *SHOWN)), ("position", pa.int32())])
_COLUMNS = [
    *VALUE_PLACE,
    *SHOWN,
    *Value._fields,
    "broader",
    "loinc",
    "earliest",
    "latest",
    "note_date",
    "is_copy",
]
_PARTS = pa.table(
    {
        "concept": list(PRESSURE_PARTS),
        "broader": pa.nulls(2, pa.string()),
        "loinc": list(PRESSURE_PARTS.values()),
    }
)

_ONE_QUANTITY = {
    "blood glucose", "blood pH", "C-reactive protein", "calcium", "cortisol", "high-sensitivity troponin",
    "troponin", "troponin I", "troponin T", "vancomycin level", "viral load",
}  # fmt: skip
"""Tests whose narrower ones measure the same thing. HDL is narrower than cholesterol, but is not its value."""

_SPELLS = """
WITH value AS (
    SELECT patient_id, concept, position, may_fit, may_fit AND doubt IS NULL AS fits,
        coalesce(earliest, DATE '0001-01-01') AS first, coalesce(latest, DATE '9999-01-01') AS last
    FROM judged
),
broken AS (
    SELECT start.patient_id, start.concept, start.position,
        coalesce(min(other.first), DATE '9999-12-31') AS may_end,
        min(other.last - 1) FILTER (NOT other.may_fit AND other.first > start.last) AS end_latest
    FROM value start LEFT JOIN value other
        ON other.patient_id = start.patient_id AND other.concept = start.concept
        AND NOT other.fits AND other.last >= start.first
    WHERE start.may_fit GROUP BY ALL
),
seen AS (
    SELECT patient_id, concept, latest, max(earliest) OVER (PARTITION BY patient_id, concept ORDER BY latest) AS day
    FROM judged WHERE may_fit AND doubt IS NULL AND latest IS NOT NULL
),
spell AS (
    SELECT position, end_latest, day FROM broken ASOF LEFT JOIN seen
        ON broken.patient_id = seen.patient_id AND broken.concept = seen.concept AND may_end > seen.latest
)
SELECT patient_id, position, concept, doubt, earliest AS start_earliest, latest AS start_latest,
    greatest(earliest, day) AS end_earliest, end_latest
FROM judged JOIN spell USING (position)
"""
"""From each value that may fit, through the later ones that do, until one that may not."""


class Values(NamedTuple):
    originals: pa.Table
    mention_ids: pa.ChunkedArray
    """Of the mentions that have a value, even a copied one."""


def read_values(store: Store, partition: int, sought: Sought, criterion: Criterion) -> Values:
    names_a_part = len(sought.among(_PARTS)) > 0
    scanned = sought | Sought((PRESSURE,)) if names_a_part else sought
    rows = scanned.scan(store, "measurements", partition, _COLUMNS, criterion.is_known())
    if names_a_part or criterion.has_range:
        rows = split_pressures(rows)
        rows = rows.take(sought.among(rows))
    originals = rows.filter(IS_ORIGINAL)
    if criterion.has_range:
        originals = _of_same_quantity(originals.filter(pc.field("number").is_valid()), sought)
    return Values(originals, rows["event_id"])


def _of_same_quantity(values: pa.Table, sought: Sought) -> pa.Table:
    groups = tuple(name for name in sought.names if name in _ONE_QUANTITY or not scales_of(name))
    concepts = values["concept"].unique().to_pylist()
    own = [concept for concept in concepts if concept in sought.names or not scales_of(concept)]
    is_kept = pc.is_in(values["concept"], pa.array(own, pa.string())).to_numpy().copy()
    is_kept[Sought(groups, sought.codes).among(values)] = True
    return values.filter(is_kept)


def judge_values(values: pa.Table, wanted: Range | None) -> pa.Table:
    """Adds `may_fit`, `doubt` and a negative `position`. Each distinct value is judged once."""
    may_fit, doubt = pa.repeat(True, len(values)), pa.nulls(len(values), pa.string())
    if wanted and len(values):
        distinct, which = distinct_rows(values, Value._fields)
        fits = [wanted.fit(Value(**row)) for row in distinct]
        may_fit = pa.array([fit.may_fit for fit in fits]).take(which)
        doubt = pa.array([fit.doubt for fit in fits], pa.string()).take(which)
    positions = pa.array(-1 - np.arange(len(values), dtype=np.int32))
    return (
        values.append_column("may_fit", may_fit)
        .append_column("doubt", doubt)
        .append_column("position", positions)
    )


def value_entries(judged: pa.Table, criterion: Criterion) -> pa.Table:
    """A value holds on its own day. Only `ongoing_for` asks how long the values stayed as they were."""
    if criterion.ongoing_for is not None and len(judged):
        return select(_SPELLS, judged=judged)
    rows = judged.filter(pc.field("may_fit"))
    bounds = {f"{end}_{side}": rows[side] for end in ("start", "end") for side in ("earliest", "latest")}
    return pa.table({name: rows[name] for name in ("patient_id", "position", "concept", "doubt")} | bounds)
