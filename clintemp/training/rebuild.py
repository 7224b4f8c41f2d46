"""Rebuilds the shipped model from the project's labels and the outside corpora: `make model`."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from clintemp.core.hashing import code
from clintemp.models.model import SHIPPED, Model
from clintemp.training.charts import train_on_charts
from clintemp.training.formats import Labels, read_labels
from clintemp.training.outside import corpora_folder, outside_records
from clintemp.training.pretrain import pretrain
from clintemp.training.train import train

_CORPORA = ("mtsamples", "case-reports", "aci-bench", "primock57", "mts-dialog")
_TAUGHT_SHARE = 6
"""The teacher is slow, so it reads one text in this many."""


def pretrain_apart_from_tests(labels: Labels) -> Model:
    """Even unlabelled, the test notes and E3C's documents are left out."""
    corpora, labelled = corpora_folder(), labels.notes
    held_out = {note.note.note_id for note in labelled if note.split == "test"}
    held_out |= {chart.patient_id for chart in labels.charts if chart.split == "test"}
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
    parser.add_argument("labels", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--pretrain", action="store_true", help="also make the lexicon and the tagger afresh")
    args = parser.parse_args()
    labels, base = read_labels(args.labels), Model.load()
    notes, charts = labels.having("split", ("", "train", "dev"))
    # With one thread, sums are taken in one order and every run gives the same bytes.
    with threadpool_limits(1):
        if args.pretrain:
            pretrained = pretrain_apart_from_tests(labels)
            base = Model(pretrained.lexicon, {**base.tasks, **pretrained.tasks})
        model = train(notes, base, on_task=print)
        # The dev charts stay unseen, so that the tests can hold the shipped model to floors on them.
        train_on_charts([chart for chart in charts if chart.split != "dev"], model, on_task=print).save(
            args.output
        )


if __name__ == "__main__":
    main()
