import argparse
import gzip
import json
import stat

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from apache_beam.options.pipeline_options import PipelineOptions

import clintemp
from clintemp import InputError, Note
from clintemp.annotate.annotator import Annotator
from clintemp.core.schemas import TABLES
from clintemp.store import patients
from clintemp.store.layout import SLOTS, Run, first_slot, partition_of
from clintemp.timeline.build import build_timelines
from pipelines.commands import run as run_command
from transforms import settings


def test_the_rows_are_the_librarys(finished, annotator):
    records = sorted(finished.records, key=lambda record: (record["patient_id"], record["note_id"]))
    found = annotator.annotate_batch([Note.of(**record) for record in records])
    expected = {"times": found.times, "links": found.links} | vars(build_timelines(found))
    tables = finished.tables()
    assert tables["events"] and tables["timeline"]
    for name, rows in expected.items():
        assert sorted(tables[name], key=str) == sorted(rows.to_pylist(), key=str)
    assert [row["text"] for row in tables["texts"]] == [record["text"] for record in records]
    assert [row["note_id"] for row in tables["notes"]] == [record["note_id"] for record in records]


def test_duckdb_and_pandas_open_every_table_with_its_descriptions(finished):
    for name, schema in TABLES.items():
        rows = finished.manifest()["counts"]["rows"][name]
        assert duckdb.read_parquet(f"{finished.output}/{name}/*.parquet").shape == (rows, len(schema))
        assert pd.read_parquet(finished.output / name).shape == (rows, len(schema))
        assert pq.read_schema(finished.output / name / "part-00000.parquet").equals(
            schema, check_metadata=True
        )


