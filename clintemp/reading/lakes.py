"""Tables that are folders of files: Hive's partitions, and Delta's log of which files count."""

import re
from collections.abc import Iterable
from importlib.util import find_spec
from urllib.parse import unquote

import pyarrow as pa

from clintemp.core.errors import InputError

_PARTITION = re.compile(r"([^=]+)=(.*)", re.DOTALL)
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_HARMLESS_FEATURES = {
    *("timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "typeWidening", "typeWidening-preview"),
    *("variantType", "variantType-preview", "deletionVectors", "columnMapping"),
}
"""They don't change what a data file says. The last two do so only once they are used."""


def partition_values(path: str) -> dict[str, str | None]:
    """The columns that a file's folders hold, as in note_date=2024-03-09/part-0.parquet."""
    found = filter(None, map(_PARTITION.fullmatch, path.split("/")[:-1]))
    return {unquote(each[1]): None if each[2] == _NO_VALUE else unquote(each[2]) for each in found}


def table_folder(path: str) -> str:
    """A file's folder, less its partitions."""
    folders = path.split("/")[:-1]
    while folders and _PARTITION.fullmatch(folders[-1]):
        folders.pop()
    return "/".join(folders)


def live_files(folder: str, source: str) -> set[str]:
    """The paths, from `folder`, of a Delta table's current files. Only its log need be there."""
    if not find_spec("deltalake"):
        raise InputError(f"{source} is a Delta table. To read it, run: pip install 'clintemp[delta]'")
    from deltalake import DeltaTable

    try:
        table = DeltaTable(folder)
        features, metadata = set(table.protocol().reader_features or ()), table.metadata()
        files = pa.table(table.get_add_actions(flatten=True))
        has_deleted_rows = "deletionVectors" in features and any(
            files["deletion_vector.cardinality"].to_pylist() if len(files) else ()
        )
    # Its errors are of several types, and may quote the log, whose statistics quote the notes.
    except Exception:
        raise InputError(
            f"The Delta log of {source} is damaged, incomplete or too new: copy it again, or export the table."
        ) from None
    if has_deleted_rows:
        raise InputError(
            f"{source} has deleted rows that are still in its files (deletion vectors): run REORG TABLE with "
            "APPLY (PURGE) on it, or export it as Parquet."
        )
    if metadata.configuration.get("delta.columnMapping.mode", "none") != "none":
        raise _unread(source, ["column mapping"])
    if features - _HARMLESS_FEATURES:
        raise _unread(source, features - _HARMLESS_FEATURES)
    paths = {unquote(path) for path in files["path"].to_pylist()} if len(files) else set()
    if any(path.startswith(("/", "../")) or ":/" in path for path in paths):
        raise _unread(source, ["files outside its folder"])
    if any(set(partition_values(path)) != set(metadata.partition_columns) for path in paths):
        raise _unread(source, ["partitions that its folders don't name"])
    return paths


def _unread(source: str, features: Iterable[str]) -> InputError:
    return InputError(
        f"{source} is a Delta table with {', '.join(sorted(features))}, which can't be read: export it as "
        "Parquet, or select from it with --sql."
    )
