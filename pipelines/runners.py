"""Chooses the runner, and gives a pipeline on it."""

import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import apache_beam as beam
from apache_beam.options.pipeline_options import (
    DirectOptions,
    GoogleCloudOptions,
    PipelineOptions,
    StandardOptions,
    TestOptions,
    _BeamArgumentParser,
)
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from clintemp import InputError
from pipelines.commands.options import Parser, refuse_unknown
from pipelines.stores import use_stores
from pipelines.workers import worker_processes

_LOCAL = ("direct", "switchingdirect", "bundlebaseddirect", "fnapi")
_INPUT_A_WORKER = 2**17
"""Less than this, even compressed, is done before another process is of use."""
_MEMORY_A_WORKER = 1_500 * 2**20
_BYTES_A_REQUEST = 2**20
"""Beam fetches 16 MB from Cloud Storage at a time, but a partition needs only a slice of each spill."""


class _BeamParser(Parser, _BeamArgumentParser):
    """Beam's options need its parser's own methods."""


def parse_options(arguments: Sequence[str]) -> PipelineOptions:
    """Beam only warns of an option that it doesn't know, so a misspelt one would be dropped."""
    parser = _BeamParser(prog="clintemp run", allow_abbrev=False, add_help=False)
    for group in {str(group): group for group in PipelineOptions.__subclasses__()}.values():
        group._add_argparse_args(parser)
    refuse_unknown("run", parser.parse_known_args(arguments)[1])
    options = PipelineOptions(list(arguments))
    cloud = options.view_as(GoogleCloudOptions)
    if cloud.update:
        raise InputError("--update is Beam's option for streaming jobs: give --incremental to update a run.")
    if options.view_as(TestOptions).dry_run:
        raise InputError(
            "--dry_run reports success without checking a job: give --template_location to stage one."
        )
    if cloud.template_location and runner_name(options) != "dataflow":
        raise InputError(
            "--template_location is for Dataflow: give --runner DataflowRunner, or leave it out."
        )
    cloud.gcs_read_buffer_size_bytes = cloud.gcs_read_buffer_size_bytes or _BYTES_A_REQUEST
    use_stores(options)
    return options


def runner_name(options: PipelineOptions) -> str:
    """Beam takes FlinkRunner, flink and the class's whole path for the same one."""
    runner = options.view_as(StandardOptions).runner or "direct"
    return runner.rpartition(".")[2].lower().removesuffix("runner")


def is_local(options: PipelineOptions) -> bool:
    return runner_name(options) in _LOCAL


def count_workers(asked: int | None, options: PipelineOptions, input_bytes: int) -> int:
    """As many as were asked for, or else as the cores, the memory and the input can keep busy."""
    asked = asked or options.get_all_options(drop_default=True).get("direct_num_workers")
    if asked or not is_local(options):
        return asked or 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(min(cores, memory // _MEMORY_A_WORKER, input_bytes // _INPUT_A_WORKER), 1)


@contextmanager
def open_pipeline(options: PipelineOptions, workers: int) -> Iterator[beam.Pipeline]:
    """Run it before leaving."""
    with ExitStack() as stack:
        runner = None
        if is_local(options):
            # DirectRunner would download Prism, and Beam's other local modes listen on every interface.
            direct = options.view_as(DirectOptions)
            direct.direct_running_mode, direct.direct_num_workers = "in_memory", workers
            runner = FnApiRunner(
                stack.enter_context(worker_processes(workers, options)) if workers > 1 else None
            )
            stack.enter_context(_quiet(logging.getLogger("apache_beam")))
        try:
            pipeline = beam.Pipeline(runner, options)
        except (ValueError, ImportError) as error:
            raise InputError(" ".join(str(error).split())) from None
        stack.callback(shutil.rmtree, pipeline.local_tempdir, ignore_errors=True)
        yield pipeline


@contextmanager
def _quiet(logger: logging.Logger) -> Iterator[None]:
    """A failure is told in one line, not in a traceback from each layer of the runner."""
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
