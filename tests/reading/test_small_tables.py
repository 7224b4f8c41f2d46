import pytest

from clintemp import InputError
from clintemp.core.small_tables import read_small_table


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_bytes(
        "\ufeffOur terms;;\r\n\r\n Concept Name ;TERM;by\r\nCafé; a, b ;x\r\n;;\r\nc\r\n".encode()
    )
    assert read_small_table(path, ["term", "concept|concept_name"], ["code"]) == [
        (4, {"term": "a, b", "concept": "Café", "code": ""}),
        (6, {"term": "", "concept": "c", "code": ""}),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Can't read"),
        (b"", "no column term"),
        (b"term\na\n", "no column concept"),
        (b"term,concept\na,b\nc,d,e\n", "line 3"),
        (b"term,concept\ncaf\xe9,b\n", "CSV UTF-8"),
    ],
)
def test_faults_name_the_cause(tmp_path, content, message):
    path = tmp_path / "terms.csv"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_small_table(path, ["term", "concept"])
