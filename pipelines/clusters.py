"""Refuses at once a job that a cluster could not run, or that Beam would fetch or create something for."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from apache_beam import __version__ as beam_version
from apache_beam.options.pipeline_options import GoogleCloudOptions, PipelineOptions
from apache_beam.options.pipeline_options_validator import PipelineOptionsValidator

from clintemp import InputError
from pipelines.runners import is_local, open_pipeline, runner_name
from transforms import storage
from transforms.object_store import check_google_cloud

_DOWNLOADS = {
    "flink": ("flink_job_server_jar", "org.apache.beam:beam-runners-flink-{flink_version}-job-server:{beam}"),
    "spark": ("spark_job_server_jar", "org.apache.beam:beam-runners-spark-{spark_version}-job-server:{beam}"),
    "prism": ("prism_location", "Prism {beam}"),
}
"""What Beam fetches for a runner, unless this option names a copy."""
_PACKAGE_OPTIONS = ("setup_file", "extra_packages", "requirements_file", "environment_options")


def check_cluster(options: PipelineOptions, paths: Iterable[str | None]) -> None:
    """`paths` are all that the workers will open."""
    if is_local(options):
        return
    runner, given = runner_name(options), options.get_all_options()
    if runner == "dataflow":
        _check_dataflow(options, given, paths)
    elif not given["job_endpoint"]:
        _check_job_server(runner, given)
    image = "sdk_container_image" if runner == "dataflow" else "environment_config"
    if _uses_containers(runner, given) and not any(given[name] for name in (image, *_PACKAGE_OPTIONS)):
        raise InputError(
            f"Beam's own worker image has no clintemp: give --{image} with an image built from clintemp's "
            "Dockerfile, or --extra_package with its wheel."
        )
    for file in filter(None, [given["setup_file"], *(given["extra_packages"] or [])]):
        if not storage.is_file(file):
            raise InputError(f"{file} is not there to send to the workers: check the path.")
    # Beam checks its own options as a pipeline is made.
    with open_pipeline(options, 1):
        pass


def _check_dataflow(options: PipelineOptions, given: dict[str, Any], paths: Iterable[str | None]) -> None:
    check_google_cloud("DataflowRunner")
    if missing := [f"--{name}" for name in ("project", "region", "temp_location") if not given[name]]:
        raise InputError(f"DataflowRunner needs more options: give {', '.join(missing)}.")
    # Beam would pass over any other, and create a bucket of its own.
    if PipelineOptionsValidator(options, None).validate_gcs_path(
        options.view_as(GoogleCloudOptions), "temp_location"
    ):
        raise InputError("--temp_location is not a folder in Cloud Storage: give gs://BUCKET/FOLDER.")
    for path in paths:
        if path and storage.is_local(path):
            raise InputError(f"Dataflow's workers can't see {path}: give a gs:// URL.")


def _check_job_server(runner: str, given: dict[str, Any]) -> None:
    if runner == "portable":
        raise InputError("PortableRunner needs a job server: give --job_endpoint HOST:PORT.")
    if runner in _DOWNLOADS:
        option, download = _DOWNLOADS[runner]
        if not (given[option] and Path(given[option]).is_file()):
            raise InputError(
                f"clintemp does not let Beam download {download.format(beam=beam_version, **given)}: "
                f"give --{option} with the path of a copy, or --job_endpoint."
            )


def _uses_containers(runner: str, given: dict[str, Any]) -> bool:
    if runner == "dataflow":
        return True
    if given["environment_type"]:
        return given["environment_type"] == "DOCKER"
    return runner == "portable" or (runner == "flink" and given["flink_master"] not in ("[auto]", "[local]"))
