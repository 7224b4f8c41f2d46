"""The per-patient pipeline: mentions, facts, dates, partial order."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core import schemas
from clintemp.core.arrays import Array, place_in_run, run_starts, take
from clintemp.core.claims import Bound
from clintemp.core.labels import DateBasis, FactKind, OrderBasis, Relation, Side, TimeBin
from clintemp.core.tables import Annotations, date_column, label_column
from clintemp.models.model import Model, shipped_model
from clintemp.timeline.copies import mark_copies
from clintemp.timeline.coreference import ROUNDS, corefer
from clintemp.timeline.dates import BOUND_TASKS, date_entries
from clintemp.timeline.entries import ENTRY_TASKS, Draft, Judged, found_under, judge_entries
from clintemp.timeline.mentions import Mentions
from clintemp.timeline.order import Order, put_in_order
from clintemp.timeline.reasons import stated_reasons

_SURE_LINK = 0.7


@dataclass(frozen=True, repr=False)
class Timelines:
    """Arrow tables with the schemas of `clintemp.core.schemas`."""

    events: pa.Table
    """The rows given, in the order given, with `entry_id` filled in."""
    timeline: pa.Table
    """By patient and position."""
    precedence: pa.Table
    measurements: pa.Table
    """The rows given, in the order given, with their copies marked."""


def build_timelines(annotations: Annotations, model: Model | None = None) -> Timelines:
    """Takes all the notes of any number of patients, with rows in any order. Reads no `notes` or `times`.

    Give the annotator's `model` if it is not the shipped one.
    """
    model = model or shipped_model()
    mentions = Mentions.read(annotations.events)
    profiles, doubled = corefer(mentions, model)
    draft = Draft(profiles, doubled, date_entries(profiles, model))
    judged = judge_entries(draft, model)
    order = _order_entries(annotations, draft, judged.is_kept)
    return Timelines(
        *_to_tables(annotations.events, draft, judged, order), mark_copies(annotations.measurements)
    )


def own_weights(model: Model) -> str | None:
    """A hash of the weights that `build_timelines` reads; None where they are the shipped ones."""
    tasks = (*ROUNDS, *BOUND_TASKS, *ENTRY_TASKS)
    found = model.hash_of(tasks)
    return None if found == shipped_model().hash_of(tasks) else found


def _entry_of_rows(count: int, draft: Draft, is_kept: Array) -> Array:
    """For each row of `events`, its place among the kept groups; -1 where it is in none."""
    entry = np.full(count, -1)
    entry[draft.profiles.mentions.row] = np.where(is_kept, np.cumsum(is_kept) - 1, -1)[
        draft.profiles.groups.of
    ]
    return entry


def _order_entries(annotations: Annotations, draft: Draft, is_kept: Array) -> Order:
    mentions, groups = draft.profiles.mentions, draft.profiles.groups
    entry = _entry_of_rows(len(annotations.events), draft, is_kept)
    # A link orders the starts of two entries only in the notes that first tell of them.
    entry[mentions.row[mentions.note != mentions.note[groups.first][groups.of]]] = -1

    links, ids = annotations.links, annotations.events["event_id"]
    links = links.filter(
        (pc.field("relation") == Relation.BEFORE.name) & (pc.field("confidence") >= _SURE_LINK)
    )
    linked = pa.chunked_array([*links["source_id"].chunks, *links["target_id"].chunks], pa.string())
    rows = np.flatnonzero(pc.is_in(ids, linked.combine_chunks()).to_numpy())
    found = pc.index_in(linked, ids.take(rows).combine_chunks()).fill_null(-1).to_numpy()
    before, after = take(entry[rows], found, -1).reshape(2, -1)
    both, first = (before >= 0) & (after >= 0), groups.first[is_kept]
    is_history = mentions.time_bin[first] == TimeBin.WAY_BEFORE_ADMISSION
    return put_in_order(
        draft.dates.bounds[:2, is_kept], before[both], after[both], mentions.note[first], is_history
    )


def _to_tables(
    events: pa.Table, draft: Draft, judged: Judged, order: Order
) -> tuple[pa.Table, pa.Table, pa.Table]:
    profiles, _, dates = draft
    mentions, groups, kept = profiles.mentions, profiles.groups, np.flatnonzero(judged.is_kept)
    first_row, patient = mentions.row[groups.first[kept]], mentions.patient[groups.first[kept]]
    ids = pc.binary_join_element_wise(events["event_id"].take(first_row), "entry", "-").combine_chunks()
    sequence = order.sequence[np.argsort(patient[order.sequence], kind="stable")]
    group, start = kept[sequence], order.start[:, sequence]

    bounds = [
        *start,
        np.maximum(dates.bounds[Bound.END_EARLIEST, group], start[0]),
        dates.bounds[Bound.END_LATEST, group],
    ]
    is_moved = (start != dates.bounds[:2, group]).any(axis=0)
    basis = np.minimum(dates.basis[group], np.where(is_moved, DateBasis.LINK, DateBasis.NONE))
    columns = {
        "entry_id": ids.take(sequence),
        "position": place_in_run(run_starts(patient[sequence])),
        "broader": found_under(profiles).take(group),
        "side": label_column(Side, profiles.side[group]),
        **{bound.column: date_column(bounds[bound]) for bound in Bound},
        "date_basis": label_column(DateBasis, basis),
        "first_note_date": date_column(profiles.first_day[group]),
        "mention_count": groups.size[group],
        "conflict": dates.conflict[group] | order.conflict[sequence],
        "fact_kind": label_column(FactKind, profiles.fact_kind[group]),
        "confidence": np.round(judged.confidence[group], 3),
        "is_key": judged.is_key[group],
    }
    entry = _entry_of_rows(len(events), draft, judged.is_kept)
    for name in ("indication_id", "stop_reason_id"):
        reason = stated_reasons(events, name, entry, len(kept))[sequence]
        columns[name] = ids.take(pa.array(reason, mask=reason < 0))
    named_row = mentions.row[profiles.named_by[group]]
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
    return (
        events.set_column(at, events.field(at), ids.take(pa.array(entry, mask=entry < 0))),
        pa.table(timeline, schema=schemas.TIMELINE),
        pa.table(precedence, schema=schemas.PRECEDENCE),
    )