def test_only_the_tables_and_the_manifest_are_left_and_only_for_their_owner(finished):
    assert {path.name for path in finished.output.iterdir()} == {*TABLES, "run.json"}
    for path in [finished.output, *finished.output.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
    manifest = json.dumps(finished.manifest())
    assert not any(secret in manifest for secret in ("mrn-", "Zebulon", "notes.csv"))


def test_partitions_spills_and_batches_change_no_row(job, monkeypatch, small_partitions):
    with monkeypatch.context() as plain:
        plain.setattr("transforms.partition.PARTITION_BYTES", 2**30)
        expected = job.afresh()
    monkeypatch.setattr("clintemp.reading.records._BATCH_ROWS", 5)
    monkeypatch.setattr("transforms.partition.SPILL_BYTES", 1000)
    monkeypatch.setattr("transforms.partition._SMALLEST_SHARE", 300)
    monkeypatch.setattr("transforms.partition.FAN_OUT", 2)
    monkeypatch.setattr("clintemp.store.patients._GROUP_CHARACTERS", 1)
    assert job.run() == 0
    assert job.tables() == expected
    run = Run.open(job.output)
    assert run.partitions > 2
    for name in TABLES:
        for number in range(run.partitions):
            ids = run.read(name, number)["patient_id"].to_pylist()
            assert ids == sorted(ids)
            assert {partition_of(patient, run.partitions) for patient in ids} <= {number}
        wanted = [row for row in expected[name] if row["patient_id"] == "mrn-3"]
        assert run.read_patients(name, ["mrn-3"]).to_pylist() == wanted


@pytest.mark.parametrize("count", [1, 3, 7, 1000])
def test_each_slot_is_in_the_partition_that_reads_it(count):
    assert (first_slot(0, count), first_slot(count, count)) == (0, SLOTS)
    for partition in range(1, count):
        first = first_slot(partition, count)
        assert ((first - 1) * count // SLOTS, first * count // SLOTS) == (partition - 1, partition)


def test_every_record_is_accounted_for(job, capfd):
    first = job.records[0]
    job.records += [
        first,
        first | {"note_id": ""},
        first | {"patient_id": ""},
        first | {"note_id": "x", "text": ""},
    ]
    job.save()
    assert job.run() == 0
    counts, tables = job.manifest()["counts"], job.tables()
    assert [counts[name] for name in ("records", "ok", "skipped", "rejected", "patients")] == [
        28,
        24,
        1,
        3,
        8,
    ]
    assert counts["reasons"]["rejected"] == {"missing_note_id": 1, "missing_patient_id": 1, "missing_text": 1}
    assert counts["rows"] == {name: len(rows) for name, rows in tables.items()}
    assert sorted(row["source_row"] for row in tables["notes"]) == list(range(1, 29))
    assert sum(row["event_count"] for row in tables["notes"]) == counts["rows"]["events"]
    summary = capfd.readouterr().out
    assert "skipped   1 (1 duplicate)" in summary and str(job.output) in summary


def test_a_fault_rejects_only_its_note_or_patient_and_quotes_nothing(job, monkeypatch, capfd, caplog):
    annotate = Annotator.annotate_batch

    def fragile(self, notes):
        for note in notes:
            if note.note_id == "005":
                raise ValueError(note.text)
        return annotate(self, notes)

    def fragile_timelines(found, model):
        if "mrn-2" in found.notes["patient_id"].to_pylist():
            raise KeyError("mrn-2")
        return build_timelines(found, model)

    with monkeypatch.context() as patch:
        patch.setattr(Annotator, "annotate_batch", fragile)
        patch.setattr(patients, "build_timelines", fragile_timelines)
        assert job.run() == 0
    tables = job.tables()
    failed = {row["note_id"] for row in tables["notes"] if row["reason"] == "annotation_failed"}
    assert failed == {"005", "002", "010", "018"}
    said = "".join(capfd.readouterr()) + caplog.text
    assert "ValueError at" in said and "Zebulon" not in said and "mrn-" not in said
    job.records = [record for record in job.records if record["note_id"] not in failed]
    job.save()
    assert job.afresh() | {"notes": None} == tables | {"notes": None}


def test_any_other_fault_is_one_line_that_quotes_nothing(job, monkeypatch, refusal, caplog):
    def fault(records, _):
        raise ValueError(records.to_pylist())

    monkeypatch.setattr("transforms.build.settle", fault)
    assert "ValueError at" in refusal(job.run())
    assert "Zebulon" not in caplog.text


def test_most_records_rejected_fails_and_leaves_nothing(job, refusal):
    job.records[:13] = [record | {"text": ""} for record in job.records[:13]]
    job.save()
    assert "13 of 24 records were rejected (13 missing_text)" in refusal(job.run())
    assert job.files() == {}


def test_a_gzip_file_cut_short_fails_though_its_start_is_sound(job, refusal):
    # Large enough that a worker, not the launcher's check, comes to its end.
    job.records = job.make(12_000)
    job.save()
    packed = job.folder / "notes.csv.gz"
    packed.write_bytes(gzip.compress(job.input.read_bytes(), compresslevel=0)[:-200])
    assert "truncated" in refusal(job.run(inputs=[packed]))
    assert job.output.is_dir() and job.files() == {}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--encounters", "absent.csv"], "No file matches absent.csv"),
        (["--column", "text=BODY"], "BODY"),
        (["--model", "absent"], "model.json"),
        (["--vocabulary", "absent.csv"], "absent.csv"),
        (["--overwrit"], "no option --overwrit"),
        (["--job_nam=x"], "no option --job_nam:"),
        (["--no-text", "more.csv"], "give the options last"),
    ],
)
def test_a_mistake_stops_it_before_anything_is_written(job, refusal, options, cause):
    assert cause in refusal(job.run(*options))
    assert not job.output.exists()


def test_no_records_give_empty_tables_with_their_schemas(job):
    job.records = []
    job.save()
    assert job.run("--no-text") == 0
    assert not (job.output / "texts").exists()
    for name in TABLES.keys() - {"texts"}:
        assert pq.read_table(job.output / name).equals(TABLES[name].empty_table())
    with pytest.raises(InputError, match="--no-text"):
        Run.open(job.output).files("texts")


def test_each_file_is_read_once_and_the_output_never(job, monkeypatch):
    monkeypatch.setattr("transforms.read._TASK_FILES", 2)
    folder, elsewhere = job.folder / "in [1]", job.folder / "elsewhere"
    folder.mkdir()
    elsewhere.mkdir()
    (folder / "linked").symlink_to(elsewhere)
    (elsewhere / "loop").symlink_to(folder)
    pq.write_table(pa.Table.from_pylist(job.records[:8]), folder / "a.parquet")
    pd.DataFrame(job.records[8:16]).to_json(folder / "b.jsonl", orient="records", lines=True)
    pd.DataFrame(job.records[16:]).to_csv(elsewhere / "c.csv.gz", index=False)
    monkeypatch.chdir(folder)
    job.output = folder / "out"
    for options in ([], ["--overwrite"]):
        assert job.run(*options, inputs=[folder, "*.parquet", "./b.jsonl"]) == 0
        assert job.manifest()["counts"]["records"] == job.manifest()["counts"]["ok"] == 24


