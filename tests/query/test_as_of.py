import pytest

import clintemp

QUERIES = [
    (["MI", "stroke", "surgery"], {}),
    (["MI", "stroke", "surgery"], {"within_before": 400}),
    (["anticoagulant", "antidiabetic", "statin"], {"ongoing_for": 30}),
    (["surgery", "pneumonia"], {"ended_ago": 30}),
    (["surgery", "MI", "pneumonia"], {"within_after": 3, "index_admission": True}),
    (["imaging", "statin"], {"within_after": 30, "index_concept": "heart disease"}),
    (["cancer"], {"within_before": 2000, "held": True, "hedged": True}),
    (["I21", "I63", "83367"], {"within_before": 400}),
    (["blood pressure", "HbA1c"], {}),
]
STAY = {"patient_id": "p4", "admission_date": "2020-11-01", "discharge_date": "2020-11-20"}
EXTRA = [
    STAY | {"note_id": "a", "note_date": "2020-10-25", "text": "History of stroke. She has pneumonia."},
    STAY
    | {"note_id": "b", "note_date": "2020-11-04", "text": "Admitted with pneumonia. Appendectomy yesterday."},
    STAY
    | {"note_id": "c", "note_date": "2020-11-20", "text": "Pneumonia resolved. She had a stroke in 2019."},
    STAY
    | {
        "note_id": "d",
        "note_date": "2020-11-05",
        "text": "She started warfarin on the day of discharge. Colonoscopy two days before discharge.",
    },
    {"patient_id": "p4", "note_id": "undated", "text": "She had a heart attack in June 2020."},
]


@pytest.fixture(scope="module")
def whole(make_run, example_notes):
    return clintemp.open_run(make_run(example_notes + EXTRA))


@pytest.mark.parametrize("day", ["2020-11-05", "2022-06-18", "2023-01-06"])
def test_as_of_equals_a_run_on_the_earlier_notes(make_run, example_notes, whole, day):
    earlier = [note for note in example_notes + EXTRA if note.get("note_date", "9") <= day]
    earlier = [
        note | {"discharge_date": ""} if note.get("discharge_date", "") > day else note for note in earlier
    ]
    then = clintemp.open_run(make_run(earlier))
    changed = 0
    for concepts, options in QUERIES:
        counts_from_the_day = options and not any(name.startswith("index") for name in options)
        fixed = options | ({"index_date": day} if counts_from_the_day else {})
        expected = then.query(*concepts, **fixed).table().to_pylist()
        assert whole.query(*concepts, as_of=day, **options).table().to_pylist() == expected
        changed += whole.query(*concepts, **fixed).table().to_pylist() != expected
    assert changed


def test_an_admission_still_to_come_is_no_index(whole):
    answer = whole.query("pneumonia", within_before=200, index_admission=True, as_of="2020-10-31")
    assert {row["patient_id"]: row["reason"] for row in answer.table().to_pylist()}["p4"] == "no index date"


def test_before_any_note_there_are_no_patients(whole):
    assert whole.query("stroke", as_of="1990-01-01").table().to_pylist() == []


@pytest.mark.parametrize(
    ("text", "concept"),
    [
        ("Colonoscopy was done five days before discharge.", "colonoscopy"),
        ("He had a stroke 2 weeks prior to discharge.", "stroke"),
        ("Admitted to the hospital with pneumonia.", "hospitalization"),
    ],
)
def test_a_later_discharge_date_changes_no_answer(make_run, text, concept):
    note = STAY | {"note_id": "a", "note_date": "2020-11-18", "text": text}
    runs = [
        clintemp.open_run(make_run([note | {"discharge_date": day}])) for day in ("2020-11-20", "2020-11-22")
    ]
    first, second = (run.query(concept, as_of="2020-11-18").table().to_pylist() for run in runs)
    assert first == second and first[0]["concept"]
