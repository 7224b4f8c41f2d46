"""Transforms that start from a PCollection of notes.

An element is a `clintemp.Note`, or a dict with the same fields, such as a row from BigQuery. `annotator` holds
the arguments of `clintemp.load`.
"""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike, fspath
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.window import GlobalWindows

from clintemp import InputError, Note
from clintemp.reading import RECORDS, DateReader, Usable, settle
from clintemp.reading.cleaning import clean_record
from clintemp.store.isolation import isolate
from clintemp.store.manifest import Tolerance, count_notes, describe_job
from clintemp.store.note_rows import failed_rows, place_rows
from transforms import storage
from transforms.build import BuildPartition
from transforms.commit import CommitRun
from transforms.destination import check_output, prepare_output
from transforms.failures import without_patient_data
from transforms.partition import NOTES, PartitionByPatient, Spiller
from transforms.progress import report_counts
from transforms.settings import AnnotatorSettings
from transforms.staging import Staging

Element = Note | Mapping[str, Any]

_TABLES = ("notes", "events", "times", "links", "measurements")
_BATCH_NOTES = 128


class AnnotateNotes(beam.PTransform):
    """Gives a dict of PCollections of rows as dicts: `notes`, `events`, `times`, `links` and `measurements`.

    Nothing is shuffled, so `entry_id` is null and duplicates are not found.
    """

    def __init__(self, **annotator: Any) -> None:
        super().__init__()
        self._settings = AnnotatorSettings.of(**annotator)

    def expand(self, notes: beam.PCollection) -> dict[str, beam.PCollection]:
        rows = (
            notes
            | "Check" >> _as_records(self._settings.day_first)
            | "Annotate" >> beam.ParDo(_Annotate(self._settings)).with_outputs(*_TABLES)
        )
        return {table: rows[table] for table in _TABLES}


class WriteTimelines(beam.PTransform):
    """Writes a whole run in `output`, as `clintemp run` does, and gives a PCollection of its one manifest."""

    def __init__(
        self,
        output: str | PathLike[str],
        *,
        text: bool = True,
        overwrite: bool = False,
        incremental: bool = False,
        max_rejected: float | None = None,
        allow_removal: bool = False,
        **annotator: Any,
    ) -> None:
        super().__init__()
        if overwrite and incremental:
            raise InputError("Give overwrite or incremental, not both.")
        self._output, self._text = storage.absolute(fspath(output)), text
        check_output(self._output)
        self._overwrite, self._incremental = overwrite, incremental
        self._tolerance = Tolerance(max_rejected, allow_removal, incremental)
        self._settings = AnnotatorSettings.of(**annotator)

    def expand(self, notes: beam.PCollection) -> beam.PCollection:
        settings = self._settings
        # Nothing shows that a collection is the same as last time, so no launch resumes another's work.
        inputs = {"launch": uuid.uuid4().hex}
        job = describe_job(settings.model_hash, settings.describe() | {"text": self._text}, inputs)
        staging, previous = prepare_output(
            self._output, job, overwrite=self._overwrite, incremental=self._incremental
        )
        assert staging
        build = BuildPartition(settings, staging, job["tables"], previous if self._incremental else None)
        return (
            notes
            | "One window" >> beam.WindowInto(GlobalWindows())
            | "Check" >> _as_records(settings.day_first)
            | "Spill" >> beam.ParDo(_Spill(staging))
            | "Group by patient" >> PartitionByPatient(staging)
            | "Annotate and build timelines" >> beam.ParDo(build)
            | "Commit" >> CommitRun(staging, job, self._tolerance)
        )


def _as_records(day_first: bool) -> beam.PTransform:
    return beam.BatchElements(_BATCH_NOTES, _BATCH_NOTES) | beam.Map(_to_records, day_first)


def _to_records(elements: Sequence[Element], day_first: bool) -> pa.Table:
    """With the checks that a file's records get."""
    with without_patient_data():
        dates = DateReader("The collection", day_first)
        records = []
        for element in elements:
            fields = {
                name: element.get(name) if isinstance(element, Mapping) else getattr(element, name)
                for name in Note.__slots__
            }
            records.append(clean_record(fields, dates, "utf-8") | {"source": "PCollection", "source_row": 0})
        dates.check_order()
        return pa.Table.from_pylist(records, RECORDS)


class _Annotate(beam.DoFn):
    def __init__(self, settings: AnnotatorSettings) -> None:
        self._settings = settings

    def setup(self) -> None:
        with without_patient_data():
            self._annotator = self._settings.load()

    def process(self, records: pa.Table) -> Iterator[beam.pvalue.TaggedOutput]:
        with without_patient_data():
            # One at a time, or a duplicate's fate would depend on the batch that it fell in.
            settled = [settle(records.slice(index, 1)) for index in range(len(records))]
            parts, failed = isolate(self._annotate, [each for one in settled for each in one.usable])
            notes = [
                failed_rows(failed),
                *(one.unused for one in settled),
                *(part["notes"] for part in parts),
            ]
        counts = count_notes(pa.concat_tables(notes))
        counts["rows/events"] = sum(len(part["events"]) for part in parts)
        report_counts(counts)
        for table in _TABLES:
            for rows in notes if table == "notes" else [part[table] for part in parts]:
                yield from (beam.pvalue.TaggedOutput(table, row) for row in rows.to_pylist())

    def _annotate(self, usable: Sequence[Usable]) -> dict[str, pa.Table]:
        found = self._annotator.annotate_batch([each.note for each in usable])
        return vars(found) | {"notes": place_rows(found.notes, usable)}


class _Spill(beam.DoFn):
    def __init__(self, staging: Staging) -> None:
        self._staging = staging

    def start_bundle(self) -> None:
        with without_patient_data():
            self._spiller = Spiller(self._staging) if self._staging.is_active() else None

    def process(self, records: pa.Table) -> None:
        with without_patient_data():
            if self._spiller:
                self._spiller.add(NOTES, records)

    def finish_bundle(self) -> Iterator[Any]:
        with without_patient_data():
            spills = self._spiller.close() if self._spiller else []
        yield from map(GlobalWindows.windowed_value, spills)
