"""Compressed files, zips, workbooks and JSON arrays."""

import bz2
import io
import json
import lzma
import zipfile
from datetime import date, datetime

import pyarrow as pa
import pytest

from clintemp import InputError
from clintemp.reading import ReadOptions, read_records
from tests.reading.document_writers import with_member, workbook, zipped

HEADER = ["note_id", "patient_id", "note_date", "text"]
CSV = b"note_id,patient_id,text\n1,p1,Gout.\n"
DAY = date(2024, 3, 25)
COMPRESSORS = {
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def notes(found, fields="patient_id note_id"):
    return [tuple(getattr(each.note, name) for name in fields.split()) for each in found[1].usable]


@pytest.mark.parametrize("name", COMPRESSORS)
def test_a_compressed_file_is_read_whole_or_refused(read, name):
    compress = COMPRESSORS[name]
    whole = compress(CSV) + compress(b"2,p1,Asthma.\n")
    assert read(whole, "text") == [("Gout.",), ("Asthma.",)]
    with pytest.raises(InputError, match=f"truncated or damaged {name}"):
        read(whole[:-5])
    with pytest.raises(InputError, match="inflates"):
        read(compress(CSV) + compress(b"\n" * 2**21) * 100)


def test_a_json_array_on_one_line_streams():
    file = io.BytesIO(json.dumps([{"id": n, "mrn": 7, "text": "]" * 9000} for n in range(4000)]).encode())
    batches = read_records(file, "notes", ReadOptions())
    first = next(batches)
    assert file.tell() < 6_000_000
    assert len(first) + sum(map(len, batches)) == 4000


def test_a_json_array_accounts_for_every_value(read):
    content = '\ufeff[\n{"id": 1.10, "mrn": 7, "text": "a", "date": NaN},\nnull, [1]]'
    assert read(content) == [("1.10", "a", None), (None, None, "malformed"), (None, None, "malformed")]


@pytest.mark.parametrize("end", ["", ",", ', {"id": 2', ", oops]"])
def test_a_broken_json_array_is_refused(read, end):
    with pytest.raises(InputError, match="at record 2"):
        read('[{"id": 1, "mrn": 7, "text": "a"}' + end)


@pytest.mark.parametrize(
    "files",
    [
        {"p1/a.txt": "Gout.", "p2/b.txt": "Asthma."},
        {"notes/p1/a.txt": "Gout.", "notes/p2/b.txt": "Asthma.", "__MACOSX/notes/p1/._a.txt": "\0"},
        {"p1\\a.txt": "Gout.", "p2\\b.txt": "Asthma.", "p2\\": "", "README.txt": "Hello."},
        {"x/n.csv": "note_id,mrn,text\na,p1,Gout.", "x/n.xlsx": workbook(s=[HEADER, ["b", "p2", DAY, "c"]])},
    ],
)
def test_a_zip_is_read_as_its_folder(archive, files):
    assert notes(archive({"export.zip": zipped(files)}, ["export.zip"])) == [("p1", "a"), ("p2", "b")]


def test_a_zip_for_each_patient(archive):
    files = {"p1.zip": zipped({"a.txt": "Gout."}), "p2.ZIP": zipped({"p2/b.txt": "Asthma."})}
    assert notes(archive(files)) == [("p1", "a"), ("p2", "b")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: zipped({"n.csv": CSV})[:-9], "damaged zip"),
        (lambda: zipped({"p1/a.txt": "Gout."}, zipfile.ZIP_STORED).replace(b"Gout", b"Goat"), "damaged zip"),
        (lambda: zipped({"a.csv": CSV, "b.csv": CSV}).replace(b"b.csv", b"a.csv"), "two files of one name"),
        (lambda: zipped({"n.csv": CSV}, zipfile.ZIP_BZIP2), "unusual compression"),
        (lambda: zipped({"n.zip": zipped({"n.csv": CSV})}), "unpack it"),
        (lambda: zipped({"n.csv": b"\n" * 70 * 2**20}), "inflates"),
    ],
)
def test_a_zip_that_cant_be_read_rightly_is_refused(archive, content, message):
    with pytest.raises(InputError, match=message):
        archive({"n.zip": content()})


def test_each_sheet_is_a_table(archive):
    book = workbook(
        notes=[
            ["Notes of March"],
            [],
            [*HEADER, "visit_id"],
            [1, 7, DAY, "Gout.", 5],
            [],
            [*HEADER, "visit_id"],
        ],
        stays=[["patient_id", "visit_id", "admit_date"], [7, 5.0, datetime(2024, 3, 20, 23, 30)]],
        Read_me=[["Exported in April"]],
    )
    found = archive({"n.xlsx": book, "~$n.xlsx": "lock"})
    assert notes(found, "patient_id note_date admission_date") == [("7", DAY, date(2024, 3, 20))]
    assert not len(found[1].unused)
    with pytest.raises(InputError, match=r"n\.xlsx!/other has no column for text"):
        archive({"n.xlsx": workbook(notes=[HEADER], other=[["mrn", "body"], [7, "Gout."]])})


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([(7, "00000"), DAY, "a"], "00007"),
        ([(1234, r"000\-00"), "2024-03-25", "a"], "012-34"),
        ([123456789012345, 20240325, "a"], "123456789012345"),
        ([1234567890123456789, DAY, "a"], "rounded_id"),
        ([date(2024, 3, 1), DAY, "a"], "rounded_id"),
        (["#REF!", DAY, "a"], "missing_patient_id"),
        ([7, 45376, "a"], "invalid_date"),
        ([7, DAY, "#NAME?"], "malformed"),
        ([7, DAY, "a" * 32_767], "malformed"),
    ],
)
def test_a_cell_is_as_shown_or_its_record_is_rejected(archive, cells, expected):
    found = archive({"n.xlsx": workbook(notes=[HEADER, [1, *cells]])})
    assert notes(found, "patient_id note_date") == [(expected, DAY)] or (
        found[1].unused["reason"].to_pylist() == [expected]
    )


def test_dates_that_excel_may_have_swapped_are_refused(archive):
    book = workbook(notes=[HEADER, [1, 7, date(2024, 2, 3), "a"], [2, 7, "25/03/2024", "b"]])
    with pytest.raises(InputError, match="swapped"):
        archive({"n.xlsx": book}, day_first=True)


def test_a_sheet_is_read_past_its_stated_size_and_a_damaged_one_is_refused(archive):
    book, part = workbook(notes=[HEADER, [1, 7, DAY, "a"], [2, 7, DAY, "b"]]), "xl/worksheets/sheet2.xml"
    sheet = zipfile.ZipFile(io.BytesIO(book)).read(part)
    assert b"A1:D3" in sheet
    assert len(notes(archive({"n.xlsx": with_member(book, part, sheet.replace(b"A1:D3", b"A1:D2"))}))) == 2
    with pytest.raises(InputError, match="damaged"):
        archive({"n.xlsx": with_member(book, part, sheet[:-200])})
