"""Anafora's XML with the THYME schema. The text is a file of its own."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from pathlib import Path
from xml.etree.ElementTree import Element

from clintemp.core.errors import InputError
from clintemp.core.note import Note
from clintemp.labelled.notes import LabelledNote
from clintemp.training.formats.draft import Draft, offset

_ATTRIBUTES = {
    "doc_time_rel": "DocTimeRel",
    "event_type": "Type",
    "degree": "Degree",
    "polarity": "Polarity",
    "modality": "ContextualModality",
}
_MARKER = re.compile(r"\[(meta|start section|end section) [^\[\]\n]*\]")
_DATE = re.compile(r'\[meta [^\[\]\n]*start_date="(\d\d?/\d\d?/\d{4})"')


def document_name(file: Path) -> str:
    """Anafora names a file document.schema.annotator.state.xml."""
    parts = file.name.split(".")
    return ".".join(parts[:-4] if len(parts) > 4 else parts[:-1])


def is_temporal(root: Element) -> bool:
    """A document's folder may also hold other schemas' files, such as coreference."""
    return any(kind.text in ("EVENT", "TIMEX3") for kind in root.iterfind("annotations/entity/type"))


def final_pass(files: Sequence[Path]) -> Path:
    """Of one document's files: the adjudicated one, then the finished one, then the one with links."""
    ranks = {file: [word in file.name for word in (".gold.", ".completed.", "Relation")] for file in files}
    best = [file for file in files if ranks[file] == max(ranks.values())]
    if len(best) > 1:
        raise InputError(f"{best[0]} and {best[1]} label one document: give only one annotator's files.")
    return best[0]


def read_anafora(root: Element, text: str, name: str) -> LabelledNote:
    draft = Draft(text)
    for entity in root.iterfind("annotations/entity"):
        kind, key = entity.findtext("type"), entity.findtext("id", "")
        if kind == "EVENT":
            labels = {task: entity.findtext(f"properties/{tag}") for task, tag in _ATTRIBUTES.items()}
            draft.add_event(key, *_extent(entity), labels)
        elif kind == "TIMEX3":
            draft.add_time(key, *_extent(entity), entity.findtext("properties/Class"))
        elif kind in ("DOCTIME", "SECTIONTIME"):
            draft.add_time(key, *_extent(entity), "DATE")
    for link in root.iterfind("annotations/relation[type='TLINK']/properties"):
        draft.add_link(link.findtext("Source", ""), link.findtext("Type"), link.findtext("Target", ""))
    note = Note(text, _note_date(text), note_id=name, patient_id=name.split("_")[0])
    return draft.finish(note, "anafora", _unlabelled(draft))


def _extent(entity: Element) -> tuple[int, int]:
    """A span in several pieces is taken from its first character to its last."""
    ends = [offset(end) for end in re.split("[,;]", entity.findtext("span", ""))]
    return min(ends), max(ends)


def _note_date(text: str) -> date | None:
    written = _DATE.search(text)
    try:
        return datetime.strptime(written[1], "%m/%d/%Y").date() if written else None
    except ValueError:
        return None


def _unlabelled(draft: Draft) -> Iterator[tuple[int, int]]:
    """The markers, and each section without a label: THYME passes over some, such as medications."""
    starts = [mark.start for marks in (draft.events, draft.times) for mark in marks.values()]
    opened = None
    for marker in _MARKER.finditer(draft.text):
        yield marker.span()
        closes = marker[1] == "end section"
        if closes and opened is not None and not any(opened <= start < marker.start() for start in starts):
            yield opened, marker.start()
        opened = marker.end() if marker[1] == "start section" else None
