"""Gathers the marks of a stand-off format, which name one another by id, into a labelled note."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from clintemp.core.errors import InputError
from clintemp.core.labels import EVENT_ATTRIBUTES, Kind, Label, Modality, Relation, TimeClass
from clintemp.core.note import Note
from clintemp.labelled.notes import LabelledEvent, LabelledLink, LabelledNote, LabelledTime

CHANGED_TEXT = "restore the text that was labelled, with its own line endings"
_LINK_TASKS = frozenset({"time_link", "event_link"})
_RELATIONS = {
    **{name: (Relation(label), False) for label, name in enumerate(Relation.names())},
    "AFTER": (Relation.BEFORE, True),
    "DURING": (Relation.CONTAINS, True),
    "SIMULTANEOUS": (Relation.OVERLAP, False),
    "BEFORE-OVERLAP": (Relation.OVERLAP, False),
    "BEGUN-BY": (Relation.BEGINS_ON, False),
    "ENDED-BY": (Relation.ENDS_ON, False),
    "CONTAINS-SUBEVENT": (Relation.CONTAINS, False),
    "SUB-PROCEDURE": (Relation.CONTAINS, True),
    "NOTED-ON": (Relation.OVERLAP, False),
}
"""Each scheme's link as one of THYME's five, and whether its ends swap."""
_SYNONYMS: dict[type[Label], dict[str, Label]] = {
    Modality: {
        "FACTUAL": Modality.ACTUAL,
        "POSSIBLE": Modality.HEDGED,
        **dict.fromkeys(
            ("CONDITIONAL", "PROPOSED", "HYPOTHETICAL-IF", "HYPOTHETICAL-OTHER"), Modality.HYPOTHETICAL
        ),
    },
    Kind: dict.fromkeys(("CLINICAL-DEPT", "EVIDENTIAL", "OCCURRENCE"), Kind.OTHER),
    TimeClass: {"FREQUENCY": TimeClass.SET},
}


def spelling(name: str | None) -> str:
    return (name or "").strip().upper().replace("_", "-").replace("/", "-")


@cache
def _names(labels: type[Label]) -> dict[str, int]:
    return {spelling(name): label for label, name in enumerate(labels.names())} | _SYNONYMS.get(labels, {})


def label_named(labels: type[Label], name: str | None) -> int | None:
    """None for a name that is missing or foreign, which leaves that one label unknown."""
    return _names(labels).get(spelling(name))


def check_span(text: str, start: int, end: int) -> None:
    if not 0 <= start < end <= len(text) or text[start:end].isspace():
        raise InputError(f"the span {start}-{end} covers no text; {CHANGED_TEXT}")


def offset(digits: str | None) -> int:
    try:
        return int(digits or "")
    except ValueError:
        raise InputError("an offset is missing or is not a whole number") from None


@dataclass(repr=False)
class Draft:
    text: str
    events: dict[str, LabelledEvent] = field(default_factory=dict)
    times: dict[str, LabelledTime] = field(default_factory=dict)
    links: list[tuple[str, Relation, str]] = field(default_factory=list)

    def add_event(self, name: str, start: int, end: int, labels: Mapping[str, str | None]) -> None:
        named = {task: label_named(EVENT_ATTRIBUTES[task], label) for task, label in labels.items()}
        attributes = {task: int(label) for task, label in named.items() if label is not None}
        self.events[name] = LabelledEvent(*self._checked(name, start, end), attributes)

    def add_time(self, name: str, start: int, end: int, kind: str | None, value: str | None = None) -> None:
        label = label_named(TimeClass, kind)
        time_class = None if label is None else TimeClass(label)
        self.times[name] = LabelledTime(*self._checked(name, start, end), time_class, value)

    def add_link(self, source: str, kind: str | None, target: str) -> None:
        """A link that is not temporal is left out."""
        if spelling(kind) in _RELATIONS:
            relation, swapped = _RELATIONS[spelling(kind)]
            self.links.append((target, relation, source) if swapped else (source, relation, target))

    def _checked(self, name: str, start: int, end: int) -> tuple[int, int]:
        if name in self.events or name in self.times:
            raise InputError(f"the id of the span at {start}-{end} is missing or used twice")
        check_span(self.text, start, end)
        return start, end

    def _check_alignment(self, spans: list[tuple[int, int]]) -> None:
        """Offsets into a text that has since changed would otherwise teach nonsense in silence."""
        inside = [at for span in spans for at in span if 0 < at < len(self.text)]
        splits = sum(self.text[at - 1 : at + 1].isalpha() for at in inside)
        if splits > max(1, len(spans) / 4):
            raise InputError(f"many spans split a word; {CHANGED_TEXT}")

    def finish(self, note: Note, corpus: str, unlabelled: Iterable[tuple[int, int]] = ()) -> LabelledNote:
        """Its tasks are those with a label here. Links to other things, such as anatomy, are left out."""
        events, times = list(self.events.values()), list(self.times.values())
        self._check_alignment([(mark.start, mark.end) for marks in (events, times) for mark in marks])
        node = {name: at for at, name in enumerate(self.events)}
        node |= {name: at for at, name in enumerate(self.times, len(events))}
        links = [
            LabelledLink(node[source], relation, node[target])
            for source, relation, target in dict.fromkeys(self.links)
            if source in node and target in node and source != target
        ]
        shown = {
            "event_span": events,
            "time_span": times,
            "time_class": any(time.time_class is not None for time in times),
            "direction": note.note_date and any(time.value for time in times),
            "time_link": any(max(link.source, link.target) >= len(events) for link in links),
            "event_link": any(max(link.source, link.target) < len(events) for link in links),
        }
        tasks = {task for task, labels in shown.items() if labels}.union(*(one.attributes for one in events))
        return LabelledNote(note, events, times, links, frozenset(tasks), corpus, unlabelled=list(unlabelled))


def share_tasks(notes: Sequence[LabelledNote]) -> list[LabelledNote]:
    """A corpus labels a task if any note shows it: a note with no times then says that there are none.

    Links are often a second pass that only some notes get, so a note without any says nothing of them.
    """
    tasks = frozenset[str]().union(*(note.tasks for note in notes))
    return [replace(note, tasks=tasks if note.links else tasks - _LINK_TASKS) for note in notes]
