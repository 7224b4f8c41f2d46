import gzip

import pytest

from clintemp import InputError
from clintemp.reading.documents import MAX_DOCUMENT_BYTES
from tests.reading.document_writers import cda, mdm, obx, pdf, picture, segment

GOUT = mdm(obx("Gout."), sent="20240326")
CDA = cda("<text>Gout.</text>")
REPLACEMENT = '<relatedDocument typeCode="RPLC"><parentDocument><id root="1.2" extension="n1"/></parentDocument></relatedDocument>'  # noqa: E501


def outcome(found):
    settled = found[1]
    texts = [(each.note.patient_id, each.note.text) for each in settled.usable]
    return texts, sorted(settled.unused["reason"].to_pylist())


@pytest.mark.parametrize(
    ("later", "texts", "reasons"),
    [
        (mdm(event="T11", sent="20240327"), [], ["superseded", "withdrawn"]),
        (mdm(obx("Wrong patient."), event="T11"), [], ["withdrawn", "withdrawn"]),
        (mdm(event="T11", id="", sent="20240327"), ["Gout."], ["missing_note_id"]),
        (mdm(obx("Asthma."), event="T08", sent="20240327"), ["Asthma."], ["superseded"]),
        (mdm(obx("Asthma."), event="T10", id="n2", parent="n1"), ["Asthma."], ["superseded"]),
        (mdm(event="T03", sent="20240327"), ["Gout."], ["no_attachment"]),
        (GOUT, ["Gout."], ["duplicate"]),
    ],
)
def test_messages_are_settled_across_files(archive, later, texts, reasons):
    found = archive({"feed/b.hl7": GOUT, "feed/a.hl7.gz": gzip.compress(later)})
    assert outcome(found) == ([("007", text) for text in texts], reasons)


def test_an_edited_replacement_still_replaces(archive):
    files = {
        "a.hl7": GOUT,
        "b.hl7": mdm(obx("Asthma."), event="T10", id="n2", parent="n1"),
        "c.hl7": mdm(obx("Mild asthma."), event="T08", id="n2", sent="20240328"),
    }
    assert outcome(archive(files)) == ([("007", "Mild asthma.")], ["superseded", "superseded"])


def test_cda_documents_are_settled_across_files(archive):
    newer = cda("<text>Asthma.</text>", REPLACEMENT).replace(b'"n1"', b'"n2"', 1)
    assert outcome(archive({"a.xml": CDA, "b.xml": newer})) == ([("007", "Asthma.")], ["superseded"])
    nullified = cda("<text>In error.</text>", '<sdtc:statusCode code="nullified"/>')
    assert outcome(archive({"b.xml": nullified})) == ([], ["withdrawn", "withdrawn"])


@pytest.mark.parametrize(
    "other", [{"b.hl7": mdm(obx("HIV."), id="n2").replace(b"^GH^", b"^XY^")}, {"b.xml": CDA}]
)
def test_one_id_of_two_issuers_is_one_patient_only_if_the_user_says_so(archive, other):
    files = {"a.hl7": GOUT} | other
    assert outcome(archive(files)) == ([], ["conflicting_issuers"] * 2)
    assert len(outcome(archive(files, columns={"patient_id_issuer": ""}))[0]) == 2


def test_only_a_manifest_overrides_a_documents_own_patient(archive):
    assert outcome(archive({"xml/a.xml": CDA}, layout="{patient_id}/{note_id}"))[0] == [("007", "Gout.")]
    assert outcome(archive({"list.csv": "file,mrn\nxml/a.xml,p9\n"}))[0] == [("p9", "Gout.")]


@pytest.mark.parametrize(("kind", "is_stay"), [("I", True), ("O", False)])
def test_a_visit_is_no_stay(archive, kind, is_stay):
    message = GOUT.replace(b"TXA|", segment("PV1", f2=kind, f44="20240320").encode() + b"\rTXA|")
    assert bool(archive({"a.hl7": message})[1].usable[0].note.admission_date) == is_stay


def test_unreadable_documents_are_rejected_each_with_its_reason(archive):
    files = {
        "p1/a.pdf": pdf(picture),
        "p1/b.docx": "Gout.",
        "p1/c.xml": CDA[:-30],
        "p1/d.rtf": "{\\rtf1 Gout.}",
    }
    files["p1/e.html.gz"] = gzip.compress(b"<p>Gout.</p>")[:-5]
    assert outcome(archive(files)) == ([("p1", "Gout.")], [*["damaged_document"] * 3, "scanned_document"])


def test_a_file_of_messages_over_the_limit_stops_the_run(archive):
    with pytest.raises(InputError, match="split it"):
        archive({"feed.hl7": GOUT * (MAX_DOCUMENT_BYTES // len(GOUT) + 1)})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.xml": "<notes><note>Gout.</note></notes>", "b.xml": CDA}, "no CDA document"),
        ({"feed.txt": GOUT}, "name such files .hl7"),
        ({"p1/a.txt": CDA}, "name such files .hl7 or .xml"),
        ({"n.csv": "id,mrn,text\n1,7,a", "manual.pdf": pdf(["Columns"])}, "names no patient"),
        ({"n.html": "<table><tr><th>MRN<th>Note text<tr><td>7<td>Gout.</table>"}, "table of notes"),
        ({"2024/p1_a.rtf": "{\\rtf1 a}", "2024/p2_a.rtf": "{\\rtf1 b}"}, "--layout"),
        ({"a.hl7": GOUT + mdm(obx("HIV."), patient="8"), "m.csv": "file,mrn\na.hl7,p9"}, "several patients"),
    ],
)
def test_a_file_that_may_be_misread_stops_the_run(archive, files, message):
    with pytest.raises(InputError, match=message):
        archive(files)
