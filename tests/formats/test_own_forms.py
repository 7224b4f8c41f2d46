import json
from datetime import date

import pytest

from clintemp.core.labels import Experiencer, TimeBin
from clintemp.core.note import text_hash
from clintemp.training.outside import outside_records

INLINE = """### n1 patient=p note=2019-05-20 split=dev
[Pain|p B ba before:e1] \\[sic\\], then a [scan|x B a e1 in:t1] {today|DATE t1 2019-05-20}.

### n2
Father had [gout|p B wa FAMILY].
"""


@pytest.mark.parametrize("content", [INLINE, INLINE.replace("\n", "\r\n"), "\ufeff" + INLINE])
def test_inline(read, spelled, content):
    first, second = read({"notes.txt": content})
    assert first.note.text == "Pain [sic], then a scan today."
    links = {("Pain", "BEFORE", "scan"), ("today", "CONTAINS", "scan")}
    assert spelled(first) == (["Pain", "scan"], ["today"], links)
    assert (first.note.note_date, first.split, second.split) == (date(2019, 5, 20), "dev", "")
    labels = second.events[0].attributes
    assert (labels["experiencer"], labels["time_bin"]) == (Experiencer.FAMILY, TimeBin.WAY_BEFORE_ADMISSION)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("split=dev", "split=Test", "train, dev or test"),
        ("patient=p", "patient=Ann Smith", "unknown field"),
        ("t1 2019-05-20", "t1 5/20/19", "needs a value"),
        ("in:t1", "in:t2", "an id that nothing has"),
        ("[gout|", "[ |", "covers no text"),
        ("FAMILY]", "FAMILY", "opens no mark"),
        ("FAMILY", "FAMLY", "unknown flag"),
        ("### n1", "Notes\n### n1", "must start with"),
    ],
)
def test_inline_mistakes_are_named_without_the_text(refusal, old, new, cause):
    message = refusal({"notes.txt": INLINE.replace(old, new)})
    assert cause in message
    assert "Smith" not in message


@pytest.fixture
def record(tmp_path_factory, monkeypatch):
    corpora = tmp_path_factory.mktemp("corpora")
    (corpora / "text").mkdir()
    (corpora / "text" / "tiny.jsonl").write_text(json.dumps({"note_id": "n", "text": "No rash."}))
    monkeypatch.setenv("CLINTEMP_CORPORA", str(corpora))
    marks = [[3, 7, "p O a NEG"]]
    yield {"note_id": "n", "text_hash": text_hash("No rash."), "header": {"corpus": "tiny"}, "marks": marks}
    outside_records.cache_clear()


def test_offsets(read, spelled, record):
    [note] = read({"labels.jsonl": json.dumps(record) + "\r\n\r\n"})
    assert spelled(note)[0] == ["rash"]


@pytest.mark.parametrize(
    "change",
    [
        {"text_hash": "0"},
        {"note_id": "other"},
        {"marks": [[3, 70, "p O a"]]},
        {"marks": [[3.0, 7, "p O a"]]},
        {"marks": [[3, 7, None]]},
        {"header": {"corpus": "tiny", "note": 2019}},
        {"header": {"corpus": "x" * 5000}},
        {"header": []},
    ],
)
def test_offsets_refuse_a_bad_record(refusal, record, change):
    assert "labels.jsonl, line 1" in refusal({"labels.jsonl": json.dumps(record | change)})
