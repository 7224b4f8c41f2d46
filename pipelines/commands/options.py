"""Options that several commands share."""

import argparse
from datetime import date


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
