import io
import json
import logging
import zlib

import pypdf
import pytest
from docx.shared import Inches
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pypdf.annotations import FreeText
from pypdf.generic import NameObject, StreamObject
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from clintemp.core.errors import InputError
from clintemp.reading.documents import MAX_DOCUMENT_BYTES, format_of, formats, read_documents
from tests.reading.document_writers import (
    WRITERS,
    b64,
    cda,
    mdm,
    message,
    obx,
    pdf,
    picture,
    run,
    segment,
    with_member,
    word,
)

WORDS = st.text("abZ019éµ<>&|^~\\{}.,/", min_size=1, max_size=8)
LINES = st.lists(st.lists(WORDS, min_size=1, max_size=4).map(" ".join), min_size=1, max_size=5)


def outcomes(data, kind):
    data = data.encode() if isinstance(data, str) else data
    return [document.reason or document.text for document in read_documents(data, kind)]


def outcome(data, kind):
    [only] = outcomes(data, kind)
    return only


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=20, derandomize=True, deadline=None)
@given(lines=LINES)
def test_any_note_comes_back_the_same(suffix, lines):
    assert outcome(WRITERS[suffix](lines), suffix) == "\n".join(lines)


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_as_a_fhir_attachment(read, suffix):
    kind = next(name for name in format_of(suffix).value if "/" in name)
    attachment = {"contentType": kind, "data": b64(WRITERS[suffix](["Plan:", "No fever."]))}
    resource = {"resourceType": "DocumentReference", "id": "d", "subject": {"reference": "Patient/p"}}
    content = json.dumps(resource | {"content": [{"attachment": attachment}]})
    assert read(content) == [("d", "Plan:\nNo fever.", None)]


@pytest.mark.parametrize("suffix", [".rtf", ".docx", ".xml", ".pdf"])
def test_a_file_that_is_cut_short_is_damaged_and_not_logged(suffix, caplog):
    caplog.set_level(logging.DEBUG)
    data = WRITERS[suffix](["No fever."] * 20)
    assert {outcome(data[: len(data) * tenths // 10], suffix) for tenths in range(1, 10)} == {
        "damaged_document"
    }
    assert not caplog.records


@pytest.mark.parametrize("suffix", [".html", ".rtf", ".docx", ".xml", ".hl7"])
def test_a_text_over_the_limit(suffix):
    assert outcome(WRITERS[suffix](["cough " * 400_000]), suffix) == "too_large"


def test_other_limits():
    assert outcome(bytes(MAX_DOCUMENT_BYTES + 1), ".pdf") == "too_large"
    assert (
        outcome(with_member(word(), "word/document.xml", bytes(MAX_DOCUMENT_BYTES)), ".docx") == "too_large"
    )
    assert outcome(with_member(word(), "word/document.xml", b"<a/>" * 2_000_000), ".docx") == "too_large"
    assert outcome("<b>" * 1000 + "x", ".html") == "too_large"
    assert outcome("<style>" + "a{b:c}" * 200_000 + "</style>x", ".html") == "too_large"
    assert outcome("<a " + " ".join(f"a{number}" for number in range(3000)) + ">x", ".html") == "too_large"
    assert outcome(b"x", "image/png") == "unsupported_attachment"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('No <del>cancer</del><s>HIV</s><b hidden>x</b><i style="DISPLAY: none">y</i>fever', "No fever"),
        (
            "<style>.a b{display:none} .c{text-decoration:red line-through}</style><p class=a>1<b>x</b><i class=c>y",
            "1",
        ),
        ("<style>p{display:none} #a{display:block} @media print{#a{display:none}}</style><p id=a>1<p>x", "1"),
        ("<script>if (a<b) x('<p>')</script><!-- x -->1", "1"),
        ("<table><tr><td><p>Na</p><td><td><p>140</p><tr><td><td>4</table>", "Na\t\t140\n\t4"),
        ("<ol start=3><li><p>Gout</p><ul><li>rest</ul><li>CKD</ol>", "3. Gout\n\n- rest\n4. CKD"),
        ("<html><body>one</body></html><p>addendum", "one\n\naddendum"),
        ("<p>Troponin <normal, no fever</p>4 x 10<sup>3</sup>", "Troponin <normal, no fever\n\n4 x 10^3"),
        ("<input type=checkbox>Fever<select><option>yes<option selected>no</select>", "☐ Fever no"),
        ('<meta charset="iso-8859-1">café'.encode("cp1252"), "café"),
        ("café".encode("utf-16"), "café"),
        ("café".encode("cp1252"), "bad_encoding"),
    ],
)
def test_html(html, text):
    assert outcome(html, ".html") == text


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"No {\deleted cancer}{\v HIV\u233?}\strike gout\strike0 fever \v x\plain now", "No fever now"),
        (r"\trowd\intbl Na\cell\cell 140\cell\row K\cell 4\cell\row", "Na\t\t140\nK\t4"),
        (r"a{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt box}}{\shprslt box}}b", "a\nbox\nb"),
        (r"{\header top}{\footer end}one{\footnote {\b note}} two", "top\none two\n\nend\n\nnote"),
        (r"{\pntext 1.\tab}{\*\pn{\pntxta .}}Gout{\pict\bin3 }{}}", "1.\tGout"),
        (r"{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}}50 {\f1 m}g {\f1\'b3}10{\super 3}", "50 µg ≥10^3"),
        (r"{\fonttbl{\f0\fswiss\fcharset204 Arial;}}\f0\'e4\'e0", "да"),
        (r"one}\par two", "damaged_document"),
    ],
)
def test_rtf(body, text):
    assert outcome(r"{\rtf1\ansi " + body + "}", ".rtf") == text


