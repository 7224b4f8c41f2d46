"""Reads an archive's files into spills."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from itertools import chain
from typing import Any, BinaryIO, NamedTuple, Self

import apache_beam as beam
import pyarrow as pa

from clintemp import InputError
from clintemp.reading import (
    Containers,
    ReadOptions,
    References,
    Role,
    UnknownTableError,
    classify,
    find_inputs,
    read_encounters,
    read_records,
)
from clintemp.reading.containers import stored_path
from clintemp.reading.document_files import SUFFIX
from clintemp.store.manifest import digest
from transforms import storage
from transforms.destination import is_ours
from transforms.failures import report_request, without_patient_data
from transforms.lakes import dead_files
from transforms.partition import NOTES, STAYS, Spill, Spiller
from transforms.progress import report
from transforms.queries import Fetched, Queries
from transforms.staging import Staging

_TASK_BYTES = 16 * 2**20
_TASK_FILES = 5000


class File(NamedTuple):
    path: str
    kind: str
    given: Any
    size: int
    changed: float


@dataclass(frozen=True, repr=False)
class Archive:
    """The files to read, each of which was found and checked."""

    files: list[File]
    options: ReadOptions
    ignored: int
    references: References
    headers: dict[str, Sequence[str]]
    queries: Queries | None = None
    fetched: Fetched | None = None

    @classmethod
    def find(
        cls,
        inputs: Sequence[str],
        encounters: Sequence[str],
        options: ReadOptions,
        output: str,
        ignore: Sequence[str] = (),
        queries: Queries | None = None,
    ) -> Self:
        """Each of `inputs` and `encounters` is a file, a folder or a glob. `ignore` matches paths' ends."""

        def is_ignored(path: str) -> bool:
            return any(fnmatch(path, pattern) or fnmatch(path, f"*/{pattern}") for pattern in ignore)

        with _explained(), Containers(_open) as containers:
            named, folders = containers.unpack(*_expand(inputs, output), is_ignored)
            left_out = _left_out(named, folders, containers, is_ignored)
            named = [path for path in named if path not in left_out]
            folders = {
                name: [path for path in paths if path not in left_out] for name, paths in folders.items()
            }
            given = _find_encounters(*containers.unpack(*_expand(encounters, output)), containers, options)
            # A file of notes may hold stays too, and naming it for those must not cost it its notes.
            twice = given.intersection(chain(named, *folders.values()))
            both = {path for path in twice if Role.NOTES in _role(path, containers, options)}
            found = find_inputs(
                named, folders, containers.open, options, sorted(given - both), with_database=bool(queries)
            )
            stays = {*found.encounters, *both}
            listed = [(path, NOTES, fields) for path, fields in found.notes.items()]
            listed += [(path, STAYS, None) for path in sorted(stays)]
            described = storage.describe((stored_path(path) for path, *_ in listed), [*inputs, *encounters])
            files = [File(*file, *description) for file, description in zip(listed, described, strict=True)]
        return cls(
            files, options, len(found.ignored) + len(left_out), found.references, found.headers, queries
        )

    def fetch(self, folder: Staging) -> Self:
        """With the rows of its queries, which are read into `folder`."""
        return replace(
            self, fetched=self.queries.fetch(folder, self.options, self.headers) if self.queries else None
        )

    def describe(self) -> dict[str, Any]:
        """For `run.json`. No names, since a file's may be a patient's id."""
        sizes = {stored_path(file.path): file.size for file in self.files}
        return {
            "files": len(sizes),
            "bytes": sum(sizes.values()),
            "files_ignored": self.ignored,
            "listing_hash": digest(self.files),
            **(self.fetched.describe() if self.fetched else {}),
        }

    def tasks(self) -> Iterator[list[File]]:
        """Small files are read together, so that they don't each make a spill."""
        task: list[File] = []
        size = 0
        sharing = Counter(stored_path(file.path) for file in self.files)
        for file in self.files:
            task.append(file)
            size += file.size // sharing[stored_path(file.path)]
            if size >= _TASK_BYTES or len(task) == _TASK_FILES:
                yield task
                task, size = [], 0
        if task:
            yield task


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Can't list the input ({error.strerror}): check its paths and permissions."
        ) from None
    except Exception as error:
        raise InputError(str(error) if isinstance(error, InputError) else report_request(error)) from None


