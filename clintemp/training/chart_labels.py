"""What a chart's facts say that each model should answer. Nothing but the marks and the fact lines is labelled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.facts.anchors import Candidates
from clintemp.annotate.facts.claims import ANCHOR_TASKS, DRUG_TASKS, days_for
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.spans.find import EVENT_THRESHOLD
from clintemp.core.arrays import Array, Days, ranges, run_starts, shift
from clintemp.core.claims import ACTIONS, Bound
from clintemp.core.labels import Course, DocTimeRel, FactKind, Standing, TimeBin
from clintemp.labelled.charts import ChartMark
from clintemp.labelled.gold import UNLABELLED
from clintemp.labelled.judging import (
    TIGHT_DAYS,
    Marked,
    Truth,
    Verdict,
    facts_of_entries,
    is_tight,
    judge,
    meets,
)
from clintemp.text.words import Shape
from clintemp.timeline.entries import Draft
from clintemp.timeline.evidence import Evidence
from clintemp.timeline.pairs import Pairs
from clintemp.timeline.profiles import Profiles

_READERS_SLACK = 0.5
"""With no true day, a bound may lie this share of the reader's width inside the reader's bounds."""
_SAME_TIME_DAYS = 3
_RECENT_DAYS = 400


def _where(is_known: Array, label: Array) -> Array:
    return np.where(is_known, label, UNLABELLED)


def _width(known: Array) -> Array:
    return np.nan_to_num(known[1] - known[0], posinf=0)


def _intervals(truth: Truth, bound: Bound) -> tuple[Array, Array]:
    return (truth.start, truth.known_start) if bound.is_of_start else (truth.end, truth.known_end)


def bound_labels(truth: Truth, bound: Bound, day: Days) -> Array:
    """Whether each day is a true bound of the fact in the same place, and one that a reader could give."""
    side, (actual, known) = bound.side, _intervals(truth, bound)
    width = _width(known)
    slack = np.where(actual[0] == actual[1], 0, _READERS_SLACK * width)
    is_true = (day - actual[side]) * bound.sign <= slack
    if bound == Bound.END_EARLIEST:
        is_false = ~truth.is_ongoing & (day > actual[1])
        return _where(is_true | truth.is_ongoing | is_false, ~is_false)
    is_supported = np.isfinite(known[side])
    if bound == Bound.START_LATEST:
        is_supported = day >= known[1] - np.maximum(TIGHT_DAYS, width / 2)
    return (is_true & is_supported).astype(np.int64)


class Heads(NamedTuple):
    """The marks of a batch's notes. Arrays have a token for each."""

    marks: list[ChartMark]
    first: Array
    last: Array
    head: Array
    """Its likeliest event."""

    @classmethod
    def of(cls, batch: Batch, event_probability: Array, marks: Sequence[Sequence[ChartMark]]) -> "Heads":
        """`marks` has those of each note."""
        rows = [(note, mark.start, mark.end) for note, of_note in enumerate(marks) for mark in of_note]
        first, last = batch.tokens.covering(*np.array(rows, dtype=np.int64).reshape(-1, 3).T)
        mark, token = ranges(first, last + 1)
        is_word = batch.tokens.shape[token] < Shape.NUMBER
        order = np.lexsort((-token, -event_probability[token].round(1), ~is_word, mark))
        head = token[order][run_starts(mark[order])]
        return cls([mark for of_note in marks for mark in of_note], first, last, head)

    def of_standing(self, standing: Standing) -> "Heads":
        at = [number for number, mark in enumerate(self.marks) if mark.standing == standing]
        return Heads([self.marks[number] for number in at], self.first[at], self.last[at], self.head[at])

    @property
    def inside(self) -> Array:
        """Every token of every mark."""
        return ranges(self.first, self.last + 1)[1]


def head_labels(batch: Batch, event_probability: Array, heads: Heads) -> dict[str, Array]:
    """For each token: it heads a mention of a fact; it heads a measurement's name."""
    fact, value_name = np.where(batch.tokens.is_pad, UNLABELLED, [[0], [0]])
    fact[heads.inside[event_probability[heads.inside] >= EVENT_THRESHOLD]] = UNLABELLED
    fact[heads.of_standing(Standing.FACT).head] = 1
    measured = heads.of_standing(Standing.MEASUREMENT)
    value_name[measured.inside], value_name[measured.head] = UNLABELLED, 1
    return {"fact_span": fact, "value_name": value_name}


