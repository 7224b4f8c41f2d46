"""Reads a database into spills, in the launcher: no worker, job graph or staged file has its password."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import pyarrow as pa

from clintemp import InputError
from clintemp.reading import ReadOptions
from clintemp.reading.inputs import check_chosen_columns
from clintemp.reading.records import table_encounters, table_records
from clintemp.store.layout import STAGING
from transforms import storage
from transforms.failures import report_request
from transforms.partition import NOTES, STAYS, Spill, Spiller
from transforms.progress import report
from transforms.staging import Staging

_FOLDER = f"{STAGING}-rows"
"""Which job the rows belong to is known only once all are read, so they wait beside staging."""


@dataclass(frozen=True)
class Fetched:
    """The rows of the queries, as they were at one launch."""

    folder: Staging
    spills: list[Spill]
    rows_hash: str
    """The same for the same rows in any order, since a database need not keep one."""

    def describe(self) -> dict[str, Any]:
        return {"query_rows": sum(spill["rows"] for spill in self.spills), "query_hash": self.rows_hash}

    @property
    def size(self) -> int:
        return sum(spill["bytes"] for spill in self.spills)

    def move_to(self, staging: Staging) -> list[Spill]:
        for spill in self.spills:
            storage.move(self.folder.path(spill["name"]), staging.path(spill["name"]))
        return self.spills


class Queries:
    def __init__(self, url: str, notes: str | None, stays: str | None) -> None:
        if not find_spec("sqlalchemy"):
            raise InputError("To read a database, run: pip install 'clintemp[sql]', or 'clintemp[postgres]'")
        from clintemp.reading.database import Database

        self._database, self._notes, self._stays = Database(url), notes, stays

    def fetch(self, folder: Staging, options: ReadOptions, headers: Mapping[str, Sequence[str]]) -> Fetched:
        """`headers` are those of the run's files."""
        spiller, total = Spiller(folder), 0
        try:
            for kind, batch in self._batches(options, dict(headers)):
                spiller.add(kind, pa.table(batch))
                total += sum(map(_row_hash, batch.to_pylist()))
                report(records_read=len(batch) * (kind == NOTES))
        except (InputError, OSError):
            raise
        except Exception as error:
            # A driver's own message may quote a row.
            raise InputError(report_request(error)) from None
        return Fetched(folder, spiller.close(), f"{total % 2**256:064x}")

    def _batches(
        self, options: ReadOptions, headers: dict[str, Sequence[str]]
    ) -> Iterator[tuple[str, pa.RecordBatch]]:
        if self._stays:
            name = "The result of --encounters-sql"
            with self._database.table(self._stays, "--encounters-sql", options) as table:
                headers[name] = table.header
                yield from ((STAYS, batch) for batch in table_encounters(table, name, options))
        if not self._notes:
            check_chosen_columns(headers, options)
            return
        name = "The result of --sql"
        with self._database.table(self._notes, "--sql", options) as table:
            check_chosen_columns({name: table.header} | headers, options)
            yield from (
                (NOTES, batch) for batch in table_records(table, name, self._database.source, options)
            )


def _row_hash(row: dict[str, Any]) -> int:
    return int.from_bytes(hashlib.sha256(repr(row | {"source_row": None}).encode()).digest())


@contextmanager
def waiting_folder(output: str) -> Iterator[Staging]:
    """It is emptied first, of what a killed launch left, and again on leaving."""
    folder = Staging(output, "", _FOLDER)
    if storage.is_folder(folder.path()):
        storage.delete_folder(folder.path())
    try:
        yield folder
    finally:
        with suppress(OSError):
            if storage.is_folder(folder.path()):
                storage.delete_folder(folder.path())
