"""Each kind of fault in reading times, with its siblings. The note is of Tuesday 2024-03-12 unless told."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clintemp
from clintemp.annotate.times.parse import parse_time

TODAY = "2024-03-12"


@pytest.fixture(scope="module")
def day_first():
    return clintemp.load(day_first=True)


def bounds(note):
    """Each placed time as "day" or "first..last"."""
    placed = [time for time in note.times if time.earliest]
    return [str(t.earliest) if t.earliest == t.latest else f"{t.earliest}..{t.latest}" for t in placed]


@pytest.mark.parametrize(
    "text",
    [
        "Vitamin D 2000 units with breakfast. Urine output 1950 mL.",
        "Heparin 2000 U bolus. Diet of 2000 kcal. Birth weight 1980 g.",
        "Specimen accession 20190412 was sent for culture; analyser lot 3051107.",
        "MRN 20230115. Call 5551234.",
        "Woman in her 80s, heart rate in the 60s.",
        "Sats in the 90s. Father died in his 50s.",
        "Bleeding on friable mucosa. O2 sat 95%. Doses checked against the MAR. Avoid sun.",
        "She sat up and may walk. Mono test sent.",
        "Potassium 3.4 and INR 2.1.",
        "Hb 10.2, creatinine 1.12.",
        "BP 120/80. Pain 7/10. Strength 5/5 in both legs. 2/6 systolic murmur. Vision 20/20.",
        "Rates it 8/10. Reflexes 2/4. Apgars 8/9. 3/12 nodes positive.",
        "AKI 2/2 dehydration. Growth in 2/2 bottles.",
        "Anemia 2/2 blood loss.",
        "Drinks [**2-3**] beers. Had [**3-4**] episodes.",
        "A 45-year-old man, father of a 3 month old.",
    ],
)
def test_numbers_that_are_no_times(annotator, text):
    assert [time.text for time in annotator.annotate(text, TODAY).times] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Vitamin D 2000 units. Appendectomy in 2000.", ["2000-01-01..2000-12-31"]),
        ("Gave up smoking in the 1990s.", ["1990-01-01..1999-12-31"]),
        ("Potassium 3.4 and INR 2.1 yesterday.", ["2024-03-11"]),
        (
            "DOB 5/23/51. Tonsillectomy 7/2/59. Device check due 6/3/25.",
            ["1951-05-23", "1959-07-02", "2025-06-03"],
        ),
        ("CABG 1/2/98, stent 1/2/03.", ["1998-01-02", "2003-01-02"]),
        ("Port inserted 07-Aug-21.", ["2021-08-07"]),
        ("Port inserted 7 August 2021 and removed Sept. 9, 2022.", ["2021-08-07", "2022-09-09"]),
        ("Seen 2021-08-07 and 25/03/2023.", ["2021-08-07", "2023-03-25"]),
        ("Scan done 03/02/2024.", ["2024-03-02"]),
        ("Stroke in 3/2019.", ["2019-03-01..2019-03-31"]),
        ("On tamoxifen 2014-2019.", ["2014-01-01..2019-12-31"]),
        ("Has been coughing since November.", ["2023-11-01..2023-11-30"]),
        ("Fell last March.", ["2023-03-01..2023-03-31"]),
        ("Had a fever last week.", ["2024-03-04..2024-03-10"]),
        ("Had pneumonia last month.", ["2024-02-01..2024-02-29"]),
        ("Had a fall last year.", ["2023-01-01..2023-12-31"]),
        ("She fell on Friday.", ["2024-03-08"]),
        ("She will return on Friday.", ["2024-03-15"]),
        ("He will attend rehabilitation in the summer.", ["2024-06-01..2024-09-21"]),
        ("She had a biopsy on 2/3/2016 and surgery that April.", ["2016-02-03", "2016-04-01..2016-04-30"]),
        ("She fell on 5/20/2016 and had surgery on the 24th.", ["2016-05-20", "2016-05-24"]),
        ("She had a colectomy in 11/08.", ["2008-11-01..2008-11-30"]),
        ("She had a colectomy on 11/08.", ["2023-11-08"]),
        ("PAST SURGICAL HISTORY: Colectomy 11/08.", ["2008-11-01..2023-11-08"]),
        ("Pain began at 11:30 this morning.", ["2024-03-12"]),
        ("CC: melena\nHPI: It began 3 days prior to presentation.", ["2024-03-09"]),
        ("Pain began 2 days ago.", ["2024-03-10"]),
        ("Noticed the lump 3-4 weeks ago.", ["2024-02-13..2024-02-20"]),
        ("Noticed the lump two to three days ago.", ["2024-03-09..2024-03-10"]),
        ("Follow up in 2 weeks.", ["2024-03-23..2024-03-29"]),
        ("Chest pain began this morning.", ["2024-03-12"]),
        ("She fell on 1/5/2024. Two days later she had a seizure.", ["2024-01-05", "2024-01-07"]),
        ("She fell on 1/5/2024. The next day she had a seizure.", ["2024-01-05", "2024-01-06"]),
        ("She underwent colectomy on 3/4/2024. On POD 2 she had a fever.", ["2024-03-04", "2024-03-06"]),
        (
            "Admitted 3/1/2024. Two days before admission he had melena. Transfused on hospital day 2.",
            ["2024-03-01", "2024-02-28", "2024-03-02"],
        ),
    ],
)
def test_dates(annotator, text, expected):
    assert bounds(annotator.annotate(text, TODAY)) == expected


@pytest.mark.parametrize(
    ("text", "today", "expected"),
    [
        (
            "He fell on December 28 and will have an MRI on January 9.",
            "2024-01-04",
            ["2023-12-28", "2024-01-09"],
        ),
        (
            "She had a biopsy on 10/15. Surgery is scheduled for 2/20.",
            "2023-12-20",
            ["2023-10-15", "2024-02-20"],
        ),
        ("AKI 2/2 dehydration. Admitted on 2/2. Growth in 2/2 bottles.", "2024-02-06", ["2024-02-02"]),
        ("Smokes [**4-9**] cigarettes a day. Cardioversion on [**7-16**].", "2151-07-20", ["2151-07-16"]),
    ],
)
def test_a_missing_year_follows_the_tense(annotator, text, today, expected):
    note = annotator.annotate(text, today)
    assert bounds(note) == expected
    assert all(time.year_inferred for time in note.times if time.earliest)


def test_a_weeks_label_and_bounds_agree_across_the_new_year(annotator):
    (time,) = annotator.annotate("Had a fever last week.", "2021-01-06").times
    assert (time.value, time.earliest, time.latest) == ("2020-W53", date(2020, 12, 28), date(2021, 1, 3))


def test_a_range_includes_its_last_day(annotator):
    times = annotator.annotate("Took prednisone from 4 March to 8 March.", TODAY).times
    assert (times[0].earliest, times[-1].latest) == (date(2024, 3, 4), date(2024, 3, 8))


@pytest.mark.parametrize("written", ["4/31/23", "February 29, 2023", "2023-02-30", "31-Jun-22", "13/13/2020"])
def test_an_impossible_date_is_flagged_whole(annotator, written):
    first, second = annotator.annotate(f"Last infusion {written}. Rash since yesterday.", TODAY).times
    assert (first.text, first.invalid, first.earliest, first.value) == (written, True, None, None)
    assert second.earliest == date(2024, 3, 11)


@pytest.mark.parametrize(
    ("text", "today"),
    [
        ("After her knee replacement she had a DVT on postoperative day 5.", TODAY),
        ("He was extubated on hospital day 3.", TODAY),
        ("She had a stroke. Two days later she had a seizure.", TODAY),
        ("He had melena two days before admission.", TODAY),
        ("He had a rash three days after the infusion.", TODAY),
        ("Fever began yesterday, and a cough on March 3.", None),
    ],
)
def test_an_unknown_anchor_gives_no_date(annotator, text, today):
    note = annotator.annotate(text, today)
    assert note.times
    assert bounds(note) == []


def test_a_summarys_history_is_told_from_the_admission(annotator):
    text = "HISTORY OF PRESENT ILLNESS: Pain began 2 days ago.\nHOSPITAL COURSE: He was extubated on HD 3."
    note = annotator.annotate(text, TODAY, admission_date="2024-03-05", discharge_date=TODAY)
    assert bounds(note) == ["2024-03-03", "2024-03-07"]


def test_a_vague_time_is_marked(annotator):
    assert annotator.annotate("Noticed the lump 3-4 weeks ago.", TODAY).times[0].approximate


def test_a_removed_date_is_not_invented(annotator):
    text = "Admission Date: ___\nStarted warfarin on ___. Seen by Dr. ___ for moderate ___."
    note = annotator.annotate(text, "2163-02-11")
    assert [(time.redacted, time.earliest) for time in note.times] == [(True, None)] * 2
    assert note.note.admission_source == "visit"


@pytest.mark.parametrize(
    ("text", "time_class", "value"),
    [
        ("Receives pembrolizumab every third week.", "SET", "RP3W"),
        ("Takes iron every other day.", "SET", "RP2D"),
        ("Metoprolol 25 mg b.i.d.", "SET", "RPT12H"),
        ("Cough for 3 days.", "DURATION", "P3D"),
        ("A two-week history of cough.", "DURATION", "P2W"),
        ("Pain for several months.", "DURATION", "PXM"),
    ],
)
def test_lengths_and_frequencies_are_no_dates(annotator, text, time_class, value):
    (time,) = annotator.annotate(text, TODAY).times
    assert (time.time_class, time.value, time.earliest) == (time_class, value, None)


def test_a_day_first_site(day_first):
    assert bounds(day_first.annotate("Scan done 03/02/2024.", TODAY)) == ["2024-02-03"]
    note = day_first.annotate("Cough for 3/52, fever for 2/7. Review in 6/12.", TODAY)
    assert [time.value for time in note.times] == ["P3W", "P2D", "2024-09"]


WORDS = (
    "0 1 12 31 99 2019 9999 / - . : , ' ~ # x q the last next this of to ago later before day days weeks years "
    "decades May feb Monday summer christmas early POD HD every other twice a few half am 1st one ² ٣ ſ [** **] ___"
)
EXPRESSIONS = st.lists(st.sampled_from([*WORDS.split(), " ", " ", " "]), min_size=1, max_size=8)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.one_of(st.text(max_size=30), EXPRESSIONS.map("".join), EXPRESSIONS.map(" ".join)), st.booleans())
def test_the_parser_never_raises_and_ignores_spacing(text, day_first):
    assert parse_time(f" {text} ", day_first) == parse_time(text, day_first)
