from datetime import date

import numpy as np
import pytest

import clintemp
from clintemp import InputError, Note
from clintemp.core.labels import Section
from clintemp.text import tokens as tokens_module
from clintemp.text.tokens import Tokenizer


def words(text):
    tokens = Tokenizer()([text])
    at = np.flatnonzero(~tokens.is_pad)
    return tokens.text(at, at)


def sentences(annotator, text):
    batch = annotator.structure([Note(text)])
    first = np.flatnonzero(batch.starts & ~batch.tokens.is_pad)
    return batch.tokens.text(first, batch.sentence_last[first])


def section_of(annotator, text, word):
    batch = annotator.structure([Note(text)])
    start = np.array([text.index(word)])
    first, _ = batch.tokens.covering(np.array([0]), start, start + 1)
    return Section(batch.sections.section[first[0]])


@pytest.mark.parametrize(
    "spaced",
    [
        "s/p|CABG",
        "x|3|d",
        "nausea|/|vomiting",
        "follow-up",
        "b.i.d.",
        "HbA1c",
        "[**|2151-7-16|**]",
        "BP|120/80",
        "rash|FAMILY",
        "catheter|3|.",
        "NovoLog",
    ],
)
def test_tokens(spaced):
    text = spaced.replace("s/p|", "s/p ").replace("|", "")
    assert words(text) == spaced.split("|")


@pytest.mark.parametrize("mark", "=_*-.")
def test_a_long_rule_is_one_token(mark):
    assert words(f"a {mark * 50_000} b") == ["a", mark * 50_000, "b"]


def test_the_word_table_is_capped_without_changing_results(monkeypatch):
    monkeypatch.setattr(tokens_module, "MAX_WORD_TYPES", 5)
    tokenizer = Tokenizer()
    before = tokenizer(["one two three four five six seven"]).word
    tokenizer(["eight"])
    assert len(tokenizer._rows) == 2
    assert (tokenizer(["one two three four five six seven"]).word == before).all()


@pytest.mark.parametrize(
    "expected",
    [
        ["Has asthma.", "Denies fever."],
        ["Problems", "\n- no fever", "\n- cough"],
        ["1. Gout.", " 2. Asthma."],
        ["Seen by Dr. A for E. coli sepsis.", " Better."],
        ["Aspirin 81 mg p.o. daily.", " Metoprolol b.i.d.", " She agrees."],
        ["Denies wheeze, cough,\nweight loss or fever."],
        ["She has had no fever, chills, night sweats or unintended weight\nloss this year."],
        ["no fever", "\ncough"],
        ["Smoker: no", "\r\nalcohol daily"],
        ["Temp 37.2 today.", "\n\nno rash"],
    ],
)
def test_sentences(annotator, expected):
    assert sentences(annotator, "".join(expected)) == [sentence.strip() for sentence in expected]


def test_an_endless_sentence_is_cut(annotator):
    assert max(len(one.split()) for one in sentences(annotator, "word " * 1000)) == 120


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("Past Medical History:\ngout", Section.PAST_HISTORY),
        ("PAST MEDICAL HISTORY\n\ngout", Section.PAST_HISTORY),
        ("no rash.FAMILY HISTORY:gout", Section.FAMILY_HISTORY),
        ("no rash FAMILY HISTORY: gout", Section.FAMILY_HISTORY),
        ("## Family history\n- Mother: gout", Section.FAMILY_HISTORY),
        ("FAMILY HISTORY:\nMOTHER: well\nFATHER: gout", Section.FAMILY_HISTORY),
        ("HISTORY OF PRESENT ILLNESS The patient has gout.", Section.PRESENT_ILLNESS),
        ("FH: none\n\nToday she has gout.", Section.NONE),
        ("FH: none\nHOBBIES: limited by gout", Section.NONE),
        ("Allergies: penicillin\nHas gout.", Section.NONE),
        ("VITALS: stable\nEXTREMITIES: gout", Section.EXAM),
        ("ROS:\nMSK: gout", Section.REVIEW_OF_SYSTEMS),
        ("Her family history is unknown and she has gout.", Section.NONE),
    ],
)
def test_sections(annotator, text, section):
    assert section_of(annotator, text, "gout") == section


def test_a_section_is_guessed_where_headings_are_absent(annotator):
    note = annotator.annotate("Abdomen soft, nontender, nondistended, with normal bowel sounds.")
    assert {event.section for event in note.events} == {"exam"}


def test_a_sites_heading_opens_its_section(tmp_path):
    file = tmp_path / "headings.csv"
    file.write_text("heading,section\nKin,family_history\n")
    note = clintemp.load(headings=file).annotate("KIN: colon cancer")
    assert [(event.section, event.experiencer) for event in note.events] == [("family_history", "FAMILY")]


def test_an_unknown_section_is_refused(tmp_path):
    file = tmp_path / "headings.csv"
    file.write_text("heading,section\nKin,relations\n")
    with pytest.raises(InputError, match="family_history"):
        clintemp.load(headings=file)


MARCH = {day: date(2024, 3, day) for day in (1, 5, 9)}


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Date of service: 3/9/2024", (MARCH[9], MARCH[9], MARCH[9], "visit")),
        ("Name: A    DATE: March 9, 2024", (MARCH[9], MARCH[9], MARCH[9], "visit")),
        ("Admission Date: 3/1/2024  Discharge Date: 3/5/2024", (MARCH[5], MARCH[1], MARCH[5], "header")),
        ("DATE OF ADMISSION: 03/01/24\nDate: 3/5/24", (MARCH[5], MARCH[1], None, "header")),
        ("Birth date: 3/1/1950", (None, None, None, "none")),
        ("Injury date: 3/1/2024", (None, None, None, "none")),
        ("Admission Date: ___", (None, None, None, "none")),
        ("Date: 3/9/2024\nShe was admitted on 3/1/2019.", (MARCH[9], MARCH[9], MARCH[9], "visit")),
    ],
)
def test_header_dates(annotator, header, expected):
    note = annotator.annotate(header + "\nCough.").note
    assert (note.note_date, note.admission_date, note.discharge_date, note.admission_source) == expected


def test_the_inputs_dates_beat_the_headers(annotator):
    text = "Date: 1/1/2020\nAdmission date: 1/1/2020"
    note = annotator.annotate(text, MARCH[5], admission_date=MARCH[1]).note
    assert (note.note_date, note.admission_date, note.admission_source) == (MARCH[5], MARCH[1], "input")
