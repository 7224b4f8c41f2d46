"""One note with what was found in it."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Self

from clintemp.core.tables import Annotations


@dataclass(frozen=True, repr=False)
class AnnotatedNote:
    """Each row has its table's columns as attributes: `note.events[0].polarity`."""

    text: str
    note: SimpleNamespace
    events: list[SimpleNamespace]
    times: list[SimpleNamespace]
    links: list[SimpleNamespace]
    measurements: list[SimpleNamespace]

    @classmethod
    def of(cls, text: str, found: Annotations) -> Self:
        notes, *others = (
            [SimpleNamespace(**row) for row in table.to_pylist()] for table in vars(found).values()
        )
        return cls(text, notes[0], *others)

    def to_dict(self) -> dict[str, Any]:
        tables = ("events", "times", "links", "measurements")
        rows = {name: [vars(row) for row in getattr(self, name)] for name in tables}
        return {"note": vars(self.note), **rows}

    def __repr__(self) -> str:
        return f"<AnnotatedNote: {len(self.events)} events, {len(self.times)} times, {len(self.links)} links>"

    def _repr_html_(self) -> str:
        from clintemp.annotate.notebook import render_note

        return render_note(self)
