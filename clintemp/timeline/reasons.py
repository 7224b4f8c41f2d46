"""The problem that a drug's entry was given or stopped for."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array, run_starts, take


def stated_reasons(events: pa.Table, column: str, entry: Array, count: int) -> Array:
    """For each entry, the one that most of its mentions point to in `column`; -1 with none.

    `entry` is each event's, or -1. Of equals, the one that the notes mention first wins.
    """
    rows = np.flatnonzero(events[column].is_valid().to_numpy() & (entry >= 0))
    wanted = events[column].take(rows)
    named = np.flatnonzero(pc.is_in(events["event_id"], wanted.combine_chunks()).to_numpy())
    found = pc.index_in(wanted, events["event_id"].take(named).combine_chunks()).fill_null(-1).to_numpy()
    drug, problem = entry[rows], take(entry[named], found, -1)
    (drug, problem), votes = np.unique(
        np.array([drug, problem])[:, (problem >= 0) & (problem != drug)], axis=1, return_counts=True
    )
    order = np.lexsort((-votes, drug))
    winner = order[run_starts(drug[order])]
    reason = np.full(count, -1)
    reason[drug[winner]] = problem[winner]
    return reason
