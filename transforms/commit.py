"""Swaps a whole run from staging into the output folder.

No folder is renamed, since an object store can't. A journal is written first, and every step after it may be
repeated, by a runner's retry or by the next launch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import apache_beam as beam

from clintemp.store.layout import MANIFEST, Run, join, part_name
from clintemp.store.manifest import Tolerance, add_counts, finish_manifest
from transforms import storage
from transforms.failures import without_patient_data
from transforms.staging import Staging

_JOURNAL = "commit.json"

Part = dict[str, Any]
"""A built partition: its number as `partition`, each table's staged file in `files`, and its `counts`."""


def part_task(partition: int) -> str:
    return f"parts/{partition}"


@dataclass(eq=False, repr=False)
class CommitRun(beam.PTransform):
    """From built partitions to the run's manifest, once the run is whole."""

    staging: Staging
    job: Mapping[str, Any]
    tolerance: Tolerance

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        begun = (
            parts
            | "Counts" >> beam.Map(lambda part: part["counts"])
            | "Total" >> beam.CombineGlobally(add_counts)
            | "Begin" >> beam.Map(_begin, self.staging, self.job, self.tolerance)
        )
        return (
            parts
            | "Move in" >> beam.Map(_move_in, self.staging, beam.pvalue.AsSingleton(begun))
            | "Wait for all" >> beam.combiners.Count.Globally()
            | "Finish" >> beam.Map(_finish, self.staging)
        )


def resume_commit(output: str) -> bool:
    """Finishes a swap that was cut short, whichever job's it was. Says whether there was one."""
    staging = Staging.left_in(output)
    journal = staging and staging.read(_JOURNAL)
    if not (staging and journal):
        return False
    storage.delete(join(output, MANIFEST))
    partitions = journal["manifest"]["partitions"]
    for partition in range(partitions):
        _move_in(staging.recall(part_task(partition)), staging, True)
    _finish(partitions, staging)
    return True


def abandon(staging: Staging) -> None:
    """Drops a job's work, unless its swap has begun or the folder is another job's by now."""
    if Staging.left_in(staging.output) == staging and staging.read(_JOURNAL) is None:
        staging.clear()


def _begin(totals: Mapping[str, int], staging: Staging, job: Mapping[str, Any], tolerance: Tolerance) -> bool:
    with without_patient_data():
        if not staging.is_active():
            return False
        path = join(staging.output, MANIFEST)
        if staging.read(_JOURNAL) is None:
            previous = storage.read_json(path)
            journal = {"manifest": finish_manifest(job, totals, previous, tolerance), "replaces": previous}
            staging.write(_JOURNAL, journal)
        storage.delete(path)
        return True


def _move_in(part: Part, staging: Staging, begun: bool) -> int:
    with without_patient_data():
        if begun and staging.is_active():
            for table, name in part["files"].items():
                storage.move(staging.path(name), join(staging.output, part_name(table, part["partition"])))
        return part["partition"]


def _finish(moved: int, staging: Staging) -> dict[str, Any]:
    with without_patient_data():
        if staging.is_active():
            journal = staging.read(_JOURNAL)
            manifest = journal["manifest"]
            assert moved == manifest["partitions"]
            if journal["replaces"]:
                _delete_rest(Run(staging.output, journal["replaces"]), Run(staging.output, manifest))
            storage.write_json(join(staging.output, MANIFEST), manifest, staging.path())
        staging.clear()
        return storage.read_json(join(staging.output, MANIFEST))


def _delete_rest(old: Run, new: Run) -> None:
    """The old run's files that the new one did not replace."""
    for table in old.tables:
        for partition in range(new.partitions if table in new.tables else 0, old.partitions):
            storage.delete(old.file(table, partition))
        storage.delete_if_empty(join(old.folder, table))
