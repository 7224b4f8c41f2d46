"""What every part of the benchmark is given, and what it gives back."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.speed.notes import ROOT

Row = dict[str, float]
Table = dict[str, Row]
"""Figures, by row and column."""

KEPT = ROOT / "build" / "bench"
"""Results, and what is slow to make again: the peers' environments and the generated vocabulary."""
CLINTEMP = Path(sys.executable).with_name("clintemp")
RATE = "Words a second"

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class PartError(Exception):
    """One part could not be measured. The others go on."""


@dataclass(frozen=True)
class Bench:
    scratch: Path
    size: float
    """1 for a real measurement, and less to try the harness out."""

    def sized(self, amount: int) -> int:
        return max(round(amount * self.size), 2)

    def time(self, *command: object, repeats: int = 1) -> Row:
        """The median of each figure, over processes that start from cold."""
        rows = [self._time_once(command) for _ in range(repeats if self.size >= 1 else 1)]
        return {column: median(row[column] for row in rows) for column in rows[0]}

    def _time_once(self, command: tuple[object, ...]) -> Row:
        done = subprocess.run(
            [sys.executable, "-I", Path(__file__).with_name("stopwatch.py"), *map(str, command)],
            cwd=ROOT,
            env=os.environ | _ONE_THREAD,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise PartError(f"{command[0]} ended with {done.returncode}:\n{done.stderr[-2000:]}")
        return json.loads(done.stdout)

    def apart(self, *command: object, given: object) -> tuple[Table, Row]:
        """For a script that times itself. Its arguments are a JSON file of `given`, and one for its table."""
        question, answer = self.scratch / "given.json", self.scratch / "answer.json"
        question.write_text(json.dumps(given, default=str))
        process = self.time(*command, question, answer)
        return json.loads(answer.read_text()), process


def rate(words: int, seconds: float) -> Row:
    return {"Words": words, "Seconds": seconds, RATE: words / seconds}
