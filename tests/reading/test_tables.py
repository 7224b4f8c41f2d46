import csv
import gzip
import io
import json
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clintemp import InputError
from clintemp.core import streams
from clintemp.reading import ReadOptions

FIELDS = "note_id patient_id note_date text"
HEADER = "note_id,patient_id,note_date,text\n"
CLEAN = HEADER + '1,007,2024-01-25,"Café, ""ok"".\nNo fever."\n2,NA,,Well\n'
ROWS = [("1", "007", date(2024, 1, 25), 'Café, "ok".\nNo fever.'), ("2", "NA", None, "Well")]


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


CELLS = list(csv.reader(io.StringIO(CLEAN)))
FORMS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": saved(CELLS),
    "cr": saved(CELLS, lineterminator="\r"),
    "semicolons": "sep=;\n" + saved(CELLS, delimiter=";"),
    "pipes": saved(CELLS, delimiter="|", quoting=csv.QUOTE_ALL),
    "tabs": saved(CELLS, delimiter="\t"),
    "header case": CLEAN.replace(HEADER, "Note ID ,PATIENT_ID,noteDate, Text\n"),
    "title": "Export, 2024\nDate,today\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2,", "\n\n,,,\n  \n2,") + "\n\n",
    "repeated header": CLEAN.replace("\n2,", "\n" + HEADER + "2,"),
    "null": CLEAN.replace(",,", ",NULL,"),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": "\n\n".join(json.dumps(dict(zip(CELLS[0], row, strict=True))) for row in CELLS[1:]),
    "parquet": parquet(**dict(zip(CELLS[0], zip(*ROWS, strict=True), strict=True))),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_rows(read, form):
    assert read(FORMS[form], FIELDS) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        "ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CHARTTIME,CATEGORY,ISERROR,TEXT\n1,2,3,2151-07-16,,DS,,Well\n",
        "note_id,subject_id,hadm_id,note_type,charttime,storetime,text\n"
        "1,2,3,DS,2151-07-16 00:00:00,2151-07-19 10:00:00,Well\n",
        "note_id,person_id,note_date,note_datetime,note_title,note_text,visit_occurrence_id\n"
        "1,2,,2151-07-16T09:00:00,DS,Well,3\n",
    ],
)
def test_mimic_and_omop_need_no_options(read, content):
    assert read(content, FIELDS + " encounter_id note_type") == [
        ("1", "2", date(2151, 7, 16), "Well", "3", "DS")
    ]


def test_a_chosen_column_wins_over_a_usual_one(read):
    content = "id,mrn,text,Full Body\n1,2,short,long\n"
    assert read(content, "text", columns={"text": "full_body"}) == [("long",)]


def test_each_unusable_record_gets_its_reason(read):
    content = (
        "note_id,patient_id,note_date,text,iserror\n"
        ",p,,a,\n2,NULL,,a,\n3,p,, ,\n4,p,2023-02-30,a,\n5,p,,a,1\n6,p\n7,p,,a,,extra\n8,p,,a,0\n"
    )
    assert read(content, "status reason") == [
        ("rejected", "missing_note_id"),
        ("rejected", "missing_patient_id"),
        ("rejected", "missing_text"),
        ("rejected", "invalid_date"),
        ("skipped", "withdrawn"),
        ("rejected", "malformed"),
        ("rejected", "malformed"),
        ("ok", None),
    ]


@pytest.mark.parametrize(
    "broken",
    [
        '"never closed\nfever, cough, chills, and rash',
        '"said "no"\nand, left, at, noon\nat last"',
        '"a "b" c"',
    ],
)
def test_a_broken_quote_costs_only_its_own_record(read, broken):
    content = HEADER + f'1,p,,{broken}\n2,p,,plain\n3,p,,"two\nlines"\n'
    assert read(content) == [("1", None, "malformed"), ("2", "plain", None), ("3", "two\nlines", None)]


@pytest.mark.parametrize(
    "rest",
    ["No fever.", "\nPlan: rest, fluids", "fever, cough, chills, rash", '"I fell" she said', "a, b, c, d, e"],
)
@pytest.mark.parametrize("first", ["Seen today.", 'She said "ouch"'])
def test_a_note_with_unquoted_line_breaks_is_rejected_and_not_cut(read, first, rest):
    content = HEADER + f"1,p,,whole\n2,p,,{first}\n{rest}\n3,p,,last\n"
    assert read(content) == [
        ("1", "whole", None),
        ("2", None, "malformed"),
        (None, None, "malformed"),
        ("3", "last", None),
    ]


