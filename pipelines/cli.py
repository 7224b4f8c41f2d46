"""The `clintemp` command."""

import argparse
import gc
import logging
import os
import sys
from collections.abc import Sequence

from clintemp import InputError, __version__
from pipelines.commands import annotate, evaluate, export, query, run, train, view
from pipelines.commands.options import Parser, refuse_unknown

COMMANDS = {
    "run": run,
    "annotate": annotate,
    "view": view,
    "query": query,
    "export": export,
    "train": train,
    "evaluate": evaluate,
}
"""Each module has a docstring, add_arguments(parser) and main(args)."""


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="clintemp", description="Turn clinical notes into patient timelines.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"clintemp {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    return parser


def _is_of_use(record: logging.LogRecord) -> bool:
    """Without the gcp extra, importing Beam warns of BigQuery's client, which no command needs."""
    return not str(record.msg).startswith("apitools not found")


def main(argv: Sequence[str] | None = None) -> int:
    # Importing Beam and spaCy makes many objects and no garbage, so frequent collections only delay the start.
    gc.set_threshold(50_000)
    logging.getLogger().addFilter(_is_of_use)
    parser = build_parser()
    args, unknown = parser.parse_known_args(argv)
    try:
        if hasattr(args, "passed_on"):
            args.passed_on = unknown
        else:
            refuse_unknown(args.command, unknown)
        COMMANDS[args.command].main(args)
    except InputError as error:
        # A file's name may hold a terminal's escapes.
        message = "".join(mark if mark.isprintable() or mark == "\n" else "?" for mark in str(error))
        print(f"clintemp: {message}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
