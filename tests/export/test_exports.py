import csv
import json
import shutil
import sqlite3
from datetime import date, datetime
from urllib.parse import unquote

import meds
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clintemp.export.ids import Numbering
from pipelines.cli import main

# CDM 5.4, as name: (type or width, required). SQLite checks neither types nor widths unless told to.
NOTE_NLP = {
    "note_nlp_id": ("integer", True),
    "note_id": ("integer", True),
    "section_concept_id": ("integer", False),
    "snippet": (250, False),
    "offset": (50, False),
    "lexical_variant": (250, True),
    "note_nlp_concept_id": ("integer", False),
    "note_nlp_source_concept_id": ("integer", False),
    "nlp_system": (250, False),
    "nlp_date": ("date", True),
    "nlp_datetime": ("datetime", False),
    "term_exists": (1, False),
    "term_temporal": (50, False),
    "term_modifiers": (2000, False),
}
LONG = "She walked é😀 " + "on and " * 60 + 'and has "pneumonia" ' + "on and " * 60 + "home."
RECORDS = [
    ("7", "1", "2020-01-01", "", "", "History of myocardial infarction. No fever. Her mother had asthma."),
    ("7", "5", "2021-01-01", "", "", "She had an NSTEMI in March 2015."),
    ("007", "5", "2020-02-01", "", "", LONG),
    ("=a", "n,1", "2020-03-02", "2020-03-01", "2020-03-09", "- On heparin until discharge.\n- Has a cough."),
    ("=a", "4294967296", "", "", "", "He has diabetes."),
    ("8", "8", "2020-01-01", "", "", ""),
]


def make_run(folder, records, *options):
    with (folder / "notes.csv").open("w", newline="", encoding="utf-8") as file:
        header = ("patient_id", "note_id", "note_date", "admission_date", "discharge_date", "text")
        csv.writer(file).writerows([header, *records])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("transforms.partition.PARTITION_BYTES", 400)
        assert (
            main(
                [
                    "run",
                    str(folder / "notes.csv"),
                    "--output",
                    str(folder / "out"),
                    "--workers",
                    "1",
                    *options,
                ]
            )
            == 0
        )
    return folder / "out"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return make_run(tmp_path_factory.mktemp("run"), RECORDS)


def export(form, run, output):
    return main(["export", form, str(run), "--output", str(output)])


