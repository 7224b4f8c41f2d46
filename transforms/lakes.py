"""Finds the lake tables among the input's files, whose folders also hold rows that were deleted."""

import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from clintemp import InputError
from clintemp.reading.containers import Opener, stored_path
from clintemp.reading.lakes import live_files, table_folder
from transforms import object_store, storage

_MARKS = {
    "Delta": re.compile(r"(.*?)/_delta_log/"),
    "Hudi": re.compile(r"(.*?)/\.hoodie/"),
    "Iceberg": re.compile(r"(.*)/metadata/[^/]*\.metadata\.json(?:\.gz)?$"),
}
_OF_A_DELTA_TABLE = re.compile(
    r"\.parquet$|(?:^|/)deletion_vector_[^/]*$|^(?:_delta_log|_symlink_format_manifest|metadata)/"
)
_OF_THE_LOG = re.compile(r"_delta_log/(?:_sidecars/)?\w[^/]*")


def dead_files(paths: set[str], ignored: set[str], open_file: Opener) -> set[str]:
    """Those of `paths` that belong to a Delta table and hold none of its current rows."""
    wanted = paths - ignored
    seen = {*paths, *_logs_above(wanted)}
    tables = {kind: _wanted_tables(mark, seen, wanted) for kind, mark in _MARKS.items()}
    for kind in ("Hudi", "Iceberg"):
        # A Delta table may describe itself in these formats too.
        if refused := tables[kind] - tables["Delta"]:
            raise InputError(
                f"{min(refused)} is a table of Apache {kind}, whose files also hold old and deleted rows: "
                "export it as Parquet, or select from it with --sql."
            )
    dead = set()
    for folder in sorted(tables["Delta"]):
        given = _names_in(folder, paths)
        live = _read_log(folder, _names_in(folder, seen), open_file)
        if live - given and any(map(_OF_THE_LOG.fullmatch, given)):
            raise InputError(
                f"The Delta table {folder} lacks files that its log lists: repeat the command if it was "
                "being written, or else copy it again."
            )
        dead |= {f"{folder}/{name}" for name in given - live if _OF_A_DELTA_TABLE.search(name)}
    return dead


def _wanted_tables(mark: re.Pattern[str], seen: set[str], wanted: set[str]) -> set[str]:
    folders = {found[1] for found in map(mark.match, seen) if found}
    return {folder for folder in folders if any(path.startswith(f"{folder}/") for path in wanted)}


def _names_in(folder: str, paths: Collection[str]) -> set[str]:
    return {path[len(folder) + 1 :] for path in paths if path.startswith(f"{folder}/")}


def _logs_above(paths: Collection[str]) -> Iterator[str]:
    """A glob or a partition's folder names a table's files without its log."""
    files = [path for path in paths if path.endswith(".parquet") and stored_path(path) == path]
    for folder in set(map(table_folder, files)):
        logs = [f"{folder}/_delta_log", f"{folder}/.hoodie"]
        if folder.endswith("/data") and not object_store.is_bucket(folder):
            logs.append(f"{folder.removesuffix('/data')}/metadata")
        for log in logs:
            try:
                yield from storage.walk(log)
            except PermissionError:
                # Access may be granted to the files alone. On a disk, this log is there and can't be read.
                if storage.is_local(log):
                    raise


def _read_log(folder: str, names: set[str], open_file: Opener) -> set[str]:
    """From a copy, so that deltalake needs no credentials and opens no connection of its own."""
    with tempfile.TemporaryDirectory(prefix="clintemp-") as copy:
        for name in filter(_OF_THE_LOG.fullmatch, names):
            Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
            with open_file(f"{folder}/{name}") as source, Path(copy, name).open("wb") as target:
                shutil.copyfileobj(source, target)
        return live_files(copy, folder)
