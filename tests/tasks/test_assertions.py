"""Each kind of fault in saying what happened to whom, with its siblings."""

from datetime import date

import pytest

TODAY = "2024-03-12"


def event(note, word):
    """The event whose head is this word."""
    (found,) = (one for one in note.events if note.text[one.start_char : one.end_char] == word)
    return found


def linked(note, word):
    """The times that an event is linked to."""
    head = event(note, word).event_id
    ends = {
        end for link in note.links if head in (link.source_id, link.target_id) for end in vars(link).values()
    }
    return [time.text for time in note.times if time.time_id in ends]


@pytest.mark.parametrize(
    ("text", "affirmed", "negated"),
    [
        ("Problems\n- no fever\n- cough for 3 days\n- hip fracture in 2015", "cough fracture", "fever"),
        ("* denies nausea\n* headache", "headache", "nausea"),
        ("1. No rash\n2. Edema", "Edema", "rash"),
        ("Headache improving\nNausea persists\n", "Headache Nausea", ""),
        ("The ultrasound is negative for thrombosis.", "ultrasound", "thrombosis"),
        ("The biopsy was negative for malignancy.", "biopsy", "malignancy"),
        ("PLAN: No further chemotherapy.", "", "chemotherapy"),
        ("Lungs: no wheezes.", "", "wheezes"),
        ("Reports dizziness with no vomiting.", "dizziness", "vomiting"),
        ("She has a cough without fever.", "cough", "fever"),
        ("There is neither rash nor swelling.", "", "rash swelling"),
        (
            "Has asthma. Denies wheeze, hemoptysis, night sweats,\nweight loss or fever.",
            "asthma",
            "wheeze hemoptysis sweats loss fever",
        ),
        ("No chest pain, palpitations, orthopnea\nor syncope.", "", "pain palpitations orthopnea syncope"),
        ("Afebrile but tachycardia persists; however the edema is better.", "tachycardia edema", ""),
        ("No fever but she has a cough.", "cough", "fever"),
        ("No change in her headaches.", "headaches", ""),
        ("Pain 0/10. Nausea 4/10.", "Nausea", "Pain"),
        ("Tumor not identified.", "", "Tumor"),
        ("She is not without pain.", "pain", ""),
        ("Pneumonia was ruled out.", "", "Pneumonia"),
    ],
)
def test_negation(annotator, text, affirmed, negated):
    note = annotator.annotate(text, TODAY)
    assert [word for word in affirmed.split() if not event(note, word).affirmed] == []
    for word in negated.split():
        found = event(note, word)
        assert (found.polarity, found.affirmed) == ("NEG", False)
        assert found.cue
        assert text[found.cue_start_char : found.cue_end_char] == found.cue
        assert found.cue not in found.text.split()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Allergies: penicillin\nReturn if you develop fever or chest pain.", "penicillin fever pain"),
        ("She is allergic to codeine.", "codeine"),
        ("Call the office for any bleeding or vomiting.", "bleeding vomiting"),
        ("Screened for depression.", "depression"),
        ("Urine screening test for diabetes was done.", "diabetes"),
        ("Risks include infection and stroke.", "infection stroke"),
    ],
)
def test_warnings_and_allergens_did_not_happen(annotator, text, words):
    note = annotator.annotate(text, TODAY)
    assert {(event(note, word).modality, event(note, word).affirmed) for word in words.split()} == {
        ("HYPOTHETICAL", False)
    }


@pytest.mark.parametrize(
    ("text", "relatives", "patients"),
    [
        (
            "HISTORY OF PRESENT ILLNESS:\nChest pain began this morning.\n\nFAMILY HISTORY:\nColon cancer.",
            "cancer",
            "pain",
        ),
        ("Her mother had a stroke. The patient has migraines.", "stroke", "migraines"),
        ("FH: Father is 80. He has gout.\nPMH: asthma", "gout", "asthma"),
        ("Grandmother with lupus; patient with asthma.", "lupus", "asthma"),
        ("There is a family history of diabetes.", "diabetes", ""),
        ("His wife reports that he had a seizure.", "", "seizure"),
    ],
)
def test_a_relatives_illness_is_not_the_patients(annotator, text, relatives, patients):
    note = annotator.annotate(text, TODAY)
    assert all(event(note, word).affirmed for word in patients.split())
    assert all(event(note, word).experiencer == "FAMILY" for word in relatives.split())


