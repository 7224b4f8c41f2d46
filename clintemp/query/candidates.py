"""The few rows of a partition that a criterion can turn on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.schemas import EVENTS, NOTES, TIMELINE, TIMES
from clintemp.query.criterion import Criterion
from clintemp.query.ranges import Range
from clintemp.query.sought import Sought
from clintemp.query.values import MISFIT, VALUES, Values, judge_values, read_values, value_entries
from clintemp.store.database import select
from clintemp.store.evidence import BOUNDS, MENTIONS, mentions_of
from clintemp.store.reader import Store, is_of

if TYPE_CHECKING:
    from clintemp.models.model import Model
    from clintemp.timeline.build import Timelines

ENTRIES = pa.schema(
    [*map(TIMELINE.field, ("patient_id", "position", "concept", *BOUNDS, "conflict")), ("doubt", pa.string())]
)
"""`doubt` says why an entry can give no certain verdict."""
STEPS = pa.schema([("patient_id", pa.string()), ("earlier", pa.int32()), ("later", pa.int32())])
_FOR_DISPLAY = {"text", "cue", "cue_start_char", "cue_end_char", "phrase_start_char", "phrase_end_char"}
"""Columns of `events` that no timeline is built from."""
_HEDGED = (
    (pc.field("modality") == "HEDGED")
    & (pc.field("polarity") == "POS")
    & (pc.field("experiencer") == "PATIENT")
    & (pc.field("doc_time_rel") != "AFTER")
)
_OFF_TIMELINE = pc.field("affirmed") & pc.field("entry_id").is_null()
_MEASURED = _OFF_TIMELINE & (pc.field("standing") == "measurement")
_MINOR = _OFF_TIMELINE & pc.field("standing").isin(["finding", "fact"])
_LOOSE_COLUMNS = [
    *MENTIONS.names[2:],
    "concept",
    "modality",
    "polarity",
    "experiencer",
    "doc_time_rel",
    "affirmed",
    "entry_id",
    "standing",
]


@dataclass(frozen=True, repr=False)
class Candidates:
    """An entry is known by its patient and position, since entry ids are slow to read."""

    patients: pa.Table
    """patient_id, and the `lack` to give as the reason if the patient has no entry."""
    entries: pa.Table
    """Of the concept. A value, or a mention that counts without one, stands as an entry, at a negative position."""
    anchors: pa.Table
    """The index dates, as entries that start then. Only another concept's have a position."""
    steps: pa.Table
    """`precedence`, by position."""
    mentions: pa.Table
    """Those of the entries that the stored timeline does not hold."""
    values: pa.Table
    """Those that stand as entries."""


