"""What commit 602cc11 stored still opens.

`run-1` is its run on examples/notes.csv. `model-1` is its shipped model, saved by it without the smaller weights.
The lexicon is left out, and the test puts the shipped one in its place after checking that it is the same.
"""

import hashlib
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import clintemp
from clintemp.core.schemas import TABLES
from clintemp.models.model import SHIPPED
from clintemp.timeline.build import build_timelines
from pipelines.cli import main
from tests.export.athena import read_rows, write_athena

HERE = Path(__file__).parent
RUN = HERE / "run-1"
LEXICON = "cc38a6c2fd5f42550d4dd0662157d16e5823ee0f106d5c52b77068e54fe91172"


def test_a_run_opens_whole_with_todays_columns():
    timeline = clintemp.open_run(RUN).timeline("p1")
    for table, rows in (("timeline", timeline.entries), ("events", timeline.events)):
        stored = pq.read_table(RUN / table, filters=[("patient_id", "==", "p1")])
        assert rows.column_names == TABLES[table].names
        assert rows.select(stored.column_names).to_pylist() == stored.to_pylist()
    kinds = {entry["concept"]: entry["fact_kind"] for entry in timeline.entries.to_pylist()}
    assert (kinds["metformin"], kinds["appendectomy"]) == ("drug", "procedure")
    assert timeline.entries["confidence"].null_count == len(timeline.entries)


@pytest.mark.parametrize("options", [{}, {"as_of": "2022-09-01"}, {"hedged": True}])
def test_a_run_answers_queries(options):
    answer = clintemp.open_run(RUN).query(
        "heart attack", within_before=180, index_date="2022-09-01", **options
    )
    first = answer.table().to_pylist()[0]
    assert (first["patient_id"], first["verdict"]) == ("p1", "certain")
    assert first["sentence"]


def test_a_run_has_no_values_and_says_so():
    run = clintemp.open_run(RUN)
    for rows in (run.timeline("p1").measurements, run.store.read("measurements", 0)):
        assert (len(rows), rows.column_names) == (0, TABLES["measurements"].names)
    assert run.query("HbA1c").counts["certain"] == 1
    with pytest.raises(clintemp.InputError, match="make it again"):
        run.query("HbA1c", at_least=6.5)


@pytest.mark.parametrize("options", [{}, {"as_of": "2024-03-12"}, {"as_of": "2022-09-01"}])
@pytest.mark.parametrize(("code", "name"), [("I21", "MI"), ("4548-4", "HbA1c")])
def test_a_code_finds_its_concepts(code, name, options):
    run = clintemp.open_run(RUN)
    assert run.query(code, **options).table() == run.query(name, **options).table()
    assert run.query(code).counts["certain"] == 1


@pytest.mark.parametrize(
    "command", [["view", RUN, "--patient", "p1"], ["export", "omop", RUN], ["export", "meds", RUN]]
)
def test_a_run_is_shown_and_exported(tmp_path, command):
    output = tmp_path / ("p1.html" if command[0] == "view" else "out")
    assert main([*map(str, command), "--output", str(output)]) == 0
    written = [output] if output.is_file() else [path for path in output.rglob("*") if path.is_file()]
    assert max(path.stat().st_size for path in written) > 2000


def test_an_export_maps_a_runs_concepts(tmp_path):
    athena = write_athena(tmp_path / "athena")
    assert (
        main(["export", "omop", str(RUN), "--output", str(tmp_path / "omop"), "--athena", str(athena)]) == 0
    )
    conditions = read_rows(tmp_path / "omop", "CONDITION_OCCURRENCE")
    assert "101" in {row["condition_concept_id"] for row in conditions}
    assert read_rows(tmp_path / "omop", "DRUG_EXPOSURE")


def test_an_incremental_run_says_that_it_must_be_made_again(tmp_path, capsys):
    output = shutil.copytree(RUN, tmp_path / "run")
    arguments = [
        "run",
        str(HERE.parents[1] / "examples" / "notes.csv"),
        "--output",
        str(output),
        "--workers",
        "1",
    ]
    assert main([*arguments, "--incremental"]) == 2
    assert "format version" in capsys.readouterr().err
    assert main([*arguments, "--overwrite"]) == 0
    assert clintemp.open_run(output).manifest["format_version"] == 2


def test_a_model_keeps_its_weights_and_takes_the_newer_tasks_from_the_shipped_one(tmp_path, annotator):
    # The newer tasks' weights are keyed by the lexicon's clusters, so they fit only a model that has this one.
    assert hashlib.sha256((SHIPPED / "lexicon.npz").read_bytes()).hexdigest() == LEXICON
    folder = shutil.copytree(HERE / "model-1", tmp_path / "model")
    shutil.copy(SHIPPED / "lexicon.npz", folder)
    old = clintemp.load(folder)
    assert len(old.model.tasks["polarity"].slots) < len(annotator.model.tasks["polarity"].slots)
    note = clintemp.Note.of("Appendectomy in 1998. No fever.", note_date="2020-06-15", patient_id="p")
    (entry,) = build_timelines(old.annotate_batch([note]), old.model).timeline.to_pylist()
    assert (entry["concept"], entry["start_earliest"].year) == ("appendectomy", 1998)
