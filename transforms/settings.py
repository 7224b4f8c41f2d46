"""What a worker needs to load the launcher's annotator, which it does once."""

import hashlib
import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self, cast

import clintemp
from clintemp import InputError
from clintemp.annotator import Annotator
from clintemp.models.model import model_hash
from clintemp.output.manifest import digest
from transforms import storage

_loading = threading.Lock()


@dataclass(frozen=True)
class AnnotatorSettings:
    model: str | None
    vocabulary: str | None
    headings: str | None
    day_first: bool
    model_hash: str
    vocabulary_hash: str | None
    headings_hash: str | None

    @classmethod
    def of(
        cls, model: Any = None, vocabulary: Any = None, headings: Any = None, day_first: bool = False
    ) -> Self:
        """The arguments of `clintemp.load`. It loads them, so that a bad one stops a job before it starts."""
        model, vocabulary, headings = (
            path and storage.absolute(str(path)) for path in (model, vocabulary, headings)
        )
        hashes = model_hash(model), _hash_files(vocabulary), _hash_files(headings)
        settings = cls(model, vocabulary, headings, day_first, *hashes)
        settings.load()
        return settings

    def describe(self) -> dict[str, Any]:
        """For `run.json`. A file counts by its content, wherever it lies."""
        return {
            "vocabulary": self.vocabulary_hash,
            "headings": self.headings_hash,
            "day_first": self.day_first,
        }

    def load(self) -> Annotator:
        with _loading:
            return _load(self)


@lru_cache(maxsize=2)
def _load(settings: AnnotatorSettings) -> Annotator:
    if model_hash(settings.model) != settings.model_hash:
        raise InputError("A worker's model differs from the launcher's: install the same one on both.")
    return clintemp.load(
        settings.model,
        vocabulary=settings.vocabulary,
        headings=settings.headings,
        day_first=settings.day_first,
    )


def _hash_files(path: str | None) -> str | None:
    if not path:
        return None
    hashes = []
    try:
        for name in sorted(storage.walk(path)) if storage.is_folder(path) else [path]:
            with storage.open_file(name) as file:
                hashes.append(hashlib.file_digest(cast(Any, file), "sha256").hexdigest())
    except OSError:
        raise InputError(f"Can't read {path}: check the path and its permissions.") from None
    return digest(hashes)
