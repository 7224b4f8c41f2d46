"""Run by `make test-cluster`, which installs what these need and gives them no network but loopback."""

import os
import signal
import socket
import subprocess
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.cluster.install import image_variables
from tests.job.conftest import annotated, job, refusal, small_partitions  # noqa: F401
from transforms import storage

_LONGEST_TEST = 180


class Installed:
    """The folder that install.py made."""

    def __init__(self, folder):
        self.folder, self.source = folder, folder / "source"

    def variables(self, environment):
        """Nothing in them leads to the checkout or to credentials."""
        path = f"{self.folder / environment}/bin:/usr/bin:/bin"
        kept = {name: os.environ[name] for name in ["STORAGE_EMULATOR_HOST"] if name in os.environ}
        return image_variables(self.source / "Dockerfile") | kept | {"PATH": path, "HOME": str(self.folder)}

    def start(self, environment, *command, cwd):
        return subprocess.Popen(
            list(map(str, command)),
            env=self.variables(environment),
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, environment, *command, cwd, status=0):
        """What it printed."""
        with self.start(environment, *command, cwd=cwd) as process:
            try:
                said, _ = process.communicate()
            finally:
                process.kill()
        assert process.returncode == status, said
        return said

    @contextmanager
    def serve(self, environment, folder, *command):
        """`command` ends with an option for its port. Gives the server's address."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with (folder / "server.log").open("w") as log:
            server = subprocess.Popen(
                [*map(str, command), str(port)],
                env=self.variables(environment),
                cwd=folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            wait_for(lambda: _is_open(port))
            yield f"localhost:{port}", server.pid
        finally:
            for pid in in_session(server.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            server.wait()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def in_session(leader):
    """The command line of each process that a server started, by its id."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(folder.name)) == leader:
                found[int(folder.name)] = (folder / "cmdline").read_text()
    return found


def wait_for(condition):
    deadline = time.monotonic() + _LONGEST_TEST
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="session")
def installed():
    if not os.environ.get("CLINTEMP_CLUSTER"):
        pytest.skip("run by `make test-cluster`")
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Google's clients must have no way out"
    return Installed(Path(os.environ["CLINTEMP_CLUSTER"]).resolve())


@pytest.fixture(autouse=True)
def _deadline(installed):
    """A job server waits for ever on a worker that did not start."""
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("took too long"))
    signal.alarm(_LONGEST_TEST)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)


@pytest.fixture(scope="session")
def emulator(installed, tmp_path_factory):
    """An anonymous client of a Cloud Storage emulator. Any search for credentials fails the test."""
    import google.auth
    from google.cloud.storage import Client

    command = ["gcp-storage-emulator", "start", "--in-memory", "--host", "127.0.0.1", "--port"]
    with (
        installed.serve("tests", tmp_path_factory.mktemp("emulator"), *command) as (address, _),
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("STORAGE_EMULATOR_HOST", f"http://{address}")
        patch.setattr(google.auth, "default", lambda *_, **__: pytest.fail("looked for credentials"))
        yield Client.create_anonymous_client()


class Bucket:
    def __init__(self, client):
        self._bucket = client.create_bucket(uuid.uuid4().hex)
        self.url = f"gs://{self._bucket.name}"

    def put(self, name, content):
        self._bucket.blob(name).upload_from_string(content)
        return f"{self.url}/{name}"

    def get(self, name):
        return self._bucket.blob(name).download_as_bytes()

    def names(self, prefix=""):
        return sorted(blob.name for blob in self._bucket.list_blobs(prefix=prefix))

    def fetch(self, prefix, folder):
        """With Google's client, so that what the job wrote is not judged by its own reader."""
        for name in self.names(f"{prefix}/"):
            with storage.create(str(folder / name)) as file:
                file.write(self.get(name))
        return folder / prefix


@pytest.fixture
def bucket(emulator):
    return Bucket(emulator)


def without_sources(tables):
    """The input's path is all that may differ between a local run and one on Cloud Storage."""
    return tables | {"notes": [row | {"source": Path(row["source"]).name} for row in tables["notes"]]}
