"""The package as users get it, run outside the checkout. The image itself is not built."""

import re
import tomllib

import pytest

from tests.cluster.install import instructions


@pytest.mark.parametrize("environment", ["wheel", "git", "image"])
def test_it_runs_the_job_with_its_own_files(job, installed, environment):
    where = "import clintemp, pipelines, transforms as t; print(*clintemp.__path__, *pipelines.__path__, *t.__path__)"
    folders = installed.run(environment, "python", "-c", where, cwd=job.folder).split()[-3:]
    assert [folder.startswith(f"{installed.folder}/{environment}/lib") for folder in folders] == [True] * 3

    installed.run(environment, "clintemp", "run", "notes.csv", "--output", "out", cwd=job.folder)
    assert job.tables() == job.afresh()
    assert "20" in installed.run(environment, "clintemp", "view", "out", "--patient=mrn-1", cwd=job.folder)


@pytest.mark.parametrize("option", ["--output=gs://bucket/out", "--runner=DataflowRunner"])
def test_a_missing_gcp_extra_is_one_line(job, installed, option):
    said = installed.run("wheel", "clintemp", *job.arguments(option), cwd=job.folder, status=2)
    assert said.count("\n") == 1 and "install clintemp with its gcp extra" in said


def test_the_dockerfile_is_lint_free(installed):
    assert installed.run("tests", "hadolint", "Dockerfile", cwd=installed.source) == ""


def test_the_images_versions_are_the_packages(installed):
    steps = instructions(installed.source / "Dockerfile")
    python = dict(steps)["ARG"].removeprefix("PYTHON=")
    project = tomllib.loads((installed.source / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={python}"

    show = "import apache_beam; print(apache_beam.__version__)"
    beam = installed.run("image", "python", "-c", show, cwd=installed.folder).strip()
    boot, base = (rest for keyword, rest in steps if keyword == "FROM")
    assert boot == f"apache/beam_python${{PYTHON}}_sdk:{beam} AS beam" and base.startswith(
        "python:${PYTHON}-"
    )
    assert steps[-1] == ("ENTRYPOINT", '["/opt/apache/beam/boot"]')


def test_the_builder_is_sent_what_is_copied_and_no_more(installed):
    steps = instructions(installed.source / "Dockerfile")
    copies = [rest.split()[:-1] for keyword, rest in steps if keyword == "COPY" and "--from" not in rest]
    rules = (installed.source / ".dockerignore").read_text()
    assert "\n*\n" in rules
    assert set(re.findall(r"^!(.+)", rules, re.MULTILINE)) == {name for copy in copies for name in copy}
