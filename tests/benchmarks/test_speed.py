import os

import pytest

from benchmarks.speed import library, notes, report
from benchmarks.speed.bench import RATE, Bench, PartError
from benchmarks.speed.peers import ctakes
from clintemp import Note
from clintemp.core.labels import Relation
from clintemp.labelled.notes import LabelledNote


def test_reused_text_has_new_rare_words_and_years():
    text = "pain " * 30 + "and sarcoidosis since 2019"
    rows = notes.archive([text], 40).to_pylist()
    assert rows[0]["text"] == text
    assert {row["patient_id"] for row in rows} == {"p0", "p1"}
    assert [len({row["text"].split()[at] for row in rows}) for at in (0, -3, -1)] == [1, 40, 40]


def test_a_command_that_fails_gives_no_figure(tmp_path):
    with pytest.raises(PartError, match="ended with 1"):
        Bench(tmp_path, 0.01).time("false")


def test_the_page_shows_hits_misses_and_gaps(tmp_path):
    report.save(tmp_path, "library", {"Fresh text": {RATE: 125_000.0}})
    report.save(tmp_path, "medspacy", {"medspaCy": {RATE: 25_000.0}})
    page = tmp_path / "page.md"
    page.write_text("Above\n<!-- figures: x -->\nstale\n<!-- end of figures -->\nBelow\n")
    report.rewrite(page, report.load(tmp_path))
    text = " ".join(page.read_text().split())
    for expected in ("125,000 words/s | yes", "5.00× | **no**", "not measured", "11.1 hours | 23.1 days"):
        assert expected in text
    assert text.startswith("Above") and text.endswith("Below") and "stale" not in text


def test_ctakes_rows_become_labels():
    lines = ["seconds 0.1", "event e:3:8 NEG BEFORE", "time t:9:14", "link t:9:14 CONTAINS e:3:8"]
    found = ctakes.as_labels(LabelledNote(Note("No fever today."), [], [], []), [x.split() for x in lines])
    assert found.events[0][:3] == (3, 8, {"polarity": 1, "doc_time_rel": 0})
    assert found.links == [(1, Relation.CONTAINS, 0)]


@pytest.mark.skipif(not os.environ.get("CLINTEMP_CORPORA"), reason="needs the outside corpora")
def test_the_library_part_times_every_stage(tmp_path):
    table = library.measure(Bench(tmp_path, 0.002))
    assert table["Fresh text"]["Words"] == table["Reused text, straight after"]["Words"] > 0
    assert {f"Stage: {stage}" for stage in library.STAGES.values()} <= set(table)
