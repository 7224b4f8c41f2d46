"""The `measurements` table from text. What the models decide is held to a rate over several wordings."""

from datetime import date

import pytest

import clintemp
from clintemp.timeline.build import build_timelines

TODAY = date(2024, 3, 12)


@pytest.fixture(scope="module")
def values(annotator):
    return lambda text: annotator.annotate(text, TODAY).measurements


def by_concept(annotator, rows):
    return sorted((annotator.vocabulary.look_up(name)[0].concept, *rest) for name, *rest in rows)


FOUND = {
    "prose": [
        ("Her creatinine today is 1.8 mg/dL.", [("creatinine", "1.8")]),
        ("Echo showed an ejection fraction of 35%.", [("ejection fraction", "35")]),
        ("He scored 24/30 on the MoCA.", [("MoCA", "24")]),
        ("Lithium 1.9, so the dose was held.", [("lithium level", "1.9")]),
        ("BUN and creatinine are 44 and 1.9 respectively.", [("BUN", "44"), ("creatinine", "1.9")]),
    ],
    "shorthand": [
        ("Cr 1.0 -> 1.8", [("creatinine", "1.0"), ("creatinine", "1.8")]),
        ("Na-139 K-4.1 Creat-2.0*", [("sodium", "139"), ("potassium", "4.1"), ("creatinine", "2.0")]),
        ("H&H 9.1/27", [("hemoglobin", "9.1"), ("hematocrit", "27")]),
        ("AST/ALT 40/52", [("AST", "40"), ("ALT", "52")]),
        ("EXAM: BP164/82 HR64", [("blood pressure", "164/82"), ("heart rate", "64")]),
    ],
    "what is no value": [
        ("HbA1c 8.2% (ref 4.0-5.6). Goal A1c < 7.", [("HbA1c", "8.2")]),
        ("Call for a temperature over 101.", []),
        ("Hold metoprolol for heart rate < 55.", []),
        ("Potassium chloride 20 mEq daily.", []),
        ("Her mother had stage IV colon cancer.", []),
        ("Chronic kidney disease stage 3.", []),
    ],
    "cancer": [
        ("Stage IIIA adenocarcinoma of the lung.", [("cancer stage", "IIIA")]),
        ("Invasive ductal carcinoma, pT2 N1a M0.", [("TNM stage", "pT2 N1a M0")]),
        (
            "The carcinoma is ER positive, HER2 negative.",
            [("estrogen receptor", "positive"), ("HER2", "negative")],
        ),
        ("Breast cancer, ER+/PR-.", [("estrogen receptor", "+"), ("progesterone receptor", "-")]),
        ("CT shows a 2.3 cm spiculated right upper lobe mass.", [("tumor size", "2.3")]),
        ("There is a mass of the parotid gland measuring about 2.4 X 3.9cm.", [("tumor size", "2.4 X 3.9")]),
        ("The tumor measures 2.3 x 1.8 cm.", [("tumor size", "2.3 x 1.8")]),
    ],
    "specimens": [
        ("UA: WBC 10-20, protein 2+.", [("urine WBC", "10-20"), ("urine protein", "2+")]),
        ("CSF showed glucose 31 and protein 210.", [("CSF glucose", "31"), ("CSF protein", "210")]),
        ("Urine sodium 12.", [("urine sodium", "12")]),
        ("Urine culture is pending. Labs: WBC 14.2.", [("WBC", "14.2")]),
    ],
}


@pytest.mark.parametrize("kind", FOUND)
def test_values_are_found(annotator, values, kind):
    wrong = {}
    for text, wanted in FOUND[kind]:
        found = sorted((row.concept, row.text) for row in values(text))
        if found != by_concept(annotator, wanted):
            wrong[text] = found
    assert len(wrong) <= 1, wrong


DATED = [
    (
        "Ref Range   1/8/2024   3/1/2024\nHemoglobin   12.0-16.0   10.9 (L)   12.4",
        ["2024-01-08", "2024-03-01"],
    ),
    ("LDL was 151 on 11/2/23 and is 64 today.", ["2023-11-02", "2024-03-12"]),
    ("Labs of 2/20/24: sodium 131, potassium 5.2. TSH was 4.1.", ["2024-02-20"] * 3),
    ("WBC   H 14.1 (MAR 11)   H 16.8 (MAR 10)", ["2024-03-11", "2024-03-10"]),
    ("Cr 1.9 today (baseline 1.1).", ["2024-03-12", "None"]),
    ("Vitals: BP 132/76, pulse 66.", ["2024-03-12"] * 2),
]


def test_each_value_has_its_own_day(values):
    found = {text: [str(row.earliest) for row in values(text)] for text, _ in DATED}
    assert sum(found[text] != days for text, days in DATED) <= 1, found


def test_a_row_points_to_its_words_and_its_mention(annotator):
    note = annotator.annotate("Labs today: creatinine 160 umol/L (H), troponin <0.01 ng/mL.", TODAY)
    creatinine, troponin = note.measurements
    events = {event.event_id: event for event in note.events}
    assert [note.text[row.start_char : row.end_char] for row in note.measurements] == ["160", "<0.01"]
    assert (events[creatinine.event_id].text, events[creatinine.event_id].standing) == (
        "creatinine",
        "measurement",
    )
    assert (creatinine.unit, creatinine.flag, creatinine.standard_unit) == ("umol/L", "high", "mg/dL")
    assert creatinine.standard_number == pytest.approx(1.81, abs=0.01)
    assert (troponin.number, troponin.comparator) == (0.01, "<")


def test_a_missing_unit_is_not_guessed_where_two_are_plausible(values):
    weight, creatinine = values("Weight 80. Creatinine 1.8.")
    assert (weight.number, weight.unit, weight.standard_number) == (80, None, None)
    assert (creatinine.unit, creatinine.standard_number, creatinine.loinc) == (None, 1.8, "2160-0")


def test_a_level_is_no_drug(annotator):
    note = clintemp.Note("Calcium 11.8, magnesium 1.2, iron 31, lithium 1.9 mmol/L.", TODAY, "n", "p")
    built = build_timelines(annotator.annotate_batch([note]))
    assert len(built.measurements) == 4 and set(built.events["kind"].to_pylist()) == {"test"}
    assert "drug" not in built.timeline["fact_kind"].to_pylist()


def copies(annotator, *texts):
    notes = [clintemp.Note(text, date(2024, 3, 1 + day), f"n{day}", "p") for day, text in enumerate(texts)]
    rows = build_timelines(annotator.annotate_batch(notes)).measurements.to_pylist()
    return [(row["earliest"].day, row["is_copy"]) for row in rows]


def test_a_copied_value_counts_once_and_keeps_its_day(annotator):
    pasted = "Labs today show a hemoglobin of 9.1, for which she was given iron."
    assert copies(annotator, pasted, pasted) == [(1, False), (1, True)]
    assert copies(annotator, "HbA1c today is 8.2.", "HbA1c was 8.2 on 3/1/2024.") == [(1, False), (1, True)]


def test_an_equal_value_on_another_day_is_no_copy(annotator):
    assert copies(annotator, "Creatinine today is 1.1.", "Labs today: K 4.0, Cr 1.1.")[::2] == [
        (1, False),
        (2, False),
    ]
    row = "Lab results for the patient: potassium on {} was found to be 4.0 by the hospital's own laboratory."
    assert copies(annotator, row.format("3/1/2024"), row.format("3/2/2024")) == [(1, False), (2, False)]
    form = "Performance status, as the nurse assessed it at this visit: ECOG 0. The patient is fully active."
    assert copies(annotator, form, form) == [(1, False), (2, False)]
