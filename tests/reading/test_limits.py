import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clintemp import InputError
from clintemp.core.note import MAX_NOTE_BYTES
from clintemp.core.streams import MAX_RECORD_CHARACTERS
from clintemp.reading import ReadOptions, read_records

HEADER = b"note_id,patient_id,text\n"


def test_a_note_over_the_limit_is_rejected_and_one_at_it_is_whole(read):
    longest = "é" * (MAX_NOTE_BYTES // 2)
    content = HEADER + f"1,p,{longest}\n2,p,{longest}a\n3,p,b\n".encode()
    assert read(content) == [("1", longest, None), ("2", None, "too_large"), ("3", "b", None)]


@pytest.mark.parametrize("unit", [b"a", b"\n", b"1,p,a\n"])
def test_a_gzip_bomb_is_refused_before_any_record(unit):
    bomb = gzip.compress(HEADER) + gzip.compress(unit * (2**23 // len(unit))) * 200
    with pytest.raises(InputError, match="inflates"):
        read_records(io.BytesIO(bomb), "notes", ReadOptions())


def test_a_parquet_bomb_is_refused(read):
    file = io.BytesIO()
    table = pa.table({"id": [1], "mrn": [2], "text": ["a" * 3 * MAX_RECORD_CHARACTERS]})
    pq.write_table(table, file, compression="zstd", write_statistics=False)
    with pytest.raises(InputError, match="inflates"):
        read(file.getvalue())


@pytest.mark.parametrize(
    ("unit", "message"), [(b"a" * 999 + b"\n", "never closed"), (b"a" * 1000, "a line of")]
)
def test_an_endless_record_is_refused_without_reading_on(unit, message):
    file = io.BytesIO(HEADER + b'1,p,"' + unit * (2 * MAX_RECORD_CHARACTERS // len(unit)))
    with pytest.raises(InputError, match=message):
        list(read_records(file, "notes", ReadOptions()))
    assert file.tell() < 1.1 * MAX_RECORD_CHARACTERS


def test_records_stream_in_batches_and_the_file_stays_open():
    file = io.BytesIO(HEADER + (b"1,p," + b"a" * 9995 + b"\n") * 2000)
    batches = read_records(file, "notes", ReadOptions())
    first = next(batches)
    assert file.tell() < 6_000_000
    assert len(first) + sum(map(len, batches)) == 2000
    assert not file.closed
