import re
import shlex
from pathlib import Path

import pytest

from clintemp.core.labels import Route
from clintemp.export.omop import cdm, export_omop
from pipelines.cli import main
from tests.export.athena import read_rows, write_athena
from tests.postgres import postgres
from tests.query.written import Chart, write_run

DAY, A1C = "2022-06-13", "hemoglobin A1c"
EXACT = f"{DAY} " * 4
HOSTILE = '=HYPERLINK("x"), \\. \x00é😀' + "%" * 300
TABLES = ["NOTE_NLP", *(table.name for table in cdm.CLINICAL_TABLES)]
PAGE = (Path(__file__).parents[2] / "docs" / "exports.md").read_text(encoding="utf-8")


def chart(patient_id="7"):
    chart = Chart(patient_id)
    chart.fact(DAY, "NSTEMI", EXACT, icd10cm="I21.4")
    chart.fact(DAY, "diabetes", "2012-01-01 2012-12-31 2022-06-13 -", icd10cm="E11.22")
    chart.fact(DAY, "hypertension", f"- {DAY} {DAY} -", code_system="MeSH", code="D006973")
    chart.fact(DAY, "stroke", "2015-03-01 2015-03-31 2015-03-01 -")
    chart.fact(DAY, "disputed", EXACT, icd10cm="I21.4", conflict=True)
    chart.fact(DAY, "smoking", EXACT, icd10cm="Z72.0")
    chart.fact(DAY, "chemotherapy", EXACT, icd10cm="Z51.11")
    chart.fact(DAY, "malaise", EXACT, icd10cm="R69")
    chart.fact(DAY, HOSTILE, EXACT, mention={"code": HOSTILE, "code_system": HOSTILE, "frequency": HOSTILE})
    chart.fact(DAY, "appendectomy", EXACT, "procedure")
    chart.fact(DAY, "dialysis", f"- {DAY} {DAY} -", "procedure")
    chart.fact(DAY, "admission", EXACT, "encounter")
    dosing = {"dose": "5/80", "dose_unit": "mg", "route": "oral", "frequency": "daily", "action": "started"}
    bounds, reason = f"{DAY} {DAY} 2022-07-01 2022-07-01", f"{patient_id}-entry-8"
    chart.fact(DAY, "Caduet", bounds, "drug", dosing, rxnorm="17767|83367", stop_reason_id=reason)
    chart.fact(DAY, "atorvastatin", "- 2020-01-01 2021-01-01 2021-03-31", "drug", rxnorm="83367")

    chart.value(DAY, A1C, "7.1", 7.1, loinc="4548-4")
    chart.value("2022-07-01", A1C, "7.1", 7.1, days=DAY, loinc="4548-4", is_copy=True)
    chart.value(DAY, A1C, "9", 9, days="2021-01-01 2021-12-31", loinc="4548-4")
    chart.value(DAY, "blood pressure", "158/92", 158, "mmHg", second_number=92, loinc="85354-9")
    chart.value(DAY, "troponin", "<0.01", 0.01, "ng/mL", comparator="<")
    chart.value(DAY, "ejection fraction", "50-55", 50, "%", second_number=55)
    chart.value(DAY, "estrogen receptor", "Positive")
    for rows in chart.rows.values():
        for row in (row for row in rows if "note_id" in row):
            row["note_id"] = str(int(patient_id) * 100 + int(row["note_id"][1:]))
    return chart


@pytest.fixture(scope="module")
def athena(tmp_path_factory):
    return write_athena(tmp_path_factory.mktemp("athena") / "athena")


@pytest.fixture(scope="module")
def exported(tmp_path_factory, athena):
    folder = tmp_path_factory.mktemp("omop")
    return folder / "omop", export_omop(write_run(folder / "run", [chart()]), folder / "omop", athena=athena)


def cells(exported, table, columns):
    return [" ".join(row[name] or "_" for name in columns.split()) for row in read_rows(exported[0], table)]


def test_conditions_begin_on_a_day_that_they_held(exported):
    columns = "condition_concept_id condition_source_concept_id condition_start_date condition_end_date"
    assert cells(exported, "CONDITION_OCCURRENCE", columns) == [
        f"101 1 {DAY} {DAY}",
        "102 2 2012-12-31 _",
        "103 2 2012-12-31 _",
        f"106 7 {DAY} _",
        f"0 5 {DAY} {DAY}",
        f"0 0 {DAY} {DAY}",
    ]
    first, *_, last = cells(exported, "CONDITION_OCCURRENCE", "condition_source_value")
    assert first == "I21.4" and last.startswith("'=HYPERLINK")


def test_a_drug_has_a_row_for_each_ingredient(exported):
    columns = "drug_concept_id drug_exposure_start_date drug_exposure_end_date verbatim_end_date route_concept_id sig"
    assert cells(exported, "DRUG_EXPOSURE", columns) == [
        f"202 {DAY} 2022-07-01 2022-07-01 501 5/80 mg oral daily",
        f"201 {DAY} 2022-07-01 2022-07-01 501 5/80 mg oral daily",
        "201 2020-01-01 2021-01-01 _ _ _",
    ]
    assert cells(exported, "DRUG_EXPOSURE", "stop_reason")[0].startswith("'=HYPERLINK")
    assert list(cdm.ROUTES) == Route.names()


