"""Reads the tables of a format 1 run as today's, filling the newer columns from the ones that it has."""

import io
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clintemp.core.claims import Bound, Claims
from clintemp.core.labels import DateBasis, FactKind, Kind, Standing
from clintemp.core.schemas import CODE_COLUMNS, TABLES
from clintemp.core.tables import days_of, label_column, labels_of
from clintemp.store.listed import shipped_codes
from clintemp.vocabulary.lists import read_terms_file

_SURE = np.float32(0.95)
"""Format 1 stored decisions, not probabilities."""
_CHANGED = ("events", "timeline")


def stand_in(table: str, version: int) -> IO[bytes] | None:
    """A file with no rows, for a table that the format lacks."""
    if version > 1 or table != "measurements":
        return None
    file = io.BytesIO()
    pq.write_table(TABLES[table].empty_table(), file)
    return file


def open_table(file: IO[bytes], table: str, version: int, **options: Any) -> pq.ParquetFile:
    """`options` are those of `ParquetFile`."""
    if version == 1 and table in _CHANGED:
        return _Format1File(file, table, **options)
    return pq.ParquetFile(file, **options)


class _Format1File(pq.ParquetFile):
    """A read of old columns alone costs what it always did."""

    def __init__(
        self, file: IO[bytes], table: str, read_dictionary: Sequence[str] = (), **options: Any
    ) -> None:
        stored = pq.read_schema(file).names
        super().__init__(
            file, read_dictionary=[name for name in read_dictionary if name in stored], **options
        )
        self.table, self.stored = table, set(stored)

    def read(self, columns: Sequence[str] | None = None, **options: Any) -> pa.Table:
        return self.read_row_groups(range(self.num_row_groups), columns, **options)

    def read_row_group(self, i: int, columns: Sequence[str] | None = None, **options: Any) -> pa.Table:
        return self.read_row_groups([i], columns, **options)

    def read_row_groups(
        self, row_groups: Sequence[int], columns: Sequence[str] | None = None, **options: Any
    ) -> pa.Table:
        if columns is not None and self.stored.issuperset(columns):
            return super().read_row_groups(row_groups, columns, **options)
        if columns is not None and self.stored.union(CODE_COLUMNS).issuperset(columns):
            needed = self.stored.intersection([*columns, "concept"])
            return _with_codes(super().read_row_groups(row_groups, sorted(needed), **options)).select(columns)
        rows = _upgrade(super().read_row_groups(row_groups, **options), self.table)
        return rows if columns is None else rows.select(columns)


def _with_codes(rows: pa.Table) -> pa.Table:
    """Format 1 stored no standard codes, so a concept gets those that it has today."""
    for name, codes in shipped_codes(rows["concept"].cast(pa.string())).items():
        rows = rows.append_column(name, codes)
    return rows


def _upgrade(rows: pa.Table, table: str) -> pa.Table:
    """What format 1 did not know, such as an entry's confidence, is null."""
    schema = TABLES[table]
    rows = _with_codes(rows.cast(pa.schema(map(schema.field, rows.column_names))))
    columns = {field.name: pa.nulls(len(rows), field.type) for field in schema}
    columns |= dict(zip(rows.column_names, rows.columns, strict=True))
    columns |= (
        _claims(rows).columns()
        if table == "events"
        else {"fact_kind": label_column(FactKind, _fact_kinds(rows))}
    )
    return pa.table(columns, schema)


def _fact_kinds(rows: pa.Table) -> np.ndarray:
    drugs = pa.array([row["concept"] for row in read_terms_file("drugs")])
    of_kind = np.array([FactKind.PROBLEM, FactKind.TEST, FactKind.PROCEDURE, FactKind.ENCOUNTER])
    return np.where(
        pc.is_in(rows["concept"], drugs).to_numpy(), FactKind.DRUG, of_kind[labels_of(rows["kind"], Kind)]
    )


def _claims(events: pa.Table) -> Claims:
    """A mention with an entry is a fact, and its own bounds are what it states."""
    is_fact = events["entry_id"].is_valid().to_numpy()
    today, fact_kind = days_of(events["note_date"], np.nan), _fact_kinds(events)
    bounds = np.array([days_of(events[bound.column], np.nan) for bound in Bound])
    basis = labels_of(events["date_basis"], DateBasis)
    is_stated = ~np.isnan(bounds) & (basis <= DateBasis.STAY)
    never = np.zeros(len(events), dtype=np.float32)
    return Claims(
        standing=np.where(is_fact, Standing.FACT, Standing.NONE),
        fact_kind=fact_kind,
        fact=_SURE * is_fact,
        minor=never,
        key=never,
        alias=never,
        brief=_SURE * (fact_kind == FactKind.TEST),
        new=_SURE * (bounds[Bound.START_EARLIEST] >= today),
        recent=never,
        since_admission=never,
        by_admission=never,
        current=_SURE * (bounds[Bound.END_EARLIEST] >= today),
        ended=_SURE * (bounds[Bound.END_LATEST] <= today),
        started=never,
        stopped=never,
        held=never,
        changed=never,
        current_on_admission=never,
        ended_by_admission=never,
        today=today,
        admission=np.full(len(events), np.nan),
        stated=np.where(is_stated, bounds, np.nan),
        stated_probability=_SURE * is_stated,
        start_basis=basis,
    )
