"""The sheets of an Excel workbook, with each cell as the sheet shows it."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import islice
from typing import Any, BinaryIO

from clintemp.core.delimited import NULLS, TITLE_LINES, plain
from clintemp.core.errors import InputError
from clintemp.core.streams import refuse_bomb
from clintemp.reading.columns import Row, pick
from clintemp.reading.reasons import Reason

MAX_WORKBOOK_BYTES = 256 * 2**20
"""Inflated. A workbook keeps all its texts in one part, which must be held in memory."""

_FULL_CELL = 32_767
_EXACT_BELOW = 10**15
_PADDED = re.compile(r"0[0 -]*")
_TYPED_DATE = re.compile(r"\s*\d\d?[-/.]\d\d?[-/.]\d\d")
_ESCAPES = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")


def sheet_names(file: BinaryIO, source: str) -> list[str]:
    """Of those that are not blank."""
    with _reading(source):
        return [sheet.title for sheet in _load(file, source).worksheets if next(_filled_rows(sheet), None)]


class Sheet:
    """The header is the early row with most of the `known` names."""

    def __init__(self, file: BinaryIO, source: str, known: Collection[str]) -> None:
        self._source = source
        book = _load(file, source)
        with _reading(source):
            self._rows = _filled_rows(book[source.rpartition("/")[2]])
            top = list(islice(self._rows, TITLE_LINES))
        names = [[str(cell.value or "") for cell in cells] for cells in top]
        self.header: list[str] = max(
            names, key=lambda row: len(set(map(plain, row)).intersection(known)), default=[]
        )
        self._below = top[names.index(self.header) + 1 :] if top else []

    def rows(self, located: Sequence[tuple[str, int]]) -> Iterator[Row]:
        days, has_typed_dates = set[int](), False
        for cells in self._cells():
            values = [_value(cell) for cell in cells] + [None] * (len(self.header) - len(cells))
            if all(values[position] == self.header[position] for _, position in located):
                continue
            row = pick(located, values)
            for value in (value for field, value in row.items() if field.endswith("_date")):
                if not isinstance(value, date):
                    has_typed_dates |= bool(_TYPED_DATE.match(str(value)))
                elif value.day != value.month:
                    days.add(value.day)
            yield row | _fault(row, {cell.value for cell in cells if cell.data_type == "e"})
        # Opening a CSV of the other order, Excel swaps the dates that it can and leaves the rest as text.
        if has_typed_dates and days and max(days) <= 12:
            raise InputError(
                f"{self._source} has some dates as text and some as dates, so Excel may have swapped their "
                "day and month: give the export that it was made from, or write all as YYYY-MM-DD."
            )

    def _cells(self) -> Iterator[Sequence[Any]]:
        yield from self._below
        while True:
            with _reading(self._source):
                cells = next(self._rows, None)
            if cells is None:
                return
            yield cells


def _fault(row: Row, error_values: set[str]) -> Row:
    """What Excel did to a record that can't be undone."""
    text = row.get("text")
    if any(isinstance(row.get(field), date) for field in ("patient_id", "note_id")):
        return {"reason": Reason.ROUNDED_ID}
    is_cut = isinstance(text, str) and "line" not in row and len(text.encode("utf-16-le")) == 2 * _FULL_CELL
    return {"reason": Reason.MALFORMED} if is_cut or text in error_values else {}


def _filled_rows(sheet: Any) -> Iterator[Sequence[Any]]:
    # The size that a sheet states may be too small, and the rows past it would be lost.
    sheet.reset_dimensions()
    return (cells for cells in sheet.iter_rows() if any(map(_is_filled, cells)))


def _is_filled(cell: Any) -> bool:
    return cell.value is not None and bool(str(cell.value).strip())


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return None if value in NULLS else _ESCAPES.sub(_unescape, value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if abs(value) >= _EXACT_BELOW:
        # Excel keeps 15 digits, and this is how an id that lost the rest is known.
        return f"{value:.5E}"
    if value != int(value):
        return str(value)
    shown = re.sub(r'[\\"]', "", cell.number_format or "")
    if not _PADDED.fullmatch(shown) or value < 0:
        return str(int(value))
    digits = list(str(int(value)).zfill(shown.count("0")))
    end = [digits.pop() if mark == "0" else mark for mark in reversed(shown)]
    return "".join(digits + end[::-1])


def _unescape(escapes: re.Match[str]) -> str:
    """A carriage return is stored as _x000D_, and an emoji may be two such halves."""
    return bytes.fromhex(re.sub("[_x]", "", escapes[0])).decode("utf-16-be", errors="replace")


def _load(file: BinaryIO, source: str) -> Any:
    # It takes a while to import, and few runs need it.
    import openpyxl

    with _reading(source), zipfile.ZipFile(file) as parts:
        size = sum(part.file_size for part in parts.infolist())
        refuse_bomb(source, sum(part.compress_size for part in parts.infolist()), size)
        if size > MAX_WORKBOOK_BYTES:
            raise InputError(f"{source} inflates to over {MAX_WORKBOOK_BYTES >> 20} MiB: save it as CSV.")
        return openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)


@contextmanager
def _reading(source: str) -> Iterator[None]:
    """The library's errors are of every type, and they and its warnings may quote a cell."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
            raise
        raise InputError(
            f"{source} is damaged, needs a password or is no .xlsx workbook: save it again, or as CSV."
        ) from None
