"""The text that Word shows of a .docx file once its tracked changes are accepted."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from docx.opc.constants import RELATIONSHIP_TYPE as RELATION
from docx.opc.part import Part
from docx.package import Package
from docx.shared import Inches
from lxml import etree

from clintemp.reading.documents.document import ReadEmbedded, UnreadableError
from clintemp.reading.documents.layout import BULLET, LINE, PARAGRAPH, Layout
from clintemp.reading.documents.limits import MAX_DOCUMENT_BYTES, MAX_MARKUP, check_limit, count_markup
from clintemp.reading.documents.symbols import as_drawn
from clintemp.reading.documents.xml import local_name, parse_xml
from clintemp.reading.reasons import Reason

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_RELATION_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_DIAGRAM_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}dm"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
"""The container of an encrypted .docx, and of the older .doc."""
_MAX_PARTS = 10_000
_SCAN_AREA = Inches(6) * Inches(6)
"""A picture in the text that is this large is taken for a scanned page."""
_UNSEEN = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sectPr"}
_DELETION_MARKS = {"tr": "{*}trPr/{*}del", "tc": "{*}tcPr/{*}cellDel", "sdt": "{*}sdtPr/{*}showingPlcHdr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
_OFF = ("0", "false", "off")


def docx_text(data: bytes, read_embedded: ReadEmbedded) -> str:
    if data.startswith(_COMPOUND_FILE):
        is_encrypted = "EncryptedPackage".encode("utf-16-le") in data
        raise UnreadableError(Reason.ENCRYPTED_DOCUMENT if is_encrypted else Reason.UNSUPPORTED_ATTACHMENT)
    _check_archive(data)
    main = Package.open(io.BytesIO(data)).main_document_part
    if "wordprocessingml" not in main.content_type and "ms-word" not in main.content_type:
        raise UnreadableError(Reason.UNSUPPORTED_ATTACHMENT)
    reader = _Reader(main, read_embedded)
    body = reader.text_of(main)
    if not body and _related(main, RELATION.IMAGE):
        raise UnreadableError(Reason.SCANNED_DOCUMENT)
    headers = map(reader.text_of, _related(main, RELATION.HEADER))
    endings = map(reader.text_of, _related(main, RELATION.FOOTNOTES, RELATION.ENDNOTES, RELATION.FOOTER))
    return "\n\n".join(filter(None, dict.fromkeys([*headers, body, *endings])))


def _check_archive(data: bytes) -> None:
    with ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        check_limit(len(members), _MAX_PARTS)
        check_limit(sum(member.file_size for member in members), MAX_DOCUMENT_BYTES)
        markup = 0
        for member in members:
            if member.flag_bits & 1:
                raise UnreadableError(Reason.ENCRYPTED_DOCUMENT)
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise UnreadableError(Reason.DAMAGED_DOCUMENT)
            with archive.open(member) as file:
                # Read by size, a member that understates it fails its checksum instead of filling memory.
                content = file.read(member.file_size + 1)
            if content.lstrip(b"\xef\xbb\xbf\xff\xfe \r\n").startswith(b"<"):
                markup += count_markup(content)
                check_limit(markup, MAX_MARKUP)


def _related(part: Part, *relations: str) -> list[Part]:
    inside = [each for each in part.rels.values() if not each.is_external]
    return [each.target_part for relation in relations for each in inside if each.reltype == relation]


def _value(element: etree._Element, path: str) -> str | None:
    """None if the setting is absent. One that is present with no value is on."""
    found = element.find("/".join("{*}" + step for step in path.split("/")))
    return None if found is None else found.get(_W + "val", found.get(_W + "ascii", "1"))


def _is_scan(drawing: etree._Element) -> bool:
    extent = drawing.find("{*}extent")
    if extent is None or drawing.find(".//{*}pic") is None:
        return False
    return int(extent.get("cx")) * int(extent.get("cy")) >= _SCAN_AREA


class _Reader:
    def __init__(self, main: Part, read_embedded: ReadEmbedded) -> None:
        self._read_embedded = read_embedded
        roots = [parse_xml(part.blob) for part in _related(main, RELATION.STYLES, RELATION.NUMBERING)]
        self._styles, self._lists, self._list_forms = (
            {each.get(_W + key): each for root in roots for each in root.iterfind(_W + tag)}
            for tag, key in (("style", "styleId"), ("num", "numId"), ("abstractNum", "abstractNumId"))
        )
        self._item_counts: dict[str, Counter[int]] = {}
        self._notes: set[tuple[str, str]] = set()

    def text_of(self, part: Part) -> str:
        layout = Layout()
        self._write(parse_xml(part.blob), part, layout)
        return layout.text()

    def _write(self, element: etree._Element, part: Part, layout: Layout) -> None:
        name = local_name(element)
        if self._is_unseen(element, name):
            return
        if name == "inline" and _is_scan(element):
            raise UnreadableError(Reason.SCANNED_DOCUMENT)
        with self._box(element, name, layout):
            if name in ("t", "sym"):
                layout.write(self._characters(element, name))
            elif name in _CHARACTERS:
                layout.write(_CHARACTERS[name])
            elif name in ("br", "cr") or (name == "p" and element.find(".//{*}r") is None):
                layout.line_break()
            elif name == "checkBox":
                layout.write(
                    "☐" if (_value(element, "checked") or _value(element, "default") or "0") in _OFF else "☑"
                )
            elif name == "ddList" and (entries := element.findall("{*}listEntry")):
                layout.write(entries[int(_value(element, "result") or 0)].get(_W + "val"))
            elif name in ("footnoteReference", "endnoteReference"):
                self._notes.add((name.removesuffix("Reference"), element.get(_W + "id")))
            elif name == "altChunk":
                chunk = part.rels[element.get(_RELATION_ID)].target_part
                layout.write(self._read_embedded(chunk.blob, chunk.content_type))
            elif name == "relIds":
                layout.write(self.text_of(part.rels[element.get(_DIAGRAM_ID)].target_part))
            # The alternatives say the same, as a text box does for old and new versions of Word.
            for child in element[:1] if name == "AlternateContent" else element:
                self._write(child, part, layout)

    def _is_unseen(self, element: etree._Element, name: str) -> bool:
        if name == "r":
            settings = (self._setting(element, f"rPr/{each}") for each in ("vanish", "strike", "dstrike"))
            return any(each is not None and each not in _OFF for each in settings)
        if name in ("footnote", "endnote"):
            return (name, element.get(_W + "id")) not in self._notes
        return name in _UNSEEN or (
            name in _DELETION_MARKS and element.find(_DELETION_MARKS[name]) is not None
        )

    def _box(self, element: etree._Element, name: str, layout: Layout) -> AbstractContextManager[None]:
        if name == "p":
            if marker := self._marker(element):
                return layout.item(marker)
            is_heading = (self._setting(element, "pPr/outlineLvl") or "9") != "9"
            return layout.block(PARAGRAPH if is_heading else LINE)
        if name in ("tbl", "txbxContent", "altChunk", "relIds"):
            return layout.block(PARAGRAPH)
        if name == "tr":
            return layout.row()
        if name == "tc":
            return layout.cell()
        if name in ("num", "den", "sup"):
            return layout.apart()
        is_raised = name == "r" and _value(element, "rPr/vertAlign") == "superscript"
        return layout.superscript() if is_raised else nullcontext()

    def _characters(self, element: etree._Element, name: str) -> str:
        if name == "sym":
            return as_drawn(chr(int(element.get(_W + "char"), 16)), element.get(_W + "font", ""))
        return as_drawn(element.text or "", _value(element.getparent(), "rPr/rFonts") or "")

    def _setting(self, element: etree._Element, path: str) -> str | None:
        values = (_value(source, path) for source in self._with_styles(element))
        return next((value for value in values if value is not None), None)

    def _with_styles(self, element: etree._Element) -> Iterator[etree._Element]:
        """A run or paragraph, then the styles that it inherits from, nearest first."""
        yield element
        paragraph = element if local_name(element) == "p" else next(element.iterancestors("{*}p"), element)
        for name in (_value(element, "rPr/rStyle"), _value(paragraph, "pPr/pStyle")):
            seen = set()
            while name in self._styles and name not in seen:
                seen.add(name)
                yield self._styles[name]
                name = _value(self._styles[name], "basedOn")

    def _marker(self, paragraph: etree._Element) -> str | None:
        list_id = self._setting(paragraph, "pPr/numPr/numId")
        if list_id is None or list_id == "0" or paragraph.find("{*}pPr/{*}rPr/{*}del") is not None:
            return None
        depth = int(self._setting(paragraph, "pPr/numPr/ilvl") or 0)
        form = self._list_forms.get(_value(self._lists.get(list_id, paragraph), "abstractNumId"))
        level = None if form is None else form.find(f"{_W}lvl[@{_W}ilvl='{depth}']")
        counts = self._item_counts.setdefault(list_id, Counter())
        counts[depth] += 1
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        if level is None or _value(level, "numFmt") != "decimal":
            return BULLET
        number = int(_value(level, "start") or 1) + counts[depth] - 1
        # The label may hold words, as "Day %1:" does.
        label = (_value(level, "lvlText") or "").replace(f"%{depth + 1}", str(number))
        return (re.sub(r"%\d\.?", "", label) or f"{number}.") + " "
