from datetime import date

import pytest

from clintemp.core.labels import DocTimeRel, Modality, Polarity, TimeClass
from clintemp.training.formats import read_corpora

TEXT = """[meta rev_date="03/09/2011" start_date="03/08/2011" rev="0001"]
[start section id="20103"]
A scan in May showed no mass. Possible colitis.
[end section id="20103"]
[start section id="20104"]
Aspirin daily.
[end section id="20104"]
"""
GOLD = "ID7_clinic_1/ID7_clinic_1.Temporal-Relation.gold.completed.xml"
TEXT_FILE = "ID7_clinic_1/ID7_clinic_1"


def span(words):
    return f"{TEXT.index(words)},{TEXT.index(words) + len(words)}"


def entity(key, where, kind="EVENT", **properties):
    inner = "".join(f"<{name}>{value}</{name}>" for name, value in properties.items())
    return f"<entity><id>{key}</id><span>{where}</span><type>{kind}</type><properties>{inner}</properties></entity>"


def link(source, relation, target, kind="TLINK"):
    inner = f"<Source>{source}</Source><Type>{relation}</Type><Target>{target}</Target>"
    return f"<relation><id>r</id><type>{kind}</type><properties>{inner}</properties></relation>"


def document(*marks):
    return f"<data><annotations>{''.join(marks)}</annotations></data>"


ENTITIES = [
    entity("1", span("scan"), DocTimeRel="BEFORE/OVERLAP", Polarity="POS"),
    entity("2", span("mass"), DocTimeRel="BEFORE", Polarity="NEG"),
    entity("3", span("colitis"), DocTimeRel="", ContextualModality="HEDGED"),
    entity("4", span("May"), "TIMEX3", Class="DATE"),
    entity("5", span("03/08/2011"), "DOCTIME"),
]
LINKS = [link(4, "CONTAINS", 1), link(1, "BEFORE", 3), link(1, "INITIATES", 2, "ALINK"), link(5, "BEFORE", 1)]
LABELS = document(*ENTITIES, *LINKS)


def test_reads_spans_attributes_and_links(read, spelled):
    [note] = read({GOLD: LABELS, TEXT_FILE: TEXT})
    links = {("May", "CONTAINS", "scan"), ("scan", "BEFORE", "colitis"), ("03/08/2011", "BEFORE", "scan")}
    assert spelled(note) == (["scan", "mass", "colitis"], ["May", "03/08/2011"], links)
    assert [event.attributes for event in note.events] == [
        {"doc_time_rel": DocTimeRel.BEFORE_OVERLAP, "polarity": Polarity.POS},
        {"doc_time_rel": DocTimeRel.BEFORE, "polarity": Polarity.NEG},
        {"modality": Modality.HEDGED},
    ]
    assert note.times[0].time_class == TimeClass.DATE
    assert (note.note.note_date, note.note.patient_id) == (date(2011, 3, 8), "ID7")
    assert note.tasks.isdisjoint({"kind", "time_bin", "experiencer", "direction"})


def test_a_section_time_and_a_date_without_zeros_are_read(read):
    marks = entity("1", span("scan")), entity("2", span("May"), "SECTIONTIME"), link(2, "CONTAINS", 1)
    text = TEXT.replace('start_date="03/08/2011"', 'start_date="3/8/2011"  ')
    [note] = read({GOLD: document(*marks), TEXT_FILE: text})
    assert (note.note.note_date, len(note.links)) == (date(2011, 3, 8), 1)


def test_markers_and_sections_without_labels_hold_no_negatives(read):
    [note] = read({GOLD: LABELS, TEXT_FILE: TEXT})
    covered = "".join(c for at, c in enumerate(TEXT) if not any(a <= at < b for a, b in note.unlabelled))
    assert covered.strip() == "A scan in May showed no mass. Possible colitis."


def test_a_span_in_pieces_runs_from_first_to_last(read, spelled):
    [note] = read({GOLD: document(entity("1", f"{span('scan')};{span('May')}")), TEXT_FILE: TEXT})
    assert spelled(note)[0] == ["scan in May"]


def test_texts_may_lie_in_another_folder_among_unlabelled_ones(read):
    [note] = read({GOLD: LABELS, "texts/ID7_clinic_1.txt": TEXT, "texts/ID8_clinic_1.txt": "Well."})
    assert note.note.text == TEXT


def test_takes_the_adjudicated_pass_with_links(read):
    others = {
        f"{TEXT_FILE}.Temporal-Entity.gold.completed.xml": document(*ENTITIES),
        f"{TEXT_FILE}.Temporal-Relation.ann1.completed.xml": document(ENTITIES[0]),
        f"{TEXT_FILE}.Coreference.gold.completed.xml": document(entity("1", span("scan"), "Markable")),
        "temporal.schema.xml": "<schema/>",
    }
    [note] = read({GOLD: LABELS, TEXT_FILE: TEXT} | others)
    assert len(note.links) == 3


def test_a_note_without_links_teaches_none(read):
    first, second = read({GOLD: LABELS, TEXT_FILE: TEXT, "z.xml": document(ENTITIES[0]), "z.txt": TEXT})
    assert first.tasks - second.tasks == {"time_link", "event_link"}


def test_two_annotators_need_a_choice(refusal):
    files = {GOLD.replace("gold", name): LABELS for name in ("ann1", "ann2")}
    assert "only one annotator" in refusal(files | {TEXT_FILE: TEXT})


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({GOLD: LABELS}, "needs its one text"),
        ({GOLD: LABELS, TEXT_FILE: TEXT.replace("\n", "\r\n")}, "line endings"),
        ({GOLD: LABELS, TEXT_FILE: TEXT[:95]}, "covers no text"),
        ({GOLD: document(entity("1", "a,b")), TEXT_FILE: TEXT}, "whole number"),
        ({GOLD: document(ENTITIES[0], ENTITIES[0]), TEXT_FILE: TEXT}, "used twice"),
    ],
)
def test_refuses_labels_that_do_not_fit(refusal, files, cause):
    assert cause in refusal(files)


def test_the_thyme_demo_note(corpora):
    [note] = read_corpora([corpora / "thyme-demo"])
    assert (len(note.events), len(note.times)) == (145, 20)
    assert any("CURRENT MEDICATIONS" in note.note.text[start:end] for start, end in note.unlabelled)
