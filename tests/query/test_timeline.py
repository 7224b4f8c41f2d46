import subprocess
import sys
from dataclasses import replace
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import clintemp
from clintemp import InputError
from clintemp.core.schemas import PRECEDENCE, TIMELINE


@pytest.mark.parametrize("patient", ["p1", "p2", "p3"])
def test_a_timeline_holds_the_patients_rows_of_every_table(demo, demo_folder, patient):
    timeline = demo.timeline(patient)
    for table in demo.manifest["tables"]:
        stored = [
            row for row in pq.read_table(demo_folder / table).to_pylist() if row["patient_id"] == patient
        ]
        assert getattr(timeline, table.replace("timeline", "entries")).to_pylist() == stored
    assert patient not in repr(timeline)


def test_reading_a_patient_imports_nothing_heavy(demo_folder):
    code = (
        "import sys, clintemp, pipelines.cli; clintemp.open_run(sys.argv[1]).timeline('p1');"
        "sys.exit(str({'spacy', 'apache_beam', 'pandas', 'duckdb'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code, demo_folder], capture_output=True).stderr == b"set()\n"


def test_relate_by_bounds_and_by_precedence(demo):
    starts = {"a": (1, 1), "b": (2, 9), "c": (2, 9), "d": (2, 9), "e": (1, 5)}
    entries = [
        {"entry_id": name, "concept": name}
        | {"start_earliest": date(2020, 1, first), "start_latest": date(2020, 1, last)}
        for name, (first, last) in starts.items()
    ]
    steps = [{"before_id": "b", "after_id": "c"}, {"before_id": "c", "after_id": "d"}]
    timeline = replace(
        demo.timeline("p1"),
        entries=pa.Table.from_pylist([*entries, {"entry_id": "undated"}], TIMELINE),
        precedence=pa.Table.from_pylist(steps, PRECEDENCE),
    )
    by_bounds, by_path = timeline.relate(entries[0], "b"), timeline.relate("d", "b")
    assert (by_bounds.order, by_bounds.basis) == ("before", "bounds") and "2020-01-02" in by_bounds.evidence
    assert (by_path.order, by_path.basis, by_path.path) == ("after", "precedence", ("b", "c", "d"))
    for pair in (("a", "e"), ("b", "b"), ("undated", "a")):
        assert timeline.relate(*pair).order == "unknown"
    with pytest.raises(InputError, match="no such entry"):
        timeline.relate("a", "z")


def test_faults_name_the_cause_and_not_the_patient(demo, tmp_path):
    with pytest.raises(InputError, match="no such patient") as error:
        demo.timeline("mrn-42")
    assert "mrn-42" not in str(error.value)
    with pytest.raises(InputError, match="not a finished run"):
        clintemp.open_run(tmp_path)
