"""Entries and values as rows of the clinical tables, on days that their bounds support."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.export.omop import cdm
from clintemp.export.omop.concepts import Concepts, Term
from clintemp.export.omop.text import as_cell
from clintemp.store.database import select
from clintemp.store.evidence import BOUNDS
from clintemp.store.reader import Store
from clintemp.store.values import IS_ORIGINAL, split_pressures

_WIDTHS = {"source_value": 50, "text": 50, "unit": 50, "stop_reason": 20, "sig": 2000}

_FACTS = """
WITH dosed AS (
    SELECT entry_id, route, concat_ws(' ', dose, dose_unit, route, frequency) AS sig, min(note_date) AS since
    FROM mentions WHERE coalesce(dose, route, frequency) IS NOT NULL GROUP BY ALL
),
dosing AS (
    SELECT entry_id, string_agg(sig, '; ' ORDER BY since, sig) AS sig,
        if(count(DISTINCT route) = 1, min(route), NULL) AS route
    FROM dosed GROUP BY entry_id
),
with_value AS (SELECT entry_id FROM mentions SEMI JOIN all_values USING (event_id))
SELECT entries.* EXCLUDE (stop_reason_id), sig, route, reason.concept AS stop_reason,
    with_value.entry_id IS NOT NULL AS has_values
FROM entries
LEFT JOIN dosing ON dosing.entry_id = entries.entry_id
LEFT JOIN entries reason ON reason.entry_id = entries.stop_reason_id
LEFT JOIN (SELECT DISTINCT entry_id FROM with_value) with_value ON with_value.entry_id = entries.entry_id
UNION ALL BY NAME
SELECT patient_id, event_id, start_char AS position, concept, loinc, 'value' AS fact_kind,
    earliest AS start_earliest, latest AS start_latest, earliest AS end_earliest, latest AS end_latest,
    false AS conflict, false AS has_values, text, comparator, unit,
    if(second_number IS NULL, number, NULL) AS number,
    if(number IS NULL, text, NULL) AS result,
    coalesce(unit, if(number = standard_number, standard_unit, NULL)) AS known_unit
FROM originals
ORDER BY patient_id, event_id NULLS FIRST, position, concept
"""

_PLACED = f"""
WITH dated AS (
    SELECT *,
        coalesce(domain, CASE fact_kind
            WHEN 'problem' THEN 'Condition' WHEN 'drug' THEN 'Drug'
            WHEN 'procedure' THEN 'Procedure' WHEN 'value' THEN 'Measurement'
        END) AS placed,
        least(start_latest, end_latest) AS first_day,
        greatest(end_earliest, first_day) AS last_day,
        if(greatest(end_earliest, start_earliest) = end_latest, end_latest, NULL) AS exact_end,
        coalesce(start_earliest = first_day, false) AS is_exact
    FROM matched
)
SELECT dated.*, cdm_table, {cdm.NLP_TYPE} AS type_id, operator_id, coalesce(source_code, concept) AS source_value,
    CASE
        WHEN placed IS NULL THEN 'left out with no concept or table'
        WHEN cdm_table IS NULL THEN 'left out as of another domain'
        WHEN conflict THEN 'left out as the notes disagree'
        WHEN is_exact THEN NULL
        WHEN placed IN ('Condition', 'Drug') AND first_day <= end_earliest THEN NULL
        ELSE 'left out with no known day'
    END AS left_out
FROM dated LEFT JOIN tables USING (placed) LEFT JOIN operators USING (comparator)
WHERE NOT (has_values AND placed IS NOT DISTINCT FROM 'Measurement')
ORDER BY number_in_order
"""
"""A condition or a drug with no exact start begins on the first day on which it certainly held."""


def read_facts(store: Store, partition: int) -> pa.Table:
    """The entries, and each value once."""
    columns = ["patient_id", "entry_id", "position", *Term._fields, *BOUNDS, "conflict", "stop_reason_id"]
    dosing = ["event_id", "entry_id", "note_date", "dose", "dose_unit", "route", "frequency"]
    values = store.read("measurements", partition)
    return select(
        _FACTS,
        entries=store.read("timeline", partition, columns),
        mentions=store.read("events", partition, dosing).filter(pc.field("entry_id").is_valid()),
        all_values=values,
        originals=split_pressures(values.filter(IS_ORIGINAL)),
    )


def occurrences(facts: pa.Table, concepts: Concepts) -> tuple[pa.Table, Counter[str]]:
    """A row for each standard concept of each fact that can be written, and counts of what to know of them."""
    rows = select(
        _PLACED,
        matched=_with_concepts(facts, concepts),
        tables=pa.table(
            {
                "placed": [table.domain for table in cdm.CLINICAL_TABLES],
                "cdm_table": [table.name for table in cdm.CLINICAL_TABLES],
            }
        ),
        operators=pa.table({"comparator": list(cdm.OPERATORS), "operator_id": list(cdm.OPERATORS.values())}),
    )
    counts = Counter(rows["left_out"].drop_null().to_pylist())
    kept = rows.filter(pc.field("left_out").is_null())
    counts["written with concept 0"] = len(kept.filter(pc.field("concept_id") == cdm.NO_MATCH))
    counts["written with a start that may be earlier"] = len(kept.filter(~pc.field("is_exact")))
    for name, width in _WIDTHS.items():
        kept = kept.set_column(kept.schema.get_field_index(name), name, as_cell(kept[name], width))
    return kept, counts


def _with_concepts(facts: pa.Table, concepts: Concepts) -> pa.Table:
    matches = concepts.of_rows(facts)
    rows, match = facts.take(pc.list_parent_indices(matches)), matches.flatten()
    columns = {name: rows[name] for name in rows.column_names} | {
        **{name: match.field(name) for name in ("source_id", "concept_id", "domain")},
        "source_code": match.field("code"),
        "unit_id": concepts.of_units(rows["known_unit"]),
        "route_id": concepts.of_routes(rows["route"]),
        "result_id": concepts.of_results(rows["result"]),
        "number_in_order": pa.array(range(len(rows)), pa.int64()),
    }
    return pa.table(columns)
