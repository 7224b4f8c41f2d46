"""Score a model on labelled notes."""

import argparse
import json
from dataclasses import asdict

import clintemp
from clintemp import InputError
from pipelines.commands.options import add_annotator_options, existing_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=existing_path, metavar="CORPUS", help="a labelled file or folder"
    )
    parser.add_argument("--split", choices=("train", "dev", "test"), help="only the notes of this split")
    parser.add_argument("--corpus", metavar="NAME", help="only the notes of this corpus, such as mtsamples")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_annotator_options(parser)


def main(args: argparse.Namespace) -> None:
    from clintemp.evaluation.histories import score_histories
    from clintemp.evaluation.report import evaluate, format_phases
    from clintemp.training.coverage import count_words
    from clintemp.training.formats import read_corpora

    notes = read_corpora(args.paths)
    for field in ("split", "corpus"):
        if wanted := getattr(args, field):
            known = ", ".join(sorted({getattr(note, field) for note in notes} - {""})) or "none"
            notes = [note for note in notes if getattr(note, field) == wanted]
            if not notes:
                raise InputError(f"No note has the {field} {wanted}. These notes name: {known}.")
    annotator = clintemp.load(
        args.model, vocabulary=args.vocabulary, headings=args.headings, day_first=args.day_first
    )
    phases = evaluate(annotator, notes)
    truth_files = sorted({file for path in args.paths for file in path.rglob("p[0-9]*.json")})
    histories = score_histories(annotator, notes, truth_files) if truth_files else None
    size = {"notes": len(notes), "words": count_words(notes)}
    if args.json:
        figures: dict[str, object] = {
            phase: {
                table: {name: row._asdict() for name, row in rows.items()} for table, rows in scores.items()
            }
            for phase, scores in phases.items()
        }
        if histories and histories.patients:
            figures["histories"] = {"coreference_f1": histories.coreference_f1, **asdict(histories)}
        print(json.dumps(size | figures, indent=1))
    else:
        print(f"Notes: {size['notes']:,}. Words: {size['words']:,}.\n\n{format_phases(phases)}")
        if histories and histories.patients:
            print(f"\n## {histories}")
