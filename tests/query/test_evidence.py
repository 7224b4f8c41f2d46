import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

import clintemp
from clintemp.store.evidence import excerpts


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text("a é≥🙂", min_size=1, max_size=6), min_size=1, max_size=3))
def test_excerpts_count_code_points(notes):
    def keyed(numbers):
        return pa.table({"patient_id": ["p"] * len(numbers), "note_id": list(map(str, numbers))})

    cuts = [
        (number, start, end)
        for number, text in enumerate(notes)
        for end in range(len(text) + 1)
        for start in range(end + 1)
    ]
    numbers, starts, ends = np.array(cuts).T
    texts = keyed(range(len(notes))).append_column("text", pa.array(notes))
    found = excerpts(texts, keyed(numbers), starts, ends)
    assert found.to_pylist() == [notes[number][start:end] for number, start, end in cuts]


def test_patients_who_share_a_note_id_each_get_their_own_sentence(make_run):
    texts = {f"p{age}": f"This {age}-year-old woman has diabetes." for age in range(40, 46)}
    records = [
        {"patient_id": patient, "note_id": "1", "note_date": "2020-01-01", "text": text}
        for patient, text in texts.items()
    ]
    rows = clintemp.open_run(make_run(records)).query("diabetes").table().to_pylist()
    assert {row["patient_id"]: row["sentence"] for row in rows} == texts
