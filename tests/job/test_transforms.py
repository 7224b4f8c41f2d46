import re
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from clintemp import InputError, Note
from transforms import AnnotateNotes, WriteTimelines


def counters(result):
    found = result.metrics().query(beam.metrics.MetricsFilter().with_namespace("clintemp"))["counters"]
    return {counter.key.metric.name: counter.committed for counter in found}


def write(notes, output, **options):
    pipeline = beam.Pipeline(FnApiRunner())
    _ = pipeline | beam.Create(notes) | WriteTimelines(output, **options)
    return pipeline.run()


def test_annotate_notes_gives_the_jobs_rows_and_rejects_a_bad_note_alone(finished):
    tables = finished.tables()
    notes = [*finished.records[1:], Note.of(**finished.records[0]), {"note_id": "x", "patient_id": "y"}]
    pipeline = beam.Pipeline(FnApiRunner())
    rows = pipeline | beam.Create(notes) | AnnotateNotes()
    assert_that(rows["events"], equal_to([row | {"entry_id": None} for row in tables["events"]]), "events")
    for name in ("times", "links"):
        assert_that(rows[name], equal_to(tables[name]), name)
    reasons = rows["notes"] | beam.Map(lambda row: row["reason"])
    assert_that(reasons, equal_to([None] * 24 + ["missing_text"]), "notes")
    counted = counters(pipeline.run())
    assert counted == {"notes": 24, "skipped": 0, "rejected": 1, "events": len(tables["events"])}


def test_write_timelines_gives_the_jobs_tables(finished, job, annotated):
    later_copy = job.records[0] | {"note_date": "2024-01-01"}
    counted = counters(write([later_copy, *job.records], job.output))
    expected = finished.tables()
    assert job.tables() | {"notes": None} == expected | {"notes": None}
    assert (counted["notes"], counted["skipped"], counted["events"]) == (24, 1, len(expected["events"]))

    with pytest.raises(InputError, match="overwrite"):
        write(job.records, job.output)
    annotated.clear()
    write([*job.records, job.records[0] | {"note_id": "new"}], job.output, incremental=True)
    assert annotated == ["new"]


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "pipelines.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert (tmp_path / "timelines" / "run.json").exists()
    assert "pneumonia" in (tmp_path / "problems.txt").read_text()
