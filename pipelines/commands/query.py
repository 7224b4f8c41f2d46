"""Find the patients of a finished run who meet an eligibility criterion."""

import argparse
import sys
from dataclasses import fields
from pathlib import Path

from clintemp import InputError
from pipelines.commands.options import iso_date
from pipelines.commands.runs import open_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Every patient gets certain, possible or no evidence. With no days, it asks: ever?"
    parser.add_argument("run", metavar="DIR", help="the output of `clintemp run`")
    parser.add_argument(
        "concepts",
        nargs="+",
        metavar="CONCEPT",
        help="a name, or an ICD-10-CM, RxNorm or LOINC code; any will do",
    )
    values = parser.add_argument_group("a range of values")
    values.add_argument("--at-least", type=float, metavar="X", help="a value was X or more")
    values.add_argument("--at-most", type=float, metavar="Y", help="a value was Y or less")
    values.add_argument("--unit", help="of X and Y (default: the test's standard unit)")
    days = parser.add_argument_group("the criterion, in days from the index date")
    for name, meaning in {
        "within-before": "it began on the index date or up to N days before",
        "within-after": "it began on the index date or up to N days after",
        "ongoing-for": "it began at least N days before the index date, and still held then",
        "ended-ago": "it ended at least N days before the index date, and had not come back",
    }.items():
        days.add_argument(f"--{name}", type=int, metavar="N", help=meaning)
    days.add_argument("--held", action="store_true", help="it held in the --within days, whenever it began")
    index = parser.add_argument_group("the index date (default: --as-of)").add_mutually_exclusive_group()
    index.add_argument("--index-date", type=iso_date, metavar="DATE", help="the same for all, YYYY-MM-DD")
    index.add_argument("--index-file", metavar="FILE", help="a CSV file: patient_id,index_date")
    index.add_argument("--index-admission", action="store_true", help="any of the patient's admissions")
    index.add_argument("--index-concept", metavar="CONCEPT", help="any start of another concept")
    order = parser.add_mutually_exclusive_group()
    for first, meaning in (("day", "3 February"), ("month", "2 March")):
        order.add_argument(f"--{first}-first", action="store_true", help=f"03/02/2024 in FILE is {meaning}")
    parser.add_argument("--as-of", type=iso_date, metavar="DATE", help="use only the notes up to this day")
    parser.add_argument("--hedged", action="store_true", help='count "probable stroke" as possible')
    parser.add_argument("--vocabulary", metavar="PATH", help="the run's own, to ask by a site's synonyms")
    parser.add_argument(
        "--model", metavar="DIR", help="the run's own, for --as-of if it was trained on charts"
    )
    parser.add_argument("--output", metavar="FILE", help="write every patient to a .csv or .parquet file")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")


def main(args: argparse.Namespace) -> None:
    if args.output:
        if "://" in args.output or Path(args.output).suffix.lower() not in (".csv", ".parquet"):
            raise InputError("--output takes a local file whose name ends in .csv or .parquet.")
        if Path(args.output).exists() and not args.overwrite:
            raise InputError(f"{args.output} exists: give another --output, or --overwrite.")
    run = open_run(args.run)

    from clintemp.query.criterion import Criterion
    from clintemp.query.index_dates import read_index_dates
    from pipelines.answers import print_answer, write_answer

    given = args.index_file is not None
    args.index_dates = read_index_dates(args.index_file, args.day_first, args.month_first) if given else None
    options = {field.name: getattr(args, field.name) for field in fields(Criterion)}
    answer = run.query(*options.pop("concepts"), vocabulary=args.vocabulary, model=args.model, **options)
    if args.output:
        write_answer(answer, Path(args.output))
    else:
        print_answer(answer)
    print(f"{answer.subject}: {answer.summary}")
    if strangers := answer.strangers:
        print(
            f"No verdict for {strangers:,} of the patients in {args.index_file}: no notes.", file=sys.stderr
        )
