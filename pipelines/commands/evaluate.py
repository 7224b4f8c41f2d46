"""Score a model on labelled notes and charts."""

import argparse
import json
from typing import TYPE_CHECKING

import clintemp
from clintemp import InputError
from pipelines.commands.options import add_annotator_options, existing_path

if TYPE_CHECKING:
    from clintemp.training.formats import Labels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=existing_path, metavar="CORPUS", help="a labelled file or folder"
    )
    parser.add_argument("--split", choices=("train", "dev", "test"), help="only the notes of this split")
    parser.add_argument("--corpus", metavar="NAME", help="only the notes of this corpus, such as mtsamples")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_annotator_options(parser)


def main(args: argparse.Namespace) -> None:
    from clintemp.evaluation.charts import score_charts
    from clintemp.evaluation.report import evaluate, format_charts, format_phases
    from clintemp.training.coverage import count_chart_words, count_words

    notes, charts = _read(args)
    annotator = clintemp.load(
        args.model, vocabulary=args.vocabulary, headings=args.headings, day_first=args.day_first
    )
    figures: dict[str, object] = {}
    texts = []
    if notes:
        phases, words = evaluate(annotator, notes), count_words(notes)
        figures |= {"notes": len(notes), "words": words}
        for phase, scores in phases.items():
            figures[phase] = {
                table: {name: row._asdict() for name, row in rows.items()} for table, rows in scores.items()
            }
        texts.append(f"Notes: {len(notes):,}. Words: {words:,}.\n\n{format_phases(phases)}")
    if charts:
        shares, words = score_charts(annotator, charts), count_chart_words(charts)
        measured = {
            name: {"value": share.value, "count": share.part, "of": share.whole}
            for name, share in shares.items()
        }
        figures["charts"] = {"charts": len(charts), "words": words, **measured}
        texts.append(f"Charts: {len(charts):,}. Words: {words:,}.\n\n{format_charts(shares)}")
    print(json.dumps(figures, indent=1) if args.json else "\n\n".join(texts))


def _read(args: argparse.Namespace) -> "Labels":
    from clintemp.training.formats import read_labels

    labels = read_labels(args.paths)
    for field in ("split", "corpus"):
        if wanted := getattr(args, field):
            known = {getattr(one, field) for part in labels for one in part}
            if wanted not in known:
                named = ", ".join(sorted(known - {""})) or "none"
                raise InputError(f"No note has the {field} {wanted}. These notes name: {named}.")
            labels = labels.having(field, {wanted})
    return labels
