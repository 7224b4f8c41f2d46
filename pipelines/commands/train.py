"""Train a model on labelled notes and charts."""

import argparse
import sys
from pathlib import Path

from clintemp import InputError
from pipelines.commands.options import existing_path

_FEW_WORDS, _FEW_CHART_WORDS = 10_000, 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=existing_path, metavar="CORPUS", help="a labelled file or folder"
    )
    parser.add_argument("--output", required=True, type=Path, metavar="DIR", help="the model's folder")
    parser.add_argument(
        "--base",
        metavar="DIR",
        help="the model whose weights untrained tasks keep (default: the shipped one)",
    )
    parser.add_argument("--split", choices=("train",), help="leave out split=dev as well as split=test")
    for switch in ("with", "without"):
        parser.add_argument(
            f"--{switch}",
            dest=f"{switch}_groups",
            action="append",
            default=[],
            metavar="GROUP",
            help=f"train {switch} this feature group; may be repeated",
        )
    parser.add_argument("--window", type=int, metavar="N", help="words of context on each side, 1 to 8")
    parser.add_argument("--umls", type=Path, metavar="DIR", help="a folder with MRCONSO.RRF and MRSTY.RRF")


def main(args: argparse.Namespace) -> None:
    from clintemp.models.model import Model
    from clintemp.training.coverage import count_chart_words, count_words, train_what_is_taught, unseen_labels
    from clintemp.training.formats import read_labels
    from clintemp.training.formats.umls import with_umls
    from clintemp.training.train import TASKS
    from clintemp.training.variations import vary

    if "patient_frequency" in args.with_groups:
        raise InputError("patient_frequency makes one note's rows depend on others: leave it to experiments.")
    recipes = vary(args.with_groups + ["umls"] * bool(args.umls), args.without_groups, args.window)
    base = Model.load(args.base)
    left_out = ("test", "dev") if args.split else ("test",)
    labels = read_labels(args.paths).having("split", {"", "train", "dev"}.difference(left_out))
    notes, charts = labels
    if not (notes or charts):
        raise InputError(f"Every note has split={' or '.join(left_out)}: give some notes to train on.")
    _claim(args.output)
    if args.umls:
        base = Model(with_umls(base.lexicon, args.umls), base.tasks)
    elif "umls" in args.with_groups and not base.lexicon.entries["umls_type"].any():
        raise InputError("The umls group needs semantic types: give --umls DIR.")

    words = count_words(notes)
    if notes:
        print(f"Notes: {len(notes):,}. Words: {words:,}.", flush=True)
    if charts:
        print(f"Charts: {len(charts):,}. Words: {count_chart_words(charts):,}.", flush=True)
    model, trained = train_what_is_taught(
        labels, base, recipes, lambda task: print(f"Training {task}", file=sys.stderr)
    )
    try:
        model.save(args.output)
    except OSError as error:
        raise InputError(f"Can't write {args.output}: {error.strerror}.") from None
    print(f"Trained: {', '.join(trained)}.")
    if kept := [task for task in TASKS if task not in trained]:
        print(f"Kept from {args.base or 'the shipped model'}, for want of labels: {', '.join(kept)}.")
    for task in trained:
        if unseen := unseen_labels(notes, task):
            print(f"The notes have no {task} {' or '.join(unseen)}, so the model has not learned that.")
    if (notes and words < _FEW_WORDS) or (charts and count_chart_words(charts) < _FEW_CHART_WORDS):
        print("So few words seldom beat the shipped model: compare the two with `clintemp evaluate`.")
    print(f"Wrote {args.output}.")


def _claim(folder: Path) -> None:
    """Before training, so that a wrong folder costs no time."""
    from clintemp.models.model import model_hash

    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            model_hash(folder)
        else:
            # The weights tell which words the notes hold.
            folder.chmod(0o700)
    except (InputError, KeyError):
        raise InputError(f"{folder} holds files that are not a model: give a new or empty folder.") from None
    except OSError as error:
        raise InputError(f"Can't make the folder {folder}: {error.strerror}.") from None
