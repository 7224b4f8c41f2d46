"""Installs what the cluster tests use, in a folder outside the checkout. They then run without a network.

source/  a git repository of the checkout's files as they are now
wheel/   a clean environment with the wheel built from it, and no extra
git/     the package from the repository's URL, over the libraries of wheel/
image/   the Dockerfile's steps, over the libraries of wheel/
tests/   pytest and the test servers, over the libraries of image/
bin/     Beam's Prism runner, and the program that starts a worker in Beam's containers
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, **options)


def instructions(dockerfile):
    """Each one's keyword and the rest of it."""
    lines = dockerfile.read_text().replace("\\\n", "").splitlines()
    return [tuple(line.split(maxsplit=1)) for line in lines if line and not line.startswith("#")]


def image_variables(dockerfile):
    settings = " ".join(rest for keyword, rest in instructions(dockerfile) if keyword == "ENV")
    return dict(setting.split("=") for setting in settings.split())


def libraries(environment):
    return next(environment.glob("lib/python*/site-packages"))


def make_environment(folder, *over):
    venv.create(folder, with_pip=not over, symlinks=True)
    (libraries(folder) / "shared.pth").write_text("".join(f"{libraries(other)}\n" for other in over))
    if over:
        (folder / "bin" / "pip").write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m pip "$@"\n')
        (folder / "bin" / "pip").chmod(0o755)
    return folder


def pip_install(environment, *what):
    run(environment / "bin" / "pip", "install", "--constraint", CHECKOUT / "constraints.txt", *what)


def snapshot(source):
    shutil.rmtree(source, ignore_errors=True)
    listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=CHECKOUT, capture_output=True)
    for name in os.fsdecode(listed.stdout).split("\0"):
        if (CHECKOUT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, source / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        run(*git, *command, cwd=source)


def follow_dockerfile(source, environment):
    """Its COPY and RUN steps, with no compiler, as in the slim image."""
    work = environment / "work"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    path = f"{environment}/bin:{os.environ['PATH']}"
    variables = os.environ | image_variables(source / "Dockerfile") | {"PATH": path, "CC": "false"}
    for keyword, rest in instructions(source / "Dockerfile"):
        if keyword == "COPY" and not rest.startswith("--from"):
            run("cp", "-r", *rest.split()[:-1], work / rest.split()[-1], cwd=source)
        elif keyword == "RUN":
            run("sh", "-c", rest, cwd=work, env=variables)


def main(folder):
    os.environ |= {"PIP_QUIET": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_ROOT_USER_ACTION": "ignore"}
    # Few of the libraries' modules are ever imported. pip reads 0 as --no-compile.
    os.environ["PIP_COMPILE"] = "0"
    source = folder / "source"
    snapshot(source)
    beam = re.search(r"^apache-beam==(.+)", (source / "constraints.txt").read_text(), re.MULTILINE)[1]
    programs = [
        f"github.com/apache/beam/sdks/v2/{name}@v{beam}" for name in ("go/cmd/prism", "python/container")
    ]
    # Unoptimised, since compiling takes far longer than the tests' jobs.
    with subprocess.Popen(
        ["go", "install", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w", *programs],
        env=os.environ | {"GOBIN": str(folder / "bin"), "CGO_ENABLED": "0"},
    ) as compiler:
        wheel = make_environment(folder / "wheel")
        image = make_environment(folder / "image", wheel)
        tests = make_environment(folder / "tests", image, wheel)
        project = tomllib.loads((source / "pyproject.toml").read_text())["project"]
        pip_install(tests, "--ignore-installed", *project["optional-dependencies"]["cluster-test"])
        run(tests / "bin" / "python", "-m", "build", "--quiet", "--quiet", cwd=source)
        # pip would keep an earlier build, as its version is the same.
        run(wheel / "bin" / "pip", "uninstall", "--yes", "clintemp", stderr=subprocess.DEVNULL)
        pip_install(wheel, *source.glob("dist/*.whl"))
        from_git = make_environment(folder / "git", wheel)
        pip_install(from_git, "--force-reinstall", "--no-deps", f"git+{source.as_uri()}")
        follow_dockerfile(source, image)
    return compiler.returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
