"""Rebuilds the shipped model from the project's labels and the outside corpora: `make model`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from clintemp.core.hashing import code
from clintemp.labelled.notes import LabelledNote
from clintemp.models.model import SHIPPED, Model
from clintemp.training.formats import read_corpora
from clintemp.training.outside import corpora_folder, outside_records
from clintemp.training.pretrain import pretrain
from clintemp.training.train import train

_CORPORA = ("mtsamples", "case-reports", "aci-bench", "primock57", "mts-dialog")
_TAUGHT_SHARE = 6
"""The teacher is slow, so it reads one text in this many."""


def pretrain_apart_from_tests(labelled: Sequence[LabelledNote]) -> Model:
    """Even unlabelled, the test notes and E3C's documents are left out."""
    corpora = corpora_folder()
    held_out = {note.note.note_id for note in labelled if note.split == "test"}
    held_out |= {file.stem for file in (corpora / "e3c").rglob("*.xml")}
    texts = [
        record["text"]
        for corpus in _CORPORA
        for note_id, record in outside_records(corpus).items()
        if note_id not in held_out
    ]
    texts += [file.read_text(encoding="utf-8") for file in sorted((corpora / "maccrobat").glob("*.txt"))]
    own = [note.note.text for note in labelled if note.corpus == "project" and note.split != "test"]
    return pretrain(texts + own, [text for text in texts if code(text) % _TAUGHT_SHARE == 0] + own, corpora)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    args = parser.parse_args()
    labelled = read_corpora([args.labels])
    # With one thread, sums are taken in one order and every run gives the same bytes.
    with threadpool_limits(1):
        base = pretrain_apart_from_tests(labelled)
        train([note for note in labelled if note.split != "test"], base, on_task=print).save(args.output)


if __name__ == "__main__":
    main()
