"""Write a finished run as OMOP tables or as a MEDS data set."""

import argparse

from clintemp import InputError
from pipelines.commands.options import iso_date
from pipelines.commands.runs import open_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("form", choices=("omop", "meds"))
    parser.add_argument("run", metavar="DIR", help="the output of `clintemp run`")
    parser.add_argument("--output", required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--nlp-date", type=iso_date, metavar="DATE", help="omop's nlp_date (default: the last note's date)"
    )
    parser.add_argument(
        "--athena", metavar="DIR", help="an Athena download, for omop's concept ids and its clinical tables"
    )


def main(args: argparse.Namespace) -> None:
    from clintemp.export.meds import export_meds
    from clintemp.export.omop import export_omop

    if args.nlp_date and args.form != "omop":
        raise InputError("Only omop has an nlp_date: leave out --nlp-date.")
    if args.athena is not None and args.form != "omop":
        raise InputError("Only omop has concept ids: leave out --athena.")
    run = open_run(args.run)
    if args.form == "omop":
        counts = export_omop(run, args.output, args.nlp_date, args.athena)
    else:
        counts = export_meds(run, args.output)
    print(f"{args.output}:")
    for name, count in counts.items():
        print(f"  {count:,} {name}")
