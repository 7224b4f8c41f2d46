"""Drugs' mentions and courses. They are learned, so each kind is held to a rate over several wordings."""

import pytest

from clintemp.core.wording import describe_end

VISIT = "note=2024-03-12 type=clinic\n"

SIGS = [
    ("Start lisinopril 12.5 mg PO daily.", "lisinopril", ("started", "12.5", "mg", "oral", "daily")),
    (
        "Continue Entresto 49/51 mg twice daily.",
        "Entresto",
        ("continued", "49/51", "mg", None, "twice daily"),
    ),
    (
        "Increase metoprolol from 25 mg to 50 mg b.i.d.",
        "metoprolol",
        ("changed", "50", "mg", None, "twice daily"),
    ),
    ("Hold warfarin tonight.", "warfarin", ("held", None, None, None, None)),
    ("Stop naproxen.", "naproxen", ("stopped", None, None, None, None)),
    (
        "Meds: oxycodone 5 mg by mouth q6h prn pain",
        "oxycodone",
        ("none", "5", "mg", "oral", "every 6 hours as needed"),
    ),
    (
        "He was started on IV vancomycin 1,250 mg every 12 hours.",
        "vancomycin",
        ("started", "1,250", "mg", "intravenous", "every 12 hours"),
    ),
    (
        "STOP taking these medications\n  glipizide 5 mg tablet",
        "glipizide",
        ("stopped", "5", "mg", None, None),
    ),
    ("May add amlodipine if still high.", "amlodipine", ("none", None, None, None, None)),
    ("Began paclitaxel 80 mg/m2 weekly.", "paclitaxel", ("started", "80", "mg/m2", None, "weekly")),
]


def test_a_mention_has_its_action_dose_route_and_frequency(mention):
    wrong = {}
    for text, drug, wanted in SIGS:
        row = mention(drug, VISIT + text)
        if (found := (row.action, row.dose, row.dose_unit, row.route, row.frequency)) != wanted:
            wrong[text] = found
    assert len(wrong) <= 1, wrong


START = "note=2024-01-05 type=clinic\nHypertension. Start lisinopril 10 mg daily."
STOP = "note=2024-03-12 type=clinic\nDry cough from the lisinopril. Stop lisinopril today."
COURSES = {
    "a stop": [START, STOP],
    "a change of dose": [START, "note=2024-02-06\nIncrease lisinopril to 20 mg daily.", STOP],
    "a stale list": [
        START,
        STOP,
        "note=2024-05-01\nMedications:\nlisinopril 10 mg daily\naspirin 81 mg daily",
    ],
    "an intolerance": [START, STOP, "note=2025-06-01\nShe did not tolerate lisinopril. Continue losartan."],
    "a later word": [START, "note=2024-05-01\nShe stopped the lisinopril on 3/12/24."],
    "a switch": [START, "note=2024-03-12\nSwitch lisinopril to losartan 50 mg daily."],
}


def test_a_course_is_one_entry_that_ends_at_its_stop(entries):
    found = {
        name: [(row.start, row.end) for row in entries(*notes) if row.concept == "lisinopril"]
        for name, notes in COURSES.items()
    }
    right = [("2024-01-05..2024-01-05", "2024-03-12..2024-03-12")]
    assert sum(course != right for course in found.values()) <= 1, found


def test_a_planned_end_has_not_happened(entries):
    (drug,) = (
        row for row in entries(VISIT + "Start cephalexin 500 mg qid for 7 days.") if row.fact_kind == "drug"
    )
    assert drug.end_latest is None


def test_a_course_of_stated_length_ends_once_a_later_note_says_so(entries):
    notes = (
        VISIT + "Cellulitis. Start cephalexin 500 mg qid for 7 days.",
        "note=2024-06-01\nShe completed the cephalexin.",
    )
    (drug,) = (row for row in entries(*notes) if row.fact_kind == "drug")
    assert "2024-03-18" <= str(drug.end_latest) <= "2024-03-20"


def test_an_entry_points_to_the_problems_that_it_was_given_and_stopped_for(entries):
    found = entries(
        "note=2024-01-05\nShe was started on lisinopril for hypertension.",
        "note=2024-03-12\nLisinopril was stopped because of angioedema.",
    )
    by_id = {row.entry_id: row.concept for row in found}
    (drug,) = (row for row in found if row.concept == "lisinopril")
    assert (by_id[drug.indication_id], by_id[drug.stop_reason_id]) == ("hypertension", "angioedema")


@pytest.mark.parametrize(
    ("regimen", "drugs"),
    [
        ("FOLFOX", {"fluorouracil", "leucovorin", "oxaliplatin"}),
        ("AC-T", {"doxorubicin", "cyclophosphamide", "paclitaxel"}),
        ("carbo/pem", {"carboplatin", "pemetrexed"}),
    ],
)
def test_a_regimen_gives_its_drugs(entries, regimen, drugs):
    found = entries(VISIT + f"Cancer: she started chemotherapy with {regimen} on 1/8/2024.")
    assert {row.concept for row in found if row.rxnorm} == drugs
    assert {row.start for row in found if row.rxnorm} == {"2024-01-08..2024-01-08"}


def test_a_regimen_that_is_only_offered_gives_no_entry(entries):
    assert not [
        row for row in entries(VISIT + "We may consider FOLFOX if the cancer progresses.") if row.rxnorm
    ]


def test_an_infection_that_is_active_again_years_later_is_a_new_entry(entries):
    presenting = "\n\nAssessment and Plan\nPatient is presenting with acute bronchitis."
    listed = "Patient has a history of acute bronchitis, asthma."
    found = entries(
        "note=2015-01-13" + presenting,
        "note=2017-05-02\n" + listed,
        "note=2019-02-04\n" + listed + presenting,
    )
    assert [str(row.start_latest) for row in found if "bronchitis" in row.concept] == [
        "2015-01-13",
        "2019-02-04",
    ]


def test_two_stages_are_two_entries(entries):
    found = entries("note=2015-01-13\nAssessment: CKD stage 2.", "note=2021-05-02\nAssessment: CKD stage 4.")
    assert [str(row.start_latest) for row in found] == ["2015-01-13", "2021-05-02"]


def test_a_drug_first_seen_at_its_stop_is_shown_as_ended(entries):
    (drug,) = entries("note=2024-03-12\nStop lisinopril.")
    assert describe_end(drug.columns).startswith("ended")
