"""The command in real processes. They find each other through /proc, so these need Linux."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

# Each worker stops at its third partition, so that the test can act in mid-job.
PAUSE = """
import os, signal, time
from transforms import build, partition
# A test run in the background inherits an ignored SIGINT, which a terminal's command does not.
signal.signal(signal.SIGINT, signal.default_int_handler)
partition.PARTITION_BYTES, partition._SMALLEST_SHARE = 3000, 100
go_on, begun = build.BuildPartition._build, []
def paused(self, part):
    begun.append(part)
    if len(begun) == 3:
        os.write(1, b"paused %d\\n" % os.getpid())
        while not os.path.exists(f"{self.staging.output}/../fail-{os.getpid()}"):
            time.sleep(0.05)
        raise ValueError("Zebulon")
    return go_on(self, part)
build.BuildPartition._build = paused
"""
NO_NETWORK = """
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "urllib.Request"):
        print("reached for the network", event)
        raise OSError
sys.addaudithook(refuse)
"""


@pytest.fixture
def pause(job):
    launchers = []
    job.records = job.make(90)
    job.save()

    def start(*options):
        launcher = job.start("--workers", "2", *options, before=PAUSE)
        launchers.append(launcher)
        paused = (int(line.split()[1]) for line in launcher.stdout if line.startswith("paused"))
        return launcher, [next(paused), next(paused)]

    yield start
    for launcher in launchers:
        launcher.kill()
        launcher.communicate()


def has_ended(pid):
    for _ in range(200):
        try:
            # The main thread shows as a zombie while other threads still hold the process's files and lock.
            threads = list(Path(f"/proc/{pid}/task").iterdir())
            if Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z" and len(threads) == 1:
                return True
        except OSError:
            return True
        time.sleep(0.05)
    return False


def sockets(pids, *tables):
    links = {
        str(link.readlink()) for pid in pids for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()
    }
    paths = [Path("/proc/net", table) for table in tables]
    rows = [line.split() for path in paths if path.exists() for line in path.read_text().splitlines()[1:]]
    return [row for row in rows if f"socket:[{row[6 if tables == ('unix',) else 9]}]" in links]


def test_no_port_is_open_and_after_kill_9_the_command_resumes(job, pause, annotated, refusal):
    launcher, workers = pause("--direct_running_mode=multi_processing")
    assert len({launcher.pid, *workers}) == 3
    assert sockets([launcher.pid, *workers], "tcp", "tcp6", "udp", "udp6") == []
    folders = {Path(row[7]).parent for row in sockets([launcher.pid], "unix") if len(row) > 7}
    assert [folder.stat().st_mode & 0o777 for folder in folders] == [0o700]
    assert "Another `clintemp run` is writing" in refusal(job.run())

    launcher.kill()
    launcher.wait()
    assert all(map(has_ended, workers))
    assert [path.name for path in job.output.iterdir()] == [".clintemp-staging"]
    assert job.run() == 0
    assert 0 < len(annotated) < 90
    assert job.tables() == job.afresh()


def test_a_killed_worker_stops_the_job_at_once(pause):
    launcher, workers = pause()
    os.kill(workers[1], signal.SIGKILL)
    assert launcher.wait(60) == 2
    said = launcher.stdout.read()
    assert "A worker was killed" in said and "Traceback" not in said


def test_ctrl_c_does_not_wait_for_the_workers(pause):
    launcher, workers = pause()
    launcher.send_signal(signal.SIGINT)
    assert launcher.wait(60) == 130
    assert all(map(has_ended, workers)) and "Traceback" not in launcher.stdout.read()


def test_one_workers_failure_is_told_without_waiting_for_the_other(job, pause):
    launcher, workers = pause()
    (job.folder / f"fail-{workers[1]}").touch()
    assert launcher.wait(60) == 2
    said = launcher.stdout.read()
    assert "ValueError at" in said and "Zebulon" not in said and "Traceback" not in said


def test_direct_runner_with_two_workers_needs_no_network_and_gives_the_same_rows(job):
    isolated = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("network namespaces are not available")
    small = "from transforms import partition\npartition._SMALLEST_SHARE = 100"
    launcher = job.start(
        "--workers", "2", "--runner", "DirectRunner", before=NO_NETWORK + small, within=isolated
    )
    said, _ = launcher.communicate(timeout=120)
    assert launcher.returncode == 0, said
    assert "Reading: 24 records" in said and "network" not in said.replace(str(job.output), "")
    assert "Traceback" not in said
    assert job.manifest()["partitions"] == 2
    assert job.tables() == job.afresh("--workers", "1")