def mention_labels(reading: Reading, marked: Marked, facts: Truth) -> dict[str, Array]:
    truth, events, today, admission = facts.at(marked.fact), reading.events, reading.today, reading.admission
    is_fact = marked.fact >= 0
    is_dated, in_stay = is_fact & ~np.isnan(today), is_fact & ~np.isnan(admission)
    is_event = np.isin(truth.kind, (FactKind.TEST, FactKind.PROCEDURE)) | (truth.start[0] == truth.start[1])
    is_brief = is_event & (truth.start == truth.end).all(axis=0) & np.isfinite(truth.end[1])
    # A chart gives an infarction or a fracture no end, so there the tense says whether the note still sees it.
    is_recalled = (events.time_bin == TimeBin.WAY_BEFORE_ADMISSION) & (reading.names.course != Course.CHRONIC)
    is_seen = (events.doc_time_rel != DocTimeRel.BEFORE) & ~is_recalled
    current = bound_labels(truth, Bound.END_EARLIEST, today)
    follows = shift(reading.batch.sentence[events.last], -1, -1) == reading.batch.sentence[events.last]
    return {
        "minor": np.where(is_fact, Standing.NONE, marked.standing),
        "fact": _where(is_fact | (marked.standing == Standing.NONE), is_fact),
        "fact_kind": _where(is_fact, truth.kind),
        "key": _where(is_fact, truth.is_key),
        "alias": _where(is_fact, follows & (shift(marked.fact, -1, -1) == marked.fact)),
        "brief": _where(is_fact, is_brief),
        "new": _where(is_dated, bound_labels(truth, Bound.START_EARLIEST, today)),
        "recent": _where(is_dated, truth.known_start[0] >= today - _RECENT_DAYS),
        "since_admission": _where(in_stay, bound_labels(truth, Bound.START_EARLIEST, admission)),
        "by_admission": _where(in_stay, bound_labels(truth, Bound.START_LATEST, admission)),
        "current": _where(is_dated, np.where(current == UNLABELLED, is_seen, current)),
        "ended": _where(is_dated, bound_labels(truth, Bound.END_LATEST, today)),
    }


def action_labels(marked: Marked, facts: Truth) -> dict[str, Array]:
    is_drug = (marked.fact >= 0) & (facts.at(marked.fact).kind == FactKind.DRUG)
    return {
        action: _where(is_drug, np.array([action in one.split() for one in marked.details], bool))
        for action in ACTIONS
    }


def drug_labels(reading: Reading, marked: Marked, facts: Truth) -> dict[str, Array]:
    truth, today, admission = facts.at(marked.fact), reading.today, reading.admission
    labels = mention_labels(reading, marked, facts) | action_labels(marked, facts)
    # Against a day before its start, the answer says nothing of when a course ended.
    in_stay = ~np.isnan(admission) & ~(truth.known_start[0] > admission)
    labels |= {
        "current_on_admission": _where(
            ~np.isnan(admission), in_stay * bound_labels(truth, Bound.END_EARLIEST, admission)
        ),
        "ended_by_admission": _where(~np.isnan(admission), bound_labels(truth, Bound.END_LATEST, admission)),
        "stops_today": _where(~np.isnan(today), (truth.known_end[0] >= today - 1) & (truth.end[1] == today)),
    }
    is_drug = (marked.fact >= 0) & (truth.kind == FactKind.DRUG)
    return {task: _where(is_drug | (name == "fact"), labels[name]) for name, task in DRUG_TASKS.items()}


def anchor_labels(pairs: Candidates, marked: Marked, facts: Truth) -> dict[str, Array]:
    """An anchor gives a bound if it is true and near the reader's, or a vaguer or rounder telling of the day."""
    truth, labels = facts.at(marked.fact[pairs.mention]), {}
    for bound, task in zip(Bound, ANCHOR_TASKS, strict=True):
        day, (_, known) = days_for(bound, pairs), _intervals(truth, bound)
        days = (pairs.anchors.opening if bound.is_of_start else pairs.anchors.closing)[pairs.anchor].T
        is_vaguer = (days[0] <= known[0]) & (known[1] <= days[1])
        is_rounder = (days[0] < days[1]) & meets(days, known) & is_tight(days, known) & np.isfinite(known[0])
        is_near = np.abs(day - known[bound.side]) <= np.maximum(_SAME_TIME_DAYS, _width(known) / 2)
        is_true = bound_labels(truth, bound, day) == 1
        labels[task] = _where(~np.isnan(day), (is_true & is_near) | is_vaguer | is_rounder)
    return labels


def _facts_of(profiles: Profiles, marked: Marked) -> Array:
    return facts_of_entries(marked.at(profiles.mentions.row), profiles.groups.of, len(profiles.groups))[0]


def pair_labels(pairs: Pairs, marked: Marked) -> Array:
    """What is no fact may join its namesake or not, but it joins nothing else."""
    fact = _facts_of(pairs.profiles, marked)
    one, other = (fact[group] for group in pairs.groups)
    are_facts = (one >= 0) & (other >= 0)
    return _where(are_facts | ~pairs.name_ties["same"], are_facts & (one == other))


def candidate_labels(evidence: Evidence, marked: Marked, facts: Truth) -> Array:
    own = evidence.own
    fact = _facts_of(evidence.profiles, marked)[own.group]
    return _where(fact >= 0, bound_labels(facts.at(fact), own.bound, own.day))


def entry_labels(draft: Draft, marked: Marked, facts: Truth) -> dict[str, Array]:
    mentions, bounds = draft.profiles.mentions, draft.dates.bounds
    fact, verdict = judge(facts, marked.at(mentions.row), draft.profiles.groups.of, bounds[:2], bounds[2:])
    is_main = np.isin(verdict, (Verdict.RIGHT, Verdict.FALSE))
    return {
        "entry_minor": (verdict == Verdict.LEFT_OUT).astype(np.int64),
        "entry_junk": _where(verdict != Verdict.LEFT_OUT, verdict == Verdict.JUNK),
        "entry_double": _where(fact >= 0, verdict == Verdict.DOUBLE),
        "entry_false": _where(is_main, verdict == Verdict.FALSE),
        "entry_key": _where(is_main, facts.at(fact).is_key),
    }
