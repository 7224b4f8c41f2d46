import base64
import json
import os
from datetime import date
from pathlib import Path

import pytest

from clintemp.reading import settle
from clintemp.reading.markup import html_text, rtf_text


def attachment(text, kind="text/plain", charset="utf-8"):
    return {"contentType": kind, "data": base64.b64encode(text.encode(charset)).decode()}


def document(*attachments, id="d", replaces=None, **fields):
    resource = {"resourceType": "DocumentReference", "id": id, "subject": {"reference": "Patient/p"}}
    resource["content"] = [{"attachment": each} for each in attachments]
    if replaces:
        resource["relatesTo"] = [
            {"code": "replaces", "target": {"reference": f"DocumentReference/{replaces}"}}
        ]
    return json.dumps(resource | fields) + "\n"


@pytest.mark.parametrize(
    ("attachments", "text", "reason"),
    [
        ([attachment("<p>b</p>", "text/html"), attachment("a")], "a", None),
        ([attachment(r"{\rtf1 c}", "text/rtf"), attachment("<p>b</p>", "TEXT/HTML")], "b", None),
        ([attachment(r"{\rtf1 caf\'e9}", "application/rtf")], "café", None),
        ([attachment("café", 'text/plain; charset="ISO-8859-1"', "latin-1")], "café", None),
        ([attachment("one"), attachment("two"), attachment("one")], "one\n\ntwo", None),
        ([attachment("café", charset="latin-1")], None, "bad_encoding"),
        ([{"contentType": "text/plain", "data": "not base64!"}], None, "bad_attachment"),
        ([attachment(" ")], None, "missing_text"),
        ([attachment("%PDF", "application/pdf")], None, "damaged_document"),
        ([attachment("x", "image/png")], None, "unsupported_attachment"),
        ([{"contentType": "text/plain", "url": "Binary/1"}], None, "attachment_url_only"),
        ([], None, "no_attachment"),
    ],
)
def test_attachments(read, attachments, text, reason):
    assert read(document(*attachments)) == [("d", text, reason)]


def test_the_day_is_the_time_of_care_in_its_own_zone(read):
    period = {"start": "2024-01-02T23:30:00-08:00", "end": "2024-01-09T00:30:00+09:00"}
    fields = {"date": "2025-05-05T00:00:00Z", "context": {"period": period}}
    summary = {"coding": [{"code": "18842-5"}]}
    content = document(attachment("a"), **fields) + document(attachment("a"), type=summary, **fields)
    assert read(content, "note_date") == [(date(2024, 1, 2),), (date(2024, 1, 9),)]


def test_a_report_in_a_bundle(read):
    report = {
        "resourceType": "DiagnosticReport",
        "id": "r",
        "subject": {"reference": "https://example.org/fhir/Patient/p/_history/2"},
        "encounter": {"reference": "urn:uuid:e"},
        "effectiveDateTime": "2024-01-02",
        "code": {"text": "Chest X-ray"},
        "presentedForm": [attachment("Clear.")],
    }
    bundle = json.dumps({"resourceType": "Bundle", "entry": [{"resource": report}]})
    assert read(bundle, "patient_id encounter_id note_date note_type text") == [
        ("p", "e", date(2024, 1, 2), "Chest X-ray", "Clear.")
    ]


def test_unusable_resources(read):
    text = attachment("a")
    content = (
        document(text, status="entered-in-error")
        + document(text, docStatus="entered-in-error")
        + document(text, subject={"reference": "Group/1"})
        + document(text, subject=["p"], context="x", relatesTo=7, type=[[]])
        + '{"resourceType": "Docu\n'
    )
    reasons = ["withdrawn", "withdrawn", "missing_patient_id", "missing_patient_id", "malformed"]
    assert [reason for (reason,) in read(content, "reason")] == reasons


