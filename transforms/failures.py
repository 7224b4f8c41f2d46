"""Failures that cross from a worker to the launcher with their cause and without patient data."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from apache_beam.io.filesystem import BeamIOError

from clintemp import InputError
from clintemp.store.isolation import describe_fault

_MARKED = re.compile(r"<<(TaskError|BadInputError): (?!<<)(.+?)>>")
_LONGEST_REASON = 300


class TaskError(Exception):
    """Runners hand back only the text of a traceback, so the message is marked to be found there."""

    def __str__(self) -> str:
        return f"<<{type(self).__name__}: {self.args[0]}>>"


class BadInputError(TaskError):
    """Repeating the job won't mend it."""


@contextmanager
def without_patient_data() -> Iterator[None]:
    """Wraps every step, since Beam logs a failed step's traceback, and a library's message may quote a note."""
    try:
        yield
    except TaskError:
        raise
    except InputError as error:
        # A file that could not be opened may open next time, so the job's work must be kept.
        may_pass = getattr(error.__context__, "errno", None)
        raise (TaskError if may_pass else BadInputError)(str(error)) from None
    except MemoryError:
        raise TaskError(
            "A worker ran out of memory: repeat the command with fewer --workers to resume."
        ) from None
    except OSError as error:
        message = f"Reading or writing a file failed ({os_reason(error)}): mend that and repeat the command to resume."
        raise TaskError(message) from None
    except Exception as error:
        raise TaskError(report_request(error)) from None


def report_request(error: Exception) -> str:
    return f"The job met a fault in clintemp ({describe_fault(error)}): please report it."


def os_reason(error: BaseException) -> str:
    """The operating system's words, which Beam wraps in layers of its own errors."""
    if isinstance(error, BeamIOError) and error.exception_details:
        return os_reason(next(iter(error.exception_details.values())))
    inner = error.__context__
    return getattr(error, "strerror", None) or (os_reason(inner) if inner else describe_fault(error))


def runner_reason(error: Exception) -> str:
    """A failure outside our steps, so it holds no patient data. The cause comes last in a runner's traces."""
    lines = [line for line in str(error).splitlines() if line[:1].strip()]
    return (lines[-1][:_LONGEST_REASON] if lines else "") or type(error).__name__


def find_failure(error: BaseException) -> TaskError | None:
    """What a worker raised, within whatever the runner did."""
    found = _MARKED.search("".join(traceback.format_exception(error)))
    return (TaskError if found[1] == "TaskError" else BadInputError)(found[2]) if found else None
