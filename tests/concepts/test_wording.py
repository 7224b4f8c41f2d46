"""Names that are misspelt, shortened, defined by the note, or part of something else."""

import gzip
import os
import re
from pathlib import Path

import numpy as np
import pytest

from clintemp import Note
from clintemp.annotate.concepts.naming import find_terms
from clintemp.text.tokens import TOKEN
from clintemp.vocabulary.lists import Row
from clintemp.vocabulary.vocabulary import Vocabulary


@pytest.fixture
def concepts(name):
    return lambda *given: "; ".join(event["concept"] for event in name(*given))


@pytest.mark.parametrize(
    "word", ["metFORMIN", "predniSONE", "hydroCHLOROthiazide", "levETIRAcetam", "ZyPREXA"]
)
def test_tall_man_lettering_is_one_name(name, annotator, word):
    [event] = name(f"Takes [{word}|t] daily.")
    assert (event["text"], event["concept"]) == (word, annotator.vocabulary.look_up(word.lower())[0].concept)


@pytest.mark.parametrize("words", ["rash FAMILY", "daily ALLERGIES", "normal IMPRESSION", "examination Plan"])
def test_a_heading_comes_apart_from_the_word_before_it(words):
    assert [match[0] for match in TOKEN.finditer(words.replace(" ", ""))] == words.split()


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Continues [metoprolal|t] 50 mg.", "metoprolol"),
        ("Has [nueropathy|p] and [osteoporsis|p].", "neuropathy; osteoporosis"),
        ("Has atrial [fibrilation|p].", "atrial fibrillation"),
        ("Had an [apendectomy|t].", "appendectomy"),
        ("On [atorva|t], [vanc|t] and [levetira|t].", "atorvastatin; vancomycin; levetiracetam"),
        ("Takes [Ditropan-XL|t].", "oxybutynin"),
    ],
)
def test_misspelt_and_clipped_names(concepts, marked, expected):
    assert concepts(marked) == expected


@pytest.mark.parametrize(
    "word",
    ["gastrotomy", "entubated", "prednisolone", "hydro", "predni", "hydroxazine" * 5, "affluent", "célébrex"],
)
def test_other_words_are_not_corrected(annotator, word):
    assert annotator.vocabulary.speller.correct(word) is None


def test_a_sites_word_is_not_corrected(concepts):
    site = Vocabulary([Row("metoprolal study", ["metoprolal study"])])
    assert concepts("In the metoprolal [study|t].", site) == "metoprolal study"


@pytest.mark.skipif(not os.environ.get("CLINTEMP_CORPORA"), reason="CLINTEMP_CORPORA is not set")
@pytest.mark.parametrize("file", ["rxnorm-ingredients", "rxnorm-brands"])
def test_no_real_drug_is_read_as_another(annotator, file):
    """Add the words that fail to `real_words.csv`."""
    with gzip.open(Path(os.environ["CLINTEMP_CORPORA"]) / "vocab" / f"{file}.tsv.gz", "rt") as names:
        words = set(re.findall(r"\b[a-z]{4,}[a-rt-z]\b", names.read().lower()))
    assert not set(filter(annotator.vocabulary.speller.correct, words))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("He has a pleural effusion (PE) on the left. The [PE|p] was drained.", "pleural effusion"),
        ("PE (pericardial effusion) seen. On heparin for DVT. The [PE|p] grew.", "pericardial effusion"),
        ("Known mitral stenosis (MS).\nPAST MEDICAL HISTORY: [MS|p].", "mitral stenosis"),
        ("She has paroxysmal events (PE). On warfarin. The [PE|p] recurred.", "paroxysmal event"),
        ("A computed tomographic (CT) study. The [CT|x] showed a mass.", "CT scan"),
        ("Started mycophenolate (MPL). [MPL|t] was held.", "mycophenolate"),
        ("On warfarin for a [PE|p]. Now a pleural effusion (PE).", "pulmonary embolism"),
        ("Dyspnea (PE) was treated with heparin for the [PE|p].", "pulmonary embolism"),
    ],
)
def test_a_note_defines_its_abbreviations(concepts, marked, expected):
    assert concepts(marked) == expected


