"""The narrative and the header of a CDA document, such as a C-CDA note. Coded entries are not read."""

from contextlib import AbstractContextManager, nullcontext

from lxml import etree

from clintemp.reading.documents.document import (
    Document,
    ReadEmbedded,
    UnreadableError,
    decode_base64,
    iso_day,
    recording_faults,
)
from clintemp.reading.documents.layout import LINE, PARAGRAPH, Layout
from clintemp.reading.documents.limits import checked_text
from clintemp.reading.documents.xml import local_name, parse_xml
from clintemp.reading.reasons import Reason

_NAMES = {None: "urn:hl7-org:v3", "sdtc": "urn:hl7-org:sdtc"}
_SOCIAL_SECURITY = "2.16.840.1.113883.4.1"
_ENCOUNTER = "componentOf/encompassingEncounter"
_NO_STAY = ("AMB", "EMER", "HH", "VR", "FLD", "PRENC")
_BLOCKS = {"paragraph": PARAGRAPH, "table": PARAGRAPH, "caption": LINE}


def cda_document(data: bytes, read_embedded: ReadEmbedded) -> Document:
    root = parse_xml(data)
    if root.tag != "{urn:hl7-org:v3}ClinicalDocument":
        raise UnreadableError(Reason.UNSUPPORTED_ATTACHMENT)
    if len(root.findall("recordTarget", _NAMES)) > 1:
        # It is about several patients.
        raise UnreadableError(Reason.MALFORMED)
    document = _header(root)
    with recording_faults(document):
        document.text = checked_text(_body(root, read_embedded))
    return document


def _header(root: etree._Element) -> Document:
    def attribute(path: str, name: str = "value") -> str | None:
        element = root.find(path, _NAMES)
        return None if element is None else element.get(name)

    ids = root.findall("recordTarget/patientRole/id", _NAMES)
    known = (each for each in ids if each.get("root") != _SOCIAL_SECURITY and not each.get("nullFlavor"))
    patient = next(known, etree.Element("id"))
    parents = root.findall("relatedDocument[@typeCode='RPLC']/parentDocument/id", _NAMES)
    is_withdrawn = attribute("sdtc:statusCode", "code") in ("nullified", "cancelled")
    is_stay = attribute(f"{_ENCOUNTER}/code", "code") not in _NO_STAY
    return Document(
        reason=Reason.WITHDRAWN if is_withdrawn else None,
        note_id=_document_id(root.find("id", _NAMES)),
        patient_id=patient.get("extension") or patient.get("root"),
        patient_id_issuer=patient.get("root"),
        encounter_id=attribute(f"{_ENCOUNTER}/id", "extension") or attribute(f"{_ENCOUNTER}/id", "root"),
        note_type=attribute("code", "displayName") or root.findtext("title", None, _NAMES),
        note_date=iso_day(attribute("effectiveTime")),
        birth_date=iso_day(attribute("recordTarget/patientRole/patient/birthTime")),
        admission_date=iso_day(attribute(f"{_ENCOUNTER}/effectiveTime/low")) if is_stay else None,
        discharge_date=iso_day(attribute(f"{_ENCOUNTER}/effectiveTime/high")) if is_stay else None,
        replaces=tuple(filter(None, map(_document_id, parents))),
        version=attribute("versionNumber"),
    )


def _document_id(element: etree._Element | None) -> str | None:
    if element is None or element.get("nullFlavor"):
        return None
    return "^".join(filter(None, (element.get("root"), element.get("extension")))) or None


def _body(root: etree._Element, read_embedded: ReadEmbedded) -> str:
    embedded = root.find("component/nonXMLBody/text", _NAMES)
    if embedded is not None:
        return _embedded_text(embedded, read_embedded)
    layout = Layout()
    for section in root.iterfind("component/structuredBody//section", _NAMES):
        with layout.block(PARAGRAPH):
            for part in (*section.findall("title", _NAMES), *section.findall("text", _NAMES)):
                with layout.block(LINE):
                    _write(part, layout)
    return layout.text()


def _embedded_text(element: etree._Element, read_embedded: ReadEmbedded) -> str:
    content, kind = "".join(element.itertext()), element.get("mediaType", "text/plain")
    if not content.strip() and element.find("reference", _NAMES) is not None:
        raise UnreadableError(Reason.ATTACHMENT_URL_ONLY)
    if element.get("compression"):
        raise UnreadableError(Reason.UNSUPPORTED_ATTACHMENT)
    if element.get("representation") == "B64":
        return read_embedded(decode_base64(content), kind)
    return read_embedded(content.encode(), f"{kind}; charset=utf-8")


def _write(element: etree._Element, layout: Layout) -> None:
    if element.get("revised") == "delete" or "strike" in element.get("styleCode", "").lower():
        return
    # Many systems put a typed note, line breaks and all, straight into one element.
    lines = (element.text or "").strip()
    is_typed = (local_name(element) == "text" and len(element) == 0) or "xPre" in element.get("styleCode", "")
    with _box(element, layout):
        if local_name(element) == "br":
            layout.line_break()
        if is_typed:
            layout.write(lines)
        else:
            layout.flow(element.text)
        for child in element:
            _write(child, layout)
            layout.flow(child.tail)


def _box(element: etree._Element, layout: Layout) -> AbstractContextManager[None]:
    name = local_name(element)
    if name in _BLOCKS:
        return layout.block(_BLOCKS[name])
    if name == "list":
        return layout.items(1 if element.get("listType") == "ordered" else None)
    if name == "item":
        return layout.item()
    if name == "tr":
        return layout.row()
    if name in ("td", "th"):
        return layout.cell()
    # Content with an ID is a whole value that a coded entry points to.
    if name == "footnote" or (name == "content" and element.get("ID") and _follows_element(element)):
        return layout.apart()
    return layout.superscript() if name == "sup" else nullcontext()


def _follows_element(element: etree._Element) -> bool:
    previous = element.getprevious()
    return previous is not None and not previous.tail
