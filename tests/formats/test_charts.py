import codecs
from math import inf

import pytest

from clintemp import InputError
from clintemp.core.labels import FactKind, Standing
from clintemp.training.formats import read_labels

CHART = """## p1 born=1959-08-17 split=dev
f1 | key | drug | ramipril | 1970-01-02 | ..1970-01-05 | 1970-01-11 | 1970-01-11
f2 | other | problem | gout | - | 1970-01-01..1970-01-31 | ongoing | -
### n1 note=1970-02-01 type=clinic
\\[x\\] [Gout|f2]. Stop [ramipril|f1 stopped dose=5] 5 mg. [K|m potassium 5.9@1970-02-01] 5.9. Soft [bruit|?].
### n2 note=1970-03-01
Well.
"""


def read(tmp_path, content):
    (tmp_path / "p1.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels([tmp_path]).charts


def test_a_chart_gives_back_its_text_facts_and_marks(tmp_path):
    (chart,) = read(tmp_path, CHART)
    assert (chart.patient_id, chart.split, str(chart.notes[1].birth_date)) == ("p1", "dev", "1959-08-17")
    assert [note.text for note in chart.notes] == [
        "[x] Gout. Stop ramipril 5 mg. K 5.9. Soft bruit.",
        "Well.",
    ]
    drug, gout = chart.facts
    assert (drug.kind, drug.is_key, drug.start, drug.known_start) == (FactKind.DRUG, True, (1, 1), (-inf, 4))
    assert (gout.start, gout.end, gout.is_ongoing) == ((0, 30), (-inf, inf), True)
    assert [(chart.notes[0].text[m.start : m.end], m.standing, m.fact, m.details) for m in chart.marks] == [
        ("Gout", Standing.FACT, 1, ()),
        ("ramipril", Standing.FACT, 0, ("stopped", "dose=5")),
        ("K", Standing.MEASUREMENT, -1, ("potassium", "5.9@1970-02-01")),
        ("bruit", Standing.FINDING, -1, ()),
    ]


def test_a_file_saved_on_windows_gives_the_same_chart(tmp_path):
    (plain,), (saved,) = (
        read(tmp_path, CHART),
        read(tmp_path, codecs.BOM_UTF8 + CHART.replace("\n", "\r\n").encode()),
    )
    assert (saved.facts, saved.marks, saved.notes) == (plain.facts, plain.marks, plain.notes)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("| drug |", "| tablet |", "fact line 1"),
        ("1970-01-01..1970-01-31", "1970-01-31..1970-01-01", "fact line 2"),
        (" | ongoing | -", "", "fact line 2"),
        ("f2 | other", "f1 | other", "repeats an id"),
        ("[Gout|f2]", "[Gout|f9]", "listed fact's id"),
        ("5.9@1970-02-01", "5.9", "a measurement such as"),
        ("### n2", "### n1", "same id"),
        ("born=", "age=", "unknown field"),
        ("\\[x", "[x", "bracket"),
    ],
)
def test_a_slip_is_named_without_the_note_s_words(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(tmp_path, CHART.replace(old, new))
    assert "line 1" in str(raised.value) and "ramipril" not in str(raised.value)


def test_two_charts_of_one_patient_are_refused(tmp_path):
    with pytest.raises(InputError, match="same id"):
        read(tmp_path, CHART + CHART)
