"""Scores one labelling of some notes against another. Spans must match exactly."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import NamedTuple

from clintemp.core.errors import InputError
from clintemp.core.labels import DocTimeRel, Experiencer, Modality, Polarity, Relation, TimeBin, TimeClass
from clintemp.evaluation.measures import Score, accuracy, compare, compare_with_closure, macro_mean
from clintemp.labelled.notes import LabelledEvent, LabelledNote, LabelledTime

Scores = dict[str, dict[str, Score]]
"""By table and row. A row that neither side labels is left out."""

Span = tuple[int, int, int]
"""The note's position, a start and an end."""

_TEMPEVAL_ATTRIBUTES = ("modality", "degree", "polarity", "event_type", "doc_time_rel")
_FLAGS: dict[str, dict[str, Collection[int]]] = {
    "negation": {"polarity": [Polarity.NEG]},
    "hypothetical": {"modality": [Modality.HYPOTHETICAL]},
    "hedged": {"modality": [Modality.HEDGED]},
    "not_the_patient": {"experiencer": [Experiencer.FAMILY, Experiencer.OTHER]},
    "affirmed": {
        "polarity": [Polarity.POS],
        "modality": [Modality.ACTUAL],
        "experiencer": [Experiencer.PATIENT],
        "doc_time_rel": set(DocTimeRel) - {DocTimeRel.AFTER},
    },
}
_DEFINITE = re.compile(r"\d{4}(-\d\d){0,2}")


class Link(NamedTuple):
    source: Span
    relation: Relation
    target: Span
    task: str


class Side(NamedTuple):
    """One labelling's marks, in the text that both labellings cover."""

    events: dict[Span, dict[str, int]]
    """Only the attributes that both labellings have as tasks."""
    times: dict[Span, LabelledTime]
    links: set[Link]


def in_common(
    one: Sequence[LabelledNote], other: Sequence[LabelledNote]
) -> tuple[list[LabelledNote], list[LabelledNote]]:
    """The notes whose id both labellings hold, in one order."""
    by_id = {labelled.note.note_id: labelled for labelled in other}
    shared = [labelled for labelled in one if labelled.note.note_id in by_id]
    return shared, [by_id[labelled.note.note_id] for labelled in shared]


def sides(reference: Sequence[LabelledNote], predicted: Sequence[LabelledNote]) -> tuple[Side, Side]:
    if [one.note.text for one in reference] != [one.note.text for one in predicted]:
        raise InputError("The two labellings must hold the same texts in the same order.")
    both = Side({}, {}, set()), Side({}, {}, set())
    for index, (one, other) in enumerate(zip(reference, predicted, strict=True)):
        for side, note in zip(both, (one, other), strict=True):
            _add(side, index, note, one.tasks & other.tasks, one.unlabelled + other.unlabelled)
    return both


def _add(
    side: Side, index: int, note: LabelledNote, tasks: frozenset[str], gaps: list[tuple[int, int]]
) -> None:
    marks: list[LabelledEvent | LabelledTime] = [*note.events, *note.times]
    spans = [(index, mark.start, mark.end) for mark in marks]
    covered = [not any(mark.start < end and start < mark.end for start, end in gaps) for mark in marks]
    for mark, span, is_covered in zip(marks, spans, covered, strict=True):
        if is_covered and isinstance(mark, LabelledEvent):
            side.events[span] = {name: label for name, label in mark.attributes.items() if name in tasks}
        elif is_covered and isinstance(mark, LabelledTime):
            side.times[span] = mark
    for source, relation, target in note.links:
        task = "event_link" if max(source, target) < len(note.events) else "time_link"
        if task in tasks and covered[source] and covered[target]:
            ends = spans[source], spans[target]
            first, second = sorted(ends) if relation == Relation.OVERLAP else ends
            side.links.add(Link(first, relation, second, task))


