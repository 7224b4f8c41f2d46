"""A finished run, open for questions."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from clintemp.core.errors import InputError
from clintemp.store.reader import OpenRun
from clintemp.store.timeline import Timeline

if TYPE_CHECKING:
    from clintemp.query.answer import Answer


class ShownTimeline(Timeline):
    """A timeline that a notebook shows as its page."""

    def _repr_html_(self) -> str:
        from clintemp.view.page import render_frame

        return render_frame(self)


class Run(OpenRun):
    """Made by `clintemp.open_run`."""

    def timeline(self, patient_id: str) -> ShownTimeline:
        """Reads only this patient's row groups."""
        patient_id = str(patient_id)
        rows = {table: self.store.patient(table, patient_id) for table in self.store.layout.tables}
        if not len(rows["notes"]):
            raise InputError("The run has no such patient: give the id exactly as in its notes table.")
        return ShownTimeline(patient_id, entries=rows.pop("timeline"), texts=rows.pop("texts", None), **rows)

    def query(
        self,
        *concepts: str | Sequence[str],
        vocabulary: str | PathLike[str] | None = None,
        model: str | PathLike[str] | None = None,
        **options: Any,
    ) -> Answer:
        """Which patients meet a criterion about any of the `concepts`.

        `options` are the fields of `Criterion`. Dates may be ISO 8601 strings. `vocabulary` and `model` are the
        run's own, where the query needs them.
        """
        # Imported here so that reading one patient does not pay for DuckDB and the vocabulary.
        from clintemp.query.answer import answer
        from clintemp.query.criterion import Criterion

        return answer(self.store, Criterion.of(concepts, **options), vocabulary, model)