def test_word_keeps_its_layout():
    def build(document):
        document.sections[0].header.paragraphs[0].text = "Clinic"
        document.add_heading("Plan")
        for problem in ("Gout", "CKD"):
            document.add_paragraph(problem, "List Number")
        document.add_paragraph("rest", "List Bullet")
        table = document.add_table(2, 3)
        table.cell(0, 0).text, table.cell(0, 2).text = "Na", "140"
        table.cell(1, 0).add_table(1, 1).cell(0, 0).text = "inner"
        table.cell(1, 1).text = "4"

    assert (
        outcome(word(build=build), ".docx")
        == "Clinic\n\nPlan\n\n1. Gout\n2. CKD\n- rest\n\nNa\t\t140\ninner\t4"
    )


def test_word_drops_what_is_deleted_or_hidden_and_keeps_the_rest():
    def build(document):
        document.styles.add_style("Secret", 2).font.hidden = True
        document.add_paragraph().add_run("x", "Secret")

    box = f"<w:txbxContent><w:p>{run('box')}</w:p></w:txbxContent>"
    body = f"""<w:p>{run("No ")}<w:del>{run("x")}</w:del><w:moveFrom>{run("x")}</w:moveFrom>
        {run("x", "<w:vanish/>")}{run("x", "<w:dstrike/>")}<w:ins>{run("fever", '<w:strike w:val="0"/>')}</w:ins>
        <w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>
        </mc:AlternateContent></w:r></w:p>
        <w:sdt><w:sdtContent><w:p><w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>{run("g")}</w:p>
        </w:sdtContent></w:sdt>
        <w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>{run("x")}</w:p></w:tc></w:tr></w:tbl>"""
    assert outcome(word(body, build), ".docx") == "No fever\n\nbox\n\nµg"


def test_word_files_that_hold_no_text_to_read():
    assert (
        outcome(b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), ".docx") == "encrypted_document"
    )
    assert (
        outcome(word(build=lambda document: document.add_picture(scan_file())), ".docx") == "scanned_document"
    )


def test_a_scanned_page_in_a_word_file():
    def with_picture(inches):
        return word(f"<w:p>{run('Typed.')}</w:p>", lambda file: file.add_picture(scan_file(), Inches(inches)))

    assert outcome(with_picture(6), ".docx") == "scanned_document"
    assert outcome(with_picture(2), ".docx") == "Typed."


def scan_file():
    file = io.BytesIO()
    Image.new("L", (500, 700)).save(file, "PNG")
    return file


def test_cda_gives_its_header_and_nested_narrative():
    body = """<title>Problems</title><text><list><item>Gout <content revised="delete">cancer</content></item>
        <item>CKD</item></list><table><tbody><tr><td>Na</td><td>140</td></tr></tbody></table></text>
        <entry><act><text>coded</text></act></entry>
        <component><section><title>Plan</title><text>Rest.\nFluids.</text></section></component>"""
    header = '<relatedDocument typeCode="RPLC"><parentDocument><id root="1.2" extension="n0"/>'
    [note] = read_documents(cda(body, header + "</parentDocument></relatedDocument>"), ".xml")
    assert note.text == "Problems\n\n- Gout\n- CKD\n\nNa\t140\n\nPlan\nRest.\nFluids."
    assert (note.note_id, note.patient_id, note.replaces) == ("1.2^n1", "007", ("1.2^n0",))
    assert (note.note_date, note.birth_date, note.note_type) == ("2024-03-25", "1950-02-03", "Consult")


