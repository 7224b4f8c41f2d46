"""The outside corpora, which are no part of the project and are found through CLINTEMP_CORPORA."""

import json
import os
from functools import cache
from pathlib import Path

from clintemp.core.errors import InputError


def corpora_folder() -> Path:
    folder = os.environ.get("CLINTEMP_CORPORA")
    if not folder or not Path(folder).is_dir():
        raise InputError("This needs the outside corpora: set CLINTEMP_CORPORA to their folder.")
    return Path(folder)


@cache
def outside_records(corpus: str) -> dict[str, dict[str, str]]:
    """The records of `text/<corpus>.jsonl`, by note id."""
    path = corpora_folder() / "text" / f"{corpus}.jsonl"
    if not path.is_file():
        raise InputError(f"{path} is missing: check CLINTEMP_CORPORA.")
    with path.open(encoding="utf-8") as lines:
        return {record["note_id"]: record for record in map(json.loads, lines)}
