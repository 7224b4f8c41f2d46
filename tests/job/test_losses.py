"""A run that would lose notes stops, and one that fails keeps its work."""

import errno
import io
import signal
import time
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.io.filesystem import FileMetadata

from transforms import object_store, storage


@pytest.mark.parametrize(
    ("left", "option"), [(0, "--incremental"), (12, "--incremental"), (0, "--overwrite")]
)
def test_a_failed_export_leaves_the_run_as_it_was(job, refusal, capfd, left, option):
    assert job.run() == 0
    files = job.files()
    job.records = job.records[:left]
    job.save()
    assert "--allow-removal" in refusal(job.run(option))
    assert job.files() == files
    assert job.run(option, "--allow-removal") == 0
    assert f"Removed     {24 - left} notes" in capfd.readouterr().out


def test_withdrawn_notes_leave_without_an_option(job):
    job.input.write_text("mrn,id,text,iserror\np,1,Gout.,0\n")
    assert job.run() == 0
    job.input.write_text("mrn,id,text,iserror\np,1,Gout.,1\n")
    assert job.run("--incremental") == 0
    assert job.manifest()["counts"]["removed"] == 1


def test_many_rejected_records_need_an_option(job, refusal):
    job.records[:11] = [record | {"text": ""} for record in job.records[:11]]
    job.save()
    assert "--max-rejected" in refusal(job.run())
    assert "11 of 24" in refusal(job.run("--max-rejected", "45"))
    assert job.run("--max-rejected", "46%") == 0


@pytest.mark.parametrize("stay", ["7,55", "007,55"])
def test_notes_that_match_no_stay_are_told_of(job, capfd, stay):
    job.input.write_text("patient_id,note_id,encounter_id,text\n007,1,0055,Gout.\n")
    (job.folder / "stays.csv").write_text(f"patient_id,encounter_id,admission_date\n{stay},2024-03-20\n")
    assert job.run("--encounters", job.folder / "stays.csv") == 0
    assert "1 note matched no stay" in capfd.readouterr().out


def test_ignore_leaves_out_a_file_that_may_hold_notes(job, refusal):
    (job.folder / "labs\x1b[2J.csv").write_text("mrn,value\n1,2\n")
    assert "labs?[2J.csv" in refusal(job.run(inputs=[job.folder]))
    assert job.run("--ignore", "labs*", inputs=[job.folder]) == 0
    assert job.manifest()["inputs"]["files_ignored"] == 1


def test_a_column_option_needs_a_field_and_a_name(job, refusal):
    assert "FIELD=NAME" in refusal(job.run("--column", "text"))


class Failing(io.BytesIO):
    def read(self, *_):
        if self.tell():
            raise OSError(errno.EIO, "HTTP 503 Service Unavailable")
        return super().read(*_)


@pytest.mark.parametrize("opens", [False, True])
def test_a_passing_storage_error_keeps_the_work_and_tells_of_the_text(job, monkeypatch, refusal, opens):
    table, open_file = job.folder / "notes.parquet", storage.open_file
    pq.write_table(pa.Table.from_pylist(job.records), table)
    staging = job.output / ".clintemp-staging"

    def flaky(path):
        if path != str(table) or not staging.exists():
            return open_file(path)
        if opens:
            return Failing(table.read_bytes())
        raise OSError(errno.EIO, "HTTP 503 Service Unavailable")

    with monkeypatch.context() as patch:
        patch.setattr(storage, "open_file", flaky)
        said = refusal(job.run("--no-text", inputs=[table]))
    assert "503" in said and f"text stays in {staging}" in said
    assert (staging / "job.json").exists()
    assert job.run("--no-text", inputs=[table]) == 0


@pytest.mark.parametrize("zone", ["UTC0", "EST5EDT,M3.2.0,M11.1.0", "AEST-10AEDT,M10.1.0,M4.1.0/3"])
@pytest.mark.parametrize("month", [1, 7])
def test_an_objects_time_is_the_same_in_every_time_zone(monkeypatch, zone, month):
    updated = datetime(2024, month, 5, 12, 30, 1, 250_000, UTC)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        as_beam_gives_it = time.mktime(updated.timetuple()) - time.timezone + 0.25
        found = object_store.updated(FileMetadata("gs://bucket/a", 1, as_beam_gives_it))
    time.tzset()
    assert found == updated.timestamp()


WAIT = """
import signal, time
from transforms import build
signal.signal(signal.SIGINT, signal.default_int_handler)
def wait(*_):
    print("waiting", flush=True)
    time.sleep(60)
build.settle = wait
"""


def test_ctrl_c_with_one_worker_prints_no_traceback(job):
    launcher = job.start("--workers", "1", before=WAIT)
    next(line for line in launcher.stdout if line.startswith("waiting"))
    launcher.send_signal(signal.SIGINT)
    said, _ = launcher.communicate(timeout=50)
    assert launcher.returncode == 130, said
    assert "Traceback" not in said and "text stays in" in said
