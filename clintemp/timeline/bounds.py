"""When each mention began and ended, as far as its own note says."""

from dataclasses import dataclass

import numpy as np

from clintemp.arrays import Array, Days
from clintemp.batch import Batch
from clintemp.concepts.naming import Names
from clintemp.labels import DateBasis, DocTimeRel
from clintemp.mentions import Events, Links, Times


@dataclass(frozen=True)
class Bounds:
    """One entry an event."""

    start_earliest: Days
    start_latest: Days
    end_earliest: Days
    end_latest: Days
    basis: Array


def bound_mentions(batch: Batch, events: Events, times: Times, links: Links, names: Names) -> Bounds:
    today = batch.dates.note[batch.tokens.note[events.first]]
    planned = events.doc_time_rel == DocTimeRel.AFTER
    unknown = np.full(len(events), np.nan)
    basis = np.where(np.isnan(today), DateBasis.NONE, DateBasis.NOTE_DATE)
    return Bounds(np.where(planned, today, np.nan), np.where(planned, np.nan, today), unknown, unknown, basis)
