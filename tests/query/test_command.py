import csv
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import clintemp
from clintemp import InputError
from pipelines.cli import main

NOTES = {
    "007": "Café 😀 visit.\nHe had an NSTEMI on 6/13/2022.",
    "=1+1": "She had a heart attack in 2022. [red]\x1b[2J",
    "denied": "No myocardial infarction. Her father had an MI.",
    "hedged": "Assessment: possible pneumonia.",
    "site": "He has had zorb fever since 2020.",
    "empty": "",
}
RECORDS = [
    {"patient_id": id_, "note_id": "1", "note_date": "2023-01-01", "text": text}
    for id_, text in NOTES.items()
]


@pytest.fixture(scope="module")
def terms(tmp_path_factory):
    path = tmp_path_factory.mktemp("site") / "terms.csv"
    path.write_text(
        "concept,synonyms,kind,broader,code_system,code\nZorbosis,zorb fever,problem,Local ills,S,Z1\n"
    )
    return path


@pytest.fixture(scope="module")
def folder(make_run, terms):
    return make_run(RECORDS, "--vocabulary", terms)


def ask(folder, *concepts, **options):
    rows = clintemp.open_run(folder).query(*concepts, **options).table().to_pylist()
    return {row["patient_id"]: row for row in rows}


def query(*arguments):
    return main(["query", *map(str, arguments)])


@pytest.mark.parametrize("term", ["MI", "Heart Attack", "D009203", "heart disease"])
def test_every_patient_gets_a_verdict_by_any_name(folder, term):
    rows = ask(folder, term, within_before=90, index_date="2022-07-01")
    assert rows.keys() == NOTES.keys()
    assert [rows[each]["verdict"] for each in ("007", "=1+1", "denied")] == [
        "certain",
        "possible",
        "no evidence",
    ]
    assert rows["007"]["sentence"] == "He had an NSTEMI on 6/13/2022."
    assert rows["empty"]["reason"] == "no usable note"


def test_hedged_mentions_are_possible_when_asked_for(folder):
    assert ask(folder, "pneumonia")["hedged"]["verdict"] == "no evidence"
    row = ask(folder, "pneumonia", hedged=True)["hedged"]
    assert (row["verdict"], row["reason"]) == ("possible", "hedged") and "pneumonia" in row["sentence"]


def test_a_sites_names_and_codes(folder, terms):
    for term in ("zorbosis", "z1", "local ills"):
        assert ask(folder, term)["site"]["verdict"] == "certain"
    assert ask(folder, "zorb fever", vocabulary=terms)["site"]["verdict"] == "certain"
    with pytest.raises(InputError, match="--vocabulary"):
        ask(folder, "zorb fever")


def test_no_text_gives_offsets(make_run, capsys):
    bare = make_run(RECORDS, "--no-text")
    row = ask(bare, "NSTEMI")["007"]
    assert row["sentence"] is None
    assert NOTES["007"][row["sentence_start_char"] : row["sentence_end_char"]].startswith("He had")
    assert query(bare, "NSTEMI") == 0 and "characters" in capsys.readouterr().out


def test_outputs(folder, tmp_path, capsys):
    assert query(folder, "MI") == 0
    assert "2 certain, 0 possible, 4 no evidence" in capsys.readouterr().out
    for name in ("a.csv", "a.parquet"):
        assert query(folder, "MI", "--output", tmp_path / name) == 0
        assert (tmp_path / name).stat().st_mode & 0o077 == 0
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == list(ask(folder, "MI").values())
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert [row["patient_id"] for row in csv.DictReader(file)][:2] == ["007", "'=1+1"]
    assert query(folder, "MI", "--output", tmp_path / "a.csv") == 2
    assert query(folder, "MI", "--output", tmp_path / "a.csv", "--overwrite") == 0
    assert query(folder, "MI", "--output", folder / "timeline" / "a.parquet") == 2
    assert len(list(tmp_path.iterdir())) == 2


def test_an_index_file(folder, tmp_path, capsys):
    (tmp_path / "i.csv").write_text("Cohort\nSubject ID;Index Date\n007;20/06/2022\n=1+1;\n7;01/01/2020\n")
    options = ["--within-before", 7, "--index-file", tmp_path / "i.csv", "--output", tmp_path / "a.parquet"]
    assert query(folder, "MI", *options, "--day-first") == 0
    assert "No verdict for 1 " in capsys.readouterr().err
    rows = {row["patient_id"]: row for row in pq.read_table(tmp_path / "a.parquet").to_pylist()}
    assert (rows["007"]["verdict"], rows["=1+1"]["reason"]) == ("certain", "no index date")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("007,2022-02-30", "line 2"),
        ("007,2022", "line 2"),
        ("007,2022-01-01\n=1+1,tomorrow", "line 3"),
        ("007,2022-01-01\n007,2022-01-02", "another date"),
        ("007,03/02/2022", "--month-first"),
        ("007,23/02/2022", "--day-first"),
        ("7,2022-01-01", "exactly as in the notes"),
        ("", "no dates"),
    ],
)
def test_a_bad_index_file(folder, tmp_path, capsys, rows, message):
    (tmp_path / "i.csv").write_text(f"patient_id,index_date\n{rows}\n")
    assert query(folder, "MI", "--within-before", 7, "--index-file", tmp_path / "i.csv") == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("pnemonia", "try pneumonia"),
        ("PE", "pulmonary embolism"),
        ("MI --within-before 5", "count from"),
        ("MI --index-admission", "needs days"),
        ("MI --within-before -5 --index-admission", "whole number"),
        ("MI --within-before 5 --ended-ago 5 --index-admission", "one criterion"),
        ("MI --held", "needs a window"),
        ("MI --within-before 5 --index-concept xyzzy", "xyzzy"),
    ],
)
def test_a_bad_question(folder, capsys, arguments, message):
    assert query(folder, *arguments.split()) == 2
    assert message in capsys.readouterr().err


def test_a_damaged_run_is_no_answer(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "copy")
    (tmp_path / "copy" / "timeline" / "part-00000.parquet").write_bytes(b"cut")
    with pytest.raises(InputError, match="can't be read"):
        ask(tmp_path / "copy", "MI")


def test_a_query_does_not_import_the_annotators_libraries(demo_folder):
    script = (
        "import sys; from pipelines.cli import main; assert main(['query', sys.argv[1], 'MI']) == 0; "
        "assert not sys.modules.keys() & {'spacy', 'scipy', 'apache_beam'}"
    )
    subprocess.run([sys.executable, "-c", script, demo_folder], check=True, capture_output=True)
