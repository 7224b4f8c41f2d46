import errno
import io
import os
import shutil

import pytest
from apache_beam.io.filesystems import FileSystems

from transforms import storage


class Crash(BaseException):
    """Passes every handler, as a kill does."""


def crash_at(patch, step, name, after):
    """Stops the job, for good, when `step` is called for a path ending in `name`."""
    crashed = []

    def wrap(function):
        original = getattr(storage, function)

        def wrapped(*paths):
            is_the_step = function == step and paths[-1].endswith(name)
            if not crashed and (after or not is_the_step):
                original(*paths)
            if crashed or is_the_step:
                crashed.append(True)
                raise Crash

        patch.setattr(storage, function, wrapped)

    for function in ("move", "delete", "delete_folder"):
        wrap(function)


@pytest.mark.parametrize(
    ("step", "name", "after", "visible", "redone"),
    [
        ("move", "read/1.json", False, "old", "all"),
        ("move", "parts/1.json", True, "old", "some"),
        ("move", "commit.json", True, "old", "none"),
        ("delete", "run.json", True, None, "none"),
        ("move", "events/part-00001.parquet", True, None, "none"),
        ("move", "run.json", False, None, "none"),
        ("move", "run.json", True, "new", "none"),
    ],
)
def test_a_crash_leaves_one_whole_run_or_none_and_the_command_resumes(
    job, monkeypatch, small_partitions, annotated, step, name, after, visible, redone
):
    assert job.run() == 0
    old = job.tables()
    job.records = job.make(18)
    job.save()
    with monkeypatch.context() as patch, pytest.raises((Crash, RuntimeError)):
        crash_at(patch, step, name, after)
        job.run("--overwrite")
    seen = job.tables() if (job.output / "run.json").exists() else None
    annotated.clear()
    assert job.run("--overwrite") == 0
    assert {0: "none", 18: "all"}.get(len(annotated), "some") == redone
    new = job.afresh()
    assert job.tables() == new
    assert seen == {"old": old, "new": new, None: None}[visible]
    assert len(job.files()) == len(job.manifest()["tables"]) * job.manifest()["partitions"] + 1


def test_the_same_command_on_a_finished_run_only_tidies_up(job, annotated, capfd):
    assert job.run() == 0
    files = job.files()
    (job.output / ".clintemp-staging").mkdir()
    (job.output / ".clintemp-staging" / "left").write_text("by a crash while tidying")
    annotated.clear()
    assert job.run() == 0
    assert job.files() == files and not annotated
    assert "already holds" in capfd.readouterr().out


def test_work_on_other_input_is_not_resumed(job, monkeypatch, small_partitions):
    with monkeypatch.context() as patch, pytest.raises((Crash, RuntimeError)):
        crash_at(patch, "move", "parts/1.json", True)
        job.run()
    before = job.input.stat()
    job.input.write_bytes(job.input.read_bytes().replace(b"chest", b"flank"))
    os.utime(job.input, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert job.run() == 0
    assert job.tables() == job.afresh()


def test_a_full_disk_is_one_line_and_the_command_resumes(job, monkeypatch, small_partitions, refusal):
    room, create = [60_000], FileSystems.create

    class Filling(io.BufferedWriter):
        def write(self, content):
            room[0] -= len(content)
            if room[0] < 0:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().write(content)

    with monkeypatch.context() as patch:
        patch.setattr(
            FileSystems, "create", lambda *args, **kwargs: Filling(create(*args, **kwargs).detach())
        )
        assert "No space left on device" in refusal(job.run())
    assert [path.name for path in job.output.iterdir()] == [".clintemp-staging"]
    assert job.run() == 0
    assert job.tables() == job.afresh()


def test_replaying_every_bundle_doubles_nothing(job, small_partitions):
    assert job.run("--direct_runner_bundle_repeat=1") == 0
    assert job.tables() == job.afresh()
    assert job.manifest()["counts"]["records"] == 24
    assert len(job.files()) == len(job.manifest()["tables"]) * job.manifest()["partitions"] + 1


def test_overwrite_is_needed_and_removes_only_our_files(job, monkeypatch, refusal):
    with monkeypatch.context() as patch:
        patch.setattr("transforms.partition.PARTITION_BYTES", 2000)
        assert job.run() == 0
    theirs = {"report.csv": b"1", "events/README": b"2", "texts/.keep": b"3"}
    for name, content in theirs.items():
        (job.output / name).write_bytes(content)
    files = job.files()
    assert "--overwrite" in refusal(job.run("--no-text"))
    assert job.files() == files
    assert job.run("--no-text", "--overwrite") == 0
    ours = {f"{table}/part-00000.parquet" for table in job.manifest()["tables"]} | {"run.json"}
    assert {name: content for name, content in job.files().items() if name not in ours} == theirs


def test_a_failed_overwrite_keeps_the_old_run(job, refusal):
    assert job.run() == 0
    files = job.files()
    job.records = [record | {"text": ""} for record in job.records]
    job.save()
    assert "rejected" in refusal(job.run("--overwrite"))
    assert job.files() == files


@pytest.mark.parametrize("name", ["events/part-00000.parquet", "notes/mine.txt", "times", "run.json"])
def test_others_files_in_our_places_are_refused(job, refusal, name):
    (job.output / name).parent.mkdir(parents=True)
    (job.output / name).write_text("{}")
    assert "give another" in refusal(job.run("--overwrite"))
    assert job.files() == {name: b"{}"}


def test_a_run_that_lost_a_file_is_not_called_whole(job, refusal):
    assert job.run() == 0
    shutil.rmtree(job.output / "links")
    assert "lost some of its files" in refusal(job.run())


def test_workers_that_see_another_folder_fail_the_job(job, monkeypatch, refusal):
    def as_a_worker_sees_it(task):
        shutil.rmtree(job.output / ".clintemp-staging")
        return task

    monkeypatch.setattr("pipelines.launch.show_progress", lambda _: as_a_worker_sees_it(io.StringIO()))
    assert "every machine shares" in refusal(job.run())
