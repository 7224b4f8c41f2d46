"""Show one patient's timeline."""

import argparse

from pipelines.commands.runs import open_run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the output of `clintemp run`")
    parser.add_argument("--patient", required=True, metavar="ID", help="the patient's id, as in the input")


def main(args: argparse.Namespace) -> None:
    from clintemp.output.terminal import print_timeline

    print_timeline(open_run(args.folder).timeline(args.patient))
