"""Repeats the two papers' comparisons, trained on our train notes and scored on our dev notes, as Markdown."""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

import clintemp
from benchmarks.accuracy import baselines
from benchmarks.accuracy.curve import draw_curve
from benchmarks.accuracy.experiments import (
    LABEL_MEASURES,
    MEASURED_TASKS,
    MEASURES,
    SPAN_MEASURES,
    Experiments,
    Figures,
    figures,
    sample,
)
from benchmarks.accuracy.targets import DATA
from clintemp.annotate.context.parse import pipeline
from clintemp.evaluation.report import markdown_table
from clintemp.labelled.notes import LABELLED_TASKS
from clintemp.training.coverage import count_words
from clintemp.training.formats import read_corpora
from clintemp.training.recipes import RECIPES
from clintemp.training.variations import vary

_WINDOWS = (1, 2, 3, 4, 6, 8)
_WINDOWED_TASKS = ("event_span", "doc_time_rel")
"""Those whose window the Clinical TempEval paper tuned."""
_OPTIONAL_GROUPS = ("dependencies", "roles", "patient_frequency")
_HALVINGS = 4
_SHIPPED = "Shipped recipes"

Table = dict[str, Figures]


def compare_baselines(lab: Experiments) -> Table:
    labels = LABEL_MEASURES.keys() - {"CONTAINS"}
    whole = [note for note in lab.train if note.tasks == LABELLED_TASKS]
    return {
        "Memorize": figures(lab.dev, baselines.memorize_spans(lab.train, lab.dev), SPAN_MEASURES)
        | figures(lab.dev, baselines.memorize_labels(whole, lab.dev), labels),
        "Closest match": figures(lab.dev, baselines.closest_match(lab.annotator, lab.dev), ["CONTAINS"]),
        "Section": figures(
            lab.dev, baselines.section_bins(lab.annotator, whole, lab.dev), ["Bins P", "Bins R"]
        ),
        _SHIPPED: lab.run(),
    }


def compare_models(lab: Experiments) -> Table:
    return {
        name: _only(lab.run(RECIPES | {"time_bin": replace(RECIPES["time_bin"], chain=chain)}), "time_bin")
        for name, chain in (("MaxEnt", False), ("CRF", True))
    }


def compare_windows(lab: Experiments) -> Table:
    table = {}
    for window in _WINDOWS:
        varied = {task: vary(window=window)[task] for task in _WINDOWED_TASKS}
        table[f"±{window}"] = _only(lab.run() | lab.run(RECIPES | varied), *_WINDOWED_TASKS)
    return table


def ablate_groups(lab: Experiments) -> Table:
    groups = sorted({group for task in MEASURED_TASKS for group in RECIPES[task].groups} - {"base"})
    return {_SHIPPED: lab.run()} | {f"without `{group}`": lab.run(vary(off=[group])) for group in groups}


def add_groups(lab: Experiments) -> Table:
    return {_SHIPPED: lab.run()} | {
        f"with `{group}`": lab.run(vary(on=[group])) for group in _OPTIONAL_GROUPS
    }


def learning_curve(lab: Experiments) -> dict[int, Figures]:
    samples = [sample(lab.train, count_words(lab.train) >> halving) for halving in range(_HALVINGS, -1, -1)]
    return {count_words(notes): replace(lab, train=notes).run() for notes in samples}


def _only(row: Figures, *tasks: str) -> Figures:
    return {name: figure for name, figure in row.items() if MEASURES[name].tasks[0] in tasks}


def _print(title: str, table: Mapping[str, Figures]) -> None:
    columns = [name for name in MEASURES if any(name in row for row in table.values())]
    rows = [(name, *(row.get(column, "") for column in columns)) for name, row in table.items()]
    print(f"\n## {title}\n\n{markdown_table(('', *columns), rows)}", flush=True)


PARTS = {
    "baselines": ("Baselines", compare_baselines),
    "models": ("MaxEnt against CRF", compare_models),
    "windows": ("Context windows", compare_windows),
    "ablations": ("Feature groups taken away", ablate_groups),
    "additions": ("Optional feature groups", add_groups),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, help="train on a sample of this size (default: all)")
    parser.add_argument("--only", nargs="+", choices=[*PARTS, "curve"], default=[*PARTS, "curve"])
    parser.add_argument("--cache", type=Path, default=Path("build/comparisons"), help="default: %(default)s")
    parser.add_argument(
        "--svg", type=Path, default=Path("build/learning-curve.svg"), help="default: %(default)s"
    )
    args = parser.parse_args()
    if "additions" in args.only:
        # Loaded now, so that a missing parser stops the run at its start.
        pipeline()
    notes = read_corpora([DATA / "labels"])
    train, dev = ([note for note in notes if note.split == split] for split in ("train", "dev"))
    lab = Experiments(clintemp.load(), sample(train, args.words or count_words(train)), dev, args.cache)
    print(
        f"Trained on {count_words(lab.train):,} words and scored on {count_words(dev):,}, all model-labelled.\n"
        "EVENT and TIMEX3 are F1 from raw text. The rest are given the spans: accuracy for Class, Kind and\n"
        "DocTimeRel, macro means for Bins, and F1 otherwise. A blank is a task that the row leaves alone."
    )
    with threadpool_limits(1):
        for part, (title, compare) in PARTS.items():
            if part in args.only:
                _print(title, compare(lab))
        if "curve" in args.only:
            points = learning_curve(lab)
            _print("Learning curve", {f"{words:,} words": row for words, row in points.items()})
            args.svg.parent.mkdir(parents=True, exist_ok=True)
            args.svg.write_text(draw_curve(points), encoding="utf-8")


if __name__ == "__main__":
    main()
