import csv
import json
import random
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pytest

from clintemp.annotate.annotator import Annotator
from clintemp.store.layout import Run
from pipelines.cli import main

SENTENCES = [
    "She had chest pain three days ago.",
    "He denies fever, chills or cough.",
    "Appendectomy was performed in 2015.",
    "Metformin was started on 3/14/2020 for diabetes.",
    "CT of the chest showed pneumonia.",
    "Her mother had breast cancer.",
    "The rash began after he took amoxicillin.",
    "Colonoscopy is planned for next month.",
]
FIELDS = ["note_id", "patient_id", "note_date", "encounter_id", "text"]


class Job:
    """An archive in `notes.csv`, and `clintemp run` from it to `output`."""

    def __init__(self, folder):
        self.folder, self.input, self.output = folder, folder / "notes.csv", folder / "out"
        self.records = self.make(24)
        self.save()

    @staticmethod
    def make(count, sentences=4):
        choose = random.Random(count)
        return [
            {
                "note_id": f"{number:03d}",
                "patient_id": f"mrn-{number % (count // 3)}",
                "note_date": str(date(2021, 1, 1) + timedelta(number * 7 % 900)),
                "encounter_id": f"stay-{number}",
                "text": "\n".join(choose.choices(SENTENCES, k=sentences))
                + f' Seen by "Zebulon", visit {number}.',
            }
            for number in range(count)
        ]

    def save(self):
        with self.input.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, FIELDS)
            writer.writeheader()
            writer.writerows(self.records)

    def arguments(self, *options, output=None, inputs=None):
        return ["run", *map(str, [*(inputs or [self.input]), "--output", output or self.output, *options])]

    def run(self, *options, **where):
        return main(self.arguments(*options, **where))

    def start(self, *options, before="", within=(), **where):
        """In a process of its own, which first runs the code `before`."""
        code = f"import sys\n{before}\nfrom pipelines.cli import main\nsys.exit(main())"
        return subprocess.Popen(
            [*within, sys.executable, "-c", code, *self.arguments(*options, **where)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=Path(__file__).parents[2],
        )

    def tables(self, output=None):
        """Each table's rows by patient, whatever the partitions. A patient's stay in their stored order."""
        run = Run.open(output or self.output)
        tables = {
            name: pa.concat_tables(run.read(name, part) for part in range(run.partitions))
            for name in run.tables
        }
        return {name: rows.sort_by("patient_id").to_pylist() for name, rows in tables.items()}

    def afresh(self, *options):
        """The tables of an undisturbed run."""
        assert self.run(*options, "--overwrite", output=self.folder / "afresh") == 0
        return self.tables(self.folder / "afresh")

    def manifest(self):
        return json.loads((self.output / "run.json").read_text())

    def files(self):
        paths = [path for path in self.output.rglob("*") if path.is_file()]
        return {str(path.relative_to(self.output)): path.read_bytes() for path in paths}


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Not to be changed."""
    job = Job(tmp_path_factory.mktemp("finished"))
    assert job.run() == 0
    return job


@pytest.fixture
def small_partitions(monkeypatch):
    monkeypatch.setattr("transforms.partition.PARTITION_BYTES", 2000)


@pytest.fixture
def annotated(monkeypatch):
    """The id of each note that reaches the annotator in this process."""
    seen, annotate = [], Annotator.annotate_batch

    def watched(self, notes):
        seen.extend(note.note_id for note in notes)
        return annotate(self, notes)

    monkeypatch.setattr(Annotator, "annotate_batch", watched)
    return seen


@pytest.fixture
def refusal(capfd):
    """The one line that a command failed with."""

    def check(status):
        errors = capfd.readouterr().err
        lines = [line for line in errors.splitlines() if not line.startswith(("Reading:", "Annotating:"))]
        assert status == 2 and len(lines) == 1, errors
        assert "Zebulon" not in errors and "mrn-" not in errors
        return lines[0]

    return check
