"""Groups rows by a hash of the patient, with only file names in the shuffle.

Beam's local runner holds a shuffle in memory, at several times its size. So rows go to spill files, each sorted
by the patient's slot, and a partition reads its own range of slots from every one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clintemp.store.layout import SLOTS, first_slot, slot_of
from transforms import storage
from transforms.failures import without_patient_data
from transforms.staging import Staging

PARTITION_BYTES = 16 * 2**20
"""Of input: about 5,000 notes. A worker holds one partition, and a crash loses no more."""
SPILL_BYTES = 48 * 2**20
FAN_OUT = 128
"""The most readers of one spill. Past it, rows take two steps, so that reads grow linearly with the input."""
_SMALLEST_SHARE = 2**18
_SLOT = "slot"

NOTES, STAYS = "notes", "stays"
"""The kinds of rows."""

Spill = dict[str, Any]
"""A closed file in staging: its `name`, the `kind` and number of its `rows`, and their `bytes` in memory."""


class Partition(NamedTuple):
    number: int
    of: int
    spills: list[Spill]

    @property
    def slots(self) -> range:
        return range(first_slot(self.number, self.of), first_slot(self.number + 1, self.of))


class Spiller:
    """Takes rows that have a patient_id, and writes a file whenever enough have come."""

    def __init__(self, staging: Staging) -> None:
        self._staging = staging
        self._held: dict[str, list[pa.Table]] = {}
        self._held_bytes = 0
        self._spills: list[Spill] = []

    def add(self, kind: str, rows: pa.Table) -> None:
        if not len(rows):
            return
        self._held.setdefault(kind, []).append(rows)
        self._held_bytes += rows.nbytes
        if self._held_bytes >= SPILL_BYTES:
            self._flush()

    def close(self) -> list[Spill]:
        self._flush()
        return self._spills

    def _flush(self) -> None:
        self._held_bytes = 0
        while self._held:
            kind, tables = self._held.popitem()
            rows = pa.concat_tables(tables).combine_chunks()
            tables.clear()
            if _SLOT not in rows.column_names:
                rows = rows.append_column(_SLOT, [_slots(rows["patient_id"])])
            name = self._staging.new_name("spills")
            blocks = min(FAN_OUT, rows.nbytes // _SMALLEST_SHARE + 1, len(rows))
            with (
                storage.create(self._staging.path(name)) as file,
                pq.ParquetWriter(
                    file, rows.schema, compression="zstd", use_dictionary=False, write_statistics=[_SLOT]
                ) as writer,
            ):
                for block in np.array_split(pc.sort_indices(rows[_SLOT]).to_numpy(), blocks):
                    writer.write_table(rows.take(block))
            self._spills.append({"name": name, "kind": kind, "rows": len(rows), "bytes": rows.nbytes})


def _slots(patients: pa.ChunkedArray) -> np.ndarray:
    # Records with no patient are spread evenly, as a misread archive may have millions.
    spread = np.arange(len(patients)) * 2654435761 % SLOTS
    known = patients.combine_chunks().dictionary_encode()
    slots = pa.array([slot_of(patient) for patient in known.dictionary.to_pylist()], pa.int64())
    return pc.coalesce(slots.take(known.indices), spread).to_numpy()


def _read(staging: Staging, spill: Spill, slots: range) -> Iterator[pa.Table]:
    with storage.open_file(staging.path(spill["name"])) as file:
        parquet = pq.ParquetFile(file)
        for index in range(parquet.num_row_groups):
            block = parquet.metadata.row_group(index)
            bounds = block.column(block.num_columns - 1).statistics
            if bounds.max >= slots.start and bounds.min < slots.stop:
                rows = parquet.read_row_group(index, use_threads=False)
                yield rows.slice(*_span(rows[_SLOT].to_numpy(), slots))


def _span(sorted_slots: np.ndarray, slots: range) -> tuple[int, int]:
    start, stop = np.searchsorted(sorted_slots, [slots.start, slots.stop])
    return start, stop - start


def read_partition(staging: Staging, partition: Partition, kind: str, schema: pa.Schema) -> pa.Table:
    spills = [spill for spill in partition.spills if spill["kind"] == kind]
    found = [rows.drop_columns(_SLOT) for spill in spills for rows in _read(staging, spill, partition.slots)]
    return pa.concat_tables([schema.empty_table(), *found])


@dataclass(eq=False, repr=False)
class PartitionByPatient(beam.PTransform):
    """From spills to partitions. Their number follows the size of the rows, in a multiple of `workers`."""

    staging: Staging
    workers: int = 1

    def expand(self, spills: beam.PCollection) -> beam.PCollection:
        planned = (
            spills
            | "Sizes" >> beam.Map(lambda spill: spill["bytes"])
            | "Total" >> beam.CombineGlobally(sum)
            | "Plan" >> beam.Map(_plan, self.staging, self.workers)
        )
        count = beam.pvalue.AsSingleton(planned)
        # A group with no spills must still come out, to write its empty files.
        every_group = planned | "Every group" >> beam.FlatMap(_address, None)
        addressed = spills | "Address" >> beam.FlatMap(lambda spill, count: _address(count, spill), count)
        return (
            (every_group, addressed)
            | "Merge" >> beam.Flatten()
            | "Group" >> beam.GroupByKey()
            | "Split groups" >> beam.FlatMap(_split_group, self.staging, count)
            | "Share out" >> beam.GroupByKey()
            | "Unpack" >> beam.FlatMapTuple(lambda _, same: list(same)[:1])
        )


def _plan(size: int, staging: Staging, workers: int) -> int:
    # The local runner deals partitions out in turn, so each worker must get as many as the others.
    shares = max(min(workers, size // _SMALLEST_SHARE), 1)
    with without_patient_data():
        if not staging.is_active():
            return 0
        return staging.remember("partitions", lambda: max(-(-size // (PARTITION_BYTES * shares)), 1) * shares)


def _groups(count: int) -> list[range]:
    width = max(-(-count // FAN_OUT), 1)
    return [range(first, min(first + width, count)) for first in range(0, count, width)]


def _address(count: int, spill: Spill | None) -> Iterator[tuple[int, Any]]:
    return ((group, spill) for group in range(len(_groups(count))))


def _split_group(
    keyed: tuple[int, Iterable[Any]], staging: Staging, count: int
) -> Iterator[tuple[int, Partition]]:
    group, addressed = keyed
    members = _groups(count)[group]
    spills = [spill for spill in addressed if spill]

    def spill_again() -> list[Spill]:
        spiller = Spiller(staging)
        slots = range(first_slot(members.start, count), first_slot(members.stop, count))
        for spill in spills:
            for rows in _read(staging, spill, slots):
                spiller.add(spill["kind"], rows)
        return spiller.close()

    with without_patient_data():
        if count > FAN_OUT and staging.is_active():
            spills = staging.remember(f"groups/{group}", spill_again)
    for number in members:
        yield number, Partition(number, count, spills)
