"""Turn an archive of notes into Parquet tables and patient timelines."""

import argparse
import os
import re
import time

from clintemp import InputError
from pipelines.commands.options import add_annotator_options, text_encoding

_STORAGE = re.compile(r"(?:gs|s3|azfs)://")
_DATABASE = re.compile(
    r"^(?:postgres|mysql|mariadb|mssql|oracle|sqlite|jdbc:)[\w+:]*:/"
    r"|^[\w+:]+:/+[^/]*:.*@|(?:^|[\s;?&])(?:password|pwd)=",
    re.IGNORECASE,
)
"""A usual database's URL, or anything that may hold a password."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Beam's own options, such as --runner, pass through. After a crash, repeat the command to resume."
    )
    parser.set_defaults(passed_on=[])
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a file, folder, glob or URL of notes, or a database's URL"
    )
    parser.add_argument(
        "--output", required=True, metavar="DIR", help="the folder for the tables and run.json"
    )
    parser.add_argument(
        "--encounters", action="append", default=[], metavar="FILE", help="a table of stays or of birth dates"
    )
    parser.add_argument("--sql", metavar="QUERY", help="selects the notes from the database")
    parser.add_argument("--encounters-sql", metavar="QUERY", help="selects stays or birth dates from it")
    parser.add_argument(
        "--column", action="append", default=[], metavar="FIELD=NAME", help="the column that holds a field"
    )
    parser.add_argument("--encoding", type=text_encoding, help="of text files (default: UTF-8)")
    parser.add_argument(
        "--layout",
        metavar="PATTERN",
        help="what the paths of texts and documents say, such as '{patient_id}_{note_id}'",
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="GLOB",
        help="files that hold no notes, such as '*.png'",
    )
    parser.add_argument(
        "--max-rejected",
        type=_percent,
        metavar="PERCENT",
        help="of records (default: 1, or any 10 if under half)",
    )
    parser.add_argument(
        "--allow-removal", action="store_true", help="let many notes leave the run, as the input lacks them"
    )
    add_annotator_options(parser)
    parser.add_argument(
        "--month-first", action="store_true", help="read 03/02/2024 as 2 March, where a file could be either"
    )
    parser.add_argument("--workers", type=_count, metavar="N", help="processes (default: one for each core)")
    parser.add_argument("--no-text", action="store_true", help="leave out the texts table")
    again = parser.add_mutually_exclusive_group()
    again.add_argument(
        "--overwrite", action="store_true", help="replace the run in DIR once the new one is whole"
    )
    again.add_argument(
        "--incremental",
        action="store_true",
        help="bring the run in DIR up to date, annotating only what changed",
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _percent(text: str) -> float:
    number = text.removesuffix("%")
    if not number.replace(".", "", 1).isdecimal() or float(number) > 100:
        raise argparse.ArgumentTypeError("give a percentage, from 0 to 100")
    return float(number)


def _column(text: str) -> tuple[str, str]:
    field, equals, name = text.partition("=")
    if not equals:
        raise InputError(f"--column {text}: write FIELD=NAME, such as --column text=NOTE_BODY.")
    return field.strip().lower(), name.strip()


def _database_url(args: argparse.Namespace) -> str | None:
    """No message may quote it, however it was mistyped, since it may hold a password."""
    urls = [path for path in args.inputs if _DATABASE.search(path)]
    if any(map(_DATABASE.search, [*args.encounters, args.output])):
        raise InputError("Give a database's URL only as INPUT, with --sql or --encounters-sql.")
    if args.sql is None and args.encounters_sql is None:
        if urls:
            raise InputError(
                "An input is no file and no gs://, s3:// or azfs:// URL: for a database, give --sql."
            )
        return None
    urls = urls or [path for path in args.inputs if "://" in path and not _STORAGE.match(path)]
    if len(urls) != 1:
        raise InputError("A query needs one database as INPUT, such as postgresql://USER@HOST/DATABASE.")
    if "" in (args.sql, args.encounters_sql):
        raise InputError("The query is empty: give a SELECT statement.")
    if (args.sql is None) == (len(args.inputs) == 1):
        raise InputError("Give the notes either as files or by --sql.")
    return urls[0]


def main(args: argparse.Namespace) -> None:
    started = time.monotonic()
    # Each worker has one core, and NumPy's own threads would only fight over it.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")

    from clintemp.reading import ReadOptions
    from pipelines.clusters import check_cluster
    from pipelines.launch import launch
    from pipelines.progress import summarise
    from pipelines.runners import parse_options
    from pipelines.stores import check_stores
    from transforms import storage
    from transforms.destination import check_output
    from transforms.queries import Queries
    from transforms.read import Archive
    from transforms.settings import AnnotatorSettings

    url = _database_url(args)
    inputs = [path for path in args.inputs if path != url]
    options = parse_options(args.passed_on)
    paths = [*inputs, *args.encounters, args.output, args.model, args.vocabulary, args.headings]
    check_output(args.output)
    check_cluster(options, paths)
    check_stores(options, paths)
    output = storage.absolute(args.output)
    reading = ReadOptions(
        dict(map(_column, args.column)),
        args.encoding or "utf-8",
        args.day_first,
        args.month_first,
        args.layout,
    )
    queries = Queries(url, args.sql, args.encounters_sql) if url else None
    archive = Archive.find(inputs, args.encounters, reading, output, args.ignore, queries)
    outcome = launch(
        archive,
        output,
        AnnotatorSettings.of(args.model, args.vocabulary, args.headings, args.day_first),
        options,
        workers=args.workers,
        text=not args.no_text,
        overwrite=args.overwrite,
        incremental=args.incremental,
        max_rejected=args.max_rejected,
        allow_removal=args.allow_removal,
    )
    if outcome is None:
        print("The job is staged as a template, for one run on the input as it is now. It has not run.")
        return
    if not outcome.is_new:
        print("The output already holds the whole run of this input and these settings.")
    print(summarise(outcome.run, time.monotonic() - started))
