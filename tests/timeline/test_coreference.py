"""Entries from a few short notes. Where a model decides, a kind is held to a rate over several wordings."""

import pytest


def visit(day, text):
    return f"note={day}\n{text}"


def yearly(texts):
    return [visit(f"{2015 + number}-06-01", text) for number, text in enumerate(texts)]


def test_forty_mentions_give_one_stroke_with_the_best_date(entries):
    notes = [visit(f"{2016 + n // 9}-0{1 + n % 9}-01", "History of stroke.") for n in range(38)]
    notes += [visit("2017-05-05", "CVA in 2015."), visit("2018-05-05", "Stroke on 2015-03-04.")]
    (stroke,) = entries(*notes)
    assert (stroke.start, stroke.mention_count, stroke.conflict) == ("2015-03-04..2015-03-04", 40, False)
    assert str(stroke.first_note_date) == "2016-01-01"


def test_two_infarctions_stay_two_and_a_general_name_joins_the_one_it_fits(entries):
    old, new = entries(
        visit("2019-05-16", "History of MI in 2011. Impression: NSTEMI today."),
        visit("2020-02-06", "He had a heart attack in May 2019."),
    )
    assert (old.start, old.mention_count) == ("2011-01-01..2011-12-31", 1)
    assert (new.concept, new.start_latest.isoformat(), new.mention_count) == ("NSTEMI", "2019-05-16", 2)


ONE_FACT = [
    ["Left hip fracture.", "History of hip fracture."],
    ["Diabetes.", "Type 2 diabetes."],
    ["Lung nodule.", "Lung nodule, stable."],
    ["On hemodialysis.", "ESRD on HD."],
    ["On levetiracetam.", "Takes Keppra."],
    ["Cholecystectomy in 2010.", "PSH: lap chole 2010."],
]
TWO_FACTS = [
    ["Hypertension.", "Pulmonary hypertension."],
    ["Stroke in 2010, and then a second stroke in 2012."],
    ["ECG today is normal.", "ECG today is normal."],
    ["Appendectomy in 1990.", "He had knee surgery today."],
    ["MRI of the brain and MRI of the knee were done today."],
    ["History of Alport syndrome and nephrotic syndrome."],
]


def test_one_fact_has_one_entry(entries):
    found = [[entry.mention_count for entry in entries(*yearly(texts))] for texts in ONE_FACT]
    assert sum(2 in counts for counts in found) >= len(found) - 1, found


def test_two_facts_have_two_entries(entries):
    found = [len(entries(*yearly(texts))) for texts in TWO_FACTS]
    assert found.count(2) >= len(found) - 1, found


def test_left_never_joins_right_even_through_a_mention_with_no_side(entries):
    found = entries(*yearly(["Left hip fracture.", "History of hip fracture.", "Right hip fracture."]))
    assert sorted(entry.side for entry in found) == ["left", "right"]


def test_a_join_hides_no_concept_from_queries(entries):
    (entry,) = entries(visit("2020-06-15", "Takes Coumadin (warfarin), an anticoagulant."))
    assert (entry.concept, entry.fact_kind) == ("warfarin", "drug")
    assert "anticoagulant" in entry.broader.split("|")


def test_one_later_date_does_not_override_three_notes(entries):
    (entry,) = entries(
        *yearly(
            [
                "Diabetes since 2009.",
                "Diabetes, diagnosed in 2009.",
                "Diabetes.",
                "Diabetes, diagnosed in 2017.",
            ]
        )
    )
    assert entry.start.startswith("2009-01-01..") and entry.start_latest.year < 2017 and entry.conflict


@pytest.mark.parametrize("text", ["Appendectomy in {}.", "Diabetes, diagnosed in {}."])
def test_notes_that_disagree_set_conflict_and_exclude_neither_year(entries, text):
    (entry,) = entries(*(visit(f"{year + 8}-01-01", text.format(year)) for year in (2010, 2011)))
    assert (entry.start, entry.conflict) == ("2010-01-01..2011-12-31", True)


