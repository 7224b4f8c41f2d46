"""Checks everything that can be checked at once, then runs the job and confirms its output."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from typing import NamedTuple

from apache_beam.options.pipeline_options import GoogleCloudOptions, PipelineOptions

from clintemp import InputError
from clintemp.store.layout import Run
from clintemp.store.manifest import Tolerance, describe_job
from pipelines.job import build_job
from pipelines.progress import show_progress
from pipelines.runners import count_workers, is_local, open_pipeline
from transforms import storage
from transforms.commit import abandon
from transforms.destination import prepare_output
from transforms.failures import BadInputError, find_failure, os_reason, runner_reason
from transforms.queries import waiting_folder
from transforms.read import Archive
from transforms.settings import AnnotatorSettings
from transforms.staging import Staging


class Outcome(NamedTuple):
    run: Run
    is_new: bool


def launch(
    archive: Archive,
    output: str,
    settings: AnnotatorSettings,
    options: PipelineOptions,
    *,
    workers: int | None = None,
    text: bool = True,
    overwrite: bool = False,
    incremental: bool = False,
    max_rejected: float | None = None,
    allow_removal: bool = False,
) -> Outcome | None:
    """`output` is an absolute path or a URL. Gives None if the job was only staged, as a template."""
    with _only_writer(output), waiting_folder(output) as waiting:
        if archive.queries:
            with show_progress(is_local=True):
                archive = archive.fetch(waiting)
        inputs = archive.describe()
        job = describe_job(
            settings.model_hash, asdict(archive.options) | settings.describe() | {"text": text}, inputs
        )
        size = inputs["bytes"] + (archive.fetched.size if archive.fetched else 0)
        workers = count_workers(workers, options, size)
        staging, previous = prepare_output(output, job, overwrite=overwrite, incremental=incremental)
        if staging:
            reuse = previous if incremental else None
            tolerance = Tolerance(max_rejected, allow_removal, incremental)
            with (
                _telling_of_text(staging),
                _explained(staging, options),
                open_pipeline(options, workers) as pipeline,
            ):
                build_job(pipeline, archive, settings, staging, job, reuse, workers, tolerance)
                with show_progress(is_local(options)):
                    result = pipeline.run()
                    if options.view_as(GoogleCloudOptions).template_location:
                        return None
                    result.wait_until_finish()
            if staging.is_active():
                raise InputError(
                    f"The job ended, but {output} holds no finished run from it: give an --output that the "
                    "launcher and every worker share, such as a gs:// URL."
                )
        return Outcome(Run.open(output, storage.open_file), is_new=staging is not None)


@contextmanager
def _only_writer(output: str) -> Iterator[None]:
    """The system drops the lock when its processes end, however they do. Object stores have none."""
    with ExitStack() as stack:
        try:
            if storage.is_local(output):
                storage.make_folder(output)
                folder = os.open(output, os.O_RDONLY)
                stack.callback(os.close, folder)
                _lock(folder, output)
            yield
        except FileExistsError:
            raise InputError(f"{output} is a file: give --output a folder for the tables.") from None
        except OSError as error:
            raise InputError(
                f"Can't write to {output} ({os_reason(error)}): mend that and repeat the command."
            ) from None


def _lock(folder: int, output: str) -> None:
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"Another `clintemp run` is writing to {output}: wait for it, or stop it.") from None
    except OSError:
        # NFS can't lock a folder. There, as on an object store, the claim in staging stops a different job.
        pass


@contextmanager
def _telling_of_text(staging: Staging) -> Iterator[None]:
    """Staging holds the notes' text even with --no-text, so a job that leaves it says so."""
    warning = f"The notes' text stays in {staging.path()} for the job to resume: delete it if you give up."
    try:
        yield
    except KeyboardInterrupt:
        print(f"clintemp: Interrupted. {warning}", file=sys.stderr)
        raise
    except InputError as error:
        with suppress(OSError):
            if not storage.is_folder(staging.path()):
                raise
        raise InputError(f"{error} {warning}") from None


@contextmanager
def _explained(staging: Staging, options: PipelineOptions) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if _was_interrupted(error):
            raise KeyboardInterrupt from None
        failure = find_failure(error)
        if failure is None:
            if is_local(options) or isinstance(error, InputError):
                raise
            raise InputError(
                f"The runner failed ({runner_reason(error)}): see its logs, and repeat the command to resume."
            ) from None
        if isinstance(failure, BadInputError):
            # The next command will differ and so can't resume, and staging holds the notes' text.
            abandon(staging)
        raise InputError(failure.args[0]) from None


def _was_interrupted(error: BaseException | None) -> bool:
    """With one worker, Ctrl-C lands inside a step, and Beam raises an error of its own for it."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__))
