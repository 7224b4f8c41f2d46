"""Keeps a fault to the record that causes it, and that record out of the logs."""

import logging
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_log = logging.getLogger(__name__)


def describe_fault(error: BaseException) -> str:
    """Its type and where it was raised. Not its message, which may quote a note."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    return f"{type(error).__name__} at {places}"


def isolate(
    work: Callable[[Sequence[Item]], Result], items: Sequence[Item]
) -> tuple[list[Result], list[Item]]:
    """The results of `work` over runs of `items`, in order, and the items that it fails on alone."""
    if not items:
        return [], []
    try:
        return [work(items)], []
    except (MemoryError, OSError):
        # The machine's faults. Rejecting a note for one would make the rows differ from run to run.
        raise
    except Exception as error:
        if len(items) == 1:
            _log.warning("Rejected a note or patient after a fault in clintemp (%s).", describe_fault(error))
            return [], list(items)
    first, second = isolate(work, items[: len(items) // 2]), isolate(work, items[len(items) // 2 :])
    return first[0] + second[0], first[1] + second[1]
