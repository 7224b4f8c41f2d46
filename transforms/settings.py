"""What a worker needs to load the launcher's annotator, which it does once."""

import hashlib
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import clintemp
from clintemp import InputError
from clintemp.annotate.annotator import Annotator
from clintemp.models.model import model_hash
from clintemp.store.manifest import digest
from clintemp.timeline.build import own_weights
from transforms import storage

_RELEASES = {"MRCONSO.RRF": "MRSTY.RRF", "CONCEPT.csv": "CONCEPT_SYNONYM.csv"}
"""A release's main file, and the one that is read with it. The rest are tens of gigabytes that go unused."""
_KEPT = 2

_loading = threading.Lock()
_loaded: dict["AnnotatorSettings", Annotator] = {}


@dataclass(frozen=True)
class AnnotatorSettings:
    model: str | None
    vocabulary: str | None
    headings: str | None
    day_first: bool
    version: str
    model_hash: str
    vocabulary_hash: str | None
    headings_hash: str | None

    @staticmethod
    def of(
        model: Any = None, vocabulary: Any = None, headings: Any = None, day_first: bool = False
    ) -> "AnnotatorSettings":
        """The arguments of `clintemp.load`, or URLs. It loads them, so that a bad one stops a job at once."""
        paths = [path and storage.absolute(str(path)) for path in (model, vocabulary, headings)]
        with _loading:
            return _load(paths[0], paths[1], paths[2], day_first)

    def describe(self) -> dict[str, Any]:
        """For `run.json`. A file counts by its content, wherever it lies."""
        return {
            "vocabulary": self.vocabulary_hash,
            "headings": self.headings_hash,
            "day_first": self.day_first,
            "timeline_weights": own_weights(self.load().model),
        }

    def load(self) -> Annotator:
        with _loading:
            if self not in _loaded and self != _load(
                self.model, self.vocabulary, self.headings, self.day_first
            ):
                raise InputError(
                    "A worker's clintemp, model, vocabulary or headings differ from the launcher's: "
                    "give both the same ones."
                )
            return _loaded[self]


def _load(
    model: str | None, vocabulary: str | None, headings: str | None, day_first: bool
) -> AnnotatorSettings:
    with _on_disk(model) as folder, _on_disk(vocabulary) as terms, _on_disk(headings) as sections:
        hashes = model_hash(folder), _hash_files(terms), _hash_files(sections)
        settings = AnnotatorSettings(model, vocabulary, headings, day_first, clintemp.__version__, *hashes)
        if settings not in _loaded:
            _loaded[settings] = clintemp.load(
                folder, vocabulary=terms, headings=sections, day_first=day_first
            )
            if len(_loaded) > _KEPT:
                del _loaded[next(iter(_loaded))]
    return settings


@contextmanager
def _on_disk(path: str | None) -> Iterator[str | None]:
    """The library reads only local files, so a URL's are copied for as long as they take to load."""
    if not path or storage.is_local(path):
        yield path
        return
    parent = path.rpartition("/")[0]
    with tempfile.TemporaryDirectory(prefix="clintemp-") as folder:
        with _reading(path):
            for url in _files(path):
                copy = Path(folder, url[len(parent) :].lstrip("/")).resolve()
                if not copy.is_relative_to(Path(folder).resolve()):
                    raise InputError(f"{url} has .. in its name: remove it.")
                with storage.open_file(url) as source, storage.create(str(copy)) as target:
                    shutil.copyfileobj(source, target)
        try:
            yield folder + path[len(parent) :]
        except InputError as error:
            raise InputError(str(error).replace(folder, parent)) from None


def _files(path: str) -> list[str]:
    """Those that `clintemp.load` reads when it is given `path`."""
    files = [path] if storage.is_file(path) else sorted(storage.walk(path)) or [path]
    for file in files:
        folder, _, name = file.rpartition("/")
        if name in _RELEASES and (file == path or folder in (path, f"{path}/META")):
            return [file, *filter(storage.exists, [f"{folder}/{_RELEASES[name]}"])]
    return files


def _hash_files(path: str | None) -> str | None:
    if not path:
        return None
    hashes = []
    with _reading(path):
        for name in _files(path):
            with storage.open_file(name) as file:
                hashes.append(hashlib.file_digest(cast(Any, file), "sha256").hexdigest())
    return digest(hashes)


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Can't read {path} ({error.strerror}): check the path and its permissions."
        ) from None
