"""Patients whose true history is known, and the scores of their timelines against it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import combinations, permutations
from pathlib import Path
from typing import Any, NamedTuple

from clintemp.annotate.annotator import Annotator
from clintemp.core.errors import InputError
from clintemp.core.labels import DocTimeRel, Experiencer, Modality, Polarity
from clintemp.labelled.notes import LabelledEvent, LabelledNote
from clintemp.timeline.build import Timelines, build_timelines

Row = dict[str, Any]
_GRACE_DAYS = 7


class Interval(NamedTuple):
    """Inclusive days, by their ordinals. Unbounded is infinite."""

    earliest: float
    latest: float

    @classmethod
    def of(cls, earliest: date | None, latest: date | None) -> "Interval":
        return cls(
            earliest.toordinal() if earliest else -float("inf"),
            latest.toordinal() if latest else float("inf"),
        )

    @property
    def width(self) -> float:
        return self.latest - self.earliest

    def holds(self, day: int) -> bool:
        return self.earliest <= day <= self.latest


class Fact(NamedTuple):
    start: int
    """The ordinal of the day that it truly began."""
    reader: Interval
    """What a careful reader of all the notes can say of that day."""


class History(NamedTuple):
    patient: str
    facts: dict[str, Fact]
    order: list[tuple[str, str]]
    """Pairs of facts that the notes put in order without dates."""


def read_history(path: Path) -> History:
    try:
        found = json.loads(path.read_text(encoding="utf-8-sig"))
        facts = {
            fact["id"]: Fact(
                date.fromisoformat(fact["start"]).toordinal(),
                Interval.of(*(day and date.fromisoformat(day) for day in fact["reader"])),
            )
            for fact in found["facts"]
        }
        return History(str(found["patient"]), facts, [(one, other) for one, other in found.get("order", [])])
    except (OSError, KeyError, TypeError, ValueError):
        raise InputError(
            f"{path} is not a history: it needs `patient`, and `facts` that each have an `id`, "
            "a `start` and two `reader` bounds written as YYYY-MM-DD."
        ) from None


@dataclass
class Share:
    hits: int = 0
    total: int = 0

    def add(self, hit: bool) -> None:
        self.hits += hit
        self.total += 1

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None


@dataclass
class HistoryScores:
    """Counts over all the patients. docs/timelines.md defines each."""

    patients: int = 0
    facts_found: Share = field(default_factory=Share)
    kept_off: Share = field(default_factory=Share)
    bounds_hold: Share = field(default_factory=Share)
    bounds_tight: Share = field(default_factory=Share)
    coreference_precision: Share = field(default_factory=Share)
    coreference_recall: Share = field(default_factory=Share)
    found_pairs_joined: Share = field(default_factory=Share)
    order_right: Share = field(default_factory=Share)
    order_known: Share = field(default_factory=Share)

    @property
    def coreference_f1(self) -> float | None:
        pairs = self.coreference_precision.total + self.coreference_recall.total
        return 2 * self.coreference_recall.hits / pairs if pairs else None

    def rows(self) -> list[tuple[str, float | None, str]]:
        """Each measure's name, its value and the counts behind it."""
        shares = {
            "True facts that get an entry": self.facts_found,
            "Denied, hypothetical or relatives' mentions kept off": self.kept_off,
            "Entries whose bounds hold the true start": self.bounds_hold,
            "Facts with true and tight bounds": self.bounds_tight,
            "Ordered pairs that are right": self.order_right,
            "Knowable pairs put in order": self.order_known,
            "Coreference, pairwise precision": self.coreference_precision,
            "Coreference, pairwise recall": self.coreference_recall,
            "Coreference, recall among mentions with an entry": self.found_pairs_joined,
        }
        rows = [(name, share.value, f"{share.hits} of {share.total}") for name, share in shares.items()]
        rows.insert(-1, ("Coreference, pairwise F1", self.coreference_f1, ""))
        return rows

    def __str__(self) -> str:
        lines = [
            f"{name:<54}{'n/a' if value is None else f'{value:.3f}':>6}  {counts}".rstrip()
            for name, value, counts in self.rows()
        ]
        return "\n".join([f"Timelines of patients with a known history: {self.patients}", *lines])


def score_histories(
    annotator: Annotator, notes: Sequence[LabelledNote], truth_files: Iterable[Path]
) -> HistoryScores:
    """Builds timelines from the notes' bare text. A history with none of its notes here is passed over."""
    histories = [read_history(path) for path in truth_files]
    known = {history.patient for history in histories}
    notes = [labelled for labelled in notes if labelled.note.patient_id in known]
    timelines = build_timelines(annotator.annotate_batch(labelled.note for labelled in notes))
    return score_timelines(timelines, notes, histories)


