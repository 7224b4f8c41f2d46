"""Readers of labelled corpora."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from defusedxml.ElementTree import parse

from clintemp.training.corpus import LabelledNote
from clintemp.training.formats.e3c import read_e3c
from clintemp.training.formats.inline import read_inline
from clintemp.training.formats.offsets import read_offsets

_READERS = {".txt": read_inline, ".jsonl": read_offsets}


def read_corpora(paths: Iterable[Path]) -> list[LabelledNote]:
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    e3c = [read_e3c(parse(file).getroot(), file.stem) for file in files if file.suffix == ".xml"]
    tasks = frozenset().union(*(note.tasks for note in e3c))
    return [replace(note, tasks=tasks) for note in e3c] + [
        note
        for file in files
        if file.suffix in _READERS
        for note in _READERS[file.suffix](file.read_bytes().decode("utf-8-sig"), str(file))
    ]
