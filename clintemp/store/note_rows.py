"""The `notes` rows of the notes that went to the annotator."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.labels import AdmissionSource
from clintemp.core.schemas import NOTES
from clintemp.reading import Reason, Status, Usable, unused_rows


def place_rows(notes: pa.Table, usable: Sequence[Usable]) -> pa.Table:
    """Completes the annotator's `notes` rows for these notes, which are in the same order."""
    given = pa.array([each.admission_source for each in usable], pa.string())
    columns = {
        "source": [each.source for each in usable],
        "source_row": [each.source_row for each in usable],
        "reason": [each.flag for each in usable],
        "admission_source": pc.if_else(
            pc.equal(notes["admission_source"], AdmissionSource.names()[AdmissionSource.INPUT]),
            pc.coalesce(given, notes["admission_source"]),
            notes["admission_source"],
        ),
    }
    return pa.table({name: columns.get(name, notes[name]) for name in NOTES.names}, schema=NOTES)


def failed_rows(usable: Iterable[Usable]) -> pa.Table:
    """The `notes` rows of notes on which the annotator failed."""
    return unused_rows(
        asdict(each.note)
        | {"source": each.source, "source_row": each.source_row}
        | {"status": Status.REJECTED, "reason": Reason.ANNOTATION_FAILED}
        for each in usable
    )
