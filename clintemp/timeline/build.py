"""From the mentions of whole patients to their entries and the order of those."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.arrays import run_starts
from clintemp.output import schemas
from clintemp.output.tables import Annotations


@dataclass(frozen=True, repr=False)
class Timelines:
    """Arrow tables with the schemas of `clintemp.output.schemas`."""

    events: pa.Table
    """The rows given, in the order given, with `entry_id` filled in."""
    timeline: pa.Table
    precedence: pa.Table


def build_timelines(annotations: Annotations) -> Timelines:
    """Takes all the notes of any number of patients, with rows in any order."""
    events = annotations.events
    rows = np.flatnonzero(pc.and_(events["affirmed"], pc.equal(events["event_type"], "N/A")).to_numpy())
    keys = [(name, "ascending") for name in ("patient_id", "concept", "start_latest", "event_id")]
    rows = rows[pc.sort_indices(events.take(rows), keys).to_numpy()]
    kept = events.take(rows)
    starts = run_starts(kept["patient_id"].to_numpy()) | run_starts(kept["concept"].to_numpy())
    entry = np.full(len(events), -1)
    entry[rows] = np.cumsum(starts) - 1
    first = kept.filter(starts)
    new_patient = run_starts(first["patient_id"].to_numpy())
    columns = {
        "entry_id": first["event_id"],
        "position": np.arange(len(first)) - np.flatnonzero(new_patient)[np.cumsum(new_patient) - 1],
        "first_note_date": first["note_date"],
        "mention_count": np.bincount(entry[rows]),
        "conflict": np.zeros(len(first), dtype=bool),
    }
    timeline = pa.table(
        {name: columns[name] if name in columns else first[name] for name in schemas.TIMELINE.names},
        schema=schemas.TIMELINE,
    )
    at = events.schema.get_field_index("entry_id")
    ids = first["event_id"].take(pa.array(entry, mask=entry < 0))
    return Timelines(events.set_column(at, events.field(at), ids), timeline, schemas.PRECEDENCE.empty_table())