def test_a_definition_stays_in_its_note(annotator):
    notes = [Note("A pleural effusion (PE)."), Note("She is on warfarin for a PE.")]
    assert "pulmonary embolism" in annotator.annotate_batch(notes).events["concept"].to_pylist()


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Started [T-DM1|t].", "trastuzumab emtansine"),
        ("Has [T1DM|p].", "type 1 diabetes mellitus"),
        ("Takes guaifenesin [DM|t].", "guaifenesin-dextromethorphan"),
        ("Takes montelukast [sodium|t] and rosuvastatin [calcium|t].", "montelukast; rosuvastatin"),
        ("Continues [Reblozyl|x] as before.", "luspatercept"),
        ("Takes nifedipine [ER|t].", "nifedipine"),
        ("Takes montelukast, and [sodium|x] is 130.", "sodium"),
        ("Second [IVF|t] cycle in March.", "in vitro fertilization"),
        ("Gave 2 L [IVF|t] for dehydration.", "intravenous fluids"),
        ("L [PCN|t] placed for hydronephrosis.", "nephrostomy"),
        ("Allergic to [PCN|t].", "penicillin"),
        ("COPD ([HCC|p])", "billing tag"),
        ("MI (myocardial infarction) (CMS/[HCC|p])", "billing tag"),
        ("Hepatitis C cirrhosis ([HCC|p]). Biopsy showed [HCC|p].", "billing tag; hepatocellular carcinoma"),
        ("Diabetes ([CMS-HCC|p])", "billing tag"),
        ("Hepatocellular carcinoma ([HCC|p]).", "hepatocellular carcinoma"),
    ],
)
def test_parts_of_names_and_senses(concepts, marked, expected):
    assert concepts(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Immunizations: [influenza|p], seasonal, injectable 10/2/2023.", "influenza vaccine"),
        (
            "Immunization History\nHepatitis [B|p] 2019\n[Zoster|x] 2021",
            "hepatitis B vaccine; zoster vaccine",
        ),
        ("Vaccinated against [measles|p] and [mumps|p].", "measles vaccine; mumps vaccine"),
        ("Immunizations: up to date. Had [chickenpox|p] as a child.", "chickenpox"),
        ("Vaccines: up to date\nAssessment: [influenza|p].", "influenza"),
        ("Not vaccinated. Now has [influenza|p].", "influenza"),
    ],
)
def test_immunization_lists(concepts, marked, expected):
    assert concepts(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Denies [n|p]/[v|p].", "nausea; vomiting"),
        ("No [F|p]/[C|p].", "fever; chills"),
        ("No [n|p]/[v|p]/[d|p]/[c|p].", "nausea; vomiting; diarrhea; constipation"),
        ("No [f|p]/[c|p]/[n|p]/[v|p]/[d|p].", "fever; chills; nausea; vomiting; diarrhea"),
    ],
)
def test_slashed_symptoms(concepts, marked, expected):
    assert concepts(marked) == expected


@pytest.mark.parametrize(("text", "count"), [("n/v/d", 3), ("Wound c/d/i", 0), ("N/V intact", 0), ("V/Q", 0)])
def test_slashed_symptoms_are_events(annotator, text, count):
    batch = annotator.structure([Note(text)])
    assert len(find_terms(batch, annotator.vocabulary, np.zeros(len(batch.tokens))).heads) == count


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Seen in the [ED|o].", "emergency visit"),
        ("Went to the [ER|o].", "emergency visit"),
        ("Went to the emergency [room|o].", "emergency visit"),
        ("One emergency department [visit|o].", "emergency visit"),
        ("The tumor is [ER|x] positive and HER2 negative.", "ER"),
        ("Takes Viagra for [ED|p].", "erectile dysfunction"),
        ("Will [admit|o] to medicine.", "hospitalization"),
        ("During this [admission|o].", "hospitalization"),
        ("A long hospital [stay|o].", "hospitalization"),
        ("Went to inpatient [rehab|t].", "inpatient rehabilitation"),
        ("She [passed|o] away.", "death"),
        ("He was [pronounced|o] at 0412.", "death"),
        ("The patient [expired|o].", "death"),
        ("Her prescription [expired|o].", "expired"),
        ("The tremor is more [pronounced|p] at night.", "pronounced"),
    ],
)
def test_visits_stays_and_death(concepts, marked, expected):
    assert concepts(marked) == expected


@pytest.mark.parametrize(
    "marked", ["Has neck [pain|p].", "Has [pain|p] in the back of the neck.", "Has cervical spine [pain|p]."]
)
def test_neck_pain_is_no_back_pain(name, marked):
    [event] = name(marked)
    assert (event["concept"], event["broader"]) == ("neck pain", "pain")
