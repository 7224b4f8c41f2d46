import json
import shutil

import pytest

from clintemp.models.model import SHIPPED
from clintemp.store import patients


@pytest.mark.parametrize(("before", "now"), [(2000, 2**20), (2**20, 2000)])
def test_only_what_changed_is_done_and_the_rows_equal_a_full_runs(job, monkeypatch, annotated, before, now):
    stays = job.folder / "stays.csv"
    header = "patient_id,encounter_id,admission_date,discharge_date,birth_date\n"
    stays.write_text(header + "mrn-2,stay-2,2021-01-10,2021-01-20,\n")
    monkeypatch.setattr("transforms.partition.PARTITION_BYTES", before)
    assert job.run("--incremental", "--encounters", stays) == 0

    stays.write_text(header + "mrn-2,stay-2,2021-01-12,2021-01-20,\n")
    job.records[0]["text"] += " Pneumonia was treated in 2019."
    job.records[1]["note_date"] = "2023-05-06"
    job.records.append(job.records[0] | {"note_id": "new", "patient_id": "mrn-new"})
    job.records = [
        record for record in job.records if record["note_id"] != "003" and record["patient_id"] != "mrn-4"
    ]
    job.records.reverse()
    job.save()
    rebuilt, build = set(), patients.build_timelines

    def watched(found, model):
        rebuilt.update(found.notes["patient_id"].to_pylist())
        return build(found, model)

    monkeypatch.setattr(patients, "build_timelines", watched)
    monkeypatch.setattr("transforms.partition.PARTITION_BYTES", now)
    annotated.clear()
    assert job.run("--incremental", "--encounters", stays) == 0
    assert sorted(annotated) == ["000", "001", "002", "new"]
    assert rebuilt == {"mrn-0", "mrn-1", "mrn-2", "mrn-3", "mrn-new"}
    counts = job.manifest()["counts"]
    assert (counts["annotated"], counts["reused"], counts["patients_rebuilt"]) == (4, 17, 5)
    assert job.tables() == job.afresh("--encounters", stays)


def test_a_new_birth_date_is_a_change_though_no_table_holds_it(job, annotated):
    assert job.run("--no-text") == 0
    births = job.folder / "patients.csv"
    births.write_text("patient_id,birth_date\nmrn-1,1950-02-03\n")
    annotated.clear()
    assert job.run("--no-text", "--incremental", "--encounters", births) == 0
    assert annotated == ["001", "009", "017"]


def test_other_settings_are_refused(job, refusal, annotated):
    headings, model = job.folder / "headings.csv", job.folder / "model"
    headings.write_text("heading,section\n")
    shutil.copytree(SHIPPED, model)
    assert job.run("--headings", headings) == 0
    annotated.clear()
    assert (
        job.run("--incremental", "--headings", shutil.copy(headings, job.folder / "h.csv"), "--model", model)
        == 0
    )
    assert not annotated
    files = job.files()

    manifest = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(manifest | {"hash": "retrained"}))
    terms = job.folder / "terms.csv"
    terms.write_text("concept,kind,synonyms\nzorbitis,problem,zorb\n")
    for options, cause in [
        (["--model", model], "model"),
        (["--vocabulary", terms], "vocabulary"),
        (["--day-first"], "day_first"),
        (["--no-text"], "text"),
    ]:
        assert f"other settings ({cause})" in refusal(
            job.run("--incremental", "--headings", headings, *options)
        )
    assert job.files() == files
