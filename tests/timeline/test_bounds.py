"""A mention's own bounds. They are learned, so each kind is held to a rate over several wordings."""

import pytest

VISIT = "note=2020-06-15 birth=1960-03-10\n"
ED = "note=2020-06-15 type=emergency\n"
STAY = "note=2020-06-15 admit=2020-06-10 discharge=2020-06-15\n"
SUMMARY = "note=2020-06-15 type=discharge_summary\n"
TODAY, BY_TODAY = "2020-06-15..2020-06-15", "..2020-06-15"


def year(number):
    return f"{number}-01-01..{number}-12-31"


STARTS = {
    "a date": [
        (VISIT + "Appendectomy in 1998.", "appendectomy", year(1998)),
        (VISIT + "Stroke in March 2011.", "stroke", "2011-03-01..2011-03-31"),
        (VISIT + "PMH: HTN, gout, MI 2011", "MI", year(2011)),
        (VISIT + "Warfarin was started in 2018.", "warfarin", year(2018)),
        (VISIT + "Tamoxifen 2014-2019.", "tamoxifen", year(2014)),
        ("\nStroke in 2011.", "stroke", year(2011)),
    ],
    "a time counted back": [
        (VISIT + "Cough began 2 days ago.", "cough", "2020-06-13..2020-06-13"),
        (VISIT + "He has had a cough for 3 days.", "cough", "2020-06-12..2020-06-12"),
        (VISIT + "A 3-day history of fever.", "fever", "2020-06-12..2020-06-12"),
        (STAY + "HPI: Admitted after 3 days of fever.", "fever", "2020-06-07..2020-06-07"),
        (VISIT + "She fell yesterday.", "fell", "2020-06-14..2020-06-14"),
    ],
    "an age": [
        (VISIT + "He had a stroke at age 40.", "stroke", "2000-03-10..2001-03-09"),
        (VISIT + "Tonsillectomy at 6.", "tonsillectomy", "1966-03-10..1967-03-09"),
        (VISIT + "Meningitis at 3 months of age.", "meningitis", "1960-06-10..1960-07-09"),
        (VISIT + "Asthma since childhood.", "asthma", "1960-03-10..1978-03-09"),
        (VISIT + "Appendectomy at the age of 12.", "appendectomy", "1972-03-10..1973-03-09"),
        (VISIT + "Diabetes was diagnosed when he was 30.", "diabetes", "1990-03-10..1991-03-09"),
        (VISIT + "Hysterectomy, age 45.", "hysterectomy", "2005-03-10..2006-03-09"),
        (VISIT + "A man, age 60, with hypertension.", "hypertension", BY_TODAY),
    ],
    "the visit or the stay": [
        (VISIT + "ECG today is normal.", "ECG", TODAY),
        (VISIT + "Plan: start lisinopril 10 mg daily.", "lisinopril", TODAY),
        (STAY + "Hospital course: A colonoscopy was done.", "colonoscopy", "2020-06-10..2020-06-15"),
        (STAY + "Hospital course: Lisinopril was started.", "lisinopril", "2020-06-10..2020-06-15"),
        (STAY + "He was admitted with pneumonia.", "admitted", "2020-06-10..2020-06-10"),
    ],
    "a date that is another thing's": [
        (VISIT + "CT on 2020-05-03 showed a kidney stone.", "stone", "..2020-05-03"),
        (VISIT + "PMH: HTN, gout, MI 2011", "gout", BY_TODAY),
        (VISIT + "Asthma, DOB: 03/10/1960", "asthma", BY_TODAY),
        (VISIT + "Warfarin was stopped in 2018.", "warfarin", "..2018-12-31"),
        (VISIT + "Prednisone tapered in May.", "prednisone", "..2020-05-31"),
    ],
}
ENDS = [
    ("Warfarin was stopped in 2018.", "warfarin", year(2018)),
    ("Off warfarin since 2018.", "warfarin", year(2018)),
    ("Warfarin was started in 2016 and stopped in 2018.", "warfarin", year(2018)),
    ("Tamoxifen 2014-2019.", "tamoxifen", year(2019)),
    ("Plan: stop lisinopril.", "lisinopril", TODAY),
    ("Appendectomy in 1998.", "appendectomy", year(1998)),
]


@pytest.mark.parametrize("kind", STARTS)
def test_starts(mention, kind):
    missed = [note for note, words, start in STARTS[kind] if mention(words, note).start != start]
    assert len(missed) <= len(STARTS[kind]) // 4, missed


def test_ends(mention):
    missed = [text for text, words, end in ENDS if mention(words, VISIT + text).end != end]
    assert len(missed) <= 1, missed


@pytest.mark.parametrize(
    ("note", "words"),
    [
        (VISIT + "History of MI.", "MI"),
        (VISIT + "Assessment: hypertension.", "hypertension"),
        (VISIT + "He is s/p splenectomy.", "splenectomy"),
        (VISIT + "Prednisone is down to 5 mg.", "prednisone"),
        (ED + "Impression: pneumonia.", "pneumonia"),
        (ED + "There is a lung nodule.", "nodule"),
        (STAY + "His diabetes was controlled.", "diabetes"),
        (SUMMARY + "A colonoscopy was done.", "colonoscopy"),
        ("note=2020-06-15\nHe had a stroke at age 40.", "stroke"),
    ],
)
def test_no_earliest_start_is_invented(mention, note, words):
    assert mention(words, note).start_earliest is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("On warfarin until 2021-01-05.", "warfarin"),
        ("The cough has not resolved.", "cough"),
        ("He has diabetes.", "diabetes"),
        ("He had a lung nodule.", "nodule"),
        ("History of MI.", "MI"),
    ],
)
def test_no_end_is_invented(mention, text, words):
    assert mention(words, VISIT + text).end_latest is None


def test_what_has_happened_is_not_dated_after_its_note(mention):
    assert mention("stroke", VISIT + "He had a stroke on 2021-02-03.").start == BY_TODAY


def test_a_plan_and_a_value_are_dated_by_their_links(mention):
    assert mention("colonoscopy", VISIT + "He will have a colonoscopy.").start == "2020-06-15.."
    assert (
        mention("creatinine", VISIT + "Creatinine was 1.4 on 2020-02-03.").start == "2020-02-03..2020-02-03"
    )


def test_with_no_date_nothing_is_known(mention):
    ecg = mention("ECG", "\nECG is normal.")
    assert (ecg.start, ecg.end, ecg.date_basis) == ("..", "..", "none")


def test_a_count_that_leaves_the_calendar_bounds_nothing(mention):
    assert mention("cough", "note=0001-01-02\nCough for 3 weeks.").start == "..0001-01-02"


@pytest.mark.parametrize(
    ("text", "words", "side"),
    [
        ("Left knee pain.", "pain", "left"),
        ("R hip fracture.", "fracture", "right"),
        ("Fracture of the left wrist.", "fracture", "left"),
        ("On 2 L oxygen.", "oxygen", "none"),
        ("Bilateral knee pain.", "pain", "none"),
        ("Left arm is fine, but he has a cough.", "cough", "none"),
        ("She left with nausea right after her infusion.", "nausea", "none"),
    ],
)
def test_side(mention, text, words, side):
    assert mention(words, VISIT + text).side == side


def test_region(mention):
    assert mention("MRI", VISIT + "MRI of the lumbar spine was normal.").region == "back"
    assert mention("MRI", VISIT + "MRI was normal, and his knee is better.").region is None
