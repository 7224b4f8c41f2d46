"""The job, sent to a separate job server as it is for Flink. The server is Prism, so Flink itself is not tested.

The workers are processes started by the entry point of Beam's containers, with only the Dockerfile's packages.
"""

import os
import signal
from contextlib import contextmanager

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions

from tests.cluster.conftest import in_session, wait_for, without_sources
from tests.job.test_transforms import counters
from transforms import WriteTimelines

# Prism puts the worker's id in quotes, as if for a shell.
BOOT = """#!/bin/sh -f
exec {within} {bin}/container --semi_persist_dir={folder} $(echo "$@" | tr -d "'")
"""


@pytest.fixture
def cluster(installed, emulator, tmp_path):
    @contextmanager
    def start(runner="PortableRunner", *, within=""):
        """Gives the options for it, and its process id. `within` is a command that wraps each worker."""
        folder = tmp_path / f"cluster-{os.urandom(4).hex()}"
        folder.mkdir()
        boot = folder / "boot"
        boot.write_text(BOOT.format(within=within, bin=installed.folder / "bin", folder=folder))
        boot.chmod(0o700)
        prism = installed.folder / "bin" / "prism"
        with installed.serve("image", folder, prism, "--serve_http=false", "--job_port") as (address, pid):
            workers = ["--environment_type=PROCESS", f"--environment_options=process_command={boot}"]
            yield [f"--runner={runner}", f"--job_endpoint={address}", *workers], pid

    return start


def test_every_table_equals_the_local_runs(job, cluster, annotated):
    with cluster("FlinkRunner") as (options, _):
        assert job.run(*options) == 0
    assert annotated == []
    assert job.tables() == job.afresh()


def test_it_runs_from_and_to_cloud_storage(job, cluster, bucket):
    notes, headings = (
        bucket.put("notes.csv", job.input.read_bytes()),
        bucket.put("h.csv", "heading,section\n"),
    )
    with cluster() as (options, _):
        assert job.run(*options, "--headings", headings, inputs=[notes], output=f"{bucket.url}/out") == 0
    assert without_sources(job.tables(bucket.fetch("out", job.folder))) == without_sources(job.afresh())


def test_after_a_worker_is_killed_no_row_is_lost_or_doubled(job, cluster, installed):
    job.records = job.make(900, sentences=20)
    job.save()
    with cluster() as (options, server):
        with installed.start(
            "image", "clintemp", *job.arguments(*options, "--workers=2"), cwd=job.folder
        ) as launcher:
            try:
                wait_for(lambda: any(job.output.glob(".clintemp-staging/tables/*")))
                (worker,) = (pid for pid, line in in_session(server).items() if "sdk_worker_main" in line)
                os.kill(worker, signal.SIGKILL)
                said, _ = launcher.communicate()
            finally:
                launcher.kill()
        # Prism gives up where Flink can restart, so it is the command that is repeated.
        assert launcher.returncode == 2 and "repeat the command to resume" in said.splitlines()[-1], said
        assert not (job.output / "run.json").exists()
        assert job.run(*options) == 0
    assert job.manifest()["partitions"] == 2
    assert job.tables() == job.afresh()


def test_workers_with_a_disk_of_their_own_fail_the_job(job, cluster, capfd):
    own_disk = f"""unshare --mount sh -c 'mount -t tmpfs disk {job.output} && exec "$@"' sh"""
    with cluster(within=own_disk) as (options, _):
        assert job.run(*options) == 2
    assert "A worker can't see what the launcher wrote" in capfd.readouterr().err.splitlines()[-1]
    assert job.files() == {}


def test_a_users_pipeline_runs_there_and_its_counters_come_back(job, cluster):
    with cluster() as (options, _):
        pipeline = beam.Pipeline(options=PipelineOptions(options))
        _ = pipeline | beam.Create([*job.records, {"note_id": "x"}]) | WriteTimelines(job.output)
        result = pipeline.run()
        result.wait_until_finish()
        counted = counters(result)
    events = job.afresh()["events"]
    assert job.tables()["events"] == events
    assert (counted["notes"], counted["rejected"], counted["events"]) == (24, 1, len(events))
