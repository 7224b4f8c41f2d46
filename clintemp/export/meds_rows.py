"""The rows of a MEDS data set, each from its own note alone.

Entries combine later notes, so nothing of an entry is exported, not even its id.
"""

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.schemas import CODE_COLUMNS
from clintemp.store.distinct import distinct_rows
from clintemp.store.evidence import BOUNDS
from clintemp.store.reader import Store
from clintemp.store.values import IS_ORIGINAL, split_pressures
from clintemp.vocabulary.quantities import scales_of

PREFIX = "NOTE//"
NAMING = ["concept", "broader", "code_system", "code", *CODE_COLUMNS]
SOURCES = ["note_id", "event_id"]
_DOSING = ["action", "dose", "dose_unit", "route", "frequency"]
EXTENSIONS = ["kind", *BOUNDS, *CODE_COLUMNS, *_DOSING]

_END_OF_DAY = pa.scalar(86_399_000_000, pa.duration("us"))
"""A note has no hour. At midnight it would be known before it was written."""
_OF_THE_PATIENT = (pc.field("standing") == "fact") | (pc.field("affirmed") & (pc.field("standing") != "none"))
"""Judged from the mention's own note. Whether it has an entry depends on later notes, and would leak them."""


def read_observed(store: Store, partition: int) -> pa.Table:
    """The patients' mentions and values. A test gives way to its values, but a problem with a stage stays."""
    columns = dict.fromkeys(
        ["patient_id", "note_date", "standing", "affirmed", *NAMING, *SOURCES, *EXTENSIONS]
    )
    mentions = store.read("events", partition, list(columns)).filter(_OF_THE_PATIENT)
    values = store.read("measurements", partition)
    has_values = pc.field("event_id").isin(values["event_id"].unique())
    is_problem = (pc.field("standing") == "fact") & (pc.field("kind") == "problem")
    mentions = mentions.filter(~has_values | is_problem)
    parts = [mentions, _of_values(split_pressures(values.filter(IS_ORIGINAL)))]
    return pa.concat_tables(parts, promote_options="default")


def _of_values(values: pa.Table) -> pa.Table:
    """A number is given only where it is exact, and compares with all the others of its concept and unit."""
    is_standard = values["standard_number"].is_valid()
    concepts, which = distinct_rows(values, ["concept"])
    has_units = pa.array([bool(scales_of(row["concept"])) for row in concepts], pa.bool_()).take(which)
    is_as_written = pc.or_(values["unit"].is_valid(), pc.invert(has_units))
    number = pc.coalesce(values["standard_number"], pc.if_else(is_as_written, values["number"], None))
    is_exact = pc.and_(values["comparator"].is_null(), values["second_number"].is_null())
    columns = {
        name: values[name] for name in ("patient_id", "note_date", "concept", "broader", "loinc", *SOURCES)
    }
    columns |= {bound: values[f"stated_{bound.partition('_')[2]}"] for bound in BOUNDS}
    columns |= {
        "kind": pa.repeat("test", len(values)),
        "numeric_value": pc.if_else(is_exact, number, None).cast(pa.float32()),
        "text_value": pc.coalesce(
            pc.binary_join_element_wise(values["text"], values["unit"], " "), values["text"]
        ),
        "unit": pc.if_else(is_standard, values["standard_unit"], values["unit"]),
    }
    return pa.table(columns)


def codes_of(rows: pa.Table) -> pa.ChunkedArray:
    plain = pc.binary_join_element_wise(PREFIX, rows["concept"], "")
    return pc.coalesce(pc.binary_join_element_wise(plain, rows["unit"], "//"), plain)


def as_meds(observed: pa.Table, subjects: pa.Array) -> pa.Table:
    day = observed["note_date"]

    def as_known(name: str) -> pa.ChunkedArray:
        """A bound after the note may come from a discharge date that was filled in later, so it is widened."""
        widened = day if name.endswith("earliest") else pa.scalar(None, pa.date32())
        return pc.if_else(pc.greater(observed[name], day), widened, observed[name])

    rows = {
        "subject_id": subjects,
        "time": pc.add(day.cast(pa.timestamp("us")), _END_OF_DAY),
        "code": codes_of(observed),
        "numeric_value": observed["numeric_value"],
        "text_value": observed["text_value"].cast(pa.large_string()),
        "unit": observed["unit"],
        **{name: as_known(name) if name in BOUNDS else observed[name] for name in (*EXTENSIONS, *SOURCES)},
    }
    return pa.table(rows).sort_by([("subject_id", "ascending"), ("time", "ascending")])
