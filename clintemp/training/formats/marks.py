"""The marks of our own label scheme, which the inline and the offset form share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from clintemp.core.errors import InputError
from clintemp.core.labels import EVENT_ATTRIBUTES, Relation, TimeClass
from clintemp.core.note import Note
from clintemp.labelled.notes import LabelledEvent, LabelledLink, LabelledNote, LabelledTime
from clintemp.training.formats.draft import check_span

_POSITIONAL = {"kind": "p x t o", "doc_time_rel": "B O BO A", "time_bin": "wa ba a aa ad"}
_FLAGS = {
    label.name: (attribute, int(label))
    for attribute, labels in EVENT_ATTRIBUTES.items()
    if attribute not in _POSITIONAL
    for label in list(labels)[1:]
}
_LINKS = {
    "in": (Relation.CONTAINS, True),
    "from": (Relation.BEGINS_ON, False),
    "to": (Relation.ENDS_ON, False),
    "for": (Relation.OVERLAP, False),
    "with": (Relation.OVERLAP, False),
    "before": (Relation.BEFORE, False),
    "after": (Relation.BEFORE, True),
}
"""Each link's relation, and whether the event that carries it is the target."""
_HEADER_FIELDS = {
    "patient": "patient_id",
    "type": "note_type",
    "note": "note_date",
    "admit": "admission_date",
    "discharge": "discharge_date",
    "birth": "birth_date",
}
_HEADER_KEYS = (*_HEADER_FIELDS, "split", "corpus", "only")
SPLITS = ("train", "dev", "test")
_DAY = r"\d{4}(-\d\d){0,2}"
_VALUE = re.compile(rf"\?|{_DAY}(\.\.{_DAY})?|P[\d.YMWDTHS]+")


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    """What follows the bar: "p B ba NEG e1 in:t1" or "DATE t1 2019-03"."""


def check_header(header: Mapping[str, str], keys: Sequence[str]) -> None:
    if set(header) - set(keys):
        raise InputError(f"the header has an unknown field; its fields are {', '.join(keys)}")
    if header.get("split", "train") not in SPLITS:
        raise InputError("the split must be train, dev or test")


def note_of(note_id: str, header: Mapping[str, str], text: str) -> Note:
    given = {name: header[key] for key, name in _HEADER_FIELDS.items() if key in header}
    return Note.of(text, note_id=note_id, **{"patient_id": note_id} | given)


def labelled_note(note_id: str, header: Mapping[str, str], text: str, marks: Iterable[Mark]) -> LabelledNote:
    """Raises InputError, whose message the caller places in its file."""
    check_header(header, _HEADER_KEYS)
    note = note_of(note_id, header, text)
    empty = LabelledNote(note, [], [], [], corpus=header.get("corpus", ""), split=header.get("split", ""))
    split = [(mark, mark.label.split()) for mark in marks]
    for mark, _ in split:
        check_span(text, mark.start, mark.end)
    if "only" in header:
        if header["only"] != "events" or any(words for _, words in split):
            raise InputError("only=events is for notes whose marks are all bare events, such as [pain|]")
        spans = [LabelledEvent(mark.start, mark.end, {}) for mark, _ in split]
        return replace(empty, events=spans, tasks=frozenset({"event_span"}))
    of_times = [(mark, words) for mark, words in split if words and words[0] in TimeClass.__members__]
    of_events = [(mark, words) for mark, words in split if not words or words[0] not in TimeClass.__members__]

    nodes: dict[str, int] = {}
    pointers: list[tuple[int, str, str]] = []
    events = [_event(mark, words, node, nodes, pointers) for node, (mark, words) in enumerate(of_events)]
    times = []
    for node, (mark, words) in enumerate(of_times, len(events)):
        if len(words) != 3:
            raise InputError(f"the time at character {mark.start} needs a class, an id and a value")
        if not _VALUE.fullmatch(words[2]):
            raise InputError(f"the time at character {mark.start} needs a value such as 2019-03, P3W or ?")
        _name(nodes, words[1], node)
        times.append(
            LabelledTime(mark.start, mark.end, TimeClass[words[0]], None if words[2] == "?" else words[2])
        )
    links = []
    for node, kind, name in pointers:
        if name not in nodes:
            raise InputError(f"the event at character {events[node].start} links to an id that nothing has")
        relation, inverted = _LINKS[kind]
        links.append(
            LabelledLink(nodes[name], relation, node)
            if inverted
            else LabelledLink(node, relation, nodes[name])
        )
    return replace(empty, events=events, times=times, links=links)


def _name(nodes: dict[str, int], name: str, node: int) -> None:
    if nodes.setdefault(name, node) != node:
        raise InputError("an id is used twice")


def _event(
    mark: Mark, words: list[str], node: int, nodes: dict[str, int], pointers: list[tuple[int, str, str]]
) -> LabelledEvent:
    attributes = dict.fromkeys(EVENT_ATTRIBUTES, 0)
    try:
        for (attribute, codes), word in zip(_POSITIONAL.items(), words[:3], strict=True):
            attributes[attribute] = codes.split().index(word)
    except ValueError:
        raise InputError(
            f"the event at character {mark.start} must start with a kind, a doctime and a bin"
        ) from None
    for word in words[3:]:
        kind, colon, name = word.partition(":")
        if word in _FLAGS:
            attributes.update([_FLAGS[word]])
        elif colon and kind in _LINKS:
            pointers.append((node, kind, name))
        elif word[0] == "e" and word[1:].isdigit():
            _name(nodes, word, node)
        else:
            raise InputError(f"the event at character {mark.start} has an unknown flag")
    return LabelledEvent(mark.start, mark.end, attributes)