@pytest.mark.parametrize(
    ("text", "after"),
    [('"whole"', "stray"), ("whole", "(1 row affected)"), ("whole", "2,p,,a,b"), ("whole", "2, p, , b")],
)
def test_a_whole_note_outlives_the_line_after_it(read, text, after):
    first, *_ = read(HEADER + f"1,p,,{text}\n{after}\n")
    assert first == ("1", "whole", None)


def test_ids_that_a_spreadsheet_rounded_are_rejected(read):
    content = HEADER + '1,1.23457E+11,,a\n"1,2E+15",p,,b\n3,1E+11,,c\n4,12E45,,d\n1e10,1.10,,e\n'
    assert read(content, "reason") == [("rounded_id",)] * 3 + [(None,)] * 2


def test_broken_records_in_a_row_are_each_counted(read):
    content = HEADER + '1,p,,"a "b" c"\n2,p,,"d "e" f"\n3,p,,g\n'
    assert read(content, "note_id status") == [("1", "rejected"), ("2", "rejected"), ("3", "ok")]


def test_an_export_that_quotes_nothing_may_start_a_text_with_a_quote(read):
    assert read('note_id|mrn|text\n1|p|"I fell" she said\n') == [("1", '"I fell" she said', None)]


def test_json_lines_keep_numbers_as_written_and_survive_bad_lines(read):
    lines = [
        '{"id": 1',
        '{"id": 12345678901234567890, "mrn": 1.10, "text": "a\\ud83d"}',
        "[" * 100_000,
        '{"id": 3, "mrn": 4, "text": ["a"]}',
        '{"text": "b", "ID": 5, "mrn": 6}',
    ]
    assert read("\n".join(lines), "note_id patient_id text reason") == [
        (None, None, None, "malformed"),
        ("12345678901234567890", "1.10", "a\ufffd", None),
        (None, None, None, "malformed"),
        ("3", "4", None, "malformed"),
        ("5", "6", "b", None),
    ]


def test_parquet_columns_may_have_any_type(read):
    content = parquet(
        note_id=[1],
        patient_id=pa.array(["p"]).dictionary_encode(),
        hadm_id=[12345678901.0],
        note_date=pa.array([datetime(2024, 1, 2, 3, tzinfo=UTC)], pa.timestamp("ns", "-05:00")),
        text=["é".encode()],
    )
    assert read(content, FIELDS + " encounter_id") == [("1", "p", date(2024, 1, 1), "é", "12345678901")]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_needs_the_option(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), FIELDS, encoding=encoding) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "note_id,patient_id,body\n1,2,secret\n",
            "--column text=NAME. Its columns are note_id, patient_id, body",
        ),
        ("note_id,patient_id,svc_dt,text\n1,2,2024-01-01,secret\n", "--column note_date=NAME"),
        ("note_id,patient_id,text,TEXT\n1,2,secret,b\n", "two columns"),
        ("1,P77,secret words\n", "first row should name"),
        (HEADER + '1,p,,"a\nb"\n2,p,,"secret\n', "line 4: a quote is never closed"),
        ('[{"text": "secret"}', "JSON Lines"),
        (b"PK\x03\x04secret", "save it as CSV"),
        (FORMS["gzip"][:-9], "truncated"),
        (FORMS["parquet"][:-9], "truncated"),
    ],
)
def test_a_fault_in_the_whole_file_is_named_without_its_content(read, content, message):
    with pytest.raises(InputError, match=message) as raised:
        read(content)
    assert "secret" not in str(raised.value)


def test_notes_may_be_undated(read):
    assert read("id,mrn,text\n1,2,a\n") == [("1", "a", None)]
    assert read("id,mrn,text,load_date\n1,2,a,x\n", columns={"note_date": ""}) == [("1", "a", None)]


def test_an_unknown_field_is_refused():
    with pytest.raises(InputError, match="--column"):
        ReadOptions({"body": "text"})


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.text(st.sampled_from('a é,;|\t"\r\n\u2028'), max_size=12), min_size=1, max_size=6),
    st.sampled_from(",;|\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(3, 40),
)
def test_any_text_is_read_back_exactly_wherever_blocks_end(read, texts, delimiter, line_end, block):
    rows = [["note_id", "patient_id", "text"], *([str(n), "p", text] for n, text in enumerate(texts))]
    content = saved(rows, delimiter=delimiter, lineterminator=line_end, quoting=csv.QUOTE_ALL)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_BLOCK_BYTES", block)
        assert read(content, "text") == [(text,) for text in texts]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.sampled_from('1p ,"\r\n{}\x00'), max_size=60), st.sampled_from([HEADER, ""]))
def test_any_content_gives_records_or_an_input_error(read, body, header):
    try:
        rows = read(header + body, "status text note_id patient_id")
    except InputError:
        return
    assert all(all(row) for row in rows if row[0] == "ok")