def test_refusing_more_treatment_denies_only_the_future(annotator):
    assert (
        event(annotator.annotate("PLAN: No further chemotherapy.", TODAY), "chemotherapy").doc_time_rel
        == "AFTER"
    )


def test_a_history_cue_marks_only_what_follows(annotator):
    note = annotator.annotate("Admitted today with pneumonia on top of a history of asthma.", TODAY)
    assert event(note, "pneumonia").time_bin == "on_admission"
    assert event(note, "asthma").time_bin == "way_before_admission"


def test_a_form_style_summary(annotator):
    text = (
        "Admission Date: [**2144-5-2**]     Discharge Date: [**2144-5-9**]\n\n"
        "Chief Complaint:\nsyncope\n\nPast Medical History:\ngout"
    )
    note = annotator.annotate(text, "2144-05-09")
    assert (note.note.admission_date, note.note.discharge_date) == (date(2144, 5, 2), date(2144, 5, 9))
    assert event(note, "syncope").section == "chief_complaint"
    assert (event(note, "gout").section, event(note, "gout").time_bin) == (
        "past_history",
        "way_before_admission",
    )


def test_bins_follow_the_stay(annotator):
    text = "Admitted 3/1/2024. Two days before admission he had melena. Transfused on hospital day 2."
    note = annotator.annotate(text, TODAY)
    assert (event(note, "melena").time_bin, event(note, "melena").start_latest) == (
        "before_admission",
        date(2024, 2, 28),
    )
    assert (event(note, "Transfused").time_bin, event(note, "Transfused").start_earliest) == (
        "after_admission",
        date(2024, 3, 2),
    )


@pytest.mark.parametrize(
    ("text", "word", "times"),
    [
        ("Urine output 1950 mL. Appendectomy in 2000.", "Appendectomy", ["2000"]),
        ("Potassium 3.4 and INR 2.1 yesterday.", "Potassium", ["yesterday"]),
        ("Potassium 3.4 and INR 2.1 yesterday.", "INR", ["yesterday"]),
        ("DOB 5/23/51. Tonsillectomy 7/2/59.", "Tonsillectomy", ["7/2/59"]),
        ("DOB 5/23/51. Has asthma.", "asthma", []),
        ("- no fever\n- cough for 3 days\n- hip fracture in 2015", "cough", ["3 days"]),
        ("- no fever\n- cough for 3 days\n- hip fracture in 2015", "fracture", ["2015"]),
        ("- hip fracture in 2015\n- asthma", "asthma", []),
    ],
)
def test_links_to_times(annotator, text, word, times):
    assert linked(annotator.annotate(text, TODAY), word) == times


@pytest.mark.parametrize(
    ("text", "word", "relation", "start"),
    [
        (
            "He fell on March 2 and will have an MRI on March 19.",
            "fell",
            "BEFORE",
            ("2024-03-02", "2024-03-02"),
        ),
        (
            "He fell on March 2 and will have an MRI on March 19.",
            "MRI",
            "AFTER",
            ("2024-03-19", "2024-03-19"),
        ),
        ("Has been coughing since November.", "coughing", "BEFORE/OVERLAP", ("2023-11-01", "2023-11-30")),
        ("On tamoxifen 2014-2019.", "tamoxifen", "BEFORE", ("2014-01-01", "2014-12-31")),
        ("Took prednisone from 4 March to 8 March.", "prednisone", "BEFORE", ("2024-03-04", "2024-03-04")),
        ("Started warfarin on ___.", "warfarin", None, ("None", TODAY)),
    ],
)
def test_events_take_their_times(annotator, text, word, relation, start):
    found = event(annotator.annotate(text, TODAY), word)
    assert (str(found.start_earliest), str(found.start_latest)) == start
    assert found.doc_time_rel == relation if relation else found.doc_time_rel.startswith("BEFORE")


def test_events_after_an_undated_operation_get_no_exact_day(annotator):
    text = "After her knee replacement years ago she had a DVT on postoperative day 5."
    note = annotator.annotate(text, TODAY)
    for found in (event(note, "replacement"), event(note, "DVT")):
        assert found.doc_time_rel == "BEFORE"
        assert found.start_earliest != found.start_latest