def score(reference: Sequence[LabelledNote], predicted: Sequence[LabelledNote]) -> Scores:
    """Both lists hold the same notes in the same order. Only tasks that both label are scored."""
    truth, guess = sides(reference, predicted)
    tasks = [one.tasks & other.tasks for one, other in zip(reference, predicted, strict=True)]
    found = [(labels, guess.events[span]) for span, labels in truth.events.items() if span in guess.events]
    tables = {
        "tempeval": _tempeval(truth, guess, lambda task, span: task in tasks[span[0]]),
        "links": _links(truth, guess),
        "events_found": _attributes(found),
        "time_bins": _bins(found),
        "dates": _dates(truth, guess),
    }
    scores = {
        name: {row: s for row, s in rows if s.reference or s.predicted} for name, rows in tables.items()
    }
    return {name: rows for name, rows in scores.items() if rows}


_Rows = Iterator[tuple[str, Score]]
_Found = list[tuple[dict[str, int], dict[str, int]]]


def _tempeval(truth: Side, guess: Side, labelled: Callable[[str, Span], bool]) -> _Rows:
    """An attribute is right only where its span is."""

    def row(task: str, label: Callable[[Side], dict[Span, Hashable | None]]) -> tuple[str, Score]:
        unknown = {span for span, value in label(truth).items() if value is None}
        one, other = (
            {item for item in label(side).items() if labelled(task, item[0]) and item[0] not in unknown}
            for side in (truth, guess)
        )
        return task, compare(one, other)

    yield row("time_span", lambda side: dict.fromkeys(side.times, True))
    yield row("time_class", lambda side: {span: time.time_class for span, time in side.times.items()})
    yield row("event_span", lambda side: dict.fromkeys(side.events, True))
    for name in _TEMPEVAL_ATTRIBUTES:
        yield row(name, lambda side: {span: labels.get(name) for span, labels in side.events.items()})  # noqa: B023
    one, other = (
        {(link.source, link.target) for link in side.links if link.relation == Relation.CONTAINS}
        for side in (truth, guess)
    )
    yield "contains", compare_with_closure(one, other)


def _links(truth: Side, guess: Side) -> _Rows:
    for relation, name in zip(Relation, Relation.names(), strict=True):
        yield name, compare(*({x for x in side.links if x.relation == relation} for side in (truth, guess)))
    for task in ("time_link", "event_link"):
        yield task, compare(*({x for x in side.links if x.task == task} for side in (truth, guess)))


def _having(found: _Found, names: Collection[str]) -> _Found:
    return [pair for pair in found if all(name in labels for name in names for labels in pair)]


def _flag(found: _Found, wanted: dict[str, Collection[int]]) -> Score:
    pairs = _having(found, wanted)
    one, other = (
        {at for at, pair in enumerate(pairs) if all(pair[side][name] in wanted[name] for name in wanted)}
        for side in range(2)
    )
    return compare(one, other)


def _attributes(found: _Found) -> _Rows:
    for name, wanted in _FLAGS.items():
        yield name, _flag(found, wanted)
    for name in ("doc_time_rel", "kind", "time_bin"):
        yield (
            f"{name}_accuracy",
            accuracy([one[name] == other[name] for one, other in _having(found, [name])]),
        )


def _bins(found: _Found) -> _Rows:
    rows = {name: _flag(found, {"time_bin": [label]}) for label, name in enumerate(TimeBin.names())}
    yield from rows.items()
    if used := [row for row in rows.values() if row.reference or row.predicted]:
        yield "macro", macro_mean(used)


def _dates(truth: Side, guess: Side) -> _Rows:
    """Labelled dates that are one day, month or year."""
    definite = {
        span: time.value
        for span, time in truth.times.items()
        if time.time_class in (TimeClass.DATE, TimeClass.TIME) and _DEFINITE.fullmatch(time.value or "")
    }
    right = [guess.times[span].value == value for span, value in definite.items() if span in guess.times]
    yield "right_of_found", accuracy(right)
    yield "right_of_all", accuracy(right + [False] * (len(definite) - len(right)))
