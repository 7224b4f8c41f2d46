"""Times whose reading depends on the words and dates around them. The note is of Monday 2024-06-10."""

import pytest

import clintemp
from clintemp.annotate.times.day_order import writes_day_first

TODAY = "2024-06-10"


@pytest.fixture(scope="module")
def day_first():
    return clintemp.load(day_first=True)


def values(annotator, text):
    return [time.value for time in annotator.annotate(text, TODAY).times]


@pytest.mark.parametrize("lead", ["PMH: MI", "MI", "s/p CABG", "h/o DVT", "Lymphoma dx", "On warfarin since"])
@pytest.mark.parametrize(
    ("written", "both"), [("11/22", "2022-11-01/2023-11-22"), ("3/19", "2019-03-01/2024-03-19")]
)
def test_a_month_and_year_is_not_taken_for_a_day(annotator, lead, written, both):
    assert values(annotator, f"{lead} {written}.") == [both]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CXR 5/22 showed edema.", ["2024-05-22"]),
        ("Fell on 2/3. Bone scan 3/19 showed a fracture.", ["2024-02-03", "2024-03-19"]),
        ("Admission Date: 4/10/2024\nHe is s/p CABG 4/12.", ["2024-04-10", "2024-04-12"]),
    ],
)
def test_a_day_that_the_note_supports_stays_a_day(annotator, text, expected):
    assert values(annotator, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Continue clopidogrel until Nov.", "2024-11"),
        ("Hold aspirin till December.", "2024-12"),
        ("He should remain on apixaban through October.", "2024-10"),
        ("Took warfarin until Nov.", "2023-11"),
        ("Will review the scan from March.", "2024-03"),
        ("Will continue the aspirin started in March.", "2024-03"),
        ("Seen Tues.", "2024-06-04"),
    ],
)
def test_grammar_settles_past_or_future(annotator, text, expected):
    assert values(annotator, text) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Laparotomy in 1991, 1992, and 1994.", ["1991", "1992", "1994"]),
        ("She had cesareans in 1991 and 1994.", ["1991", "1994"]),
        ("Admitted in 2001, 2003, 2004 & 2009.", ["2001", "2003", "2004", "2009"]),
        ("3. Infarction in September of 2016.4. Renal failure.", ["2016-09"]),
        ("5. CABG 3/4/2015.6. Gout since 2/2012.7. Asthma", ["2015-03-04", "2012-02"]),
        ("1. Stroke in 2016.2. Stent on 3/4/19.3. Gout", ["2016", "2019-03-04"]),
    ],
)
def test_lists(annotator, text, expected):
    assert values(annotator, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cough 3/7. Eczema for 2/52. Knee pain 4/12.", ["P3D", "P2W", "P4M"]),
        ("3/7 history of fever. Weight loss 6/12.", ["P3D", "P6M"]),
        ("Review 6/52. F/u in 3/12.", ["2024-07-22", "2024-09"]),
        ("She was seen on 3/6. Admitted 4/6.", ["2024-06-03", "2024-06-04"]),
    ],
)
def test_british_lengths(day_first, text, expected):
    assert values(day_first, text) == expected


def test_weeks_are_never_1952(annotator):
    assert values(annotator, "Rash 2/52. Review 6/52.") == ["P2W", "2024-07-22"]


@pytest.mark.parametrize(
    ("text", "default", "expected"),
    [
        ("25/01/2024", False, True),
        ("25.01.2024", False, True),
        ("25/01/24 and 28/02/24", False, True),
        ("01/25/2024", True, False),
        ("25/01/2024 and 02/28/2024", False, False),
        ("25/01/2024 and 02/28/2024", True, True),
        ("Insulin 14/12/16", False, False),
        ("2024-01-25, lot 125/01/2024", False, False),
    ],
)
def test_the_evidence_for_the_day_order(text, default, expected):
    assert writes_day_first(text, default) is expected


