"""The columns of OMOP CDM 5.4's tables, in order, and the concepts that the export names."""

from typing import NamedTuple

import pyarrow as pa

from clintemp.store.evidence import BOUNDS

NO_MATCH = 0
NLP_TYPE = 32858
"""The type concept "NLP"."""
OPERATORS = {"<": 4171756, "<=": 4171754, ">": 4172704, ">=": 4171755}

ROUTES = {
    "oral": "26643006",
    "intravenous": "47625008",
    "intramuscular": "78421000",
    "subcutaneous": "34206005",
    "inhaled": "447694001",
    "topical": "6064005",
    "transdermal": "45890007",
    "sublingual": "37839007",
    "rectal": "37161004",
    "vaginal": "16857009",
    "nasal": "46713006",
    "ophthalmic": "54485002",
    "otic": "10547007",
    "enteral": "417985001",
    "intrathecal": "72607000",
    "epidural": "404820008",
    "intraarticular": "12130007",
}
RESULTS = {"positive": "10828004", "+": "10828004", "negative": "260385009", "-": "260385009"}
"""Both hold SNOMED codes, so that the site's own download says which concept is standard."""


def _schema(names: str) -> pa.Schema:
    """A column's name tells its type. One that is always null is left as text."""

    def type_of(name: str) -> pa.DataType:
        if name.endswith("_id"):
            return pa.int64()
        return pa.date32() if name.endswith("_date") else pa.string()

    return pa.schema({name: type_of(name) for name in names.split()})


class ClinicalTable(NamedTuple):
    name: str
    domain: str
    columns: str
    """Each name, and after `=` the column of `occurrences` that fills it. The others are null."""

    @property
    def schema(self) -> pa.Schema:
        return _schema(" ".join(column.partition("=")[0] for column in self.columns.split()))

    def rows_of(self, occurrences: pa.Table) -> pa.Table:
        filled = (column.split("=") for column in self.columns.split() if "=" in column)
        return pa.table({name: occurrences[source] for name, source in filled})


CLINICAL_TABLES = (
    ClinicalTable(
        "CONDITION_OCCURRENCE",
        "Condition",
        """
        condition_occurrence_id=row_id person_id=person_id condition_concept_id=concept_id
        condition_start_date=first_day condition_start_datetime condition_end_date=exact_end
        condition_end_datetime condition_type_concept_id=type_id condition_status_concept_id stop_reason
        provider_id visit_occurrence_id visit_detail_id condition_source_value=source_value
        condition_source_concept_id=source_id condition_status_source_value
        """,
    ),
    ClinicalTable(
        "DRUG_EXPOSURE",
        "Drug",
        """
        drug_exposure_id=row_id person_id=person_id drug_concept_id=concept_id
        drug_exposure_start_date=first_day drug_exposure_start_datetime drug_exposure_end_date=last_day
        drug_exposure_end_datetime verbatim_end_date=exact_end drug_type_concept_id=type_id
        stop_reason=stop_reason refills quantity days_supply sig=sig route_concept_id=route_id lot_number
        provider_id visit_occurrence_id visit_detail_id drug_source_value=source_value
        drug_source_concept_id=source_id route_source_value=route dose_unit_source_value
        """,
    ),
    ClinicalTable(
        "PROCEDURE_OCCURRENCE",
        "Procedure",
        """
        procedure_occurrence_id=row_id person_id=person_id procedure_concept_id=concept_id
        procedure_date=first_day procedure_datetime procedure_end_date=exact_end procedure_end_datetime
        procedure_type_concept_id=type_id modifier_concept_id quantity provider_id visit_occurrence_id
        visit_detail_id procedure_source_value=source_value procedure_source_concept_id=source_id
        modifier_source_value
        """,
    ),
    ClinicalTable(
        "MEASUREMENT",
        "Measurement",
        """
        measurement_id=row_id person_id=person_id measurement_concept_id=concept_id measurement_date=first_day
        measurement_datetime measurement_time measurement_type_concept_id=type_id
        operator_concept_id=operator_id value_as_number=number value_as_concept_id=result_id
        unit_concept_id=unit_id range_low range_high provider_id visit_occurrence_id visit_detail_id
        measurement_source_value=source_value measurement_source_concept_id=source_id unit_source_value=unit
        unit_source_concept_id value_source_value=text measurement_event_id meas_event_field_concept_id
        """,
    ),
)

NOTE_FILES = {
    "NOTE_NLP": _schema(
        """
        note_nlp_id note_id section_concept_id snippet offset lexical_variant note_nlp_concept_id
        note_nlp_source_concept_id nlp_system nlp_date nlp_datetime term_exists term_temporal term_modifiers
        """
    ),
    "note_ids": pa.schema(
        {"note_id": pa.int64(), "source_patient_id": pa.string(), "source_note_id": pa.string()}
    ),
}
CLINICAL_FILES = {
    **{table.name: table.schema for table in CLINICAL_TABLES},
    "person_ids": pa.schema({"person_id": pa.int64(), "source_patient_id": pa.string()}),
    "row_sources": pa.schema(
        {"cdm_table": pa.string(), "row_id": pa.int64(), "entry_id": pa.string(), "event_id": pa.string()}
        | dict.fromkeys(BOUNDS, pa.date32())
    ),
}
