import pytest

from clintemp.core.labels import DocTimeRel, Kind, Modality, Polarity, TimeClass
from clintemp.training.formats import read_corpora

TEXT = "On day 3 a chest film showed no effusion.\nShe had a cough for 2 weeks, perhaps asthma.\n"


def span(key, kind, words):
    return f"{key}\t{kind} {TEXT.index(words)} {TEXT.index(words) + len(words)}\t{words}\n"


MACCROBAT = (
    span("T1", "Date", "day 3")
    + span("T2", "Diagnostic_procedure", "film")
    + span("T3", "Biological_structure", "chest")
    + span("T4", "Sign_symptom", "effusion")
    + span("T5", "Sign_symptom", "cough")
    + span("T6", "Duration", "2 weeks")
    + span("T7", "Disease_disorder", "asthma")
    + "E1\tSign_symptom:T4 \nE2\tDisease_disorder:T7\nA1\tPOLARITY E1 NEG\nA2\tPOLARITY E2 UNCERTAIN\n"
    + "R1\tMODIFY Arg1:T3 Arg2:T2\t\nR2\tAFTER Arg1:T2 Arg2:T5\t\nR3\tSUB_PROCEDURE Arg1:E1 Arg2:T2\n"
    + "*\tOVERLAP T2 T1\n*\tOVERLAP T5 T6\n#1\tAnnotatorNotes T1\tsure\n"
)


@pytest.mark.parametrize(("text", "start"), [("\ufeffNo fever.", 4), ("\ufeffNo\r\nfever.", 5)])
def test_offsets_count_a_byte_order_mark(read, spelled, text, start):
    [note] = read({"a.ann": f"T1\tProblem {start} {start + 5}\tfever\n", "a.txt": text})
    assert spelled(note)[0] == ["fever"]


def test_reads_maccrobats_types(read, spelled):
    [note] = read({"a.ann": MACCROBAT, "a.txt": TEXT, "annotation.conf": "[entities]"})
    assert spelled(note) == (
        ["film", "effusion", "cough", "asthma"],
        ["day 3", "2 weeks"],
        {
            ("day 3", "CONTAINS", "film"),
            ("film", "CONTAINS", "effusion"),
            ("cough", "BEFORE", "film"),
            ("cough", "OVERLAP", "2 weeks"),
        },
    )
    assert [event.attributes for event in note.events] == [
        {"kind": Kind.TEST, "polarity": Polarity.POS},
        {"kind": Kind.PROBLEM, "polarity": Polarity.NEG},
        {"kind": Kind.PROBLEM, "polarity": Polarity.POS},
        {"kind": Kind.PROBLEM},
    ]
    assert "modality" not in note.tasks


def test_reads_thymes_names_and_switches(read):
    labels = span("T1", "EVENT", "asthma") + span("T2", "TIMEX3", "2 weeks")
    labels += "A1\tSpeculation T1\nA2\tDocTimeRel T1 BEFORE_OVERLAP\nA3\tClass T2 DURATION\n"
    [note] = read({"a.ann": labels, "a.txt": TEXT})
    expected = {"modality": Modality.HEDGED, "doc_time_rel": DocTimeRel.BEFORE_OVERLAP}
    assert (note.events[0].attributes, note.times[0].time_class) == (expected, TimeClass.DURATION)


def test_an_absent_attribute_is_its_default_if_any_note_writes_it(read):
    plain = {"b.ann": span("T1", "Problem", "cough"), "b.txt": TEXT}
    assert read(plain)[0].tasks == {"event_span", "kind"}
    note = read({"a.ann": MACCROBAT, "a.txt": TEXT})[1]
    assert note.events[0].attributes["polarity"] == Polarity.POS
    assert {"polarity", "time_span"} <= note.tasks


def test_an_empty_file_is_not_labelled_yet(read):
    notes = read({"a.ann": MACCROBAT.replace("\n", "\r\n"), "a.txt": TEXT, "b.ann": "", "b.txt": TEXT})
    assert [note.note.note_id for note in notes] == ["a"]


@pytest.mark.parametrize(
    ("labels", "text", "cause"),
    [
        (MACCROBAT, TEXT.replace("\n", "\r\n"), "line 5: its words differ"),
        (MACCROBAT.replace("\t", " "), TEXT, "line 1 is not a brat annotation"),
        (MACCROBAT + span("T1", "Date", "day"), TEXT, "used twice"),
        (MACCROBAT + "*\tOVERLAP" + " T1" * 201, TEXT, "at most 200"),
        (MACCROBAT + "R9\tBEFORE Arg1:T2\n", TEXT, "line 18 is not"),
    ],
)
def test_refuses_broken_lines_without_quoting_them(refusal, labels, text, cause):
    message = refusal({"a.ann": labels, "a.txt": text})
    assert cause in message
    assert "cough" not in message


def test_maccrobat(corpora):
    notes = read_corpora([corpora / "maccrobat"])
    assert (len(notes), sum(len(note.events) for note in notes)) == (200, 12258)
