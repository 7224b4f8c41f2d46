"""What the launcher does to the output folder before a job starts."""

import re
from collections.abc import Mapping
from typing import Any

from clintemp import InputError
from clintemp.core.schemas import TABLES
from clintemp.store.layout import MANIFEST, STAGING, Run, join
from clintemp.store.manifest import check_same_settings
from transforms import storage
from transforms.commit import resume_commit
from transforms.staging import Staging

_PART = re.compile(r"part-(\d{5,})\.parquet")


def is_ours(path: str, output: str) -> bool:
    """So that a run inside its own input folder is not read as notes."""
    if not path.startswith(f"{output}/"):
        return False
    first, _, rest = path[len(output) + 1 :].partition("/")
    return first in (MANIFEST, STAGING) or (first in TABLES and _PART.fullmatch(rest) is not None)


def check_output(output: str) -> None:
    if output.startswith("azfs://"):
        # Beam moves a blob by starting a copy and deleting the original without waiting for it.
        raise InputError(
            "Azure URLs can only be read: write the run to a folder, and copy it there afterwards."
        )


def prepare_output(
    output: str, job: Mapping[str, Any], *, overwrite: bool, incremental: bool
) -> tuple[Staging | None, Run | None]:
    """The job's staging folder, or None if its run is there already; and the run that is there."""
    just_finished = resume_commit(output)
    previous = Run.open(output, storage.open_file) if storage.exists(join(output, MANIFEST)) else None
    whole = _check_contents(output, previous, job["tables"])
    staging = Staging(output, job["fingerprint"])
    if previous:
        same = whole and previous.manifest.get("fingerprint") == staging.fingerprint
        if same and (just_finished or not (overwrite or incremental)):
            staging.clear()
            return None, previous
        if not (overwrite or whole):
            raise InputError(
                f"The run in {output} has lost some of its files: make it again with --overwrite."
            )
        if incremental:
            check_same_settings(previous, job)
        elif not overwrite:
            raise InputError(
                f"{output} holds a run of other input or settings: give another --output, --overwrite to "
                "replace it, or --incremental to bring it up to date."
            )
    staging.claim()
    return staging, previous


def _check_contents(output: str, previous: Run | None, tables: list[str]) -> bool:
    """Refuses files that would mix with the tables. Says whether the previous run has all of its own."""
    ours = 0
    for table in TABLES:
        folder = join(output, table)
        was_written = previous is not None and table in previous.tables
        if table in tables and storage.is_file(folder):
            raise InputError(f"{folder} is a file, where a table would go: give another --output.")
        for path in storage.walk(folder):
            name = path[len(folder) + 1 :]
            part = _PART.fullmatch(name)
            if previous and was_written and part and int(part[1]) < previous.partitions:
                ours += 1
            elif (
                table in tables
                and not name.startswith(".")
                and (name.endswith(".parquet") or not was_written)
            ):
                raise InputError(
                    f"{folder} holds files that belong to no finished run, and clintemp neither mixes with "
                    "nor deletes them: move them, or give another --output."
                )
    return previous is None or ours == previous.partitions * len(previous.tables)
