"""What is refused before a cluster is reached. Jobs that reach one are in tests/cluster."""

import apache_beam as beam
import pytest

from clintemp import InputError
from clintemp.reading import ReadOptions, References
from clintemp.store.manifest import Tolerance, describe_job
from pipelines.job import build_job
from transforms import settings
from transforms.read import Archive, File
from transforms.settings import AnnotatorSettings
from transforms.staging import Staging

FLINK = ["--runner=FlinkRunner", "--flink_master=localhost:1"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([*FLINK, "--flink_version=1.20"], "download org.apache.beam:beam-runners-flink-1.20-job-server:2."),
        ([*FLINK, "--flink_job_server_jar=absent.jar"], "give --flink_job_server_jar"),
        ([*FLINK, f"--flink_job_server_jar={__file__}"], "image has no clintemp: give --environment_config"),
        ([*FLINK, f"--flink_job_server_jar={__file__}", "--extra_package=absent.whl"], "absent.whl is not"),
        ([*FLINK, f"--flink_job_server_jar={__file__}", "--environment_type=PROCESS"], "process_command"),
        (["--runner=SparkRunner"], "give --spark_job_server_jar"),
        (["--runner=PrismRunner"], "give --prism_location"),
        (["--runner=PortableRunner"], "give --job_endpoint"),
        (["--runner=Flnik"], "Flnik"),
        (["--dry_run=true"], "--template_location"),
        (["--template_location=job.json"], "is for Dataflow"),
        (["--update"], "--incremental"),
        (["--model=nowhere://bucket/model"], "can't open nowhere://"),
    ],
)
def test_a_job_that_could_not_run_is_refused_with_nothing_written(job, refusal, options, cause):
    assert cause in refusal(job.run(*options))
    assert not job.output.exists()


def test_a_worker_with_other_terms_refuses_to_annotate(job):
    terms = job.folder / "headings.csv"
    terms.write_text("heading,section\nOur plan,plan\n")
    launchers = AnnotatorSettings.of(headings=terms)
    settings._loaded.clear()
    terms.write_text("heading,section\nTheir plan,plan\n")
    with pytest.raises(InputError, match="differ from the launcher's"):
        launchers.load()


def test_the_job_graph_does_not_grow_with_the_archive(tmp_path):
    annotator = AnnotatorSettings.of()
    job = describe_job(annotator.model_hash, {"text": True}, {})

    def graph(count):
        files = [File(f"/notes/mrn-{number}.txt", "notes", None, 3000, 0.0) for number in range(count)]
        staging = Staging(str(tmp_path / f"{count:06d}"), "job")
        pipeline = beam.Pipeline("BundleBasedDirectRunner")
        build_job(
            pipeline,
            Archive(files, ReadOptions(), 0, References(), {}),
            annotator,
            staging,
            job,
            None,
            1,
            Tolerance(),
        )
        return pipeline.to_runner_api().SerializeToString()

    small, large = graph(1), graph(50_000)
    assert len(large) < 1.05 * len(small) < 200_000
