import numpy as np
import pytest

from clintemp import Note
from clintemp.annotate.concepts.naming import find_terms
from clintemp.vocabulary.lists import entries_of, read_shipped


@pytest.mark.parametrize(
    ("marked", "phrases"),
    [
        ("She denies any chest [pain|p].", ["chest pain"]),
        ("He had a left knee [replacement|t].", ["left knee replacement"]),
        ("No [shortness|p] of breath.", ["shortness of breath"]),
        ("A [CT|x] of the head was done.", ["CT of the head"]),
        ("History of [diabetes|p] mellitus.", ["diabetes mellitus"]),
        ("There is a possible [pneumonia|p].", ["pneumonia"]),
        ("She takes 81 mg [aspirin|t] daily.", ["aspirin"]),
        ("He had a 15-lead [ECG|x].", ["ECG"]),
        ("MEDICATIONS: [Lisinopril|t]", ["Lisinopril"]),
        ("She has severe [pain|p] in the left groin.", ["severe pain in the left groin"]),
        ("He has [fever|p] [cough|p] [nausea|p].", ["fever", "cough", "nausea"]),
        ("He had a [CT|x] [scan|x].", ["CT scan", "CT scan"]),
    ],
)
def test_phrases(name, marked, phrases):
    assert [event["text"] for event in name(marked)] == phrases


@pytest.mark.parametrize(
    ("marked", "concept"),
    [
        ("She had a heart [attack|p].", "myocardial infarction"),
        ("SHE HAD TWO HEART [ATTACKS|p].", "myocardial infarction"),
        ("She had two [MIs|p].", "myocardial infarction"),
        ("She has [chest-pain|p].", "chest pain"),
        ("She has [pain|p] in her chest.", "chest pain"),
        ("She has [pain|p] in the right knee.", "knee pain"),
        ("She had a head [CT|x].", "CT of head"),
        ("She has [diabetes|p] mellitus, type II.", "type 2 diabetes mellitus"),
        ("She has [haematuria|p].", "hematuria"),
        ("He was [intubated|t].", "intubation"),
        ("He is on a heparin [drip|t].", "heparin"),
        ("He needs better pain [control|t].", "pain management"),
        ("He had heat [stroke|p].", "heat stroke"),
        ("He uses sun [block|t].", "sunscreen"),
        ("He was [admitted|o] to the ward.", "hospitalization"),
        ("We gave [potassium|t].", "potassium supplement"),
        ("His [potassium|x] was 3.1.", "potassium"),
        ("His [digoxin|t] level was 1.1.", "digoxin level"),
        ("His [HIV|x] was negative.", "HIV test"),
        ("She is on warfarin for a [PE|p].", "pulmonary embolism"),
        ("Her [PE|x] was unremarkable.", "physical examination"),
        ("Echo shows severe [MS|p] with a high gradient.", "mitral stenosis"),
        ("PAST MEDICAL HISTORY: [MS|p].", "multiple sclerosis"),
        ("INR 1.1 and [PT|x] 12.", "prothrombin time"),
    ],
)
def test_listed_concepts(name, annotator, marked, concept):
    [event], [listed] = name(marked), annotator.vocabulary.look_up(concept)
    assert (event["concept"], event["code"], event["kind"]) == (concept, listed.code, listed.kind)


@pytest.mark.parametrize(
    ("marked", "concept"),
    [
        ("He has [cold|p] feet.", "cold foot"),
        ("There is capsular [depression|p].", "capsular depression"),
        ("He [admitted|o] to smoking.", "admitted"),
        ("He went to the [stroke|p] clinic.", "stroke clinic"),
        ("He has [AC|p].", "AC"),
        ("It was [MS|p].", "MS"),
        ("She has mild left  Zebra   [Stripes|p].", "zebra stripe"),
    ],
)
def test_others_get_their_normalised_phrase_and_nothing_else(name, marked, concept):
    [event] = name(marked)
    assert (event["concept"], event["code"], event["broader"]) == (concept, None, None)


def test_a_narrower_phrase_goes_under_its_head(name):
    for marked in ("She has severe [pain|p] in the left groin.", "She has right groin [pains|p]."):
        [event] = name(marked)
        assert (event["concept"], event["code"], event["broader"]) == ("groin pain", None, "pain")


def test_a_term_does_not_cross_a_comma(name):
    assert name("No [pain|p], chest is clear.")[0]["concept"] == "pain"


def test_the_terms_kind_wins(name):
    assert name("She has [pneumonia|t].")[0]["kind"] == "problem"


@pytest.mark.parametrize("text", ["MI", "NSTEMI", "heart attack", "D009203", "d009203", " Heart-Attacks "])
def test_look_up_leads_to_myocardial_infarction(annotator, text):
    [found] = annotator.vocabulary.look_up(text)
    assert "myocardial infarction" in [found.concept, *found.broader.split("|")]


def test_look_up_gives_every_sense_or_nothing(annotator):
    look_up = annotator.vocabulary.look_up
    assert {found.concept for found in look_up("PE")} == {"physical examination", "pulmonary embolism"}
    assert look_up("") == look_up("the") == look_up("zebra stripes") == []


def test_every_shipped_name_finds_its_own_concept(annotator):
    rows = read_shipped()
    entries = entries_of(rows)
    found = annotator.vocabulary.index.concept_of(entries.key, entries.lead)
    assert not [
        (rows[a].concept, rows[b].concept) for a, b in zip(entries.concept, found, strict=True) if a != b
    ]


def test_a_drugs_name_needs_less_of_the_model_than_an_everyday_term(annotator):
    batch = annotator.structure([Note("Ocrevus and cough")])
    heads = find_terms(batch, annotator.vocabulary, np.where(batch.tokens.is_pad, 0, 0.05)).heads
    assert batch.tokens.text(heads, heads) == ["Ocrevus"]
