"""Annotate one note, without Beam."""

import argparse
import json
import sys
from pathlib import Path

import clintemp
from clintemp import InputError
from clintemp.core.note import MAX_NOTE_BYTES
from pipelines.commands.options import add_annotator_options, iso_date, text_encoding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a text file, or - for standard input")
    parser.add_argument(
        "--date", type=iso_date, help="the note's date, YYYY-MM-DD (default: from its header)"
    )
    for name in ("admission", "discharge", "birth"):
        parser.add_argument(f"--{name}", type=iso_date, metavar="DATE", help=f"the date of {name}")
    parser.add_argument("--note-type", metavar="TYPE", help='such as "discharge summary"')
    parser.add_argument("--encoding", type=text_encoding, default="utf-8-sig", help="default: UTF-8")
    parser.add_argument("--json", action="store_true", help="print every column of every row as JSON")
    add_annotator_options(parser)


def main(args: argparse.Namespace) -> None:
    text = _read(args.file, args.encoding)
    annotator = clintemp.load(
        args.model, vocabulary=args.vocabulary, headings=args.headings, day_first=args.day_first
    )
    found = annotator.annotate(
        text,
        note_date=args.date,
        admission_date=args.admission,
        discharge_date=args.discharge,
        birth_date=args.birth,
        note_type=args.note_type,
    )
    if args.json:
        print(json.dumps(found.to_dict(), default=str, indent=1))
    else:
        from clintemp.view.terminal import print_note

        print_note(found)


def _read(name: str, encoding: str) -> str:
    # No encoding takes more than four bytes for what UTF-8 writes in one.
    limit = 4 * MAX_NOTE_BYTES + 8
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise InputError(f"The note is over the limit of {MAX_NOTE_BYTES:,} bytes: split it up.")
        text = content.decode(encoding)
    except OSError as error:
        raise InputError(
            f"Can't read {name}: {error.strerror}. Give a text file, or - for standard input."
        ) from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding.removesuffix('-sig')} text: name its encoding, such as --encoding cp1252."
        ) from None
    if "\0" in text:
        raise InputError(f"{name} holds NUL characters, so it is binary or UTF-16: try --encoding utf-16.")
    return text