@dataclass(frozen=True, repr=False)
class Search:
    store: Store
    criterion: Criterion
    sought: Sought
    anchor: Sought
    wanted: Range | None
    """With a range, only values count."""
    model: Model | None
    """Builds timelines again for `as_of`."""

    def gather(self, partition: int) -> Candidates:
        notes = self.store.read(
            "notes",
            partition,
            ["patient_id", "status", "note_date", "admission_date", "discharge_date", "admission_source"],
        ).filter(pc.field("patient_id") != "")
        known, is_ok = self.criterion.is_known(), pc.field("status") == "ok"
        is_later = ~known | known.is_null() | ~self.criterion.is_known("discharge_date")
        changed = notes.filter(is_ok & is_later)["patient_id"].unique()
        notes = notes.filter(known)
        ids, used = notes["patient_id"].unique(), notes.filter(is_ok)

        measured = self.sought if self.sought.may_be_minor else Sought()
        values = read_values(self.store, partition, measured, self.criterion)
        judged = judge_values(values.originals, self.wanted)
        fitting = judged.filter(pc.field("may_fit"))

        parts, built = [self._stored(partition, changed)], self._rebuild(partition, changed, fitting)
        if built:
            parts.append(self._of_rebuilt(built))
        entries, anchors, steps, mentions = map(pa.concat_tables, zip(*parts, strict=True))
        entries = pa.concat_tables([entries, _as_entries(value_entries(judged, self.criterion))])
        if self.criterion.hedged or self._mentioned.may_be_minor:
            loose = self._without_entries(partition, changed, built, values)
            entries = pa.concat_tables([entries, _as_entries(loose)])
            mentions = pa.concat_tables([mentions, loose.select(MENTIONS.names).cast(MENTIONS)])
        if self.criterion.index_concept is None:
            anchors = self._index_dates(ids, used)
        patients = pa.table({"patient_id": ids, "lack": self._lacks(ids, used, judged)})
        return Candidates(patients, entries, anchors, steps, mentions, fitting.select(VALUES.names))

    @cached_property
    def _mentioned(self) -> Sought:
        """What is sought among entries and mentions."""
        return Sought() if self.wanted else self.sought

    def _lacks(self, patients: pa.Array, notes: pa.Table, values: pa.Table) -> pa.Array:
        has_notes, has_values = (pc.is_in(patients, rows["patient_id"].unique()) for rows in (notes, values))
        lack = pc.if_else(has_values, MISFIT, "no value" if self.wanted else "no entry")
        return pc.if_else(has_notes, lack, "no usable note")

    def _without_entries(
        self, partition: int, changed: pa.Array, built: Timelines | None, values: Values
    ) -> pa.Table:
        """Tests with no value, slight findings and, if asked for, hedged mentions: true, but on no timeline."""
        columns = _LOOSE_COLUMNS + ["event_id"] * bool(len(changed) or len(values.mention_ids))
        rows = self.sought.scan(self.store, "events", partition, columns, self.criterion.is_known())
        if len(values.mention_ids):
            # The values stand for their mentions, on their own days.
            rows = rows.filter(pc.invert(pc.is_in(rows["event_id"], values.mention_ids.unique())))
        if len(changed):
            rebuilt = built.events if built else EVENTS.empty_table()
            entry_then = rebuilt["entry_id"].take(pc.index_in(rows["event_id"], rebuilt["event_id"]))
            entry = pc.if_else(pc.is_in(rows["patient_id"], changed), entry_then, rows["entry_id"])
            rows = rows.drop_columns("entry_id").append_column("entry_id", entry)
        doubts: dict[str | None, pc.Expression] = {"hedged": _HEDGED} if self.criterion.hedged else {}
        if self.sought.may_be_minor:
            doubts |= {None: _MEASURED, "minor mention": _MINOR}
        parts = {doubt: rows.filter(where) for doubt, where in doubts.items()}
        rows = pa.concat_tables(
            part.append_column("doubt", pa.repeat(pa.scalar(doubt, pa.string()), len(part)))
            for doubt, part in parts.items()
        )
        first = -1 - len(values.originals)
        return rows.append_column("position", pa.array(first - np.arange(len(rows), dtype=np.int32)))

    def _split(self, timeline: pa.Table) -> tuple[pa.Table, pa.Table]:
        """The entries of the concept, and those of the index."""
        return timeline.take(self._mentioned.among(timeline)), timeline.take(self.anchor.among(timeline))

    def _stored(self, partition: int, changed: pa.Array) -> tuple[pa.Table, ...]:
        either, kept = self._mentioned | self.anchor, ~pc.field("patient_id").isin(changed)
        columns = [*ENTRIES.names[1:-1], *either.keys("timeline")]
        entries, anchors = self._split(either.scan(self.store, "timeline", partition, columns, kept))
        entries, anchors, steps = _as_entries(entries), _as_entries(anchors), STEPS.empty_table()
        if len(anchors):
            both = sorted({*entries["patient_id"].to_pylist()} & {*anchors["patient_id"].to_pylist()})
            stated = self.store.patients("precedence", partition, both)
            ordered = sorted(stated["patient_id"].unique().to_pylist())
            ids = self.store.patients("timeline", partition, ordered, ["patient_id", "entry_id", "position"])
            steps = _steps(stated, ids)
        return entries, anchors, steps, MENTIONS.empty_table()

    def _rebuild(self, partition: int, changed: pa.Array, values: pa.Table) -> Timelines | None:
        """From the earlier notes alone, for those who by then have the concept, or a value that needs an index."""
        if not len(changed):
            return None
        # Imported here so that other queries do not pay for the annotator's libraries.
        from clintemp.core.tables import Annotations
        from clintemp.timeline.build import build_timelines

        is_changed = pc.field("patient_id").isin(changed)
        where = self.criterion.is_known() & (pc.field("fact_probability") > 0) & is_changed
        mentioned = self._mentioned.scan(
            self.store, "events", partition, ["note_date", "fact_probability"], where
        )
        wanted = set(mentioned["patient_id"].unique().to_pylist())
        if self.criterion.index_concept is not None:
            wanted.update(values.filter(is_changed)["patient_id"].unique().to_pylist())
        patients = sorted(wanted)
        if not patients:
            return None
        events, links = self._as_known(partition, patients)
        return build_timelines(
            Annotations(NOTES.empty_table(), events, TIMES.empty_table(), links), self.model
        )

    def _of_rebuilt(self, built: Timelines) -> tuple[pa.Table, ...]:
        entries, anchors = self._split(built.timeline)
        steps = _steps(built.precedence, built.timeline) if len(anchors) else STEPS.empty_table()
        return _as_entries(entries), _as_entries(anchors), steps, mentions_of(entries, built.events)

    def _as_known(self, partition: int, patients: Sequence[str]) -> tuple[pa.Table, pa.Table]:
        """The events and links that their timelines are built from.

        Every concept is needed: a stated order carries dates between any two, and the models read a mention's
        neighbours.
        """
        wanted, as_of = set(patients), pa.scalar(self.criterion.as_of)

        def choose(keys: pa.Table) -> pa.Array:
            return pc.indices_nonzero(pc.and_(pc.less_equal(keys["note_date"], as_of), is_of(keys, wanted)))

        columns = [name for name in EVENTS.names if name not in _FOR_DISPLAY]
        # A link of a later note finds neither of its events, and is passed over.
        events = self.store.pick("events", partition, columns, ["patient_id", "note_date"], choose, patients)
        # The input may give a note a discharge date that was still to come.
        is_counted = pc.is_in(events["event_id"], self._counted_from_discharge(partition, patients, events))
        for name in ("admission_date", *(f"stated_{bound}" for bound in BOUNDS[:4])):
            is_later = pc.greater(events[name], as_of) if "_end_" in name else pa.scalar(False)
            known = pc.if_else(pc.or_kleene(is_counted, is_later), None, events[name])
            events = events.set_column(columns.index(name), name, known)
        return events, self.store.patients("links", partition, patients)

    def _counted_from_discharge(self, partition: int, patients: Sequence[str], events: pa.Table) -> pa.Array:
        """The mentions whose sentence speaks of a discharge that the input dates after `as_of`."""
        keys = ["patient_id", "note_id"]
        notes = self.store.patients("notes", partition, patients, [*keys, "discharge_date"])
        notes = notes.filter(~self.criterion.is_known("discharge_date"))
        in_stay = sorted(notes["patient_id"].unique().to_pylist())
        words = [
            self.store.patients(name, partition, in_stay, [*keys, "start_char", "text"])
            for name in ("times", "events")
        ]
        return select(
            """
            SELECT event_id FROM events SEMI JOIN notes USING (patient_id, note_id)
            SEMI JOIN words ON (words.patient_id, words.note_id) = (events.patient_id, events.note_id)
                AND words.start_char BETWEEN sentence_start_char AND sentence_end_char
                AND words.text ILIKE '%discharge%'
            """,
            events=events.select([*keys, "event_id", "sentence_start_char", "sentence_end_char"]),
            notes=notes,
            words=pa.concat_tables(words),
        )["event_id"].combine_chunks()

    def _index_dates(self, patients: pa.Array, notes: pa.Table) -> pa.Table:
        criterion = self.criterion
        if criterion.index_admission:
            stays = notes.filter(
                pc.field("admission_source").isin(["input", "encounters", "header"])
                & criterion.is_known("admission_date")
            )
            stays = stays.group_by(["patient_id", "admission_date"]).aggregate([])
            patients, days = stays["patient_id"], stays["admission_date"]
        elif criterion.index_dates is not None:
            days = pa.array(map(criterion.index_dates.get, patients.to_pylist()), pa.date32())
            patients, days = patients.filter(days.is_valid()), days.drop_null()
        else:
            day = (criterion.index_date or criterion.as_of) if criterion.is_timed else None
            days = pa.repeat(pa.scalar(day, pa.date32()), len(patients))
        return _as_entries(pa.table({"patient_id": patients, "start_earliest": days, "start_latest": days}))


def _as_entries(rows: pa.Table) -> pa.Table:
    columns = {field.name: pa.nulls(len(rows), field.type) for field in ENTRIES}
    columns |= {"conflict": np.zeros(len(rows), dtype=bool)}
    return pa.table(columns | {name: rows[name] for name in rows.column_names if name in columns}, ENTRIES)


def _steps(precedence: pa.Table, timeline: pa.Table) -> pa.Table:
    earlier, later = (
        timeline["position"].take(pc.index_in(precedence[end], timeline["entry_id"]))
        for end in ("before_id", "after_id")
    )
    return pa.table([precedence["patient_id"], earlier, later], schema=STEPS)
