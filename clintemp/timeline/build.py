"""From the mentions of whole patients to their entries and the order of those."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.facts.stated import FIRST_DAY, SURE_LINK
from clintemp.core import schemas
from clintemp.core.arrays import Array, Days, last_at_or_before, run_starts, take
from clintemp.core.labels import DateBasis, OrderBasis, Relation, Side
from clintemp.core.tables import Annotations, date_column, label_column
from clintemp.timeline.copies import find_originals
from clintemp.timeline.coreference import corefer
from clintemp.timeline.entries import combine, found_under, most_specific
from clintemp.timeline.kinship import Kinship
from clintemp.timeline.order import put_in_order
from clintemp.timeline.rows import read_mentions


@dataclass(frozen=True, repr=False)
class Timelines:
    """Arrow tables with the schemas of `clintemp.core.schemas`."""

    events: pa.Table
    """The rows given, in the order given, with `entry_id` filled in."""
    timeline: pa.Table
    """By patient and position."""
    precedence: pa.Table


def build_timelines(annotations: Annotations) -> Timelines:
    """Takes all the notes of any number of patients, with rows in any order. Reads events and links alone."""
    events = annotations.events
    mentions, concepts = read_mentions(events)
    original = find_originals(mentions)
    is_original = original == np.arange(len(mentions))
    told, kinship = mentions.at(is_original), Kinship.of(concepts)
    groups = corefer(told, kinship)
    # Even a vague word tells of something when a note troubles to date it.
    recalled = told.has_onset & (told.start_latest < told.note_date)
    kept = groups.any(~told.is_filler | recalled)[groups.of]
    told, groups = told.at(kept), groups.of_those(kept)
    entry_of_row = np.full(len(events), -1)
    entry_of_row[told.row] = groups.of
    entry_of_row[mentions.row] = entry_of_row[mentions.row[original]]

    first = groups.first()
    # A link orders entries only through the notes that tell of their starts.
    opening = np.full(len(events), -1)
    entries = combine(told, groups)
    opens = told.start_earliest <= entries.start_latest[groups.of]
    opening[told.row[opens]] = groups.of[opens]
    order = put_in_order(entries, *_stated_order(annotations, opening))

    sequence = order.sequence[np.argsort(told.patient[first][order.sequence], kind="stable")]
    named = most_specific(told, groups, kinship)
    first_row, named_row = told.row[first], told.row[named][sequence]
    ids = pc.binary_join_element_wise(events["event_id"].take(first_row), "entry", "-").combine_chunks()
    entries = order.entries
    columns = {
        "entry_id": ids.take(sequence),
        "position": np.arange(len(sequence)) - last_at_or_before(run_starts(told.patient[first][sequence])),
        **{name: _dates(getattr(entries, name)[sequence]) for name in _BOUNDS},
        "broader": found_under(told, groups, named, concepts).take(sequence),
        "side": label_column(Side, groups.most(told.side).astype(np.int64)[sequence]),
        "date_basis": label_column(DateBasis, entries.basis[sequence]),
        "first_note_date": _dates(told.note_date[first][sequence]),
        "mention_count": np.bincount(entry_of_row[entry_of_row >= 0], minlength=groups.count)[sequence],
        "conflict": entries.conflict[sequence],
    }
    timeline = {
        name: columns[name] if name in columns else events[name].take(named_row)
        for name in schemas.TIMELINE.names
    }
    precedence = {
        "patient_id": events["patient_id"].take(first_row[order.before]),
        "before_id": ids.take(order.before),
        "after_id": ids.take(order.after),
        "basis": label_column(OrderBasis, np.full(len(order.before), OrderBasis.LINK)),
    }
    at = events.schema.get_field_index("entry_id")
    return Timelines(
        events.set_column(at, events.field(at), ids.take(pa.array(entry_of_row, mask=entry_of_row < 0))),
        pa.table(timeline, schema=schemas.TIMELINE),
        pa.table(precedence, schema=schemas.PRECEDENCE),
    )


_BOUNDS = ("start_earliest", "start_latest", "end_earliest", "end_latest")


def _dates(days: Days) -> pa.Array:
    return date_column(np.where(np.isfinite(days) & (days >= FIRST_DAY), days, np.nan))


def _stated_order(annotations: Annotations, entry_of_row: Array) -> tuple[Array, Array]:
    links = annotations.links
    links = links.filter(
        (pc.field("relation") == Relation.BEFORE.name) & (pc.field("confidence") >= SURE_LINK)
    )
    ids = annotations.events["event_id"]
    linked = pa.chunked_array([*links["source_id"].chunks, *links["target_id"].chunks], pa.string())
    rows = np.flatnonzero(pc.is_in(ids, linked.combine_chunks()).to_numpy())
    found = pc.index_in(linked, ids.take(rows).combine_chunks()).fill_null(-1).to_numpy()
    before, after = take(entry_of_row[rows], found, -1).reshape(2, -1)
    both = (before >= 0) & (after >= 0)
    return before[both], after[both]
