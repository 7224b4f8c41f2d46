"""As far as can be done without the service: the job is staged to the emulator as a template."""

import io
import json
import tarfile
import zipfile

import apache_beam as beam
import pytest
from apache_beam.portability.api import beam_runner_api_pb2 as proto
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.transforms.environments import EmbeddedPythonEnvironment

from tests.cluster.conftest import without_sources

MODEL = "clintemp/models/shipped/model.json"
IMAGE = "localhost/clintemp:1"


@pytest.fixture
def stage(job, bucket):
    notes = bucket.put("in/notes.csv", job.input.read_bytes())
    usual = {
        "runner": "DataflowRunner",
        "project": "a-hospital",
        "region": "europe-west2",
        "temp_location": f"{bucket.url}/temp",
        "staging_location": f"{bucket.url}/staged",
        "template_location": f"{bucket.url}/job.json",
        "job_name": "timelines",
        "sdk_container_image": IMAGE,
        "output": f"{bucket.url}/out",
    }

    def run(**changes):
        options = usual | changes
        output = options.pop("output")
        arguments = [f"--{name}={value}" for name, value in options.items() if value]
        return job.run(*arguments, inputs=[notes], output=output)

    return run


def staged(bucket, ending):
    (name,) = (name for name in bucket.names("staged/") if name.endswith(ending))
    return bucket.get(name)


def test_the_staged_job_names_the_image_and_gives_the_local_rows_when_run(job, bucket, stage, capfd):
    assert stage() == 0
    assert "It has not run" in capfd.readouterr().out
    assert "out/run.json" not in bucket.names()
    request, graph = bucket.get("job.json"), staged(bucket, "pipeline.pb")
    assert IMAGE in request.decode() and "JOB_TYPE_BATCH" in str(json.loads(request)["type"])
    assert len(request) + len(graph) < 1_000_000, "Dataflow takes a request of up to 20 MB"
    assert b"Zebulon" not in request + graph

    pipeline = proto.Pipeline.FromString(graph)
    for environment in pipeline.components.environments.values():
        assert proto.DockerPayload.FromString(environment.payload).container_image == IMAGE
        environment.CopyFrom(EmbeddedPythonEnvironment.default().to_runner_api(None))
    FnApiRunner().run_via_runner_api(pipeline, beam.options.pipeline_options.PipelineOptions([]))
    assert without_sources(job.tables(bucket.fetch("out", job.folder))) == without_sources(job.afresh())


def test_a_wheel_takes_the_model_to_the_workers(bucket, stage, installed):
    (wheel,) = installed.source.glob("dist/*.whl")
    assert stage(sdk_container_image=None, extra_package=wheel) == 0
    assert MODEL in zipfile.ZipFile(io.BytesIO(staged(bucket, ".whl"))).namelist()
    assert wheel.name in bucket.get("job.json").decode()


def test_setup_py_takes_the_model_to_the_workers_and_nothing_else_of_the_checkout(bucket, stage, installed):
    assert stage(sdk_container_image=None, setup_file=installed.source / "setup.py") == 0
    with tarfile.open(fileobj=io.BytesIO(staged(bucket, "workflow.tar.gz"))) as package:
        names = [name.partition("/")[2] for name in package.getnames()]
    assert MODEL in names and not any(name.startswith(("data/", "examples/")) for name in names)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"project": None, "region": None}, "give --project, --region."),
        ({"temp_location": None, "staging_location": None}, "give --temp_location."),
        ({"temp_location": "/tmp/beam", "staging_location": None}, "gs://BUCKET/FOLDER"),
        ({"temp_location": "gs://NOT A BUCKET/x", "staging_location": None}, "gs://BUCKET/FOLDER"),
        ({"sdk_container_image": None}, "give --sdk_container_image"),
        ({"output": "timelines"}, "can't see timelines"),
        ({"model": "ours"}, "can't see ours"),
        ({"job_name": "Our Job"}, "job_name"),
        ({"dry_run": "true"}, "--dry_run"),
    ],
)
def test_a_mistake_is_one_line_and_creates_nothing(emulator, bucket, stage, refusal, changes, cause):
    buckets = len(list(emulator.list_buckets()))
    assert cause in refusal(stage(**changes))
    assert bucket.names() == ["in/notes.csv"] and len(list(emulator.list_buckets())) == buckets
