"""All of the job's file access. It goes through Beam's file systems, so a path may be local or a URL."""

import errno
import glob
import io
import json
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems

from transforms import object_store


def is_local(path: str) -> bool:
    return FileSystems.get_scheme(path) is None


def absolute(path: str) -> str:
    """Workers don't share the launcher's working directory."""
    return os.path.abspath(path) if is_local(path) else path.rstrip("/")  # noqa: PTH100


def _access(path: str) -> AbstractContextManager[None]:
    return nullcontext() if is_local(path) else object_store.request(path)


def exists(path: str) -> bool:
    # Azure's file system raises for an absent file.
    with suppress(FileNotFoundError), _access(path):
        return FileSystems.exists(path)
    return False


def is_file(path: str) -> bool:
    if is_local(path):
        return Path(path).is_file()
    if path.endswith("/") or object_store.is_bucket(path):
        return False
    return exists(path) and not (path.startswith("azfs:") and is_folder(path))


def open_file(path: str) -> BinaryIO:
    """Never decompresses: Beam's gzip reader accepts a truncated file and inflates without a cap."""
    if not is_local(path):
        return io.BufferedReader(object_store.Download(path))
    return FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)


def make_folder(path: str) -> None:
    """For its owner alone. Object stores have no folders."""
    if is_local(path):
        Path(path).mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def create(path: str) -> Iterator[BinaryIO]:
    """A file for its owner alone, which is on the disk once closed, so that a power cut can't hollow it."""
    make_folder(path.rpartition("/")[0])
    try:
        with _access(path), FileSystems.create(path, compression_type=CompressionTypes.UNCOMPRESSED) as file:
            if is_local(path):
                Path(path).chmod(0o600)
            yield file
            if is_local(path):
                file.flush()
                os.fsync(file.fileno())
    except Exception:
        # On a full disk, the next attempt needs the room.
        with suppress(OSError):
            delete(path)
        raise


def move(source: str, target: str) -> None:
    """Replaces `target`. Repeating a move that was done changes nothing."""
    make_folder(target.rpartition("/")[0])
    try:
        with _access(source):
            FileSystems.rename([source], [target])
    except OSError:
        if exists(source) or not exists(target):
            raise


def write_json(path: str, content: Any, scratch: str) -> None:
    """Whole or not at all: it is written in the folder `scratch`, then moved."""
    draft = f"{scratch}/{uuid.uuid4().hex}.draft"
    with create(draft) as file:
        file.write(json.dumps(content, indent=1).encode() + b"\n")
    move(draft, path)


def read_json(path: str) -> Any:
    """None when there is no such file."""
    if not exists(path):
        return None
    with open_file(path) as file:
        return json.loads(file.read())


def delete(path: str) -> None:
    """If it is there."""
    if is_local(path):
        # Beam takes the path for a glob, and a folder's name may hold [ or *.
        Path(path).unlink(missing_ok=True)
    else:
        with _access(path):
            # Beam takes the path for a glob, except on S3.
            FileSystems.delete([path if path.startswith("s3:") else glob.escape(path)])


def delete_folder(folder: str) -> None:
    if is_local(folder):
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    else:
        with _access(folder):
            FileSystems.delete([f"{folder}/"])
        # Beam only logs what it could not delete.
        if is_folder(folder):
            raise OSError(errno.EIO, "some objects could not be deleted")


def delete_if_empty(folder: str) -> None:
    if is_local(folder):
        with suppress(OSError):
            Path(folder).rmdir()


def is_folder(path: str) -> bool:
    return (
        Path(path).is_dir() if is_local(path) else bool(object_store.starting_with(f"{absolute(path)}/", 1))
    )


def walk(folder: str) -> Iterator[str]:
    """Every file below `folder`, if there is such a folder."""
    if not is_local(folder):
        yield from (file.path for file in object_store.starting_with(f"{folder}/"))
    elif is_folder(folder):
        # Beam's own listing passes over unreadable and linked folders in silence, and their notes with them.
        seen = set()
        for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
            seen.add(real := Path(parent).resolve())
            folders[:] = sorted(name for name in folders if (real / name).resolve() not in seen)
            yield from (f"{parent}/{name}" for name in files)


def _raise(error: OSError) -> None:
    raise error


def expand(pattern: str) -> dict[str, bool]:
    """What a glob matches, and whether each is a folder."""
    if not is_local(pattern):
        return object_store.expand(pattern)
    return {path: is_folder(path) for path in glob.glob(pattern, recursive=True)}  # noqa: PTH207


def describe(paths: Iterable[str], found_by: Iterable[str]) -> Iterator[tuple[int, float]]:
    """Each file's size, and a time that moves whenever its content does.

    The files, folders and globs in `found_by` are listed again: a request for each file could take days.
    """
    urls = [pattern for pattern in found_by if not is_local(pattern)]
    listed = {file.path: file for url in urls for file in object_store.candidates(url)}
    for path in paths:
        if is_local(path):
            # Unlike the modification time, `cp -p` and rsync can't set this one back.
            status = Path(path).stat()
            yield status.st_size, status.st_ctime
        elif path in listed:
            yield listed[path].size_in_bytes, object_store.updated(listed[path])
        else:
            raise FileNotFoundError(errno.ENOENT, "a file was removed meanwhile")
