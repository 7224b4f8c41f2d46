"""The folder of work in progress, and the markers that let a job resume."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from clintemp import InputError
from clintemp.store.layout import MANIFEST, STAGING, join
from transforms import storage

_CLAIM = "job.json"


@dataclass(frozen=True)
class Staging:
    """It holds the work of one job: the one whose `fingerprint` of input and settings is in its claim."""

    output: str
    fingerprint: str
    folder: str = STAGING

    @classmethod
    def left_in(cls, output: str) -> Self | None:
        """That of an unfinished job."""
        fingerprint = storage.read_json(join(output, STAGING, _CLAIM))
        return cls(output, fingerprint) if fingerprint else None

    def path(self, *names: str) -> str:
        return join(self.output, self.folder, *names)

    def new_name(self, folder: str) -> str:
        """Unique to the attempt, so that a retried or doubled bundle never writes over another's file."""
        return f"{folder}/{uuid.uuid4().hex}"

    def read(self, name: str) -> Any:
        return storage.read_json(self.path(name))

    def write(self, name: str, content: Any) -> None:
        storage.write_json(self.path(name), content, self.path())

    def recall(self, task: str) -> Any:
        return self.read(f"{task}.json")

    def remember(self, task: str, work: Callable[[], Any]) -> Any:
        """The result of `work`, which is done only if no earlier attempt finished it. It must be JSON."""
        result = self.recall(task)
        if result is None:
            result = work()
            self.write(f"{task}.json", result)
        return result

    def claim(self) -> None:
        """Keep what an earlier launch of this job finished, and drop anything else."""
        if not self._is_claimed():
            self.clear()
            storage.make_folder(self.output)
            self.write(_CLAIM, self.fingerprint)

    def clear(self) -> None:
        # The claim goes first, so that no marker is believed after the files that it names have gone.
        storage.delete(self.path(_CLAIM))
        storage.delete_folder(self.path())

    def is_active(self) -> bool:
        """False once the run is whole: a runner may replay any step after that."""
        if self._is_claimed():
            return True
        if (storage.read_json(join(self.output, MANIFEST)) or {}).get("fingerprint") == self.fingerprint:
            return False
        raise InputError(
            f"A worker can't see what the launcher wrote in {self.output}: give an --output that every "
            "machine shares, such as a gs:// URL, and run one job at a time on it."
        )

    def _is_claimed(self) -> bool:
        return self.read(_CLAIM) == self.fingerprint
