"""The XML of the 2012 i2b2 challenge on temporal relations."""

import re
from xml.etree.ElementTree import Element

from clintemp.core.errors import InputError
from clintemp.core.note import Note
from clintemp.labelled.notes import LabelledNote
from clintemp.training.formats.draft import Draft, offset

_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_VALUE = re.compile(r"\d{4}(-\d\d){0,2}(?=T|$)|P[\d.YMWDTHS]+$")
_ATTRIBUTES = {"kind": "type", "polarity": "polarity", "modality": "modality"}


def escape_ampersands(content: bytes) -> bytes:
    """The challenge's files are not quite XML: their tags quote "I&D" as it stands."""
    text, opening, tags = content.rpartition(b"<TAGS>")
    return text + opening + _BARE_AMPERSAND.sub(b"&amp;", tags) if opening else content


def read_i2b2(root: Element, name: str) -> LabelledNote:
    if not (text := root.findtext("TEXT")):
        raise InputError("it has no TEXT element with the note")
    draft = Draft(text)
    for tag in root.iterfind("TAGS/EVENT"):
        draft.add_event(*_place(tag), {task: tag.get(key) for task, key in _ATTRIBUTES.items()})
    for tag in root.iterfind("TAGS/TIMEX3"):
        value = _VALUE.match(tag.get("val", "").upper())
        draft.add_time(*_place(tag), tag.get("type"), value[0] if value else None)
    for tag in root.iterfind("TAGS/TLINK"):
        # Every event has such a link to its section's date, whatever the text says.
        if not tag.get("id", "").upper().startswith("SECTIME"):
            draft.add_link(tag.get("fromID", ""), tag.get("type"), tag.get("toID", ""))
    stay = {tag.get("type", "").upper(): tag.get("dvalue") or None for tag in root.iterfind("TAGS/SECTIME")}
    note = Note.of(
        text,
        note_id=name,
        patient_id=name,
        note_type="discharge_summary",
        note_date=stay.get("DISCHARGE"),
        admission_date=stay.get("ADMISSION"),
        discharge_date=stay.get("DISCHARGE"),
    )
    return draft.finish(note, "i2b2")


def _place(tag: Element) -> tuple[str, int, int]:
    return tag.get("id", ""), offset(tag.get("start")), offset(tag.get("end"))