def score_timelines(
    timelines: Timelines, notes: Sequence[LabelledNote], histories: Iterable[History]
) -> HistoryScores:
    events = defaultdict(list)
    for event in timelines.events.to_pylist():
        events[event["patient_id"], event["note_id"]].append(event)
    bounds = {
        entry["entry_id"]: Interval.of(entry["start_earliest"], entry["start_latest"])
        for entry in timelines.timeline.to_pylist()
    }
    stated = defaultdict(list)
    for row in timelines.precedence.to_pylist():
        stated[row["patient_id"]].append((row["before_id"], row["after_id"]))
    marks: dict[str, list[tuple[LabelledEvent, str | None]]] = defaultdict(list)
    for labelled in notes:
        note = labelled.note
        found = events[note.patient_id, note.note_id]
        marks[note.patient_id] += [(mark, entry_of(mark, found)) for mark in labelled.events]

    scores = HistoryScores()
    for history in histories:
        if history.patient in marks:
            _score_patient(scores, history, marks[history.patient], bounds, stated[history.patient])
    return scores


def entry_of(mark: LabelledEvent, events: Sequence[Row]) -> str | None:
    """The entry of the event found on the labelled word or, failing that, of one whose phrase holds it."""
    for start, end in (("start_char", "end_char"), ("phrase_start_char", "phrase_end_char")):
        for event in events:
            if event[start] < mark.end and mark.start < event[end]:
                return event["entry_id"]
    return None


def must_stay_off(mark: LabelledEvent) -> bool:
    labels = mark.attributes
    return (
        labels["polarity"] == Polarity.NEG
        or labels["modality"] == Modality.HYPOTHETICAL
        or labels["experiencer"] == Experiencer.FAMILY
    )


def _paths(pairs: Iterable[tuple[str, str]]) -> set[tuple[str, str]]:
    found = set(pairs)
    while longer := {(one, last) for one, middle in found for via, last in found if middle == via} - found:
        found |= longer
    return found


def _commonest(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each first member, the second that it comes with most; of equals, the one met first."""
    return {one: other for (one, other), _ in reversed(Counter(pairs).most_common())}


def _score_patient(
    scores: HistoryScores,
    history: History,
    marks: Sequence[tuple[LabelledEvent, str | None]],
    bounds: dict[str, Interval],
    stated: Iterable[tuple[str, str]],
) -> None:
    scores.patients += 1
    facts = history.facts
    for mark, entry in marks:
        if must_stay_off(mark):
            scores.kept_off.add(entry is None)
    # A plan makes no entry, so it is no mention to be found.
    mentions = [
        (mark.fact, entry)
        for mark, entry in marks
        if mark.fact in facts and mark.attributes["doc_time_rel"] != DocTimeRel.AFTER
    ]
    found = [(fact, entry) for fact, entry in mentions if fact and entry]
    entry_of_fact = _commonest(found)
    for entry, name in _commonest((entry, fact) for fact, entry in found).items():
        scores.bounds_hold.add(bounds[entry].holds(facts[name].start))
    for name, fact in facts.items():
        given = bounds.get(entry_of_fact.get(name, ""))
        scores.facts_found.add(given is not None)
        widest = 2 * fact.reader.width + _GRACE_DAYS
        scores.bounds_tight.add(given is not None and given.holds(fact.start) and given.width <= widest)

    for (one_fact, one_entry), (other_fact, other_entry) in combinations(mentions, 2):
        joined = one_entry is not None and one_entry == other_entry
        if joined:
            scores.coreference_precision.add(one_fact == other_fact)
        if one_fact == other_fact:
            scores.coreference_recall.add(joined)
            if one_entry and other_entry:
                scores.found_pairs_joined.add(joined)

    truly_stated, paths = _paths(history.order), _paths(stated)
    for one, other in permutations(facts, 2):
        first, second = entry_of_fact.get(one), entry_of_fact.get(other)
        ordered = bool(
            first and second and (bounds[first].latest < bounds[second].earliest or (first, second) in paths)
        )
        if ordered:
            scores.order_right.add(facts[one].start < facts[other].start or (one, other) in truly_stated)
        if facts[one].reader.latest < facts[other].reader.earliest or (one, other) in truly_stated:
            scores.order_known.add(ordered)
