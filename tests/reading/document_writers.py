"""Small documents of each format."""

import base64
import io
import zipfile
from html import escape

import docx
import openpyxl
from docx.oxml import parse_xml
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

_WORD_NAMES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def b64(data):
    return base64.b64encode(data).decode()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def word(body="", build=None):
    document = docx.Document()
    for element in parse_xml(f"<w:body {_WORD_NAMES}>{body}</w:body>"):
        document.element.body.insert(len(document.element.body) - 1, element)
    if build:
        build(document)
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def with_member(archive, name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.namelist():
            new.writestr(member, content if member == name else old.read(member))
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(**sheets):
    """Each sheet is a list of rows. A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells, 1):
                value, shown = cell if isinstance(cell, tuple) else (cell, None)
                # As Excel stores a carriage return.
                value = value.replace("\r", "_x000D_") if isinstance(value, str) else value
                written = sheet.cell(row, column, value)
                written.number_format = shown or written.number_format
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def pdf(*pages, **options):
    """Each page is a list of lines, or a function that draws it."""
    file = io.BytesIO()
    canvas = Canvas(file, **options)
    for page in pages:
        if callable(page):
            page(canvas)
        else:
            for number, line in enumerate(page):
                canvas.drawString(72, 700 - 14 * number, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def picture(canvas, box=(0, 0, 595, 842)):
    canvas.drawImage(ImageReader(Image.new("L", (20, 20), 200)), *box)


def cda(body, header=""):
    if not body.startswith("<nonXMLBody"):
        body = f"<structuredBody><component><section>{body}</section></component></structuredBody>"
    return f"""<?xml version="1.0"?><ClinicalDocument xmlns="urn:hl7-org:v3" xmlns:sdtc="urn:hl7-org:sdtc">
        <id root="1.2" extension="n1"/><code displayName="Consult"/><effectiveTime value="20240325233000-0800"/>
        <recordTarget><patientRole><id root="2.16.840.1.113883.4.1" extension="111-22-3333"/>
        <id root="1.3" extension="007"/><patient><birthTime value="19500203"/></patient></patientRole>
        </recordTarget>{header}<component>{body}</component></ClinicalDocument>""".encode()


def segment(name, **fields):
    values = {int(key[1:]): value for key, value in fields.items()}
    return "|".join([name, *(values.get(number, "") for number in range(1, max(values) + 1))])


def obx(value, kind="TX", label="", status="F"):
    return segment("OBX", f2=kind, f3=label, f5=value, f11=status)


def message(event, *segments, patient="007", sent="20240326"):
    pid = segment("PID", f3=f"111223333^^^SSA^SS~{patient}^^^GH^MR", f7="19500203")
    return "\r".join([f"MSH|^~\\&|||||{sent}||{event}|m1|P|2.5", pid, *segments, ""]).encode()


def mdm(*segments, event="T02", id="n1", parent="", availability="AV", **header):
    txa = segment("TXA", f2="CN^Consult", f4="202403252330-0800", f12=id, f13=parent, f19=availability)
    return message(f"MDM^{event}", txa, *segments, **header)


def _escaped(line, escapes):
    return "".join(escapes.get(each, each) for each in line)


def _rtf(lines):
    escapes = {each: "\\" + each for each in "\\{}"} | {"é": r"\'e9", "µ": r"\u181?"}
    return ("{\\rtf1\\ansi " + "\\par\n".join(_escaped(line, escapes) for line in lines) + "}").encode()


def _hl7(lines):
    escapes = {mark: f"\\{code}\\" for mark, code in zip("|^~\\&", "FSRET", strict=True)}
    return mdm(*(obx(_escaped(line, escapes)) for line in lines))


WRITERS = {
    ".html": lambda lines: "".join(f"<div>{escape(line)}</div>" for line in lines).encode(),
    ".rtf": _rtf,
    ".docx": lambda lines: word("".join(f"<w:p>{run(line)}</w:p>" for line in lines)),
    ".xml": lambda lines: cda(f"<text>{'<br/>'.join(map(escape, lines))}</text>"),
    ".hl7": _hl7,
    ".pdf": pdf,
}
"""From the lines of a note to a file, by suffix."""
