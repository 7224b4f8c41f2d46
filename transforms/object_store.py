"""Makes Beam's object stores behave as local files do: in how they fail, and in what a glob matches."""

import calendar
import errno
import glob
import io
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

from apache_beam.internal.gcp import auth
from apache_beam.io.aws import s3io
from apache_beam.io.azure import blobstorageio
from apache_beam.io.filesystem import BeamIOError, CompressionTypes, FileMetadata, FileSystem
from apache_beam.io.filesystems import FileSystems
from apache_beam.io.gcp import gcsio

from clintemp import InputError

_BUCKET = re.compile(r"[a-z0-9][a-z0-9._-]*[a-z0-9]")
_AZURE = re.compile(r"azfs://[a-z0-9]{3,24}/[a-z0-9-]{3,63}(?:/|$)(?!.*[?&]sig=)")
_EXTRAS = {"s3": ("aws", s3io.BOTO3_INSTALLED), "azfs": ("azure", blobstorageio.AZURE_DEPS_INSTALLED)}
_CLIENTS = ("google.", "requests.", "botocore.", "azure.", "apache_beam.io.aws.", "apache_beam.io.azure.")
_ERRNO = {401: errno.EACCES, 403: errno.EACCES, 404: errno.ENOENT}


def check_google_cloud(needed_by: str) -> None:
    """Call it before any of Google's clients is made."""
    if not gcsio.GCS_INSTALLED:
        raise InputError(f"{needed_by} needs Google Cloud's libraries: install clintemp with its gcp extra.")
    if os.environ.get("STORAGE_EMULATOR_HOST"):
        # Beam would look for credentials, even with --no_auth, and send them to the emulator in the clear.
        auth._Credentials._credentials_init = True


def check_url(url: str) -> None:
    scheme = FileSystems.get_scheme(url)
    if scheme == "gs":
        check_google_cloud("A gs:// URL")
    extra, is_installed = _EXTRAS.get(scheme, (None, True))
    if not is_installed:
        raise InputError(f"To open {scheme}:// URLs, run: pip install 'clintemp[{extra}]'")
    try:
        FileSystems.get_filesystem(url)
    except ValueError:
        raise InputError(
            f"Beam can't open {scheme}:// URLs here: give a path, gs://BUCKET/PATH, s3://BUCKET/PATH or "
            "azfs://ACCOUNT/CONTAINER/PATH. For a database, give --sql."
        ) from None
    if not _BUCKET.fullmatch(bucket := url.split("/")[2]):
        raise InputError(f"{scheme}://{bucket} is not a bucket's name: give it whole, in lower case.")
    if scheme == "azfs" and not _AZURE.match(url):
        raise InputError("Write an Azure URL as azfs://ACCOUNT/CONTAINER/PATH, with no signature after it.")


@contextmanager
def request(url: str) -> Iterator[None]:
    """A store's errors become OSErrors that don't quote the URL, which may hold a patient's id."""
    check_url(url)
    try:
        yield
    except FileNotFoundError:
        raise FileNotFoundError(errno.ENOENT, "HTTP 404 Not Found") from None
    except Exception as error:
        if isinstance(error, BeamIOError) or type(error).__module__.startswith(_CLIENTS):
            raise _as_os_error(error) from None
        raise


def _as_os_error(error: Any) -> OSError:
    while getattr(error, "exception_details", None):
        error = next(iter(error.exception_details.values()))
    # A batch gives bare statuses, an API call an error with a code, and an upload one with a response.
    response = getattr(error, "response", None)
    status = getattr(response, "status_code", None) or getattr(error, "code", error)
    if status in list(HTTPStatus):
        return OSError(_ERRNO.get(status, errno.EIO), f"HTTP {int(status)} {HTTPStatus(status).phrase}")
    return OSError(errno.EIO, type(error).__name__)


class Download(io.RawIOBase):
    """Fails on opening if the object is not there. Beam's reader waits for the first read."""

    def __init__(self, url: str) -> None:
        self._url = url
        with request(url):
            self._file = FileSystems.open(url, compression_type=CompressionTypes.UNCOMPRESSED)
        self.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with request(self._url):
            return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with request(self._url):
            content = self._file.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)


def starting_with(prefix: str, limit: int | None = None) -> list[FileMetadata]:
    """Every object whose URL does, less the empty ones that consoles make to stand for folders."""
    with request(prefix):
        found = FileSystems.match([f"{glob.escape(prefix)}**"], [limit])[0].metadata_list
    # Azure's Data Lake lists each folder as an empty file.
    folders = {file.path.rpartition("/")[0] for file in found}
    files = [file for file in found if file.size_in_bytes or file.path not in folders]
    return [file for file in files if limit or not file.path.endswith("/")]


def updated(file: FileMetadata) -> float:
    """Beam takes the store's UTC for local time and then subtracts the zone's offset. This undoes both."""
    seconds, fraction = divmod(file.last_updated_in_seconds, 1)
    return calendar.timegm(time.localtime(seconds + time.timezone)) + round(fraction, 3)


def candidates(pattern: str) -> list[FileMetadata]:
    """Every object that a file's or folder's URL, or a glob, can stand for."""
    prefix = re.split(r"[*?[]", pattern)[0]
    return starting_with(f"{prefix}/" if is_bucket(prefix) else prefix)


def is_bucket(url: str) -> bool:
    return url.count("/") < (4 if url.startswith("azfs:") else 3)


def expand(pattern: str) -> dict[str, bool]:
    """Beam's own globs match no folder, and its `**/` needs at least one, so notes would be missed."""
    glob_as_regex = re.compile(FileSystem.translate_pattern(pattern.rstrip("/")).replace(".*/", "(?:.*/)?"))
    found = {}
    for file in candidates(pattern):
        path = file.path
        while not is_bucket(path):
            if glob_as_regex.match(path):
                found[path] = path != file.path
            path = path.rpartition("/")[0]
    return found
