"""From notes to verdicts and exports, through the shipped model."""

import pyarrow.parquet as pq
import pytest

import clintemp
from clintemp.export.meds import export_meds
from clintemp.export.omop import export_omop
from tests.export.athena import read_rows, write_athena
from tests.query.written import verdicts

LABS = "Labs today: HbA1c 10.9%, creatinine 1.8 mg/dL."
NOTES = [
    (
        "1",
        "2022-06-18",
        "He had an NSTEMI on 6/13/2022. Atorvastatin 80 mg PO daily was started on 6/14/2022.",
    ),
    ("1", "2022-06-20", f"{LABS}\nVitals: BP 158/92, HR 72."),
    ("1", "2023-06-20", f"{LABS}\nHe continues atorvastatin."),
    ("2", "2023-06-20", "HbA1c was 5.2% on 6/1/2023. Creatinine 80 umol/L today.\nVitals: BP 118/70."),
]
RECORDS = [
    {"patient_id": patient, "note_id": number, "note_date": day, "text": text}
    for number, (patient, day, text) in enumerate(NOTES)
]


@pytest.fixture(scope="module")
def run(make_run):
    return clintemp.open_run(make_run(RECORDS))


@pytest.mark.parametrize("code", ["I21", "I21.4", "83367"])
def test_codes(run, code):
    assert verdicts(run, code) == {"1": "certain", "2": "no entry"}


@pytest.mark.parametrize(
    ("concept", "at_least"), [("HbA1c", 6.5), ("4548-4", 6.5), ("creatinine", 1.5), ("diastolic BP", 90)]
)
def test_values(run, concept, at_least):
    assert verdicts(run, concept, at_least=at_least) == {"1": "certain", "2": "values do not fit"}


def test_a_value_keeps_its_day_when_it_is_told_later_or_copied(run):
    recent = verdicts(run, "HbA1c", within_before=7, index_date="2023-06-20")
    assert recent == {"1": "dates do not fit", "2": "dates do not fit"}


def test_as_of_with_a_value_and_another_concept_as_the_index(run, make_run):
    options = {"at_least": 6.5, "within_after": 30, "index_concept": "I21"}
    then = clintemp.open_run(make_run(RECORDS[:2])).query("HbA1c", **options).table()
    assert run.query("HbA1c", as_of="2022-12-31", **options).table() == then
    assert then["verdict"].to_pylist() == ["certain"]


def test_exports(run, tmp_path):
    export_omop(run, tmp_path / "omop", athena=write_athena(tmp_path / "athena"))
    (drug,) = read_rows(tmp_path / "omop", "DRUG_EXPOSURE")
    assert drug["drug_exposure_start_date"] == "2022-06-14"
    assert drug["sig"] == "80 mg oral daily"
    values = [
        row for row in read_rows(tmp_path / "omop", "MEASUREMENT") if row["measurement_concept_id"] == "301"
    ]
    assert sorted((row["measurement_date"], row["value_as_number"]) for row in values) == [
        ("2022-06-20", "10.9"),
        ("2023-06-01", "5.2"),
    ]
    export_meds(run, tmp_path / "meds")
    rows = pq.read_table(tmp_path / "meds" / "data", filters=[("code", "==", "NOTE//creatinine//mg/dL")])
    assert sorted(rows["numeric_value"].to_pylist()) == pytest.approx([0.905, 1.8], abs=0.001)