def test_the_standard_concepts_domain_picks_the_table(exported):
    columns = "procedure_concept_id procedure_source_value procedure_date"
    assert cells(exported, "PROCEDURE_OCCURRENCE", columns) == [
        f"105 Z51.11 {DAY}",
        f"107 appendectomy {DAY}",
    ]


def test_each_value_is_written_once(exported):
    columns = "measurement_concept_id operator_concept_id value_as_number value_as_concept_id unit_concept_id"
    assert sorted(cells(exported, "MEASUREMENT", f"{columns} value_source_value")) == [
        "0 4171756 0.01 _ 0 <0.01",
        "0 _ _ 601 _ Positive",
        "0 _ _ _ 401 50-55",
        "301 _ 7.1 _ 401 7.1",
        "302 _ 158 _ 402 158/92",
        "303 _ 92 _ 402 158/92",
    ]


def test_a_test_that_has_a_value_is_not_written_twice(tmp_path, athena):
    chart = Chart("1").fact(DAY, A1C, EXACT, "test", loinc="4548-4").value(DAY, A1C, "7", 7, loinc="4548-4")
    chart.rows["measurements"][0]["event_id"] = chart.rows["events"][0]["event_id"]
    counts = export_omop(write_run(tmp_path / "run", [chart]), tmp_path / "omop", athena=athena)
    assert counts["MEASUREMENT rows"] == 1


def test_what_is_left_out_is_counted_and_what_is_written_leads_back(exported):
    folder, counts = exported
    assert {name: count for name, count in counts.items() if not name.endswith(" rows")} == {
        "left out with no known day": 3,
        "left out as the notes disagree": 1,
        "left out as of another domain": 1,
        "left out with no concept or table": 1,
        "written with concept 0": 5,
        "written with a start that may be earlier": 4,
    }
    sources = read_rows(folder, "row_sources")
    assert len(sources) == sum(counts[f"{table} rows"] for table in TABLES[1:])
    assert list(sources[1].values()) == [
        *("CONDITION_OCCURRENCE", "2", "7-entry-1", ""),
        *("2012-01-01", "2012-12-31", DAY, ""),
    ]


def test_note_nlp_has_concept_ids_and_doses(exported):
    rows = {row["lexical_variant"]: row for row in read_rows(exported[0], "NOTE_NLP")}
    ids = {
        phrase: (row["note_nlp_concept_id"], row["note_nlp_source_concept_id"])
        for phrase, row in rows.items()
    }
    assert (ids["NSTEMI"], ids["smoking"], ids["stroke"]) == (("101", "1"), ("104", "3"), ("0", "0"))
    assert "rxnorm=17767|83367,action=started,dose=5/80,dose_unit=mg" in rows["Caduet"]["term_modifiers"]


def test_the_tables_load_into_postgresql(exported, athena, tmp_path):
    widen, load = re.findall(r"```sql\n(.*?)```", PAGE, re.DOTALL)
    wide = write_run(tmp_path / "run", [chart(str(2**40))])
    assert export_omop(wide, tmp_path / "omop", athena=athena)["person ids need a 64-bit column"] == 1
    with postgres() as psql:
        psql(Path(__file__).with_name("cdm.sql").read_text())
        psql(f"\\cd '{exported[0].parent}'\n{load}")
        for table in TABLES:
            names = f"SELECT attname FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0"
            assert psql(f"{names} ORDER BY attnum") == list(read_rows(exported[0], table)[0])
            assert psql(f"SELECT count(*) FROM {table}") == [str(exported[1][f"{table} rows"])]
        for table in TABLES[1:]:
            assert psql(f"SELECT DISTINCT person_id, {table.split('_')[0]}_type_concept_id FROM {table}") == [
                "7|32858"
            ]

        psql(f"TRUNCATE {', '.join(TABLES)};\n{widen}\n\\cd '{tmp_path}'\n{load}")
        assert psql("SELECT DISTINCT person_id FROM measurement") == [str(2**40)]
        assert psql("SELECT min(note_id) FROM note_nlp") == [str(2**40 * 100)]


@pytest.mark.parametrize("command", re.findall(r"^clintemp (export .*)", PAGE, re.MULTILINE))
def test_the_manuals_commands(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "out", [chart()])
    write_athena(tmp_path / "athena")
    assert main(shlex.split(command)) == 0
    assert any((tmp_path / command.split()[1]).iterdir())


def test_a_folder_that_is_no_whole_download(exported, tmp_path, capsys):
    athena = write_athena(tmp_path / "athena")

    def error(form):
        run = exported[0].with_name("run")
        assert (
            main(["export", form, str(run), "--output", str(tmp_path / "new"), "--athena", str(athena)]) == 2
        )
        return capsys.readouterr().err

    assert "leave out --athena" in error("meds")
    (athena / "CONCEPT_RELATIONSHIP.csv").write_text("concept_id_1,concept_id_2\n")
    assert "unpack it again" in error("omop")
    (athena / "CONCEPT_RELATIONSHIP.csv").unlink()
    assert "has no CONCEPT_RELATIONSHIP.csv" in error("omop")
    assert list(tmp_path.iterdir()) == [athena]