def test_a_stay_has_the_dates_of_the_input(entries):
    stay = "admit=2020-06-10 discharge=2020-06-24"
    found = entries(
        f"note=2020-06-10 {stay}\nAdmitted with pneumonia.", f"note=2020-06-12 {stay}\nPneumonia, improving."
    )
    (stay,) = [entry for entry in found if entry.fact_kind == "encounter"]
    assert (stay.start, stay.end) == ("2020-06-10..2020-06-10", "2020-06-24..2020-06-24")


def test_a_drug_that_is_stopped_and_started_again_is_two_entries(entries):
    first, second = entries(
        visit("2012-03-01", "Warfarin started today."),
        visit("2012-09-01", "Warfarin was stopped on 2012-08-20."),
        visit("2016-03-01", "We will start warfarin today."),
        visit("2017-03-01", "Takes Coumadin."),
    )
    assert (first.start, first.end) == ("2012-03-01..2012-03-01", "2012-08-20..2012-08-20")
    assert (second.start, second.end) == ("2016-03-01..2016-03-01", "2017-03-01..")


SEIZURE = "She had a seizure 2 days ago while walking her dog."


@pytest.mark.parametrize(
    ("day", "pasted"),
    [("2020-06-22", SEIZURE), ("2020-06-30", "In brief, " + SEIZURE), ("2021-06-22", SEIZURE)],
)
def test_copied_text_makes_no_new_or_later_entry(entries, day, pasted):
    (seizure,) = entries(visit("2020-06-15", SEIZURE), visit(day, pasted))
    assert (seizure.start, seizure.mention_count, seizure.conflict) == ("2020-06-13..2020-06-13", 2, False)


def test_a_template_filled_in_a_year_later_is_no_copy(entries):
    report = "Screening mammogram today shows nothing suspicious in either breast."
    assert len(entries(visit("2020-06-15", report), visit("2021-06-15", report))) == 2


def test_what_makes_an_entry(entries):
    text = (
        "He was admitted. He is alert. CT showed no bleed. Possible stroke. Mother had cancer. Will get an MRI. "
        "His symptoms were treated. Sodium 139. Started aspirin. He died that night."
    )
    found = entries(visit("2020-06-15", text))
    assert sorted(entry.concept for entry in found) == ["CT scan", "aspirin", "death", "hospitalization"]


def test_a_major_fact_is_key_and_a_minor_one_is_not(entries):
    found = entries(
        visit("2020-06-15", "Follow-up of lung cancer, on osimertinib. PSH: tonsillectomy in 1970.")
    )
    assert {entry.concept: entry.is_key for entry in found} == {
        "tonsillectomy": False,
        "lung cancer": True,
        "osimertinib": True,
    }
    assert all(0.5 < entry.confidence <= 1 for entry in found)


def test_a_patient_dies_once(entries):
    found = entries(
        visit("2020-06-15", "The patient died on 6/14/2020."), visit("2020-06-16", "He died on 6/15/2020.")
    )
    assert [(entry.concept, entry.conflict) for entry in found] == [("death", True)]


def test_a_vague_word_does_not_tie_illnesses_together(entries):
    names = ["asthma", "gout", "lung cancer", "cellulitis"]
    found = entries(*yearly(f"He has {name} (illness). The illness is treated." for name in names))
    assert set(names) <= {entry.concept for entry in found}


def test_a_note_over_the_limit_of_mentions_keeps_each_concept(entries, monkeypatch):
    monkeypatch.setattr("clintemp.timeline.mentions.MOST_OF_A_NOTE", 6)
    long = visit("2020-01-01", "He has gout. " * 20 + "He has hypertension.")
    found = entries(long, visit("2021-01-01", "He has asthma. " * 3))
    counts = {entry.concept: entry.mention_count for entry in found}
    assert counts.pop("gout") <= 5 and counts == {"hypertension": 1, "asthma": 3}
