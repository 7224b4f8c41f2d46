"""Labelled notes, whatever form they were read from."""

from dataclasses import dataclass, field
from typing import NamedTuple

from clintemp.core.labels import EVENT_ATTRIBUTES, Relation, TimeClass
from clintemp.core.note import Note

LABELLED_TASKS = frozenset(
    {"event_span", "time_span", "time_class", "direction", "time_link", "event_link", *EVENT_ATTRIBUTES}
)


class LabelledEvent(NamedTuple):
    start: int
    end: int
    attributes: dict[str, int]
    """By the names of `EVENT_ATTRIBUTES`. One that the corpus doesn't label is left out."""


class LabelledTime(NamedTuple):
    start: int
    end: int
    time_class: TimeClass | None
    value: str | None = None
    """As in the label scheme: 2019-03, 2019-02-13..2019-02-20 or P3W. None when unknown."""


class LabelledLink(NamedTuple):
    """Ends are nodes: an event's position, or len(events) plus a time's."""

    source: int
    relation: Relation
    target: int


@dataclass(frozen=True, repr=False)
class LabelledNote:
    note: Note
    events: list[LabelledEvent]
    times: list[LabelledTime]
    links: list[LabelledLink]
    tasks: frozenset[str] = LABELLED_TASKS
    """The tasks that are labelled throughout, so that a missing label is a negative."""
    corpus: str = ""
    split: str = ""
    unlabelled: list[tuple[int, int]] = field(default_factory=list)
    """Stretches of text that were left unlabelled, and so hold no negatives."""
