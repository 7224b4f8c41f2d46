import gzip
import io
import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clintemp.core.schemas import TABLES
from clintemp.models.model import SHIPPED
from pipelines.cli import main
from tests.cluster.conftest import without_sources
from transforms import storage

SITE = {
    "stays.csv": "patient_id,encounter_id,admission_date,discharge_date\nmrn-1,stay-1,2021-01-06,2021-01-09\n",
    "headings.csv": "heading,section\nOur plan,plan\n",
    "terms.csv": "term,concept,kind\nrash,exanthem,problem\n",
    "umls/META/MRCONSO.RRF": "C0000001|ENG|P|L1|PF|S1|Y|A1||||MTH|PN|1|Pneumonia|0|N||\n",
    "umls/META/MRSTY.RRF": "C0000001|T047|B2.2.1.2.1|Disease or Syndrome|AT1||\n",
}


@pytest.fixture
def where(job, bucket):
    return {"inputs": [bucket.put("in/notes.csv", job.input.read_bytes())], "output": f"{bucket.url}/out"}


def stored(job, bucket, name="out"):
    folder = bucket.fetch(name, job.folder / os.urandom(4).hex())
    assert (
        len(bucket.names(f"{name}/"))
        == len(TABLES) * json.loads(bucket.get(f"{name}/run.json"))["partitions"] + 1
    )
    return without_sources(job.tables(folder))


@pytest.mark.parametrize("vocabulary", ["terms.csv", "umls"])
def test_every_input_may_be_a_url_and_the_rows_are_a_local_runs(job, bucket, where, vocabulary):
    files = {name: text.encode() for name, text in SITE.items()}
    files |= {f"model/{file.name}": file.read_bytes() for file in SHIPPED.iterdir()}
    for name, content in files.items():
        bucket.put(name, content)
        with storage.create(f"{job.folder}/{name}") as file:
            file.write(content)
    given = {
        "encounters": "stays.csv",
        "headings": "headings.csv",
        "vocabulary": vocabulary,
        "model": "model",
    }

    assert job.run(*(f"--{option}={bucket.url}/{name}" for option, name in given.items()), **where) == 0
    expected = job.afresh(*(f"--{option}={job.folder}/{name}" for option, name in given.items()))
    assert stored(job, bucket) == without_sources(expected)
    assert any(row["discharge_date"] for row in expected["notes"])
    assert any(row["concept"] == "exanthem" or row["code"] == "C0000001" for row in expected["events"])


@pytest.mark.parametrize("pattern", ["", "/", "/in[1]", "/in*", "/in*/*", "/in*/**/*.*", "/**"])
def test_a_bucket_folder_or_glob_misses_no_note(job, bucket, pattern):
    parquet = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(job.records[:1]), parquet)
    bucket.put("in[1]/a.parquet", parquet.getvalue())
    bucket.put("in[1]/deep/er/b.jsonl.gz", gzip.compress(json.dumps(job.records[1]).encode()))
    bucket.put("in[1]/deep/c *.jsonl", json.dumps(job.records[2]))
    assert job.run(inputs=[bucket.url + pattern]) == 0
    assert sorted(row["note_id"] for row in job.tables()["texts"]) == ["000", "001", "002"]


def test_a_file_larger_than_one_request_is_read_whole(bucket):
    content = os.urandom(3_000_000)
    with storage.open_file(bucket.put("large", content)) as file:
        assert file.read(10) == content[:10]
        file.seek(-1_500_000, os.SEEK_END)
        assert (file.read(), file.tell()) == (content[1_500_000:], len(content))


def test_an_update_annotates_only_what_changed(job, bucket, where, annotated, monkeypatch, capfd):
    where["output"] = f"{bucket.url}/out[1]"
    bucket.put("out1/run.json", "another's")
    with monkeypatch.context() as patch:
        patch.setattr("transforms.partition.PARTITION_BYTES", 3000)
        assert job.run("--incremental", **where) == 0
    assert job.run(**where) == 0 and "already holds" in capfd.readouterr().out

    job.records[5]["text"] = job.records[5]["text"].replace("visit", "check")
    job.save()
    bucket.put("in/notes.csv", job.input.read_bytes())
    annotated.clear()
    assert job.run("--incremental", **where) == 0
    assert annotated == ["005"]
    assert stored(job, bucket, "out[1]") == without_sources(job.afresh())
    assert bucket.get("out1/run.json") == b"another's"


@pytest.mark.parametrize("step", ["/parts/1.json", "/events/part-00001.parquet", "/run.json"])
def test_a_move_cut_short_between_copy_and_delete_is_resumed(
    job, bucket, where, small_partitions, annotated, monkeypatch, refusal, step
):
    from google.api_core.exceptions import ServiceUnavailable

    move = storage.move

    def cut_short(source, target):
        if not target.endswith(step):
            return move(source, target)
        with storage.create(target) as copy, storage.open_file(source) as original:
            copy.write(original.read())
        with storage._access(source):
            raise ServiceUnavailable(f"{source} mrn-1")

    with monkeypatch.context() as patch:
        patch.setattr(storage, "move", cut_short)
        assert "HTTP 503" in refusal(job.run(**where))
    assert ("out/run.json" in bucket.names()) == (step == "/run.json")
    annotated.clear()
    assert job.run(**where) == 0
    assert len(annotated) < len(job.records)
    assert stored(job, bucket) == without_sources(job.afresh())


def test_a_wrong_url_is_one_line(job, bucket, where, refusal):
    assert "No file matches" in refusal(job.run(inputs=[f"{bucket.url}/absent.csv"]))
    assert "HTTP 404" in refusal(job.run(inputs=["gs://absent/notes.csv"]))
    assert "bucket's name" in refusal(job.run(inputs=["gs://*/notes.csv"]))
    assert "Can't write to gs://absent/out (HTTP 404" in refusal(job.run(output="gs://absent/out"))
    assert f"Can't read {bucket.url}/absent.csv" in refusal(job.run(f"--vocabulary={bucket.url}/absent.csv"))
    assert f"{bucket.url}/in has no readable model.json" in refusal(job.run(f"--model={bucket.url}/in"))
    assert "not a finished run" in refusal(main(["view", where["output"], "--patient", "mrn-1"]))
    assert bucket.names() == ["in/notes.csv"]


def test_view_query_and_export_read_the_run_where_it_is(job, bucket, where, capfd):
    assert job.run(**where) == 0

    def use(run, folder):
        folder.mkdir()
        capfd.readouterr()
        assert main(["view", run, "--patient", "mrn-1"]) == 0
        assert main(["query", run, "pneumonia", "--output", f"{folder}/answer.csv"]) == 0
        said = capfd.readouterr().out
        for form in ("omop", "meds"):
            assert main(["export", form, run, "--output", f"{folder}/{form}"]) == 0
        return said, {
            file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()
        }

    said, files = use(where["output"], job.folder / "remote")
    assert (said, files) == use(str(bucket.fetch("out", job.folder)), job.folder / "local")
    assert "certain" in said and len(files) > 3


def test_two_local_workers_write_to_a_bucket(job, bucket, where, installed):
    installed.run("image", "clintemp", *job.arguments("--workers=2", **where), cwd=job.folder)
    assert stored(job, bucket) == without_sources(job.afresh())