def test_cda_bodies_and_statuses():
    embedded = '<nonXMLBody><text mediaType="application/pdf" representation="B64">{}</text></nonXMLBody>'
    assert outcome(cda(embedded.format(b64(pdf(["Clear."])))), ".xml") == "Clear."
    assert outcome(cda(embedded.format('<reference value="a.pdf"/>')), ".xml") == "attachment_url_only"
    assert outcome(cda("<text>a</text>", '<sdtc:statusCode code="nullified"/>'), ".xml") == "withdrawn"
    assert outcome("<other/>", ".xml") == "unsupported_attachment"


def test_xml_entities_are_never_expanded(tmp_path):
    (tmp_path / "other.txt").write_text("other")
    for entity in ('"text"', f'SYSTEM "{(tmp_path / "other.txt").as_uri()}"'):
        declared = f"?><!DOCTYPE ClinicalDocument [<!ENTITY e {entity}>]>".encode()
        assert outcome(cda("<text>a &e;</text>").replace(b"?>", declared), ".xml") == "damaged_document"


@pytest.mark.parametrize("line_end", [b"\r", b"\n", b"\r\n"])
def test_hl7_batch(line_end):
    first = mdm(
        obx(r"A \T\ B\.br\caf\XC3A9\~\H\two\N\ 10^3"), obx(""), obx("x", status="D"), "OBX||TX|||en", "ADD|d"
    )
    framed = b"\x0b" + mdm(obx("b"), patient="8") + b"\x1c\r"
    data = b"FHS|^~\\&\r" + first + framed + message("ADT^A01") + mdm(obx("a\rb"), id="n2") + b"FTS|1\r"
    notes = read_documents(data.replace(b"\r", line_end), ".hl7")
    assert [note.reason or note.text for note in notes] == [
        *("A & B\ncafé\ntwo 10^3\n\nend", "b", "no_attachment", "damaged_document")
    ]
    assert [note.patient_id for note in notes[:2]] == ["007", "8"]
    assert (notes[0].note_id, notes[0].note_date, notes[0].birth_date) == ("n1", "2024-03-25", "1950-02-03")


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (mdm(event="T11"), ["withdrawn", "withdrawn"]),
        (mdm(event="T03", availability="CA"), ["withdrawn", "withdrawn"]),
        (mdm(obx("old", status="W")), ["withdrawn", "withdrawn"]),
        (mdm(event="T03"), ["old", "no_attachment"]),
        (mdm(obx("new"), event="T08"), ["superseded", "new"]),
        (mdm(obx("older"), sent="20240101"), ["old", "superseded"]),
        (mdm(obx("more"), event="T06"), ["old", "more"]),
        (mdm(event="T11", patient="8"), ["old", "withdrawn"]),
    ],
)
def test_hl7_statuses(later, expected):
    assert outcomes(mdm(obx("old")) + later, ".hl7") == expected


def test_hl7_replacement_names_its_parent():
    [note] = read_documents(mdm(obx("new"), event="T10", id="n2", parent="n1"), ".hl7")
    assert note.replaces == ("n1",)


def test_hl7_results_of_several_orders_and_patients():
    def obr(order, status="F"):
        return segment("OBR", f3=order, f4="CXR^Chest", f7="20240301", f25=status)

    sections = obx("Clear.", label="1^Findings"), obx("Normal.", label="2^Impression"), obx("4", "NM", "3^K")
    rest = (
        obr("b", "X"),
        obx("x"),
        "PID|||8",
        obr("c"),
        obx("Negative", "ST", "4^HIV"),
        obr("d"),
        obx("4", "NM"),
    )
    notes = read_documents(message("ORU^R01", obr("a"), *sections, *rest), ".hl7")
    assert [(note.patient_id, note.note_id, note.reason or note.text) for note in notes] == [
        ("007", "a^CXR", "Findings:\nClear.\n\nImpression:\nNormal.\nK\t4"),
        ("007", "b^CXR", "withdrawn"),
        ("8", "c^CXR", "HIV\tNegative"),
        ("8", "d^CXR", "no_attachment"),
    ]


