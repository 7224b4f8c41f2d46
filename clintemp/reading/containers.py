"""Zip files and workbooks, which are read as folders: `export.zip!/notes.csv`, `notes.xlsx!/Sheet1`."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, BinaryIO

from clintemp.core.errors import InputError
from clintemp.core.streams import refuse_bomb
from clintemp.reading.workbooks import MAX_WORKBOOK_BYTES, sheet_names

Opener = Callable[[str], AbstractContextManager[BinaryIO]]

SHEET = re.compile(r"(.*\.xls[xm])!/[^/]+", re.I | re.DOTALL)
_MEMBER = re.compile(r"(.*?\.zip)!/(.+)", re.I | re.DOTALL)
_HIDDEN = re.compile(r"(?:^|/)(?:\.[^/]|~\$|__MACOSX/)")
_ENCRYPTED = 1


def stored_path(path: str) -> str:
    """The file that holds `path`, which is most often itself."""
    inside = _MEMBER.fullmatch(path) or SHEET.fullmatch(path)
    return inside[1] if inside else path


def unzipped_path(path: str) -> str:
    """Where the file would be if its zip were unpacked to a folder of the same name."""
    return re.sub(r"(?<![^/])([^/]+)\.zip!/(?:\1/)?", r"\1/", path, flags=re.I)


class Containers(ExitStack):
    """Opens files wherever they are. The latest zip stays open, as it may hold a million."""

    def __init__(self, open_stored: Opener) -> None:
        super().__init__()
        self._open_stored = open_stored
        self._latest: tuple[str, zipfile.ZipFile, dict[str, zipfile.ZipInfo]] | None = None

    def open(self, path: str) -> AbstractContextManager[BinaryIO]:
        """For a sheet, it gives the workbook."""
        if sheet := SHEET.fullmatch(path):
            path = sheet[1]
        if not (inside := _MEMBER.fullmatch(path)):
            return self._open_stored(path)
        archive, members = self._zip(inside[1])
        with _reading(inside[1]):
            member = members[inside[2]]
            # Reading a workbook takes many seeks, and each one back would inflate it from its start.
            if _is_workbook(path) and member.file_size <= MAX_WORKBOOK_BYTES:
                return io.BytesIO(archive.read(member))
            return io.BufferedReader(_Member(archive.open(member), inside[1]))

    def unpack(
        self,
        files: Sequence[str],
        folders: Mapping[str, Sequence[str]],
        is_ignored: Callable[[str], bool] = lambda _: False,
    ) -> tuple[list[str], dict[str, list[str]]]:
        """`files` and `folders` with the contents of each container in its place."""

        def contents(path: str, name: str) -> list[str]:
            if is_ignored(path) or _HIDDEN.search(name):
                return [path]
            if _is_workbook(path):
                with self.open(path) as file:
                    return [f"{path}!/{sheet}" for sheet in sheet_names(file, path)]
            if path.lower().endswith(".zip") and not _MEMBER.fullmatch(path):
                members = list(self._zip(path)[1])
                return [each for member in members for each in contents(f"{path}!/{member}", member)]
            return [path]

        found = {
            folder: [each for path in paths for each in contents(path, path[len(folder) :])]
            for folder, paths in folders.items()
        }
        plain_files = []
        for path in files:
            inside = contents(path, posixpath.basename(path))
            if inside == [path]:
                plain_files.append(path)
            else:
                found[_top_folder(f"{path}!", inside)] = inside
        return plain_files, found

    def _zip(self, path: str) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
        if self._latest is None or self._latest[0] != path:
            self._latest = None
            self.close()
            file = self.enter_context(self._open_stored(path))
            with _reading(path):
                archive = self.enter_context(zipfile.ZipFile(file))
            self._latest = path, archive, _members(archive, path, file.seek(0, io.SEEK_END))
        return self._latest[1:]


def _is_workbook(path: str) -> bool:
    return path.lower().endswith((".xlsx", ".xlsm"))


def _top_folder(container: str, paths: Sequence[str]) -> str:
    """A zip of a folder stands for that folder, unless it may be a single patient's."""
    names = [path[len(container) + 1 :] for path in paths]
    names = [name for name in names if not _HIDDEN.search(name)]
    top, slash, _ = posixpath.commonprefix(names).partition("/")
    is_wrapper = slash and (any(name.count("/") > 1 for name in names) or not re.search(r"\d", top))
    return f"{container}/{top}" if is_wrapper else container


def _members(archive: zipfile.ZipFile, source: str, size: int) -> dict[str, zipfile.ZipInfo]:
    # PowerShell writes backslashes.
    named = [(each.filename.replace("\\", "/").removeprefix("./"), each) for each in archive.infolist()]
    files = [(name, each) for name, each in named if name and not name.endswith("/")]
    members = dict(files)
    if len(members) < len(files):
        raise InputError(f"{source} holds two files of one name: unpack it, and keep the right one.")
    for member in members.values():
        # Only with these two methods does zipfile stop inflating at the size that a file states.
        is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if member.flag_bits & _ENCRYPTED or not is_usual:
            raise InputError(f"{source} needs a password or has an unusual compression: unpack it.")
    refuse_bomb(source, size, sum(member.file_size for member in members.values()))
    return members


class _Member(io.RawIOBase):
    def __init__(self, file: Any, source: str) -> None:
        self._file, self._source = file, source

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _reading(self._source):
            return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with _reading(self._source):
            return self._file.readinto(buffer)


class DamagedZipError(InputError):
    """It is no fault of the one note that was being read."""


@contextmanager
def _reading(source: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, UnicodeError):
        raise DamagedZipError(f"{source} is a truncated or damaged zip file: copy it again.") from None