def test_the_day_order_is_the_notes(annotator, day_first):
    assert values(annotator, "Admitted 25/01/2024. Stroke on 03/02/2024.")[1] == "2024-02-03"
    assert values(day_first, "Admitted 01/25/2024. Stroke on 03/02/2024.")[1] == "2024-03-02"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cisplatin ran from March 3 to April 21, 2021.", ["2021-03-03", "2021-04-21"]),
        ("Cisplatin ran from December 3 to January 21, 2021.", ["2020-12-03", "2021-01-21"]),
        ("Cisplatin ran from March 3, 2021 until October 21.", ["2021-03-03", "2021-10-21"]),
        ("Seen 3/4 and 3/9/2020.", ["2020-03-04", "2020-03-09"]),
        ("Admitted 3/3/2019. On 3/5 he was intubated.", ["2019-03-03", "2019-03-05"]),
        ("Admitted 12/28/2019. He went home on January 4.", ["2019-12-28", "2020-01-04"]),
        ("Diagnosed in March 2019 and resected in July.", ["2019-03", "2019-07"]),
        ("In 2019 he had a stroke on March 3.", ["2019", "2019-03-03"]),
        ("Stroke on 3/3/2019. He was last seen on 3/5.", ["2019-03-03", "2024-03-05"]),
        ("Stroke on 3/3/2019.\n\nHe fell on 3/5.", ["2019-03-03", "2024-03-05"]),
        ("Stroke on 5/3/2019. He fell on 6/1.", ["2019-05-03", "2019-06-01/2024-06-01"]),
    ],
)
def test_a_missing_year_is_shared(annotator, text, expected):
    assert values(annotator, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("On POD 2 she had a fever. She underwent colectomy on 6/4/2024.", "2024-06-06"),
        ("Date of surgery: 2/1/2024\n\nOn POD 2 she had a fever.", "2024-02-03"),
        ("On POD 2 she had a fever.\nSurgery date: 6/1/2024", "2024-06-03"),
        ("Colectomy on 3/4/2019, complicated by a leak on POD 2.", "2019-03-06"),
        (
            "She had a colectomy on 6/1/2024 and went home on 6/7/2024. On POD 2 she had a fever.",
            "2024-06-03",
        ),
        ("On POD 2 she had a fever. She underwent a chest CT on 6/4/2024.", None),
        ("Colectomy on 3/4/2019. After her hernia repair she had a fever on POD 2.", None),
        ("On POD 2 she had a fever. Colectomy on 6/1/2024. Splenectomy on 6/5/2024.", None),
    ],
)
def test_a_postoperative_day(annotator, text, expected):
    assert [t.value for t in annotator.annotate(text, TODAY).times if "POD" in t.text] == [expected]


TEMPLATES = [
    ("CABG '09, stent in '11.", ["2009", "2011"]),
    ("Seen MAR 03, 2014@19:22", ["2014-03-03"] * 2),
    ("4/5/2022 - 7/19/2022   Chemotherapy", ["2022-04-05/2022-07-19"]),
    ("Obesity   3/5/2012 - Present", ["2012-03-05"]),
    ("Vanc 3/3 to 3/7.", ["2024-03-03", "2024-03-07"]),
    ("TKA  Left  2013", ["2013"]),
    ("TTE 2/7: EF 40%. CXR 2/8 showed edema.", ["2024-02-07", "2024-02-08"]),
    ("06/03  Blood culture\n06/06  Blood culture", ["2024-06-03", "2024-06-06"]),
    ("Got 10d of Keflex. Cough x3d.", ["P10D", "P3D"]),
    ("Fell ~3 wks ago. Vomited yest. Fever since Sat.", ["2024-05-20", "2024-06-09", "2024-06-08"]),
    ("Discharged last Friday 6/7.", ["2024-06-07"]),
    ("CT on 6/3/2024. MRI that \nday.", ["2024-06-03"] * 2),
    ("CT on 3/6/2024 and EEG the following week.", ["2024-03-06", "2024-W11"]),
    ("Pain fell from 8/10 to 3/10. Started 1/2 dose. Biopsy 3/12 cores.", []),
]


def test_templates_and_shorthand(annotator):
    """Models find these spans and their tense, so they are held to a rate."""
    missed = [text for text, expected in TEMPLATES if values(annotator, text) != expected]
    assert len(missed) <= 3, missed