def test_the_model_is_loaded_once(job, monkeypatch, small_partitions):
    loads, load = [], clintemp.load
    monkeypatch.setattr(clintemp, "load", lambda *args, **kwargs: loads.append(1) or load(*args, **kwargs))
    settings._loaded.clear()
    assert job.run() == 0
    assert job.manifest()["partitions"] > 1 and len(loads) == 1


def test_readers_refuse_an_unfinished_or_newer_run(finished, tmp_path):
    with pytest.raises(InputError, match="not a finished run"):
        Run.open(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps(finished.manifest() | {"format_version": 99}))
    with pytest.raises(InputError, match="newer clintemp"):
        Run.open(tmp_path)


def test_the_fhir_sample_takes_its_stays_from_its_encounters(job, corpora):
    assert job.run("--workers", "1", inputs=[corpora / "fhir"]) == 0
    notes = Run.open(job.output).read("notes", 0).to_pylist()
    assert [row["status"] for row in notes] == ["ok"] * 1215
    assert [row["admission_source"] for row in notes].count("encounters") == 49


def test_unusable_rows_of_stays_are_counted(job, capsys):
    stays = job.folder / "stays.csv"
    rows = ["mrn-0,stay-0,2020-12-30", "mrn-1,stay-1,2020-12-30,extra", "mrn-2,stay-2", ",stay-3,2020-12-30"]
    stays.write_text("\n".join(["patient_id,encounter_id,admission_date", *rows]))
    assert job.run("--encounters", stays) == 0
    assert job.manifest()["counts"]["encounters_rejected"] == 3
    assert "3 rows rejected" in capsys.readouterr().out
    assert [row["admission_source"] for row in job.tables()["notes"]].count("encounters") == 1


def test_a_long_line_is_annotated_and_a_longer_one_rejected_whole(job):
    job.records[0]["text"] = "=" * 2_000_000 + " She had pneumonia."
    job.records[1]["text"] = "fever " * 400_000
    job.save()
    assert job.run("--workers", "1") == 0
    tables = job.tables()
    assert {row["note_id"]: row["reason"] for row in tables["notes"] if row["reason"]} == {"001": "too_large"}
    assert [row["start_char"] for row in tables["events"] if row["note_id"] == "000"][-1] == 2_000_009


def test_an_unclosed_quote_fails_without_quoting_the_note(job, refusal):
    job.input.write_text(
        job.input.read_text() + '99,mrn-1,2021-01-01,,"Zebulon\n100,mrn-2,2021-01-01,,fever\n'
    )
    assert "quote" in refusal(job.run()).replace(str(job.folder), "")


def test_our_options_hide_none_of_beams():
    ours = argparse.ArgumentParser(add_help=False)
    run_command.add_arguments(ours)
    beams = PipelineOptions([]).get_all_options()
    assert "update" in beams
    assert not {name.lstrip("-").replace("-", "_") for name in ours._option_string_actions} & beams.keys()


def test_stays_come_from_a_folder_and_a_file_named_for_both_keeps_its_notes(job):
    rows = pd.DataFrame(job.records)
    rows[:12].assign(admission_date="2020-12-30").to_csv(job.input, index=False)
    rows[12:].to_csv(job.folder / "more.csv", index=False)
    (job.folder / "stays").mkdir()
    (job.folder / "stays" / "_SUCCESS").touch()
    rows[12:][["patient_id", "encounter_id"]].assign(admission_date="2020-12-31").to_parquet(
        job.folder / "stays" / "0.parquet"
    )
    assert job.run("--encounters", job.folder / "stays", "--encounters", job.input, inputs=[job.folder]) == 0
    assert (
        sorted(row["admission_source"] for row in job.tables()["notes"])
        == ["encounters"] * 12 + ["input"] * 12
    )


def test_most_records_in_another_encoding_fails_and_names_the_option(job, refusal):
    job.input.write_bytes(job.input.read_text().replace("Seen", "Vu à").encode("cp1252"))
    assert "--encoding" in refusal(job.run())
