"""Note text made safe for a database's loader and for a spreadsheet."""

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.export.files import inert


def on_one_line(text: pa.Array) -> pa.Array:
    """PostgreSQL refuses NUL, and some loaders a line break."""
    return pc.replace_substring_regex(text, r"[\x00-\x1f]+", " ")


def as_cell(text: pa.Array, width: int) -> pa.Array:
    safe = inert(pa.table({"text": on_one_line(text)}))["text"]
    return pc.utf8_slice_codeunits(safe, 0, width)