def test_a_note_is_superseded_only_by_a_replacement_in_the_input(records):
    text = attachment("a")
    content = [
        document(text, id="alone", status="superseded"),
        document(text, id="v1", status="superseded"),
        document(text, id="v2", replaces="v1", status="superseded"),
        document(text, id="v3", replaces="v2"),
        document(text, id="old", status="superseded"),
        document({"url": "Binary/1"}, id="new", replaces="old"),
        document(text, id="x", replaces="y"),
        document(text, id="y", replaces="x"),
    ]
    settled = settle(records("".join(content)))
    assert [each.note.note_id for each in settled.usable] == ["alone", "old", "v3", "x", "y"]
    assert settled.unused["reason"].to_pylist() == ["superseded", "superseded", "attachment_url_only"]


def test_notes_are_found_after_other_resources_in_one_file(archive):
    other = json.dumps({"resourceType": "Condition", "id": "c"}) + "\n"
    patient = json.dumps({"resourceType": "Patient", "id": "p", "birthDate": "1950-02-03"})
    inputs, settled = archive(
        {"all.ndjson": other * 200 + document(attachment("a")) + patient, "Condition.ndjson": other}
    )
    assert [each.note.birth_date for each in settled.usable] == [date(1950, 2, 3)]
    assert [Path(path).name for path in inputs.ignored] == ["Condition.ndjson"]


def test_html_keeps_the_layout_that_sections_need():
    html = """<html><head><title>T</title><style>p {color: red}</style></head><body>
        <h2>Family history</h2><p>No <b>chest</b>
        pain; BP &lt; 90<br>Re<i>check</i></p><ul><li>one<li>two</ul>
        <table><tr><td>Na</td> <td>140</td></tr></table><pre>a\n  b</pre>K <3.5 &amp"""
    assert html_text(html) == (
        "Family history\n\nNo chest pain; BP < 90\nRecheck\n\n- one\n- two\n\nNa\t140\n\na\n  b\n\nK <3.5 &"
    )


def test_an_unfinished_tag_does_not_cut_the_note():
    assert html_text("<p>Troponin <normal, no fever") == "Troponin <normal, no fever"


def test_rtf_keeps_lines_and_the_words_of_links():
    rtf = (
        r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}PLAN:\par See "
        r'{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt{the scan}}} \u-10179?\u-8704?}'
    )
    assert rtf_text(rtf) == "PLAN:\nSee the scan 😀"


@pytest.mark.skipif("CLINTEMP_CORPORA" not in os.environ, reason="needs CLINTEMP_CORPORA")
def test_a_real_bulk_export(archive):
    _, settled = archive({}, [Path(os.environ["CLINTEMP_CORPORA"]).resolve() / "fhir"])
    assert (len(settled.usable), len(settled.unused)) == (1215, 0)
    assert [each.admission_source for each in settled.usable].count("encounters") == 49
    assert all(each.note.birth_date and each.note.note_date for each in settled.usable)


def line(kind, **fields):
    return json.dumps({"resourceType": kind, **fields}) + "\n"


def report(**fields):
    return line("DiagnosticReport", **({"id": "d", "subject": {"reference": "Patient/p"}} | fields))


def version(text, **meta):
    return document(attachment(text), meta=meta)


def merge(patient, kind, other):
    return line("Patient", id=patient, link=[{"type": kind, "other": {"reference": f"Patient/{other}"}}])


NOTE = document(attachment("a"))
DELETION = line("Bundle", entry=[{"request": {"method": "DELETE", "url": "DocumentReference/d"}}])
LINKED = document({"contentType": "text/plain", "url": "Binary/b"})
BINARY = {"resourceType": "Binary", "id": "b", **attachment("a")}
UUID = "urn:uuid:61ebe359-bfdc-4613-8bf2-c5e300945f0a"


