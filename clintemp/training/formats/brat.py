"""brat's stand-off format, with the type names of our own scheme, THYME, i2b2 or MACCROBAT."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from clintemp.core.errors import InputError
from clintemp.core.labels import EVENT_ATTRIBUTES, Kind, TimeClass
from clintemp.core.note import Note
from clintemp.labelled.notes import LabelledNote
from clintemp.training.formats.draft import CHANGED_TEXT, Draft, label_named, offset, spelling

_KINDS = {
    **dict.fromkeys(("SIGN-SYMPTOM", "DISEASE-DISORDER"), "problem"),
    "DIAGNOSTIC-PROCEDURE": "test",
    **dict.fromkeys(("THERAPEUTIC-PROCEDURE", "MEDICATION"), "treatment"),
    **dict.fromkeys(("CLINICAL-EVENT", "ACTIVITY", "OUTCOME", "OTHER-EVENT"), "other"),
}
_ATTRIBUTES = {spelling(task): task for task in (*EVENT_ATTRIBUTES, "time_class")} | {
    "DOCTIMEREL": "doc_time_rel",
    "CONTEXTUALMODALITY": "modality",
    "TYPE": "event_type",
    "CLASS": "time_class",
}
_SWITCHES = {
    **dict.fromkeys(("NEGATION", "NEGATED"), ("polarity", "NEG")),
    "SPECULATION": ("modality", "HEDGED"),
}
_DEFAULTS = ("polarity", "modality", "degree", "event_type", "experiencer")
"""brat writes an attribute only where it is set, so one that is absent has its first label."""
_LARGEST_SET = 200


@dataclass(repr=False)
class _Lines:
    """An .ann file, whose lines may come in any order."""

    spans: dict[str, tuple[str, int, int]] = field(default_factory=dict)
    triggers: dict[str, str] = field(default_factory=dict)
    attributes: list[tuple[str, str, str]] = field(default_factory=list)
    links: list[tuple[str, str, str]] = field(default_factory=list)
    sets: list[tuple[str, list[str]]] = field(default_factory=list)

    def add(self, line: str, text: str) -> None:
        key, body, *quoted = line.split("\t", 2)
        kind, *words = body.split()
        if key[0] == "T":
            ends = [offset(end) for end in re.split("[ ;]", " ".join(words))]
            pieces = " ".join(text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))
            if pieces.split() != quoted[0].split():
                raise InputError(f"its words differ from those at its offsets; {CHANGED_TEXT}")
            if key in self.spans:
                raise InputError("its id is used twice")
            self.spans[key] = kind, min(ends), max(ends)
        elif key[0] == "E":
            self.triggers[key] = kind.split(":")[1]
        elif key[0] in "AM" and spelling(kind) in _SWITCHES:
            self.attributes.append((words[0], *_SWITCHES[spelling(kind)]))
        elif key[0] in "AM" and spelling(kind) in _ATTRIBUTES:
            self.attributes.append((words[0], _ATTRIBUTES[spelling(kind)], words[1]))
        elif key[0] == "R":
            source, target = (word.split(":")[1] for word in words)
            self.links.append((source, kind, target))
        elif key == "*":
            if len(words) > _LARGEST_SET:
                raise InputError(f"a set may have at most {_LARGEST_SET} members")
            self.sets.append((kind, words))
        elif key[0] not in "AMN#":
            raise ValueError

    def span_of(self, key: str) -> str:
        return self.triggers.get(key, key)


def read_brat(content: str, text: str, name: str) -> LabelledNote:
    lines = _Lines()
    for number, line in enumerate(content.split("\n"), 1):
        try:
            if line.strip():
                lines.add(line, text)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        except (ValueError, IndexError):
            raise InputError(f"line {number} is not a brat annotation with tabs between its fields") from None
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    for key, task, value in lines.attributes:
        labels[lines.span_of(key)][task] = value

    draft = Draft(text)
    for key, (kind, start, end) in lines.spans.items():
        time_class, kind = labels[key].pop("time_class", kind), _KINDS.get(spelling(kind), spelling(kind))
        if kind in ("TIMEX3", "TIMEX") or label_named(TimeClass, kind) is not None:
            draft.add_time(key, start, end, time_class)
        elif kind == "EVENT" or label_named(Kind, kind) is not None:
            defaults = {task: EVENT_ATTRIBUTES[task].names()[0] for task in _DEFAULTS}
            draft.add_event(key, start, end, {"kind": kind, **defaults, **labels[key]})
    for source, kind, target in lines.links:
        draft.add_link(lines.span_of(source), kind, lines.span_of(target))
    for kind, members in lines.sets:
        _link_set(draft, kind, [lines.span_of(key) for key in members])
    note = draft.finish(Note(text, note_id=name, patient_id=name), "brat")
    written = {task for key in draft.events for task in labels[key]}
    return replace(note, tasks=note.tasks - (set(_DEFAULTS) - written))


def _link_set(draft: Draft, kind: str, members: list[str]) -> None:
    """MACCROBAT puts a date in the OVERLAP set of the events on it, which THYME calls CONTAINS."""
    dates = {
        key
        for key in members
        if key in draft.times and draft.times[key].time_class in (TimeClass.DATE, TimeClass.TIME)
    }
    for one, other in combinations(sorted(members, key=lambda key: key not in dates), 2):
        contains = spelling(kind) == "OVERLAP" and one in dates and other in draft.events
        draft.add_link(one, "CONTAINS" if contains else kind, other)


def without_unused_defaults(notes: Sequence[LabelledNote]) -> list[LabelledNote]:
    """An absent attribute is a label only in a corpus that writes that attribute somewhere."""
    return [
        replace(
            note,
            events=[
                event._replace(attributes={k: v for k, v in event.attributes.items() if k in note.tasks})
                for event in note.events
            ],
        )
        for note in notes
    ]
