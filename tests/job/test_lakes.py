import json
import shutil
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from clintemp import InputError
from clintemp.reading import Containers, ReadOptions, read_records
from transforms.read import Archive

DAY = date(2024, 3, 9)
NOTES = pa.table(
    {
        "note_id": ["a", "b", "c"],
        "patient_id": ["007", "mrn 1/é%", "mrn-2"],
        "note_date": [DAY, None, DAY],
        "text": ["Gout.", "Asthma.", "Zebulon has HIV."],
    }
)
KEPT = [("a", "007", DAY, "Gout."), ("b", "mrn 1/é%", None, "Asthma.")]


def read(*inputs, ignore=()):
    archive = Archive.find(list(map(str, inputs)), [], ReadOptions(), "/out", ignore)
    rows = []
    with Containers(lambda path: open(path, "rb")) as containers:  # noqa: PTH123
        for path, _, given, *_ in archive.files:
            with containers.open(path) as file:
                for batch in read_records(file, path, archive.options, given):
                    rows += [tuple(row.values()) for row in batch.select(NOTES.column_names).to_pylist()]
    return sorted(rows)


def delta(folder, **options):
    """With one note corrected and one deleted."""
    write_deltalake(
        folder, NOTES.set_column(3, "text", [["Stroke.", *NOTES["text"].to_pylist()[1:]]]), **options
    )
    table = DeltaTable(folder)
    table.update(new_values={"text": "Gout."}, predicate="note_id = 'a'")
    table.delete("note_id = 'c'")
    return table


@pytest.mark.parametrize("columns", [["note_date"], ["patient_id", "note_date"]])
def test_a_hive_partition_is_a_column(tmp_path, columns):
    pq.write_to_dataset(NOTES[:2], tmp_path, partition_cols=columns)
    assert read(tmp_path) == read(tmp_path / "**/*.parquet") == KEPT


def test_the_better_name_wins_and_a_text_stays_a_note(tmp_path):
    folder = tmp_path / "id=9/mrn=7/date=2020-01-01"
    folder.mkdir(parents=True)
    pq.write_table(NOTES[:2], folder / "n.parquet")
    (folder / "x.txt").write_text("Gout.")
    assert read(folder) == [*KEPT, ("x", "x", None, "Gout.")]
    pq.write_to_dataset(NOTES[:2].append_column("patient", [["Smith"] * 2]), tmp_path / "t", ["patient_id"])
    assert read(tmp_path / "t") == KEPT


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"partition_by": ["patient_id", "note_date"]},
        {"configuration": {"delta.enableChangeDataFeed": "true"}},
        {"configuration": {"delta.enableDeletionVectors": "true"}},
    ],
)
def test_only_a_delta_tables_live_rows_are_read_however_it_is_named(tmp_path, options):
    table = delta(tmp_path / "lake/notes", **options)
    assert read(tmp_path / "lake") == read(tmp_path / "lake/notes/**/*.parquet") == KEPT
    assert read(tmp_path / "lake/notes/*") == read(tmp_path / "lake", ignore=["_delta_log/*"]) == KEPT
    table.create_checkpoint()
    (tmp_path / f"lake/notes/_delta_log/{0:020}.json").unlink()
    assert read(shutil.make_archive(tmp_path / "lake", "zip", tmp_path / "lake")) == KEPT


def test_a_delete_leaves_an_incremental_run(job):
    job.input = job.folder / "notes"
    write_deltalake(job.input, NOTES)
    assert job.run() == 0
    DeltaTable(job.input).delete("note_id = 'c'")
    assert job.run("--incremental") == 0
    assert [row["note_id"] for row in job.tables()["notes"]] == ["a", "b"]


def test_a_delta_table_that_cant_be_read_rightly_is_refused(tmp_path):
    def refusal(name):
        with pytest.raises(InputError) as raised:
            read(tmp_path / name)
        return str(raised.value)

    write_deltalake(tmp_path / "mapped", NOTES, configuration={"delta.columnMapping.mode": "name"})
    assert "column mapping" in refusal("mapped")

    write_deltalake(tmp_path / "vectors", NOTES, configuration={"delta.enableDeletionVectors": "true"})
    log = tmp_path / f"vectors/_delta_log/{0:020}.json"
    actions = [json.loads(line) for line in log.read_text().splitlines()]
    vector = {
        "storageType": "u",
        "pathOrInlineDv": "a" * 20,
        "offset": 1,
        "sizeInBytes": 34,
        "cardinality": 1,
    }
    next(action["add"] for action in actions if "add" in action)["deletionVector"] = vector
    log.write_text("\n".join(map(json.dumps, actions)))
    assert "deletion vectors" in refusal("vectors")

    for file in delta(tmp_path / "partial").file_uris():
        (tmp_path / file).unlink()
    assert "lacks files" in refusal("partial")
    (tmp_path / f"partial/_delta_log/{0:020}.json").unlink()
    assert "damaged, incomplete" in refusal("partial")


@pytest.mark.parametrize("given", ["", "t/**/*.parquet"])
@pytest.mark.parametrize(
    ("kind", "log", "data"),
    [("Iceberg", "metadata/v1.metadata.json", "data/day=1"), ("Hudi", ".hoodie/hoodie.properties", "day=1")],
)
def test_other_table_formats_are_refused(tmp_path, kind, log, data, given):
    for folder in (log.partition("/")[0], data):
        (tmp_path / "t" / folder).mkdir(parents=True)
    (tmp_path / "t" / log).write_text("{}")
    for file in (f"t/{data}/0.parquet", "n.parquet"):
        pq.write_table(NOTES[:2], tmp_path / file)
    with pytest.raises(InputError, match=kind):
        read(tmp_path / given)
    assert read(tmp_path, ignore=["t/*"]) == KEPT
