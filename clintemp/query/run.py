"""A finished run, open for questions."""

from dataclasses import dataclass
from typing import Any

from clintemp.errors import InputError
from clintemp.query.store import Store
from clintemp.query.timeline import Timeline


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
