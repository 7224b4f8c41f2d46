from datetime import date

import meds
import pyarrow.parquet as pq
import pytest

from clintemp.export.meds import export_meds
from tests.query.written import Chart, write_run

DAY, A1C = "2022-06-13", "hemoglobin A1c"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    chart = Chart("7").value(DAY, A1C, "7.1", 7.1, days="2022-01-05", loinc="4548-4")
    chart.value(DAY, A1C, "64", 64, "mmol/mol", days="2022-06-20")
    chart.value("2022-07-01", A1C, "7.1", 7.1, is_copy=True)
    chart.value(None, A1C, "12", 12)
    chart.value(DAY, "blood pressure", "158/92", 158, second_number=92)
    chart.value(DAY, "troponin", "<0.01", 0.01, "ng/mL", comparator="<")
    chart.value(DAY, "weight", "150", 150)
    chart.value(DAY, "cancer stage", "IIIA", 3)
    chart.value(DAY, "zorb", "9", 9, "U/L")
    chart.fact(DAY, "Caduet", f"{DAY} " * 4, "drug", {"dose": "5/80"}, rxnorm="17767|83367")
    chart.fact(DAY, "NSTEMI", f"{DAY} " * 4, icd10cm="I21.4")
    folder = tmp_path_factory.mktemp("meds")
    assert export_meds(write_run(folder / "run", [chart]), folder / "meds")["undated mentions left out"] == 1
    return folder / "meds"


def test_the_numbers_of_a_code_compare(folder):
    rows = pq.read_table(folder / "data")
    meds.DataSchema.validate(rows)
    found = {row["text_value"] or row["code"]: row for row in rows.to_pylist()}
    assert len(rows) == 10
    assert {
        (row["code"], row["numeric_value"] and round(row["numeric_value"], 1)) for row in rows.to_pylist()
    } == {
        ("NOTE//hemoglobin A1c//%", 7.1),
        ("NOTE//hemoglobin A1c//%", 8.0),
        ("NOTE//systolic blood pressure//mmHg", 158),
        ("NOTE//diastolic blood pressure//mmHg", 92),
        ("NOTE//troponin//ng/mL", None),
        ("NOTE//weight", None),
        ("NOTE//cancer stage", 3),
        ("NOTE//zorb//U/L", 9),
        ("NOTE//Caduet", None),
        ("NOTE//NSTEMI", None),
    }
    assert (found["<0.01 ng/mL"]["unit"], found["NOTE//Caduet"]["dose"]) == ("ng/mL", "5/80")


def test_a_value_is_known_from_its_note_and_keeps_its_own_day(folder):
    rows = {row["text_value"]: row for row in pq.read_table(folder / "data").to_pylist()}
    assert (rows["7.1"]["time"].date(), rows["7.1"]["start_latest"]) == (date(2022, 6, 13), date(2022, 1, 5))
    assert (rows["64 mmol/mol"]["start_earliest"], rows["64 mmol/mol"]["start_latest"]) == (
        date(2022, 6, 13),
        None,
    )


def test_standard_codes_are_parents(folder):
    codes = pq.read_table(folder / meds.code_metadata_filepath).to_pylist()
    parents = {row["code"]: row["parent_codes"] for row in codes}
    assert parents["NOTE//Caduet"] == ["RxNorm/17767", "RxNorm/83367"]
    assert parents["NOTE//NSTEMI"] == ["ICD10CM/I21.4"]
    assert parents["NOTE//hemoglobin A1c//%"] == ["LOINC/4548-4", "NOTE//hemoglobin A1c"]


def test_a_problem_keeps_its_row_beside_its_stage(tmp_path):
    chart = Chart("7").fact(DAY, "lymphoma", f"{DAY} " * 4).value(DAY, "cancer stage", "IV", 4)
    problem = chart.rows["events"][0]
    chart.rows["events"], chart.rows["measurements"][0]["event_id"] = [problem], problem["event_id"]
    export_meds(write_run(tmp_path / "run", [chart]), tmp_path / "meds")
    codes = pq.read_table(tmp_path / "meds" / "data")["code"].to_pylist()
    assert codes == ["NOTE//lymphoma", "NOTE//cancer stage"]
