"""Readers of labelled corpora."""

from collections.abc import Iterable
from pathlib import Path

from clintemp.training.corpus import LabelledNote
from clintemp.training.formats.inline import read_inline
from clintemp.training.formats.offsets import read_offsets

_READERS = {".txt": read_inline, ".jsonl": read_offsets}


def read_corpora(paths: Iterable[Path]) -> list[LabelledNote]:
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return [
        note
        for file in files
        if file.suffix in _READERS
        for note in _READERS[file.suffix](file.read_bytes().decode("utf-8-sig"), str(file))
    ]
