"""Writes patient data for its owner alone, whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clintemp.core.errors import InputError
from clintemp.store.layout import MANIFEST


@contextmanager
def whole(target: str | PathLike[str]) -> Iterator[Path]:
    """A path to make a file or folder at. It becomes `target` if the block ends well, and is else removed."""
    if "://" in str(target):
        raise InputError(f"{target} is not a local path: write to this machine, and then copy it.")
    path = Path(target).resolve()
    try:
        if any((folder / MANIFEST).is_file() and (folder / "timeline").is_dir() for folder in path.parents):
            raise InputError(f"{target} is inside a run's folder: give an --output outside it.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f"{path.name}.unfinished-", dir=path.parent) as scratch:
            yield Path(scratch, "draft")
            Path(scratch, "draft").replace(path)
    except OSError as error:
        raise InputError(
            f"Can't write {target}: {error.strerror or 'it failed'}. Give another --output."
        ) from None


@contextmanager
def whole_folder(target: str | PathLike[str]) -> Iterator[Path]:
    with whole(target) as draft:
        if Path(target).exists() and (not Path(target).is_dir() or any(Path(target).iterdir())):
            raise InputError(f"{target} is not an empty folder: give a new one, so that no files get mixed.")
        draft.mkdir(0o700)
        yield draft


def create(path: Path) -> BinaryIO:
    path.parent.mkdir(0o700, exist_ok=True)
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")


def write_parquet(path: Path, rows: pa.Table) -> None:
    with create(path) as file:
        pq.write_table(rows, file, compression="zstd")


def inert(rows: pa.Table) -> pa.Table:
    """For CSV: an apostrophe before text that a spreadsheet would run, or that starts with one already."""
    for at, column in enumerate(rows.columns):
        if column.type == pa.string():
            marked = pc.replace_substring_regex(column, r"^(\s*[=+\-@]|['\t\r])", r"'\1")
            is_number = pc.match_substring_regex(column, r"^-\d+(\.\d+)?$")
            rows = rows.set_column(at, rows.field(at), pc.if_else(is_number, column, marked))
    return rows
