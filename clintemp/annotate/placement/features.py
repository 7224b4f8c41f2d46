"""Features that place an event against the note's date and the admission."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.mentions import MENTION_FEATURES, InBatch
from clintemp.annotate.context.notes import note_class, note_type, stay_phase
from clintemp.annotate.mentions import Events, Links, Times
from clintemp.annotate.spans.features import sentence_words
from clintemp.core.arrays import Array, last_at_or_before, run_starts, shift, take
from clintemp.core.hashing import join
from clintemp.core.labels import Relation, Tag, TimeClass
from clintemp.models.blocks import AnyBlock, Block, Column, Features, Group, bag, bucket, day_bucket

_FREQUENT = 3


@dataclass
class Placing:
    batch: Batch
    events: Events
    times: Times
    links: Links

    @cached_property
    def note(self) -> Array:
        return self.batch.tokens.note[self.events.last]

    @cached_property
    def setting(self) -> Array:
        """The note's class and its place in a stay, for each event."""
        return join(note_class(self.batch), stay_phase(self.batch))[self.note]

    @cached_property
    def linked_time(self) -> tuple[Array, Array]:
        """Each event's time and the relation, its own link first and else its container's; -1 with none."""
        links, count = self.links, len(self.events)
        time, relation = np.full(count, -1), np.full(count, -1)
        event, node = np.minimum(links.source, links.target), np.maximum(links.source, links.target)
        timed = np.flatnonzero(node >= count)
        timed = timed[np.argsort(links.confidence[timed], kind="stable")]
        time[event[timed]] = node[timed] - count
        relation[event[timed]] = (links.relation * 2 + (links.source >= count))[timed]
        held = (node < count) & (links.relation == Relation.CONTAINS)
        inner, outer = links.target[held], links.source[held]
        undated = time[inner] < 0
        time[inner[undated]], relation[inner[undated]] = time[outer[undated]], relation[outer[undated]]
        return time, relation

    def distance(self, anchor: Array) -> Array:
        """How far each time lies from a date of its note, joined with the time's class."""
        values, note = self.times.values, self.batch.tokens.note[self.times.first]
        days = np.clip(anchor[note], values.earliest, values.latest) - anchor[note]
        return join(self.times.time_class + 1, day_bucket(days), values.min_days > 365)

    @cached_property
    def nearest_times(self) -> Iterable[tuple[str, Array]]:
        """Each event's linked time, the times either side in its sentence, and its section's last date."""
        batch, times, at = self.batch, self.times, self.events.last
        following = np.searchsorted(times.first, at)
        dated = last_at_or_before(times.time_class <= TimeClass.TIME)
        found = [("linked", self.linked_time[0])]
        for name, index, scope in (
            ("before", following - 1, batch.sentence),
            ("after", np.where(following < len(times), following, -1), batch.sentence),
            ("section", take(dated, following - 1, -1), batch.sections.start),
        ):
            found.append((name, np.where(take(scope[times.first], index, -1) == scope[at], index, -1)))
        return found


def _nearest_time(source: Placing, window: int) -> Iterator[AnyBlock]:
    batch, times = source.batch, source.times
    form, tense = batch.of_tokens("form"), clauses_of(batch).tense[source.events.last]
    wording = join(form[times.first], form[times.last])
    lead = join(form[times.first - 1], times.time_class)
    distance = source.distance(batch.dates.note)
    columns: list[Column] = []
    for name, index in source.nearest_times:
        columns += [
            (f"{name} time", take(wording, index)),
            (f"{name} time's lead", take(lead, index)),
            (f"{name} time from note", take(distance, index)),
            (f"{name} time from note+tense", join(take(distance, index), tense)),
        ]
    time, relation = source.linked_time
    yield Block([*columns, ("link+distance", join(relation, take(distance, time)))])


def _admission_distance(source: Placing, window: int) -> Iterator[AnyBlock]:
    dates = source.batch.dates
    distance = join(source.distance(dates.admission), source.distance(dates.discharge))
    phase = stay_phase(source.batch)[source.note] > 0
    yield Block(
        [
            (f"{name} time from stay", join(take(distance, index), phase))
            for name, index in source.nearest_times
        ]
    )


