"""A throwaway PostgreSQL server, reached only through a socket in its own temporary folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest


def _programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    if not found:
        stop = pytest.fail if os.environ.get("CLINTEMP_NEEDS_POSTGRES") else pytest.skip
        stop("PostgreSQL is not installed")
    return Path(found).resolve().parent


@contextmanager
def postgres():
    """Gives a function that runs a psql script and returns its lines. Its `folder` is the server's host.

    The user `test` needs no password, and any other does.
    """
    programs = _programs()
    # PostgreSQL refuses to run as root. The user's own PG settings must not lead to another server.
    owner = "nobody" if os.geteuid() == 0 else None
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments, user=owner, script=None):
            done = subprocess.run(
                [programs / program, *arguments],
                input=script,
                user=user,
                cwd=folder,
                env=environment | {"PGCLIENTENCODING": "UTF8"},
                capture_output=True,
                encoding="utf-8",
            )
            assert done.returncode == 0, done.stderr
            return done.stdout.splitlines()

        def psql(script):
            options = ["-XqAt", "-v", "ON_ERROR_STOP=1", "-h", folder, "-U", "test", "-d", "postgres"]
            return run("psql", *options, user=None, script=script)

        if owner:
            shutil.chown(folder, owner)
        run("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        Path(folder, "data/pg_hba.conf").write_text("local all test trust\nlocal all all scram-sha-256\n")
        psql.folder = folder
        settings = f"-c listen_addresses='' -c fsync=off -k '{folder}'"
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-w", "-o", settings)
        try:
            yield psql
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate", "-w")
