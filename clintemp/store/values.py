"""The rows of `measurements` as queries and exports take them."""

import pyarrow as pa
import pyarrow.compute as pc

PRESSURE = "blood pressure"
SYSTOLIC, DIASTOLIC = "systolic blood pressure", "diastolic blood pressure"
PRESSURE_PARTS = {SYSTOLIC: "8480-6", DIASTOLIC: "8462-4"}
"""With their LOINC codes."""

IS_ORIGINAL = pc.field("is_copy").is_null() | ~pc.field("is_copy")


def split_pressures(values: pa.Table) -> pa.Table:
    """Each blood pressure as two rows, so that a `second_number` is always the top of a range."""
    is_pressure = pc.equal(values["concept"], PRESSURE)
    pressures = values.filter(is_pressure)
    both = pressures.filter(pc.field("second_number").is_valid())
    scale = pc.divide(both["standard_number"], both["number"])
    lower = _with(
        both, number=both["second_number"], standard_number=pc.multiply(both["second_number"], scale)
    )
    return pa.concat_tables(
        [values.filter(pc.invert(is_pressure)), _as_part(pressures, SYSTOLIC), _as_part(lower, DIASTOLIC)]
    )


def _as_part(pressures: pa.Table, concept: str) -> pa.Table:
    count = len(pressures)
    return _with(
        pressures,
        concept=pa.repeat(concept, count),
        loinc=pa.repeat(PRESSURE_PARTS[concept], count),
        broader=pc.binary_join_element_wise(PRESSURE, pressures["broader"], "|").fill_null(PRESSURE),
        second_number=pa.nulls(count, pa.float64()),
    )


def _with(rows: pa.Table, **columns: pa.Array) -> pa.Table:
    return pa.table([columns.get(name, rows[name]) for name in rows.column_names], schema=rows.schema)
