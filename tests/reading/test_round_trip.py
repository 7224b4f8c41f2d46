"""Any notes, written in any form, come back the same or are refused. A new form is a line in FORMS."""

import base64
import bz2
import csv
import gzip
import io
import json
import lzma
from datetime import date
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clintemp import InputError
from clintemp.reading import RECORDS, Containers, ReadOptions, find_inputs, read_records, settle
from tests.reading.document_writers import WRITERS, workbook, zipped

FIELDS = ["patient_id", "note_id", "note_date", "text"]
PIECES = [*'aé ,;|\t"\n<&\\', "\r\n", "No fever.", "😀", "5'10\"", "p1,7,2024-01-02,", "p1|7|2024-01-02|"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)
NOTES = st.lists(
    st.tuples(
        st.sampled_from(["007", "7", "p1", "é-2"]), st.dates(date(1990, 1, 1), date(2024, 1, 1)), TEXTS
    ),
    min_size=1,
    max_size=4,
).map(lambda rows: [(patient, f"{day}_{n}", day, text) for n, (patient, day, text) in enumerate(rows)])


def delimited(rows, header=FIELDS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def dated(notes, spelling):
    return [(patient, note, day.strftime(spelling), text) for patient, note, day, text in notes]


def cut(notes):
    """Into rows of 100 characters, last first."""
    rows = [
        (*note[:3], note[3][start : start + 100], start // 100 + 1)
        for note in notes
        for start in range(0, len(note[3]), 100)
    ]
    return delimited(reversed(rows), [*FIELDS, "line"], delimiter="|")


def pg_copy(notes):
    escapes = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
    rows = [(*note[:3], note[3].translate(escapes)) for note in notes]
    return delimited(rows, delimiter="\t")


def json_lines(objects):
    return "".join(json.dumps(each, default=str) + "\n" for each in objects)


def parquet(notes):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records(notes)), file)
    return file.getvalue()


def hive(notes):
    files = {}
    for patient, note, day, text in notes:
        file = io.BytesIO()
        pq.write_table(pa.table({"note_id": [note], "text": [text]}), file)
        files[f"patient_id={quote(patient)}/note_date={day}/{note}.parquet"] = file.getvalue()
    return files


def records(notes):
    return [dict(zip(FIELDS, note, strict=True)) for note in notes]


def documents(notes):
    return [
        {"resourceType": "DocumentReference", "id": note, "subject": {"reference": f"Patient/{patient}"}}
        | {"date": day, "content": [{"attachment": {"contentType": "text/plain", "data": encoded(text)}}]}
        for patient, note, day, text in notes
    ]


def bundle(notes):
    return json_lines(
        [{"resourceType": "Bundle", "entry": [{"resource": each} for each in documents(notes)]}]
    )


def text_files(notes):
    return {f"{patient}/{note}.txt": text for patient, note, _, text in notes}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


FORMS = {
    "csv": lambda notes: {"n.csv": delimited(notes)},
    "quoted csv": lambda notes: {"n.csv": "\ufeff" + delimited(notes, quoting=csv.QUOTE_ALL)},
    "semicolons": lambda notes: {"n.csv": delimited(dated(notes, "%d-%b-%y"), delimiter=";")},
    "american dates": lambda notes: {"n.csv": delimited(dated(notes, "%m/%d/%Y 10:30"))},
    "european dates": lambda notes: {"n.csv": delimited(dated(notes, "%d.%m.%Y"))},
    "pipes": lambda notes: {"n.txt": delimited(dated(notes, "%a %b %d 09:30:00 EDT %Y"), delimiter="|")},
    "pg copy": lambda notes: {"n.tsv": pg_copy(notes)},
    "cut into rows": lambda notes: {"n.txt": cut(notes)},
    "gzip": lambda notes: {"n.csv.gz": gzip.compress(delimited(notes).encode())},
    "utf-16": lambda notes: {"n.csv": delimited(notes).encode("utf-16")},
    "json lines": lambda notes: {"n.jsonl": json_lines(records(notes))},
    "parquet": lambda notes: {"n.parquet": parquet(notes)},
    "hive": hive,
    "fhir": lambda notes: {"DocumentReference.ndjson": json_lines(documents(notes))},
    "fhir bundle": lambda notes: {"n.ndjson": bundle(notes)},
    "text files": text_files,
    "bzip2": lambda notes: {"n.csv.bz2": bz2.compress(delimited(notes).encode())},
    "xz": lambda notes: {"n.csv.xz": lzma.compress(delimited(notes).encode(), preset=0)},
    "zstd": lambda notes: {"n.csv.zst": pa.compress(delimited(notes).encode(), "zstd", asbytes=True)},
    "json array": lambda notes: {"n.json": json.dumps(records(notes), default=str)},
    "indented fhir": lambda notes: {"n.json": json.dumps(json.loads(bundle(notes)), indent=1)},
    "xlsx": lambda notes: {"n.xlsx": workbook(first=[FIELDS, *notes[:1]], rest=[FIELDS, *notes[1:]])},
    "zipped table": lambda notes: {"n.zip": zipped({"n.parquet": parquet(notes)})},
    "zipped texts": lambda notes: {"n.zip": zipped(text_files(notes))},
}
NEED_AN_OPTION = {"utf-16", "european dates"}


def read_back(files):
    contents = {
        f"/in/{name}": each.encode() if isinstance(each, str) else each for name, each in files.items()
    }

    containers = Containers(lambda path: io.BytesIO(contents[path]))
    given = ([*contents], {}) if "n.zip" in files else ([], {"/in": [*contents]})
    inputs = find_inputs(*containers.unpack(*given), containers.open, ReadOptions())
    batches = [
        batch
        for path, fields in inputs.notes.items()
        for batch in read_records(containers.open(path), path, ReadOptions(), fields, inputs.references)
    ]
    settled = settle(pa.Table.from_batches(batches, RECORDS))
    found = {tuple(getattr(each.note, name) for name in FIELDS) for each in settled.usable}
    return found, settled.unused["status"].to_pylist().count("rejected")


@pytest.mark.parametrize("form", FORMS)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(notes=NOTES, repeats=st.sampled_from([1, 1, 30]))
def test_notes_come_back_the_same_or_are_refused(form, notes, repeats):
    notes = [(*note[:3], note[3] * repeats) for note in notes]
    try:
        found, rejected = read_back(FORMS[form](notes))
    except InputError:
        return
    assert found <= set(notes)
    assert len(found) + rejected >= len(notes)


@pytest.mark.parametrize("suffix", WRITERS)
@settings(derandomize=True, max_examples=10, deadline=None)
@given(lines=st.lists(st.sampled_from(["No fever.", "Café | 5 µg", "K <3 & {low}", "a\\b^c"]), min_size=1))
def test_a_documents_lines_come_back_the_same(suffix, lines):
    [(patient, _, day, text)], rejected = read_back({f"007/2024-03-25{suffix}": WRITERS[suffix](lines)})
    assert (patient, day, rejected) == ("007", date(2024, 3, 25), 0)
    assert list(filter(None, text.splitlines())) == lines


@pytest.mark.parametrize("form", sorted(FORMS.keys() - NEED_AN_OPTION))
def test_ordinary_notes_are_not_refused(form):
    notes = [("007", "2023-03-25_0", date(2023, 3, 25), 'Café, "ok".\nNo fever.\n' * 9)]
    assert read_back(FORMS[form](notes)) == (set(notes), 0)
