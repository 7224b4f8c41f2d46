"""The command on forms whose files are not simply those on the disk."""

from datetime import date

from tests.reading.document_writers import mdm, obx, workbook, zipped


def test_a_zip_of_documents_and_a_workbook_of_stays(job, refusal):
    files = {
        "mrn-1/2024-03-25.rtf": "{\\rtf1 Gout.}",
        "feed/a.hl7": mdm(obx("Asthma.")),
        "feed/labs.xml": "<labs/>",
        "notes.xlsx": workbook(
            a=[["id", "mrn", "visit_id", "text"], [1, "mrn-2", 5, "Gout."]], b=[["x", "y"]]
        ),
    }
    stays = workbook(stays=[["mrn", "visit_id", "admit_date", "note"], ["mrn-2", 5, date(2024, 3, 20)]])
    job.input = job.folder / "export.zip"
    job.input.write_bytes(zipped(files))
    (job.folder / "stays.xlsx").write_bytes(stays)
    options = ["--encounters", job.folder / "stays.xlsx", "--ignore", "b"]
    assert "labs.xml is XML but no CDA" in refusal(job.run(*options))
    assert job.run(*options, "--ignore", "labs.xml") == 0
    notes = [(row["patient_id"], row["status"]) for row in job.tables()["notes"]]
    assert notes == [("007", "ok"), ("mrn-1", "ok"), ("mrn-2", "ok")]
    assert job.tables()["notes"][2]["admission_date"] == date(2024, 3, 20)
    assert job.manifest()["inputs"]["bytes"] == job.input.stat().st_size + len(stays)
