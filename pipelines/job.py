"""The job: from an archive's files to a whole run."""

from collections.abc import Mapping
from typing import Any

import apache_beam as beam

from clintemp.store.layout import Run
from clintemp.store.manifest import Tolerance
from transforms.build import BuildPartition
from transforms.commit import CommitRun
from transforms.partition import PartitionByPatient
from transforms.read import Archive, ReadArchive
from transforms.settings import AnnotatorSettings
from transforms.staging import Staging


def build_job(
    pipeline: beam.Pipeline,
    archive: Archive,
    settings: AnnotatorSettings,
    staging: Staging,
    job: Mapping[str, Any],
    reuse: Run | None,
    workers: int,
    tolerance: Tolerance,
) -> beam.PCollection:
    """`job` is the start of the manifest. Only the names of staged files pass between these steps."""
    return (
        pipeline
        | "Read" >> ReadArchive(archive, staging)
        | "Group by patient" >> PartitionByPatient(staging, workers)
        | "Annotate and build timelines"
        >> beam.ParDo(BuildPartition(settings, staging, job["tables"], reuse))
        | "Commit" >> CommitRun(staging, job, tolerance)
    )
