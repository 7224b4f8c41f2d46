"""JSON whose records need not be on a line each: an array of objects, or indented objects."""

import re
from collections.abc import Iterator
from typing import Any

from clintemp.core.errors import InputError
from clintemp.core.streams import MAX_RECORD_CHARACTERS
from clintemp.reading.json_lines import DECODER

START = re.compile(r"\s*(?:\[\s*(?:\{|\]\s*$)|\{[ \t]*[\r\n])")
_BETWEEN_RECORDS = re.compile(r"[\s,]*")


def read_array(blocks: Iterator[str], source: str) -> Iterator[dict[str, Any] | None]:
    """Holds one record at a time. None for a value that is no object."""
    text, at, is_open, count = "", 0, False, 0
    while True:
        gap = _BETWEEN_RECORDS.match(text, at)
        at = gap.end() if gap else at
        if text.startswith("]" if is_open else "[", at):
            at, is_open = at + 1, not is_open
            continue
        try:
            value, at = DECODER.raw_decode(text, at)
        except (ValueError, RecursionError):
            text, at = text[at:], 0
            if len(text) <= MAX_RECORD_CHARACTERS and (more := _at_least(len(text), blocks)):
                text += more
                continue
            if text or is_open:
                raise InputError(
                    f"{source} is cut short or is not JSON at record {count + 1}, or that record has over "
                    f"{MAX_RECORD_CHARACTERS:,} characters: copy it again, or write it as JSON Lines."
                ) from None
            return
        count += 1
        yield value if isinstance(value, dict) else None


def _at_least(size: int, blocks: Iterator[str]) -> str:
    """Doubling what is held keeps a long record from being parsed once for each block."""
    taken = []
    for block in blocks:
        taken.append(block)
        size -= len(block)
        if size <= 0:
            break
    return "".join(taken)
