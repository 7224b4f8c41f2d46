from datetime import date

import pytest

from clintemp import InputError
from clintemp.query.ranges import Range, Value
from pipelines.cli import main
from tests.query.written import Chart, standard_number, verdicts, write_run

A1C, GFR, TODAY = "hemoglobin A1c", "glomerular filtration rate", "2024-03-12"
FITS, NO, UNSURE = "certain", "values do not fit", "value uncertain"


def fit(wanted, concept, number, unit=None, comparator=None, top=None):
    found = wanted.fit(Value(concept, number, top, comparator, unit, standard_number(concept, number, unit)))
    return (found.doubt or FITS) if found.may_fit else NO


@pytest.mark.parametrize(
    ("at_least", "at_most", "comparator", "top", "expected"),
    [
        (60, 60, None, None, FITS),
        (61, None, None, None, NO),
        (None, 60, "<", None, FITS),
        (0, 70, "<", None, FITS),
        (None, 30, "<", None, UNSURE),
        (60, None, "<", None, NO),
        (60, None, "<=", None, UNSURE),
        (60, None, ">", None, FITS),
        (60, 90, ">", None, UNSURE),
        (None, 60, ">", None, NO),
        (None, 60, ">=", None, UNSURE),
        (60, 65, None, 65, FITS),
        (62, None, None, 65, UNSURE),
        (66, None, None, 65, NO),
    ],
)
@pytest.mark.parametrize("unit", ["%", None])
def test_comparators_and_ranges_are_intervals(at_least, at_most, comparator, top, expected, unit):
    assert fit(Range(at_least, at_most, "%"), "ejection fraction", 60, unit, comparator, top) == expected


@pytest.mark.parametrize(
    ("wanted", "value", "expected"),
    [
        (Range(1.5, None, "mg/dL"), ("creatinine", 177, "umol/L"), FITS),
        (Range(1.5, None, "mg/dL"), ("creatinine", 88), NO),
        (Range(133, None, "umol/L"), ("creatinine", 1.8, "mg/dL"), FITS),
        (Range(38, None, "°C"), ("temperature", 100.4, "°F"), FITS),
        (Range(100.4, None, "°F"), ("temperature", 38), FITS),
        (Range(100, None, "kg"), ("weight", 150), "unit unknown"),
        (Range(1, 200, "kg"), ("weight", 150), FITS),
        (Range(200, None, "kg"), ("weight", 150), NO),
        (Range(6.5, None, "%"), (A1C, 710), "unit unknown"),
        (Range(6.5, None, "%"), (A1C, 7, "kg"), "unit differs"),
        (Range(3, None, None), ("cancer stage", 3), FITS),
        (Range(5, None, "U/mL"), ("zorb", 9, "U/mL"), FITS),
        (Range(5, None, "U/mL"), ("zorb", 9, "U/L"), "unit differs"),
        (Range(5, None, "U/mL"), ("zorb", 9), "unit unknown"),
        (Range(5, None, None), ("zorb", 9, "U/mL"), "unit differs"),
    ],
)
def test_units(wanted, value, expected):
    assert fit(wanted, *value) == expected


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    named = Chart("named")
    named.note(TODAY, "Checked hemoglobin A1c.")
    named.mention(A1C, affirmed=True, standing="measurement", start_latest=date(2024, 3, 12))
    copied = Chart("copied").value("2020-01-05", A1C, "8.0", 8, "%")
    charts = [
        Chart("high").value(TODAY, A1C, "10.9", 10.9, "%", "2024-03-01", loinc="4548-4"),
        Chart("low").value(TODAY, A1C, "5.2", 5.2, loinc="4548-4"),
        Chart("molar").value(TODAY, A1C, "64", 64, "mmol/mol"),
        Chart("vague").value(TODAY, A1C, "9", 9, "%", "- 2024-03-12"),
        copied.value(TODAY, A1C, "8.0", 8, "%", is_copy=True),
        named,
    ]
    return write_run(tmp_path_factory.mktemp("run"), charts)


def test_a_range_within_a_window(run):
    assert verdicts(run, "HbA1c", at_least=6.5, within_before=90, index_date=TODAY) == {
        "high": FITS,
        "low": NO,
        "molar": FITS,
        "vague": "dates uncertain",
        "copied": "dates do not fit",
        "named": "no value",
    }
    assert verdicts(run, "HbA1c", at_least=60, at_most=70, unit="MMOL/MOL")["copied"] == FITS
    assert verdicts(run, "4548-4", at_most=6)["low"] == FITS


def test_the_answer_gives_the_value_its_day_and_its_sentence(run, capsys):
    row = run.query("HbA1c", at_least=10).table().to_pylist()[0]
    assert (row["value"], row["unit"], row["standard_number"], row["criterion_unit"]) == (
        "10.9",
        "%",
        10.9,
        "%",
    )
    assert row["start_earliest"] == row["start_latest"] == date(2024, 3, 1)
    assert (row["note_id"], row["sentence"]) == ("n0", "hemoglobin A1c was 10.9.")
    assert main(["query", run.store.layout.folder, "HbA1c", "--at-least", "10"]) == 0
    assert "hemoglobin A1c at least 10 %: 1 certain" in capsys.readouterr().out


def test_a_plain_query_takes_the_values_own_days(run):
    found = verdicts(run, "HbA1c", within_before=5, index_date=TODAY)
    assert (found["high"], found["copied"]) == ("dates do not fit", "dates do not fit")
    assert (found["low"], found["named"]) == (FITS, "dates uncertain")