@pytest.mark.parametrize(
    ("lines", "usable", "reasons"),
    [
        ([NOTE, DELETION], [], ["withdrawn"]),
        ([DELETION, NOTE, report(conclusion="b")], [("p", "b")], ["withdrawn"]),
        ([NOTE, document({"url": "Binary/e"}, status="entered-in-error")], [], ["withdrawn"] * 2),
        ([NOTE, line("DocumentReference", id="d", status="entered-in-error")], [], ["withdrawn"] * 2),
        ([version("new", versionId="10"), version("old", versionId="9")], [("p", "new")], ["superseded"]),
        (
            [
                version("old", versionId="z", lastUpdated="2024-03-20T12:00:00+09:00"),
                version("new", versionId="a", lastUpdated="2024-03-20T10:00:00Z"),
            ],
            [("p", "new")],
            ["superseded"],
        ),
        ([NOTE, report(presentedForm=[attachment("b")])], [("p", "b"), ("p", "a")], []),
        ([NOTE, document({"data": "!"}, id="e", replaces="d")], [], ["superseded", "bad_attachment"]),
        ([LINKED, json.dumps(BINARY)], [("p", "a")], []),
        ([document({"url": "#b"}, contained=[BINARY])], [("p", "a")], []),
        ([report(conclusion="b")], [("p", "b")], []),
        ([report(conclusion="b", presentedForm=[{"url": "https://example.org/1"}])], [("p", "b")], []),
        ([document(attachment("<p>a</p>", "application/xhtml"))], [("p", "a")], []),
        ([document(attachment("<p>a</p>", "application/xhtml+xml; charset=utf-8"))], [("p", "a")], []),
        ([merge("p", "replaced-by", "q"), NOTE], [("q", "a")], []),
        ([NOTE, merge("q", "replaces", "p"), merge("q", "replaced-by", "r")], [("r", "a")], []),
        ([NOTE, merge("p", "replaced-by", "o"), merge("o", "replaced-by", "p")], [("o", "a")], []),
        ([NOTE, merge("p", "seealso", "q")], [("p", "a")], []),
    ],
)
@pytest.mark.parametrize("apart", [False, True])
def test_what_resources_say_of_each_other(archive, lines, usable, reasons, apart):
    names = [f"{json.loads(each)['resourceType']}.{number}.ndjson" for number, each in enumerate(lines)]
    _, settled = archive(dict(zip(names, lines, strict=True)) if apart else {"all.ndjson": "".join(lines)})
    assert [(each.note.patient_id, each.note.text) for each in settled.usable] == usable
    assert settled.unused["reason"].to_pylist() == reasons


@pytest.mark.parametrize(("name", "patient"), [({"id": "real7"}, "real7"), ({}, UUID[9:])])
def test_a_full_url_stands_for_its_resource(archive, name, patient):
    entries = [
        {"fullUrl": UUID, "resource": {"resourceType": "Patient", "birthDate": "1960-01-02", **name}},
        {"resource": json.loads(document(attachment("a"), subject={"reference": UUID}))},
    ]
    [each] = archive({"b.ndjson": line("Bundle", entry=entries)})[1].usable
    assert (each.note.patient_id, each.note.birth_date) == (patient, date(1960, 1, 2))


@pytest.mark.parametrize(("kind", "is_stay"), [("AMB", False), ("VR", False), ("IMP", True), ("ACUTE", True)])
def test_only_an_inpatient_encounter_is_a_stay(archive, kind, is_stay):
    fields = {
        "class": {"code": kind},
        "subject": {"reference": "Patient/p"},
        "period": {"start": "2024-03-20"},
    }
    note = document(attachment("a"), context={"encounter": [{"reference": "Encounter/e"}]})
    _, settled = archive({"all.ndjson": line("Encounter", id="e", **fields) + note})
    assert (settled.usable[0].note.admission_date is not None, settled.with_stay) == (is_stay, 1)


@pytest.mark.parametrize("code", ["11490-0", "34105-7", "34745-0"])
def test_every_discharge_summary_is_dated_by_the_end_of_its_stay(read, code):
    period = {"start": "2024-03-01", "end": "2024-03-20"}
    content = document(attachment("a"), type={"coding": [{"code": code}]}, context={"period": period})
    assert read(content, "note_date") == [(date(2024, 3, 20),)]