def load_note_nlp(folder):
    def define(name, kind, required):
        column = f'"{name}"'
        if isinstance(kind, int):
            rule = f"TEXT CHECK (length({column}) <= {kind})"
        elif kind == "integer":
            rule = "INT"
        else:
            rule = f"TEXT CHECK ({column} IS {kind}({column}))"
        return f"{column} {rule}" + " NOT NULL" * required

    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    columns = ", ".join(define(name, *rule) for name, rule in NOTE_NLP.items())
    database.execute(f"CREATE TABLE note_nlp ({columns}, PRIMARY KEY (note_nlp_id)) STRICT")
    with (folder / "NOTE_NLP.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == list(NOTE_NLP)
    marks = ",".join("?" * len(header))
    database.executemany(
        f"INSERT INTO note_nlp VALUES ({marks})", [[cell or None for cell in row] for row in rows]
    )
    return [dict(row) for row in database.execute("SELECT * FROM note_nlp")]


def meds_rows(run, output):
    assert export("meds", run, output) == 0
    ids = {
        row["subject_id"]: row["patient_id"]
        for row in pq.read_table(output / "metadata/subject_ids.parquet").to_pylist()
    }
    rows = [
        row | {"subject_id": ids[row["subject_id"]]} for row in pq.read_table(output / "data").to_pylist()
    ]
    return sorted(rows, key=lambda row: row["event_id"])


def test_note_nlp_loads_and_leads_back_to_every_mention(run, tmp_path):
    assert export("omop", run, tmp_path) == 0
    rows = load_note_nlp(tmp_path)
    with (tmp_path / "note_ids.csv").open(newline="") as file:
        notes = {
            int(new): (patient.removeprefix("'"), note) for new, patient, note in list(csv.reader(file))[1:]
        }
    assert len(notes) == 5
    assert {number: key for number, key in notes.items() if number >= 0} == {
        1: ("7", "1"),
        2**32: ("=a", "4294967296"),
    }
    events = {event["event_id"]: event for event in pq.read_table(run / "events").to_pylist()}
    assert len(rows) == len(events)
    for row in rows:
        modifiers = dict(pair.split("=") for pair in row["term_modifiers"].split(","))
        event = events[modifiers["event_id"]]
        assert notes[row["note_id"]] == (event["patient_id"], event["note_id"])
        assert unquote(modifiers["concept"]) == event["concept"]
        assert int(row["offset"]) == event["phrase_start_char"]
        assert row["lexical_variant"] in row["snippet"] and row["snippet"][0] not in "=+-@"
    by_phrase = {row["lexical_variant"]: row for row in rows}
    assert [by_phrase[each]["term_exists"] for each in ("NSTEMI", "fever", "asthma")] == ["Y", "N", "N"]
    assert (by_phrase["NSTEMI"]["term_temporal"], by_phrase["NSTEMI"]["nlp_date"]) == ("past", "2021-01-01")
    assert "pneumonia" in by_phrase


def test_a_run_without_text_or_dates(tmp_path):
    bare = make_run(tmp_path, RECORDS[4:5], "--no-text")
    assert export("omop", bare, tmp_path / "omop") == 2
    assert (
        main(["export", "omop", str(bare), "--output", str(tmp_path / "omop"), "--nlp-date", "2024-01-01"])
        == 0
    )
    assert {row["snippet"] for row in load_note_nlp(tmp_path / "omop")} == {None}
    assert export("meds", bare, tmp_path / "meds") == 0
    assert not list((tmp_path / "meds" / "data").iterdir())


def test_meds_passes_its_schemas(run, tmp_path):
    assert export("meds", run, tmp_path) == 0
    subjects, codes = [], set()
    for path in (tmp_path / meds.data_subdirectory).iterdir():
        shard = pq.read_table(path)
        meds.DataSchema.validate(shard)
        order = [(row["subject_id"], row["time"]) for row in shard.to_pylist()]
        assert order == sorted(order) and shard["time"].null_count == 0
        subjects += shard["subject_id"].unique().to_pylist()
        codes.update(shard["code"].to_pylist())
    assert sorted(subjects) == [-2, -1, 7]
    described = pq.read_table(tmp_path / meds.code_metadata_filepath)
    meds.CodeMetadataSchema.validate(described)
    assert set(described["code"].to_pylist()) == codes
    splits = pq.read_table(tmp_path / meds.subject_splits_filepath)
    meds.SubjectSplitSchema.validate(splits)
    assert sorted(splits["subject_id"].to_pylist()) == sorted(subjects)
    meds.DatasetMetadataSchema.validate(json.loads((tmp_path / meds.dataset_metadata_filepath).read_text()))


def test_meds_up_to_a_day_is_the_same_without_later_notes(run, tmp_path):
    rows = meds_rows(run, tmp_path / "all")
    earlier = make_run(tmp_path, [record for record in RECORDS if "2020" in record[2]])
    assert [row for row in rows if row["time"].year == 2020] == meds_rows(earlier, tmp_path / "earlier")
    for row in rows:
        assert all(day <= row["time"].date() for day in row.values() if type(day) is date)
    (told_later,) = [row for row in rows if row["code"] == "NOTE//NSTEMI"]
    assert told_later["time"] == datetime(2021, 1, 1, 23, 59, 59)
    assert told_later["start_earliest"] == date(2015, 3, 1)


def test_numbers_never_collide():
    parts = [pa.chunked_array([ids]) for ids in (["7", "07", "3", "-1", "9" * 19], ["3", "0", "٣", "9" * 30])]
    numbering = Numbering(parts)
    assert [numbering.number(part).tolist() for part in parts] == [[7, -1, -2, -3, -4], [-5, 0, -6, -7]]


@pytest.mark.parametrize("form", ["omop", "meds"])
def test_an_export_is_private_and_whole_and_mixes_with_nothing(run, tmp_path, form):
    assert export(form, run, tmp_path / "new") == 0
    made = [tmp_path / "new", *(tmp_path / "new").rglob("*")]
    assert all(path.stat().st_mode & 0o077 == 0 for path in made)
    assert export(form, run, tmp_path / "new") == export(form, run, run / "inside") == 2

    damaged = shutil.copytree(run, tmp_path / "damaged")
    max((damaged / "events").iterdir()).write_bytes(b"cut")
    assert export(form, damaged, tmp_path / "half") == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["damaged", "new"]
