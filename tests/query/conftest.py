import csv
from pathlib import Path

import pytest

import clintemp
from pipelines.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples" / "notes.csv"


@pytest.fixture(scope="session")
def example_notes():
    with EXAMPLES.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="session")
def make_run(tmp_path_factory, example_notes):
    """Runs the job on some records, in several partitions."""

    def make(records, *options):
        folder = tmp_path_factory.mktemp("run")
        with (folder / "notes.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(example_notes[0]))
            writer.writeheader()
            writer.writerows(records)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("transforms.partition.PARTITION_BYTES", 3000)
            arguments = [folder / "notes.csv", "--output", folder / "out", "--workers", 1, *options]
            assert main(["run", *map(str, arguments)]) == 0
        return folder / "out"

    return make


@pytest.fixture(scope="session")
def demo_folder(make_run, example_notes):
    return make_run(example_notes)


@pytest.fixture(scope="session")
def demo(demo_folder):
    return clintemp.open_run(demo_folder)
