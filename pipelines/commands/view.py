"""Show one patient's timeline, in the terminal or as a page."""

import argparse
from pathlib import Path

from pipelines.commands.runs import open_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the output of `clintemp run`")
    parser.add_argument("--patient", required=True, metavar="ID", help="the patient's id, as in the input")
    parser.add_argument(
        "--output", type=Path, metavar="FILE.html", help="write a page (default: print in the terminal)"
    )


def main(args: argparse.Namespace) -> None:
    timeline = open_run(args.folder).timeline(args.patient)
    if args.output:
        from clintemp.view.page import write_page

        write_page(timeline, args.output.expanduser())
    else:
        from clintemp.view.terminal import print_timeline

        print_timeline(timeline)
