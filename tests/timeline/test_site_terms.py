from datetime import date

import pyarrow as pa

import clintemp
from clintemp.annotate.facts.drugs import is_drug
from clintemp.timeline.build import build_timelines


def test_a_sites_drug_is_known_by_its_name_or_its_broader_concept():
    concepts = ["Warfarin", "zebramycin", "XR-9", "XR-10", "Study drug 17", "gastric pacing", "drug rash"]
    broader = [None, None, "antibiotic", "drug", None, "surgery", None]
    assert is_drug(pa.array(concepts), pa.array(broader)).tolist() == [True] * 5 + [False] * 2


def test_a_sites_term_makes_an_entry_however_vague_it_looks(tmp_path):
    (tmp_path / "terms.csv").write_text("concept,kind\nwindowing,treatment\n")
    notes = [clintemp.Note("He had windowing.", date(2020, 6, 15), "n", "p")]
    timelines = build_timelines(clintemp.load(vocabulary=tmp_path / "terms.csv").annotate_batch(notes))
    assert timelines.timeline["concept"].to_pylist() == ["windowing"]
