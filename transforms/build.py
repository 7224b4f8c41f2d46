"""Annotates a partition's notes, builds its patients' timelines, and stages its file of each table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import apache_beam as beam
import pyarrow as pa

from clintemp import Note
from clintemp.annotate.annotator import Annotator
from clintemp.core.schemas import TABLES
from clintemp.reading import ENCOUNTERS, RECORDS, Settled, settle
from clintemp.store.layout import Run
from clintemp.store.manifest import Counts, count_notes
from clintemp.store.patients import build_rows, count_carried, in_groups
from clintemp.store.writer import append, open_writer
from transforms import storage
from transforms.commit import Part, part_task
from transforms.failures import without_patient_data
from transforms.partition import NOTES, STAYS, Partition, read_partition
from transforms.progress import report, report_counts
from transforms.settings import AnnotatorSettings
from transforms.staging import Staging

_NOTE_ORDER = [(name, "ascending") for name in ("patient_id", "note_id", "source", "source_row")]
_RECORD_ORDER = [(name, "ascending") for name in Note.__slots__ if name != "text"]
"""Decides between duplicates that have no place in a file to tell which came first."""


@dataclass(eq=False, repr=False)
class BuildPartition(beam.DoFn):
    settings: AnnotatorSettings
    staging: Staging
    tables: Sequence[str]
    previous: Run | None
    """A run whose rows may be reused."""

    def setup(self) -> None:
        with without_patient_data():
            self._annotator: Annotator = self.settings.load()

    def process(self, partition: Partition) -> Iterator[Part]:
        with without_patient_data():
            if not self.staging.is_active():
                return
            part = self.staging.recall(part_task(partition.number))
            if part:
                report(records_done=part["records"])
            else:
                part = self.staging.remember(part_task(partition.number), lambda: self._build(partition))
        report_counts(part["counts"])
        yield part

    def _build(self, partition: Partition) -> Part:
        records = read_partition(self.staging, partition, NOTES, RECORDS).sort_by(_RECORD_ORDER)
        encounters = read_partition(self.staging, partition, STAYS, ENCOUNTERS)
        settled = settle(records, encounters)
        read = len(records)
        del records
        report(records_done=read - len(settled.usable))
        files = {table: self.staging.new_name("tables") for table in self.tables}
        counts = self._write(settled, files)
        counts["encounters_rejected"] = encounters["patient_id"].null_count
        counts["stays"] = len(encounters["encounter_id"].drop_null())
        counts["with_stay"] = settled.with_stay
        return {
            "partition": partition.number,
            "files": files,
            "records": read,
            "counts": counts,
        }

    def _write(self, settled: Settled, files: dict[str, str]) -> Counts:
        counts = Counter(partitions=1)
        notes = [settled.unused]
        with ExitStack() as stack:
            writers = {}
            for table, name in files.items():
                file = stack.enter_context(storage.create(self.staging.path(name)))
                writers[table] = stack.enter_context(open_writer(file, TABLES[table]))
            for group in in_groups(settled.usable):
                rows, work = build_rows(self._annotator, group, self.previous)
                notes.append(rows["notes"])
                counts.update(work)
                for table in writers.keys() - {"notes"}:
                    append(writers[table], rows[table])
                    counts[f"rows/{table}"] += len(rows[table])
                report(records_done=len(group))
            every_note = pa.concat_tables(notes).sort_by(_NOTE_ORDER)
            append(writers["notes"], every_note)
        counts.update(count_notes(every_note))
        if self.previous:
            counts.update(count_carried(every_note, self.previous))
        return counts
