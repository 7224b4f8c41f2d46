"""Against servers on loopback, with an environment in which no client looks anywhere else."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import boto3
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from moto.server import ThreadedMotoServer

from pipelines.cli import main

_TIME = "Mon, 25 Mar 2024 09:30:00 GMT"


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)


@pytest.fixture
def s3(monkeypatch, _only_loopback):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "test")
    # Beam makes a session for each request, and each would take a tenth of a second to load.
    session = boto3.session.Session()
    monkeypatch.setattr(boto3.session, "Session", lambda: session)
    bucket = session.resource("s3", region_name="us-east-1").create_bucket(Bucket="hospital")
    yield bucket
    bucket.objects.delete()
    server.stop()


class Blobs(BaseHTTPRequestHandler):
    """The three requests of Azure's Blob service that reading needs, for one container."""

    def do_GET(self):
        url = urlsplit(self.path)
        name = unquote(url.path).removeprefix("/account/hospital/")
        if "comp=list" in url.query:
            prefix = parse_qs(url.query).get("prefix", [""])[0]
            listed = "".join(
                f"<Blob><Name>{name}</Name><Properties><Last-Modified>{_TIME}</Last-Modified>"
                f"<Content-Length>{len(content)}</Content-Length><BlobType>BlockBlob</BlobType></Properties></Blob>"
                for name, content in self.server.blobs.items()
                if name.startswith(prefix)
            )
            return self.answer(
                200, f"<EnumerationResults><Blobs>{listed}</Blobs></EnumerationResults>".encode()
            )
        if (content := self.server.blobs.get(name)) is None:
            return self.answer(404, b"", {"x-ms-error-code": "BlobNotFound"})
        if self.command == "HEAD":
            return self.answer(200, content)
        first, last = map(int, self.headers["x-ms-range"].removeprefix("bytes=").split("-"))
        return self.answer(
            206, content[first : last + 1], {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
        )

    def do_HEAD(self):
        self.do_GET()

    def answer(self, status, body, headers=()):
        self.send_response(status)
        usual = {
            "Content-Length": len(body),
            "Content-Type": "application/xml",
            "x-ms-blob-type": "BlockBlob",
        }
        for name, value in (usual | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def azure(monkeypatch, _only_loopback):
    with ThreadingHTTPServer(("127.0.0.1", 0), Blobs) as server:
        server.blobs = {}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        endpoint = f"http://127.0.0.1:{server.server_port}/account"
        monkeypatch.setenv(
            "AZURE_STORAGE_CONNECTION_STRING",
            f"AccountName=account;AccountKey=dGVzdA==;BlobEndpoint={endpoint}",
        )
        yield server.blobs
        server.shutdown()


def test_a_delta_table_on_s3_gives_a_run_on_s3(job, s3, capfd):
    lake = job.folder / "lake"
    write_deltalake(lake, pa.Table.from_pylist(job.records))
    DeltaTable(lake).delete("patient_id = 'mrn-1'")
    for file in filter(lambda path: path.is_file(), lake.rglob("*")):
        s3.put_object(Key=f"notes/{file.relative_to(lake)}", Body=file.read_bytes())
    where = {"inputs": ["s3://hospital/notes"], "output": "s3://hospital/out[1]"}
    assert job.run("--workers=2", **where) == 0
    capfd.readouterr()
    assert main(["view", where["output"], "--patient=mrn-2"]) == 0 and "mrn-2" in capfd.readouterr().out
    for stored in s3.objects.filter(Prefix="out[1]/"):
        copy = job.output / stored.key.removeprefix("out[1]/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(stored.get()["Body"].read())
    assert not list(job.output.glob(".*"))
    texts = {row["text"] for row in job.tables()["texts"]}
    assert texts == {row["text"] for row in job.records if row["patient_id"] != "mrn-1"}


def test_a_bad_s3_url_or_no_credentials_is_one_line(job, s3, refusal, monkeypatch, caplog):
    caplog.set_level("ERROR", "werkzeug")
    assert "No file matches" in refusal(job.run(inputs=["s3://hospital/absent"]))
    with monkeypatch.context() as patch:
        patch.setattr(boto3.session, "Session", boto3.Session)
        patch.delenv("AWS_ACCESS_KEY_ID")
        patch.delenv("AWS_SECRET_ACCESS_KEY")
        assert "NoCredentialsError" in refusal(job.run(inputs=["s3://hospital/notes"]))


@pytest.mark.parametrize("given", ["", "/in", "/in/*.csv"])
def test_azure_is_read(job, finished, azure, given):
    # The first is how a Data Lake account lists a folder.
    azure |= {"in": b"", "in/notes.csv": job.input.read_bytes()}
    assert job.run(inputs=[f"azfs://account/hospital{given}"]) == 0
    assert job.tables()["events"] == finished.tables()["events"]


def test_an_azure_url_that_beam_would_get_wrong_is_refused(job, azure, refusal):
    assert "not the connection's account" in refusal(job.run(inputs=["azfs://other/hospital/in"]))
    assert "only be read" in refusal(job.run(output="azfs://account/hospital/out"))
    assert "azfs://ACCOUNT/CONTAINER" in refusal(job.run(inputs=["abfss://hospital@account.invalid/in"]))
