"""Options that several commands share."""

import argparse
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NoReturn

from clintemp import InputError


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, like every other refusal, where argparse would print the usage first."""
        # A database's URL in the wrong place may hold a password.
        message = re.sub(r"://\S+", "://…", message)
        self.exit(2, f"clintemp: {message[0].upper()}{message[1:]}. See `{self.prog} --help`.\n")


def refuse_unknown(command: str, arguments: Sequence[str]) -> None:
    """Names an option but no value, which may be a patient's id."""
    if not arguments:
        return
    if arguments[0].startswith("-"):
        name = arguments[0].partition("=")[0]
        raise InputError(f"There is no option {name}: see `clintemp {command} --help`.")
    raise InputError(
        "An argument belongs to no option: put quotes around one with spaces, and give the options last."
    )


def existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"there is no {text}: check the path")
    return Path(text)


def iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError("write a real date as YYYY-MM-DD") from None


def text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError("not a known encoding; try cp1252, latin-1 or utf-16") from None
    return name


def add_annotator_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="DIR", help="a folder from `clintemp train` (default: the shipped model)"
    )
    parser.add_argument(
        "--vocabulary", metavar="PATH", help="a site's CSV of terms, or a UMLS or Athena folder"
    )
    parser.add_argument("--headings", metavar="FILE", help="a CSV of a site's own headings: heading,section")
    parser.add_argument("--day-first", action="store_true", help="read 03/02/2024 as 3 February")