def _expand(patterns: Sequence[str], output: str) -> tuple[list[str], dict[str, list[str]]]:
    files, folders = [], {}
    for pattern in patterns:
        is_file = storage.is_file(pattern)
        literal = is_file or storage.is_folder(pattern)
        paths = {pattern: not is_file} if literal else storage.expand(pattern)
        if not paths:
            raise InputError(f"No file matches {pattern}: check the path.")
        for path, is_folder in zip(map(storage.absolute, paths), paths.values(), strict=True):
            if is_folder:
                folders[path] = [name for name in storage.walk(path) if not is_ours(name, output)]
            elif literal or not is_ours(path, output):
                files.append(path)
    return files, folders


def _left_out(
    files: list[str], folders: dict[str, list[str]], containers: Containers, is_ignored: Callable[[str], bool]
) -> set[str]:
    paths = set(chain(files, *folders.values()))
    ignored = set(filter(is_ignored, paths))
    return ignored | dead_files(paths, ignored, containers.open)


def _find_encounters(
    files: list[str], folders: dict[str, list[str]], containers: Containers, options: ReadOptions
) -> set[str]:
    dead = dead_files(set(chain(files, *folders.values())), set(), containers.open)
    files = [path for path in files if path not in dead]
    for folder, paths in folders.items():
        visible = [path for path in set(paths) - dead if not path.rpartition("/")[2].startswith((".", "_"))]
        # The only file of a zip, or the only sheet, was as good as named.
        is_named = len(visible) == 1 and stored_path(visible[0]) != visible[0]
        stays = [path for path in visible if is_named or Role.ENCOUNTERS in _role(path, containers, options)]
        if not stays:
            raise InputError(f"{folder} holds no table of stays: give --encounters the file that does.")
        files += stays
    return set(files)


def _role(path: str, containers: Containers, options: ReadOptions) -> Role:
    with containers.open(path) as file:
        try:
            return classify(file, path, options)
        except UnknownTableError:
            return Role.IGNORED


def _open(path: str) -> BinaryIO:
    try:
        return storage.open_file(path)
    except OSError as error:
        # A text file's path is its patient's id.
        name = f"one of the {suffix[1]} files" if (suffix := SUFFIX.search(path)) else path
        raise InputError(
            f"Can't read {name} ({error.strerror}): check the path and its permissions."
        ) from None


@dataclass(eq=False, repr=False)
class ReadArchive(beam.PTransform):
    """From nothing to spills. The lists of files go through staging, so no worker or job graph holds them all."""

    archive: Archive
    staging: Staging

    def expand(self, start: beam.pvalue.PBegin) -> beam.PCollection:
        self.staging.remember("references", lambda: vars(self.archive.references))
        count = 0
        for count, files in enumerate(self.archive.tasks(), 1):
            self.staging.remember(f"files/{count}", files.copy)
        if fetched := self.archive.fetched:
            # The launcher has done this task.
            count += 1
            self.staging.remember(f"read/{count}", lambda: fetched.move_to(self.staging))
        return (
            start
            | "Tasks" >> beam.Create([count], reshuffle=False)
            | "Number" >> beam.FlatMap(lambda count: ((task, None) for task in range(1, count + 1)))
            | "Share out" >> beam.GroupByKey()
            | "Read" >> beam.FlatMap(_read_task, self.staging, self.archive.options)
        )


def _read_task(keyed: tuple[int, Any], staging: Staging, options: ReadOptions) -> list[Spill]:
    task, _ = keyed

    def read() -> list[Spill]:
        spiller, references = Spiller(staging), References(**staging.recall("references"))
        for path, kind, given, *_ in staging.recall(f"files/{task}"):
            with containers.open(path) as file:
                is_notes = kind == NOTES
                batches = (
                    read_records(file, path, options, given, references)
                    if is_notes
                    else read_encounters(file, path, options, references)
                )
                for batch in batches:
                    spiller.add(kind, pa.table(batch))
                    report(records_read=len(batch) * is_notes)
        return spiller.close()

    with without_patient_data(), Containers(_open) as containers:
        if not staging.is_active():
            return []
        if spills := staging.recall(f"read/{task}"):
            report(records_read=sum(spill["rows"] for spill in spills if spill["kind"] == NOTES))
        return spills or staging.remember(f"read/{task}", read)
