"""Plain text with the lines, list items and table cells that the models read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, repeat

from clintemp.core.note import MAX_NOTE_BYTES
from clintemp.reading.documents.limits import check_limit

LINE, PARAGRAPH = 1, 2
"""The line breaks around a block."""

BULLET = "- "

_SPACES = re.compile(r"[ \t\r\n\f]+")


class Layout:
    """White space is held back until words follow it, so nested blocks don't pile up blank lines."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._length = self._breaks = self._tabs = self._open_cells = 0
        self._marker = ""
        self._space = self._starts_cell = self._raised = False
        self._cells_of_rows: list[int] = []
        self._markers: list[Iterator[str]] = []

    def text(self) -> str:
        return "".join(self._parts).strip()

    def write(self, words: str) -> None:
        """Keeps white space as it is."""
        if not words:
            return
        gap = "\n" * self._breaks + "\t" * self._tabs or " " * self._space
        if self._raised and not gap and words[0].isdigit() and self._parts and self._parts[-1][-1].isdigit():
            # Ten to the third is not 103.
            gap = "^"
        self._parts.append(gap + self._marker + words.replace("\xad", ""))
        self._length += len(self._parts[-1])
        check_limit(self._length, MAX_NOTE_BYTES)
        self._breaks = self._tabs = 0
        self._marker = ""
        self._space = self._starts_cell = self._raised = False
        if not self._parts[-1]:
            self._parts.pop()

    def flow(self, text: str | None) -> None:
        """Reads any run of white space as one space, as HTML does."""
        spaced = _SPACES.sub(" ", text or "")
        self._space |= spaced.startswith(" ")
        self.write(spaced.strip(" "))
        self._space |= spaced.endswith(" ")

    def line_break(self) -> None:
        if not self._starts_cell:
            self._breaks += 1

    @contextmanager
    def apart(self) -> Iterator[None]:
        self._space = True
        yield
        self._space = True

    @contextmanager
    def superscript(self) -> Iterator[None]:
        self._raised = True
        yield
        self._raised = False

    @contextmanager
    def block(self, breaks: int) -> Iterator[None]:
        self._separate(breaks)
        yield
        self._separate(breaks)

    @contextmanager
    def items(self, first_number: int | None) -> Iterator[None]:
        """A list, with bullets if it has no first number."""
        with self.block(LINE if self._markers else PARAGRAPH):
            numbers = (f"{number}. " for number in count(first_number or 0))
            self._markers.append(repeat(BULLET) if first_number is None else numbers)
            yield
            self._markers.pop()

    @contextmanager
    def item(self, marker: str | None = None) -> Iterator[None]:
        marker = marker or (next(self._markers[-1]) if self._markers else BULLET)
        with self.block(LINE):
            self._marker = marker
            yield
            self._marker = ""

    @contextmanager
    def row(self) -> Iterator[None]:
        self._cells_of_rows.append(0)
        with self.block(LINE):
            yield
            self._tabs = 0
        self._cells_of_rows.pop()

    @contextmanager
    def cell(self) -> Iterator[None]:
        if self._cells_of_rows:
            self._tabs += self._cells_of_rows[-1] > 0
            self._cells_of_rows[-1] += 1
        self._starts_cell = self._space = True
        self._open_cells += 1
        yield
        self._open_cells -= 1
        if not self._starts_cell:
            # A cell's last paragraph does not end the row.
            self._breaks = 0
        self._starts_cell, self._space = bool(self._open_cells) and self._starts_cell, True

    def _separate(self, breaks: int) -> None:
        if not self._starts_cell and not self._marker:
            self._breaks = max(self._breaks, LINE if self._open_cells else breaks)
