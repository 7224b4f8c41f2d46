"""One JSON object a line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
"""Numbers stay as written, since they may be ids."""


def read_objects(lines: Iterable[str]) -> Iterator[dict[str, Any] | None]:
    """None for a malformed line."""
    for line in lines:
        if line.isspace():
            continue
        try:
            value = DECODER.decode(line.removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            value = None
        yield value if isinstance(value, dict) else None