def _note(source: Placing, window: int) -> Iterator[AnyBlock]:
    batch, events, setting = source.batch, source.events, source.setting
    at, clauses, named = events.last, clauses_of(batch), note_type(batch)[source.note]
    section, tense = batch.section[at], clauses.tense[at]
    bounds = batch.note_bounds
    tenth = 10 * (at - bounds[source.note]) // np.diff(bounds)[source.note]
    in_section = bucket(batch.sentence[at] - batch.sentence[batch.sections.start[at]])
    # A note told almost wholly in the past tense is a story, not a visit.
    past, present = (
        np.add.reduceat(batch.tag == tag, bounds[:-1], dtype=int) for tag in (Tag.PAST, Tag.PRESENT)
    )
    narrative = (6 * past // (past + present + 2))[source.note]
    first = batch.sentence_bounds[:-1]
    section_past = np.bincount(
        batch.sections.start[first], np.add.reduceat(batch.tag == Tag.PAST, first, dtype=int)
    )
    opened = batch.sections.start[at]
    section_before = np.where(batch.tokens.is_pad[opened], 0, batch.sections.section[opened - 1])
    yield Block(
        [
            ("setting+section", join(setting, section)),
            ("setting+section+tense", join(setting, section, tense)),
            ("setting+section+kind", join(setting, section, events.kind, events.event_type)),
            ("setting+heading", join(setting, clauses.heading[at])),
            ("setting+word", join(setting, batch.of_tokens("form")[at])),
            ("setting+verb", join(setting, batch.of_tokens("form")[clauses.verb_before[at]])),
            ("setting+position", join(setting, tenth)),
            ("setting+narrative", join(setting, narrative, tense)),
            ("narrative+position", join(note_class(batch)[source.note], narrative, tenth)),
            ("narrative+section", join(narrative, section)),
            ("section+position", join(note_class(batch)[source.note], section, in_section)),
            (
                "section's past",
                join(section, bucket(section_past[batch.sections.start[at]].astype(int)), tense),
            ),
            ("section before", join(section, section_before)),
            ("type+section", join(named, section)),
            ("type+tense", join(named, tense, stay_phase(batch)[source.note])),
        ]
    )


def _attributes(source: Placing, window: int) -> Iterator[AnyBlock]:
    batch, events = source.batch, source.events
    at, clauses, form = events.last, clauses_of(batch), batch.of_tokens("form")
    status = join(events.polarity, events.modality, events.experiencer)
    sort = join(events.kind, events.event_type)
    yield Block(
        [
            ("status+kind", join(status, sort)),
            ("status+section+kind", join(status, batch.section[at], sort)),
            ("kind+tense+section", join(sort, clauses.tense[at], batch.section[at])),
            ("kind+governor", join(sort, form[clauses.governor[at]])),
            ("kind+verb", join(sort, form[clauses.verb_before[at]])),
            ("kind+opening", join(sort, form[batch.sentence_first[at]])),
        ]
    )


def _time_cues(source: Placing, window: int) -> Iterator[AnyBlock]:
    batch, events = source.batch, source.events
    clauses, at, kind = clauses_of(batch), events.last, events.kind
    columns: list[Column] = []
    for category in ("past", "future", "stay"):
        before, after = batch.cues.before(category, at), batch.cues.after(category, at)
        same_clause = clauses.finite_count[at] == clauses.finite_count[before.last]
        columns += [
            (f"{category} before", join(before.code, same_clause & (before.code > 0))),
            (f"{category} before+kind", join(before.code, kind, batch.chunk_first[at] <= before.last)),
            (
                f"{category} after",
                join(after.code, np.where(after.code > 0, bucket(after.first - at) // 3, 0)),
            ),
            (f"{category} in section", batch.cues.before(category, at, batch.sections.start).code),
        ]
    latest = batch.cues.before("stay", at, batch.tokens.note).code
    columns.append(("stay in note", join(latest, note_class(batch)[source.note])))
    for name, words in (("arrived", "admitted presented presents referred"), ("left", "discharged")):
        seen = np.cumsum(batch.tokens.among(words))
        so_far = np.minimum(seen[at] - seen[batch.note_bounds[source.note]], 2)
        columns.append((name, join(so_far, source.setting, batch.section[at])))
    yield Block(columns)


def _sentences(source: Placing, window: int) -> Iterator[AnyBlock]:
    batch, tokens = source.batch, source.batch.tokens
    sentence = batch.sentence[source.events.last]
    yield sentence_words(batch, "sentence", sentence, weight=1.5)
    yield sentence_words(batch, "sentence before", sentence - 1, weight=0.7)
    words = bag(batch.note_bounds[:-1], batch.note_bounds[1:], tokens.type, len(tokens.types), 0.3)
    yield Block([("note", batch.of_types("brown"))], (words, source.note))


def _neighbours(source: Placing, window: int) -> Iterator[AnyBlock]:
    batch, events = source.batch, source.events
    form, tense = batch.of_tokens("form"), clauses_of(batch).tense[events.last]
    bigram = join(form[events.first - 2], form[events.first - 1])
    columns: list[Column] = []
    for offset in (-1, 1):
        same_note = shift(source.note, offset, -1) == source.note
        for name, values in (("bigram", bigram), ("tense", tense), ("head", form[events.last])):
            columns.append((f"{name} of event@{offset}", np.where(same_note, shift(values, offset), 0)))
    yield Block(columns)


def _patient_frequency(source: Placing, window: int) -> Iterator[AnyBlock]:
    """Counted over the patient's notes in the batch, so for experiments only."""
    batch, at = source.batch, source.events.last
    patient = np.cumsum(run_starts(np.array([note.patient_id for note in batch.notes])))[source.note]
    _, same, counts = np.unique(
        join(patient, batch.of_tokens("lemma")[at]), return_inverse=True, return_counts=True
    )
    frequent = counts[same] >= _FREQUENT
    yield Block(
        [("frequent", frequent), ("frequent+section", join(frequent, source.setting, batch.section[at]))]
    )


def _of_events(name: str) -> Group[Placing]:
    return lambda source, window: MENTION_FEATURES.groups[name](InBatch(source.batch, source.events), window)


PLACEMENT_FEATURES = Features[Placing](
    {name: _of_events(name) for name in MENTION_FEATURES.groups}
    | {
        "nearest_time": _nearest_time,
        "admission_distance": _admission_distance,
        "note": _note,
        "attributes": _attributes,
        "time_cues": _time_cues,
        "sentences": _sentences,
        "neighbours": _neighbours,
        "patient_frequency": _patient_frequency,
    }
)