def test_hl7_embedded_documents():
    def embedded(*pieces):
        return outcome(mdm(*(obx(f"^AP^PDF^Base64^{piece}", "ED") for piece in pieces)), ".hl7")

    data = pdf(["Clear."])
    assert embedded(b64(data)[:101], b64(data)[101:]) == "Clear."
    assert embedded(b64(data[:100]), b64(data[100:])) == "Clear."
    assert embedded(b64(data), b64(pdf(["More."]))).split() == ["Clear.", "More."]
    assert embedded(b64(pdf(picture))) == "scanned_document"
    assert outcome(mdm(obx(r"{\E\rtf1 a\E\par b}")), ".hl7") == "a\nb"


def test_pdf_keeps_rows_and_drops_struck_and_unseen_words():
    file, style = io.BytesIO(), getSampleStyleSheet()["Normal"]
    words = 'No <strike>cancer</strike> <font color="white">HIV</font> <u>fever</u>, 10<super>3</super>'
    table = Table([["Na", "140"], ["K", "4"]], 100, style=[("GRID", (0, 0), (-1, -1), 1, "black")])
    SimpleDocTemplate(file).build([Paragraph(words, style), table])
    lines = outcome(file.getvalue(), ".pdf").splitlines()
    assert lines == ["No fever, 10^3", "Na\t140", "K\t4"]


def test_pdf_lines_survive_hyphens_pages_and_rotation():
    def sideways(canvas):
        canvas.rotate(90)
        canvas.drawString(100, -100, "No fever")
        canvas.drawString(100, -114, "No cough")

    assert outcome(pdf(["non-", "tender"], [], ["next"]), ".pdf") == "non-\ntender\nnext"
    assert outcome(pdf(sideways), ".pdf") == "No fever\nNo cough"


def test_pdf_fields_and_typed_text_stand_by_their_labels():
    def form(canvas):
        canvas.drawString(72, 700, "Allergy:")
        canvas.drawString(72, 686, "Plan:")
        canvas.acroForm.textfield(value="penicillin", x=115, y=697, height=13)

    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(form))), io.BytesIO()
    writer.add_annotation(0, FreeText(text="Rest.", rect=(72, 670, 200, 682)))
    writer.write(file)
    assert outcome(file.getvalue(), ".pdf") == "Allergy: penicillin\nPlan:\nRest."


def test_scanned_pages():
    def fax(canvas):
        picture(canvas)
        canvas.drawString(20, 820, "Received by fax " * 8)

    def recognised(canvas):
        picture(canvas)
        canvas.drawString(72, 700, "Clear.", mode=3)

    def with_logo(canvas):
        picture(canvas, (20, 760, 100, 60))
        canvas.drawString(72, 700, "Clear.")
        canvas.drawString(72, 600, "unseen", mode=3)

    assert outcome(pdf(picture), ".pdf") == outcome(pdf(["Typed."], fax), ".pdf") == "scanned_document"
    assert outcome(pdf(recognised), ".pdf") == outcome(pdf(with_logo), ".pdf") == "Clear."


def test_only_a_pdf_that_needs_a_password_is_encrypted():
    assert outcome(pdf(["a"], encrypt="secret"), ".pdf") == "encrypted_document"
    assert outcome(pdf(["a"], encrypt=StandardEncryption("", "owner")), ".pdf") == "a"


@pytest.mark.parametrize(
    ("stream", "reason"),
    [(zlib.compress(b" " * 2**27, 1), "too_large"), (b"x\x9c" + b"\xff" * 99, "damaged_document")],
    ids=["inflates", "damaged"],
)
def test_pdf_streams(stream, reason, caplog):
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(["a"], ["b"]))), io.BytesIO()
    contents = StreamObject()
    contents.set_data(stream)
    contents[NameObject("/Filter")] = NameObject("/FlateDecode")
    writer.pages[1].replace_contents(contents)
    writer.write(file)
    assert outcome(file.getvalue(), ".pdf") == reason
    assert not caplog.records


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(formats, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"clintemp\[pdf\]"):
        read_documents(mdm(obx(f"^AP^PDF^Base64^{b64(pdf(['a']))}", "ED")), ".hl7")
