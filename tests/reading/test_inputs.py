import gzip
import re
from datetime import date
from pathlib import Path

import pytest

from clintemp import InputError
from clintemp.core.note import MAX_NOTE_BYTES
from clintemp.reading import Reason
from clintemp.reading.columns import USUAL_NAMES

NOTES = "note_id,subject_id,hadm_id,text\n1,p,3,Well\n"


def keys(settled):
    return [(each.note.patient_id, each.note.note_id, each.note.note_date) for each in settled.usable]


def test_a_database_dump_gives_its_notes_stays_and_births(archive):
    inputs, settled = archive(
        {
            "NOTEEVENTS.csv.gz": gzip.compress(NOTES.encode()),
            "ADMISSIONS.csv": "ROW_ID,SUBJECT_ID,HADM_ID,ADMITTIME,DISCHTIME\n1,p,3,2151-07-01,2151-07-09\n",
            "PATIENTS.csv": "ROW_ID,SUBJECT_ID,DOB\n1,p,2100-01-01\n",
            "LABEVENTS.csv": "ROW_ID,SUBJECT_ID,HADM_ID,CHARTTIME,VALUE\n",
            "README.txt": "About this data",
            "._NOTEEVENTS.csv": b"\0\5",
            "load.sql": "COPY",
            "out/run.json": "{}",
            "out/texts/0.csv": NOTES,
        }
    )
    [each] = settled.usable
    assert (each.note.admission_date, each.note.birth_date) == (date(2151, 7, 1), date(2100, 1, 1))
    assert (len(inputs.notes), len(inputs.encounters), len(inputs.ignored)) == (1, 2, 6)


@pytest.mark.parametrize("given", [[""], ["p1", "p2"], ["p1/a.txt", "p1/2024-01-25 visit.txt", "p2/a.TXT"]])
def test_a_text_file_s_folder_is_its_patient(archive, given):
    files = {"p1/a.txt": "\ufeffOne\r\ntwo", "p1/2024-01-25 visit.txt": "Date, Text", "p2/a.TXT": "c"}
    _, settled = archive(files, given)
    assert keys(settled) == [
        ("p1", "2024-01-25 visit", date(2024, 1, 25)),
        ("p1", "a", None),
        ("p2", "a", None),
    ]
    assert settled.usable[1].note.text == "One\r\ntwo"


def test_text_files_in_no_folder_never_share_a_patient(archive):
    _, settled = archive({"a_20240125.txt": "a", "120240125.txt.gz": gzip.compress(b"b")})
    assert keys(settled) == [
        ("120240125", "120240125", None),
        ("a_20240125", "a_20240125", date(2024, 1, 25)),
    ]


def test_an_unusable_text_file_costs_only_itself(archive):
    files = {"a.txt": "", "b.txt": b"caf\xe9", "c.txt": "a" * (MAX_NOTE_BYTES + 1), "d.txt": "Well"}
    _, settled = archive(files)
    assert settled.unused["reason"].to_pylist() == ["missing_text", "bad_encoding", "too_large"]
    assert len(settled.usable) == 1


def test_a_manifest_overrides_paths(archive):
    manifest = "File Name;MRN;Date\nx1\\a.txt;007;03/02/2024\nb;008;03/25/2024\nc.txt;;13/32/2024\n"
    files = {f"x1/{name}.txt": "Well" for name in "abcd"}
    _, settled = archive(files | {"manifest.csv": manifest})
    assert keys(settled) == [
        ("007", "a", date(2024, 3, 2)),
        ("008", "b", date(2024, 3, 25)),
        ("x1", "d", None),
    ]
    assert settled.unused["reason"].to_pylist() == ["invalid_date"]


def test_a_table_may_be_saved_as_txt(archive):
    files = {"export.txt": "PAT_ID|NOTE_ID|LINE|NOTE_TEXT\r\nZ|1|2|café\r\nZ|1|1|A \r\n".encode("cp1252")}
    assert [each.note.text for each in archive(files, encoding="cp1252")[1].usable] == ["A café"]
    with pytest.raises(InputError, match="--encoding"):
        archive(files)


def test_stays_may_be_saved_as_txt_beside_a_note_of_a_like_name(archive):
    stays = "mrn|hadm_id|admittime\np|3|2024-01-25\n"
    _, settled = archive({"n/run.jsonl": NOTES, "ADMISSIONS.txt": stays, "q1/readmissions.txt": "Well"})
    assert [each.note.admission_date for each in settled.usable] == [date(2024, 1, 25), None]


def test_a_file_name_need_not_be_utf_8(read):
    assert read(NOTES, "source", source="caf\udce9.csv") == [("caf\\udce9.csv",)]


def test_a_chosen_column_may_be_in_the_encounters_alone(archive):
    files = {"notes.csv": NOTES, "visits.csv": "subject_id,csn,came\np,3,2024-01-25\n"}
    columns = {"encounter_id": "csn", "admission_date": "came"}
    _, settled = archive(files, ["notes.csv"], ["visits.csv"], columns=columns)
    assert settled.usable[0].note.admission_date == date(2024, 1, 25)


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"README": "a"}, {}, "holds no notes"),
        ({"a.csv": "note_id,mrn,body\n"}, {}, "--column text=NAME"),
        ({"a.csv": NOTES, "b.csv": "note_id,text\n"}, {}, "b.csv has no column for patient_id"),
        ({"a.csv": NOTES}, {"columns": {"patient_id": "subjct"}}, "no column named subjct"),
        ({"a.csv": NOTES, "b.csv": "mrn,came\n"}, {"stays": ["b.csv"]}, "no column for encounter_id"),
        ({"a.csv": NOTES, "Goal.json": '{"resourceType": "Goal"}'}, {"stays": ["Goal.json"]}, "no Encounter"),
        ({"a.txt": "a", "list.csv": "file,mrn\ngone.txt,p\n"}, {}, "record 1 .* names no note's file"),
        ({"a.txt": "a", "list.csv": "file,mrn\na.txt,p\na.txt,q\n"}, {}, "record 2 lists a file again"),
    ],
)
def test_faults_stop_the_run_at_launch(archive, files, options, message):
    with pytest.raises(InputError, match=message):
        archive(files, **options)


def test_the_manual_lists_every_reason_and_usual_name():
    page = (Path(__file__).parents[2] / "docs/inputs.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\w+)` \| (ok|skipped|rejected) \|", page, re.MULTILINE)
    assert listed == [(reason, reason.status) for reason in Reason]
    assert set(" ".join(USUAL_NAMES.values()).split()) <= set(re.findall(r"`(\w+)`", page))