def test_as_of_knows_no_value_from_a_later_note(tmp_path):
    chart = Chart("p").value("2020-01-01", A1C, "5", 5).value("2021-01-01", A1C, "9", 9, days="2019-01-01")
    run = write_run(tmp_path, [chart])
    assert verdicts(run, A1C, at_least=7, as_of="2020-06-01") == {"p": NO}
    assert verdicts(run, A1C, at_least=7, as_of="2021-01-01") == {"p": FITS}


def test_each_kind_of_index(tmp_path):
    chart = Chart("p").fact("2022-07-01", "stroke", "2022-06-13 " * 4).value("2022-06-15", A1C, "9", 9)
    chart.note("2022-06-20", "Home.", "2022-06-13", "2022-06-20")
    run = write_run(tmp_path, [chart])
    for index in (
        {"index_concept": "stroke"},
        {"index_admission": True},
        {"index_dates": {"p": "2022-06-13"}},
    ):
        assert verdicts(run, A1C, at_least=7, within_after=2, **index) == {"p": FITS}
        assert verdicts(run, A1C, at_least=7, within_after=1, held=True, **index) == {"p": "dates do not fit"}


@pytest.mark.parametrize(
    ("series", "ongoing", "ended"),
    [
        ("01-01=40 03-01=45 06-01=42", FITS, "dates do not fit"),
        ("01-01=40 06-05=42 07-01=80", FITS, FITS),
        ("01-01=40 03-01=80 06-01=42", "dates do not fit", "dates do not fit"),
        ("01-01=40 03-01=80", "dates do not fit", FITS),
        ("01-01=40", "dates uncertain", FITS),
        ("05-01=40 06-01=42", "dates do not fit", "dates do not fit"),
    ],
)
def test_values_that_stay_in_range_or_leave_it(tmp_path, series, ongoing, ended):
    chart = Chart("p")
    for written, number in (each.split("=") for each in series.split()):
        chart.value(f"2022-{written}", GFR, number, int(number))
    run = write_run(tmp_path, [chart])
    assert verdicts(run, GFR, at_most=59, ongoing_for=90, index_date="2022-06-01") == {"p": ongoing}
    assert verdicts(run, GFR, at_most=59, ended_ago=90, index_date="2022-06-01") == {"p": ended}


def test_both_numbers_of_a_blood_pressure(tmp_path):
    charts = [
        Chart("both").value(TODAY, "blood pressure", "158/92", 158, second_number=92, loinc="85354-9"),
        Chart("alone").value(TODAY, "systolic blood pressure", "150", 150, broader="blood pressure"),
        Chart("mean").value(TODAY, "mean arterial pressure", "145", 145, broader="blood pressure"),
    ]
    run = write_run(tmp_path, charts)
    for term in ("systolic blood pressure", "blood pressure", "85354-9"):
        assert verdicts(run, term, at_least=140) == {"both": FITS, "alone": FITS, "mean": "no value"}
    for term in ("diastolic blood pressure", "8462-4"):
        assert verdicts(run, term, at_least=90, at_most=92)["both"] == FITS
        assert verdicts(run, term, at_least=93)["both"] == NO
        assert verdicts(run, term) == {"both": FITS, "alone": "no entry", "mean": "no entry"}
    assert run.query("BP", at_least=140).subject == "systolic blood pressure at least 140 mmHg"


def test_a_narrower_test_counts_only_if_it_measures_the_same(tmp_path):
    chart = Chart("p").value(TODAY, "HDL cholesterol", "40", 40, "mg/dL", broader="cholesterol|lipid panel")
    chart.value(TODAY, "high-sensitivity troponin T", "52", 52, "ng/L", broader="troponin")
    run = write_run(tmp_path, [chart])
    assert verdicts(run, "cholesterol", at_most=100) == {"p": "no value"}
    assert verdicts(run, "troponin", at_least=0.05, at_most=0.06) == {"p": FITS}


def test_a_test_with_no_known_units_takes_the_commonest(tmp_path):
    units = {"a": "U/mL", "b": "U/mL", "c": "U/L", "d": None}
    run = write_run(tmp_path, [Chart(id_).value(TODAY, "ANCA", "9", 9, unit) for id_, unit in units.items()])
    assert verdicts(run, "ANCA", at_least=5) == {
        "a": FITS,
        "b": FITS,
        "c": "unit differs",
        "d": "unit unknown",
    }
    assert run.query("ANCA", at_least=5).range.unit == "U/mL"
    assert verdicts(run, "ANCA", at_least=5, unit="u/l")["c"] == FITS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("HbA1c --at-least 9 --at-most 6", "swap"),
        ("HbA1c --at-least nan", "take a number"),
        ("HbA1c --unit %", "give both"),
        ("HbA1c --at-least 6 --unit furlongs", "no unit"),
        ("HbA1c --at-least 6 --unit kg", "one of %, mmol/mol"),
        ("INR --at-least 3 --unit kg", "leave out --unit"),
        ("HbA1c creatinine --at-least 6", "different units"),
        ("HbA1c --at-least 6 --hedged", "--hedged"),
        ("I21 --at-least 6", "no values"),
        ("warfarin --at-least 6", "not a test"),
    ],
)
def test_a_bad_range(run, capsys, arguments, message):
    assert main(["query", run.store.layout.folder, *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("number", ["6.5", True, [6]])
def test_a_limit_that_is_no_number(run, number):
    with pytest.raises(InputError, match="take a number"):
        run.query("HbA1c", at_least=number)
