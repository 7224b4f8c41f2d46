from datetime import date

import clintemp
from clintemp.timeline.build import build_timelines


def test_a_sites_term_makes_an_entry_however_vague_it_looks(tmp_path):
    (tmp_path / "terms.csv").write_text("concept,kind\nwindowing,treatment\n")
    notes = [clintemp.Note("He had windowing.", date(2020, 6, 15), "n", "p")]
    timelines = build_timelines(clintemp.load(vocabulary=tmp_path / "terms.csv").annotate_batch(notes))
    assert timelines.timeline["concept"].to_pylist() == ["windowing"]
