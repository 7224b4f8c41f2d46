"""The E3C corpus's UIMA XMI, as WebAnno writes it."""

from bisect import bisect_left
from xml.etree.ElementTree import Element

from clintemp.core.errors import InputError
from clintemp.core.note import Note
from clintemp.labelled.notes import LabelledNote
from clintemp.training.formats.draft import Draft, offset

_ID = "{http://www.omg.org/XMI}id"
# Its docTimeRel is left out, as is its date: both speak of publication, not of the case.
_ATTRIBUTES = {
    "polarity": "polarity",
    "modality": "contextualModality",
    "degree": "degree",
    "event_type": "eventType",
}


def read_e3c(root: Element, name: str) -> LabelledNote:
    sofa = root.find("{*}Sofa[@sofaString]")
    if sofa is None:
        raise InputError("the XMI has no Sofa element with the text")
    draft = Draft(sofa.attrib["sofaString"])
    # UIMA counts UTF-16 units, of which a character beyond U+FFFF takes two.
    wide = [at + count for count, at in enumerate(at for at, c in enumerate(draft.text) if c > "\uffff")]

    def place(mark: Element) -> tuple[str, int, int]:
        start, end = offset(mark.get("begin")), offset(mark.get("end"))
        return mark.get(_ID, ""), start - bisect_left(wide, start), end - bisect_left(wide, end)

    events, times = root.findall("{*}EVENT"), root.findall("{*}TIMEX3")
    for mark in events:
        draft.add_event(*place(mark), {task: mark.get(key) for task, key in _ATTRIBUTES.items()})
    for mark in times:
        draft.add_time(*place(mark), mark.get("timex3Class"))
    by_id = {element.get(_ID): element for element in root}
    for mark in events + times:
        for link in (mark.get("TLINK") or mark.get("timexLink") or "").split():
            if link not in by_id:
                raise InputError("a link names an id that nothing has")
            draft.add_link(mark.get(_ID, ""), by_id[link].get("role"), by_id[link].get("target", ""))
    return draft.finish(Note(draft.text, note_id=name, patient_id=name), "e3c")
