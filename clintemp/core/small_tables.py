"""Tables that a user saves by hand, such as a site's terms or headings."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from clintemp.core.delimited import Delimited, plain
from clintemp.core.errors import InputError
from clintemp.core.streams import read_lines


def read_small_table(
    path: str | PathLike[str], required: Sequence[str], optional: Sequence[str] = ()
) -> list[tuple[int, dict[str, str]]]:
    """Each row as (line number, cells by column name), stripped, with "" for what is absent.

    A BOM, the delimiter, title rows, empty rows and the header's case and spaces change nothing. A name
    such as "date|index_date" accepts either, and the first is the key.
    """
    spellings = {name.split("|")[0]: list(map(plain, name.split("|"))) for name in (*required, *optional)}
    try:
        with Path(path).open("rb") as file:
            lines = read_lines(file, str(path), "utf-8", mend='save it as "CSV UTF-8"')
            table = Delimited(lines, str(path), {name for names in spellings.values() for name in names})
            rows = [(table.line_number, cells) for cells in table.rows()]
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Give the path of a CSV file.") from None
    header = [plain(name) for name in table.header]
    positions = {
        key: next((header.index(name) for name in names if name in header), -1)
        for key, names in spellings.items()
    }
    needed = list(spellings)[: len(required)]
    for key in needed:
        if positions[key] < 0:
            raise InputError(f"{path} has no column {key}: start it with the header {','.join(needed)}.")
    found = []
    for line, cells in rows:
        if cells is None or any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{path}, line {line}: its cells don't fit the header. "
                "Put quotes around a cell that holds the delimiter, and double a quote inside it."
            )
        found.append(
            (line, {key: cells[at].strip() if 0 <= at < len(cells) else "" for key, at in positions.items()})
        )
    return found
