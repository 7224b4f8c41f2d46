"""A model folder: `model.json`, and one file of arrays for the lexicon and for each task. No pickle."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from clintemp.core.arrays import Array
from clintemp.core.errors import InputError
from clintemp.models.lexicon import Lexicon
from clintemp.models.scorer import Scorer
from clintemp.models.weights import Weights

FORMAT_VERSION = 2
SHIPPED = Path(__file__).with_name("shipped")
_MANIFEST = "model.json"
_WEIGHT_ARRAYS = ("labels", "slots", "matrix", "bias", "transitions")


@dataclass(frozen=True)
class Model:
    lexicon: Lexicon
    tasks: Mapping[str, Weights]
    _scorers: dict[tuple[str, ...], Scorer] = field(default_factory=dict, init=False, repr=False)

    def scorer(self, *tasks: str) -> Scorer:
        if tasks not in self._scorers:
            self._scorers[tasks] = Scorer({name: self.tasks[name] for name in tasks})
        return self._scorers[tasks]

    def replacing(self, task: str, weights: Weights | None) -> "Model":
        """With new weights for one task, if there are any."""
        return Model(self.lexicon, {**self.tasks, task: weights}) if weights else self

    def hash_of(self, tasks: Iterable[str]) -> str:
        """What identifies the weights of some tasks."""
        arrays = (getattr(self.tasks[name], key) for name in tasks for key in _WEIGHT_ARRAYS)
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    @classmethod
    def load(cls, folder: str | PathLike[str] | None = None) -> Self:
        path = Path(folder or SHIPPED)
        try:
            manifest = _read_manifest(path)
            tasks = {
                name: Weights(
                    **_read(path / f"{name}.npz"), groups=tuple(task["groups"]), window=task["window"]
                )
                for name, task in manifest["tasks"].items()
            }
            if manifest["format_version"] == 1:
                # Format 1 had rules for the step from mentions to facts. Its lexicon is still the shipped one.
                tasks = {**shipped_model().tasks, **tasks}
            return cls(Lexicon(**_read(path / "lexicon.npz")), tasks)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise InputError(
                f"The model in {path} is damaged or incomplete: copy or train it again."
            ) from None

    def save(self, folder: Path) -> None:
        """Write the manifest last, so that a folder with one is whole."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MANIFEST).unlink(missing_ok=True)
        files = {"lexicon": vars(self.lexicon)} | {
            name: {key: getattr(task, key) for key in _WEIGHT_ARRAYS} for name, task in self.tasks.items()
        }
        tasks = {name: {"groups": task.groups, "window": task.window} for name, task in self.tasks.items()}
        digest = hashlib.sha256(json.dumps(tasks, sort_keys=True).encode())
        for name, arrays in sorted(files.items()):
            packed = io.BytesIO()
            np.savez_compressed(packed, **arrays)
            (folder / f"{name}.npz").write_bytes(packed.getvalue())
            digest.update(packed.getvalue())
        manifest = {"format_version": FORMAT_VERSION, "hash": digest.hexdigest(), "tasks": tasks}
        (folder / _MANIFEST).write_text(json.dumps(manifest, indent=1, sort_keys=True) + "\n")


@cache
def shipped_model() -> Model:
    return Model.load()


def model_hash(folder: str | PathLike[str] | None = None) -> str:
    """What identifies a model, without loading it."""
    return _read_manifest(Path(folder or SHIPPED))["hash"]


def _read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        version = manifest["format_version"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder} has no readable {_MANIFEST}: give a folder from `clintemp train`."
        ) from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"The model in {folder} has format version {version}: upgrade clintemp to read it.")
    return manifest


def _read(path: Path) -> dict[str, Array]:
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)
