from datetime import date

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clintemp.core.note import MAX_NOTE_BYTES, text_hash
from clintemp.core.schemas import NOTES
from clintemp.reading import settle
from clintemp.store.note_rows import failed_rows, place_rows

EPIC = "PAT_ID|NOTE_ID|NOTE_CSN_ID|LINE|NOTE_TEXT|CONTACT_DATE\n"
ADMISSIONS = "SUBJECT_ID,HADM_ID,ADMITTIME,DISCHTIME\n"


def outcome(settled):
    unused = [(row["source_row"], row["reason"]) for row in settled.unused.to_pylist()]
    return [(each.source_row, each.note.text) for each in settled.usable], unused


def test_duplicates(records):
    content = "patient_id,note_id,text\np,1,a\np,1,a\np,2,b\np,2,c\np,2,b\nq,1,d\n"
    conflict = "conflicting_duplicate"
    assert outcome(settle(records(content))) == (
        [(1, "a"), (6, "d")],
        [(2, "duplicate"), (3, conflict), (4, conflict), (5, conflict)],
    )


def test_the_first_source_keeps_a_duplicate(records):
    content = "patient_id,note_id,text\np,1,a\n"
    settled = settle(pa.concat_tables([records(content, "b"), records(content, "a")]))
    assert [each.source for each in settled.usable] == ["a"]
    assert settled.unused.schema == NOTES
    assert settled.unused.select(["source", "status", "text_hash"]).to_pylist() == [
        {"source": "b", "status": "skipped", "text_hash": text_hash("a")}
    ]


def test_withdrawing_a_note_withdraws_its_copies_but_not_its_correction(records):
    content = "patient_id,note_id,text,iserror\np,1,a,\np,1,a,1\np,2,b,1\np,2,c,\n"
    assert outcome(settle(records(content))) == ([(4, "c")], [(row, "withdrawn") for row in (1, 2, 3)])


@pytest.mark.parametrize(
    ("rows", "usable", "unused"),
    [
        (["7|2|0/2024.", "7|3| ", "7|1|On 01/2", "7|4| End"], [(1, "On 01/20/2024.  End")], []),
        (["7|1|a", "7|3|c"], [], [(1, "missing_line")]),
        (["7|2|b"], [], [(1, "missing_line")]),
        (["7|1|a", "7|2|b|c|d"], [], [(1, "malformed")]),
        (["7|1|a", "7|two|b"], [], [(1, "malformed")]),
        (["7|1| ", "7|2|NULL"], [], [(1, "missing_text")]),
        (["7|1|a", "7|2|b", "7|1|a", "7|2|b"], [(1, "a b")], [(3, "duplicate")]),
        (["7|1|a", "7|2|b", "7|2|c"], [], [(1, "conflicting_duplicate"), (3, "conflicting_duplicate")]),
        (["9|1|draft", "10|1|signed"], [(2, "signed")], [(1, "superseded")]),
        ([f"7|{line}|" + "a" * (MAX_NOTE_BYTES // 2 + 1) for line in (1, 2)], [], [(1, "too_large")]),
    ],
)
def test_notes_cut_into_rows(records, rows, usable, unused):
    content = EPIC + "".join(f"Z1|5|{row}|2024-01-25\n" for row in rows)
    assert outcome(settle(records(content))) == (usable, unused)


@pytest.mark.parametrize(
    ("stays", "expected"),
    [
        ("p,3,2151-07-01 23:00:00,2151-07-09", (date(2151, 7, 1), date(2151, 7, 9), "encounters", None)),
        (
            "p,3.0,2151-07-01,\np,3,2151-07-01,2151-07-09",
            (date(2151, 7, 1), date(2151, 7, 9), "encounters", None),
        ),
        ("q,3,2151-07-01,2151-07-09", (None, None, None, None)),
        ("p,3,2151-07-09,2151-07-01", (None, None, None, "stay_ends_before_start")),
        ("p,3,2151-07-32,2151-08-01", (None, None, None, "invalid_stay_date")),
        ("p,3,2151-07-01,\np,3,2151-07-02,", (None, None, None, "conflicting_stays")),
    ],
)
def test_stays(records, encounters, stays, expected):
    [each] = settle(records("id,subject_id,hadm_id,text\n1,p,3,a\n"), encounters(ADMISSIONS + stays)).usable
    assert (each.note.admission_date, each.note.discharge_date, each.admission_source, each.flag) == expected


def test_a_note_s_own_stay_wins(records, encounters):
    notes = records("id,person_id,visit_occurrence_id,text,admission_date\n1,p,3,a,2024-01-02\n")
    visits = encounters(
        "visit_occurrence_id,person_id,visit_start_date,visit_end_date\n3,p,2024-01-01,2024-01-09"
    )
    [each] = settle(notes, visits).usable
    assert (each.note.admission_date.day, each.note.discharge_date.day, each.admission_source) == (
        2,
        9,
        "input",
    )


@pytest.mark.parametrize(
    ("born", "birth", "flag"),
    [
        ("2100-05-06", date(2100, 5, 6), None),
        ("1851-07-01", None, "invalid_birth_date"),
        ("2152-01-01", None, "invalid_birth_date"),
    ],
)
def test_birth_dates(records, encounters, born, birth, flag):
    notes = records("id,subject_id,chartdate,text\n1,p,2151-07-02,a\n")
    [each] = settle(notes, encounters(f"SUBJECT_ID,DOB\np,{born}\n")).usable
    assert (each.note.birth_date, each.flag) == (birth, flag)


def test_rows_of_annotated_and_failed_notes(records, encounters, annotator):
    notes = records("id,subject_id,hadm_id,chartdate,text\n1,p,3,2151-07-02,Well.\n2,p,4,2151-08-02,Well.\n")
    usable = settle(notes, encounters(ADMISSIONS + "p,3,2151-07-01,\np,4,2151-08-03,2151-08-01\n")).usable
    placed = place_rows(annotator.annotate_batch([each.note for each in usable]).notes, usable)
    assert placed.select(["source_row", "admission_source", "status", "reason"]).to_pydict() == {
        "source_row": [1, 2],
        "admission_source": ["encounters", "visit"],
        "status": ["ok", "ok"],
        "reason": [None, "stay_ends_before_start"],
    }
    assert failed_rows(usable)["reason"].to_pylist() == ["annotation_failed"] * 2


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.tuples(*(st.sampled_from(each) for each in ("pq ", "12", " 12", "ab ", "0001"))), max_size=10
    ),
    st.randoms(),
)
def test_order_changes_nothing_and_no_record_is_lost(records, rows, random):
    table = records("mrn,id,line,text,iserror,x\n" + "".join(",".join(row) + ",x1\n" for row in rows))
    order = pa.array(random.sample(range(len(table)), len(table)), pa.int64())
    settled = settle(table)
    assert settle(table.take(order)) == settled
    assert len({(each.note.patient_id, each.note.note_id) for each in settled.usable}) == len(settled.usable)
    places = [each.source_row for each in settled.usable] + settled.unused["source_row"].to_pylist()
    whole = {number for number, row in enumerate(rows, 1) if row[2] == " "}
    assert len(set(places)) == len(places)
    assert whole <= set(places)
