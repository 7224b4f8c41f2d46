"""A finished run, open for questions."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from clintemp.errors import InputError
from clintemp.query.store import Store
from clintemp.query.timeline import Timeline

if TYPE_CHECKING:
    from clintemp.query.answer import Answer


@dataclass(frozen=True, repr=False)
class Run:
    """Made by `clintemp.open_run`."""

    store: Store

    def __repr__(self) -> str:
        return f"<Run of {self.manifest['counts']['patients']:,} patients>"

    @property
    def manifest(self) -> dict[str, Any]:
        """The content of `run.json`."""
        return self.store.layout.manifest

    def timeline(self, patient_id: str) -> Timeline:
        """Reads only this patient's row groups."""
        patient_id = str(patient_id)
        rows = {table: self.store.patient(table, patient_id) for table in self.store.layout.tables}
        if not len(rows["notes"]):
            raise InputError("The run has no such patient: give the id exactly as in its notes table.")
        return Timeline(patient_id, entries=rows.pop("timeline"), texts=rows.pop("texts", None), **rows)

    def query(self, *concepts: str, vocabulary: str | PathLike[str] | None = None, **options: Any) -> Answer:
        """Which patients meet a criterion about any of the `concepts`.

        `options` are the fields of `Criterion`. Dates may be ISO 8601 strings.
        """
        # Imported here so that reading one patient does not pay for DuckDB and the vocabulary.
        from clintemp.query.answer import answer
        from clintemp.query.criterion import Criterion

        return answer(self.store, Criterion.of(concepts, **options), vocabulary)
