"""CSV and its kin: any usual delimiter, quoted line breaks, a title above the header."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

from clintemp.core.errors import InputError
from clintemp.core.streams import MAX_RECORD_CHARACTERS

_DELIMITERS = ",\t;|"
_TITLE_LINES = 30
_LONGEST_HEADER = 20_000
_ROW_COUNT = re.compile(r"\(\d+ rows?(?:\(s\))?(?: affected)?\)|\d+ rows? selected\.")
"""The line that psql, sqlcmd or SQL*Plus prints under a table."""
_LIKE_AN_ID = re.compile(r"[^\s\d]*\d\S*")


def plain(name: str) -> str:
    """A column's name without the case, spaces and marks that differ between exports."""
    return re.sub(r"[\W_]", "", name).casefold()


class Delimited:
    """A header and the records under it. The header is the early line with most of the `known` names."""

    def __init__(self, lines: Iterator[str], source: str, known: Collection[str]) -> None:
        self._source = source
        top: list[str] = []
        for line in islice(lines, _TITLE_LINES):
            top.append(line)
            if len(line) > _LONGEST_HEADER:
                break
        at, self._delimiter, self.header = _find_header(top, known)
        # Only where the header pads its cells is a leading space not part of the text.
        self._padded = len(self.header) > 1 and top[at].count(self._delimiter + " ") >= len(self.header) - 1
        self._lines = chain(top[at + 1 :], lines)
        self._again: deque[str] = deque()
        self._taken: list[str] = []
        self._reread = 0
        self.line_number = at + 2
        """The line on which the latest row starts."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))

    def rows(self) -> Iterator[list[str] | None]:
        """Each row that is not empty, whatever its width; None for one with a stray quote."""
        reader = csv.reader(
            self._feed(), delimiter=self._delimiter, skipinitialspace=self._padded, strict=True
        )
        while True:
            self.line_number += len(self._taken)
            self._taken.clear()
            try:
                cells = next(reader, None)
            except csv.Error:
                yield self._unquoted()
                continue
            if cells is None:
                return
            if cells and (cells[0].strip() or any(map(str.strip, cells))) and not self._is_header(cells):
                yield cells

    def records(self, ids: Sequence[int], text: int | None) -> Iterator[tuple[list[str], bool]]:
        """Each record's cells, and whether it is sound. `ids` and `text` are the positions of columns.

        A malformed record gives the pieces of its first line if that starts as records do, and else none.

        An unquoted text in the last column is whole only if the next line starts a record, so it waits.
        """
        last = len(self.header) - 1
        waiting: list[str] = []
        for cells, sound in self._records(ids, last if text is None else text):
            if waiting:
                yield waiting, bool(cells or _ROW_COUNT.fullmatch(self._taken[0].strip()))
            waiting = cells if sound and text == last and not self._ends_quoted(cells[last]) else []
            if not waiting:
                yield cells, sound
        if waiting:
            yield waiting, True

    def _records(self, ids: Sequence[int], text: int) -> Iterator[tuple[list[str], bool]]:
        """A broken quote may have swallowed the records after it, so reading goes back to its second line
        and takes up again at the first that starts a sound record.
        """
        width, lost, tight = len(self.header), False, False
        for cells in self.rows():
            # "fever, cough, chills" may have as many cells as a record, but is not spaced like the others.
            prose = tight and cells is not None and _reads_as_prose(cells)
            fits = cells is not None and len(cells) >= width and not any(map(str.strip, cells[width:]))
            if cells is not None and fits and not prose and (not lost or self._has_ids(cells, ids)):
                lost, tight = False, not (self._padded or _is_spaced(cells))
                yield cells, True
                continue
            pieces = self._taken[0].rstrip("\r\n").split(self._delimiter, width - 1)
            pieces = [piece.strip('"') for piece in pieces]
            # While lost, a line that starts as records do is another broken record, not more of the last.
            if len(pieces) > max([*ids, text]) and self._has_ids(pieces, ids):
                tight = not (self._padded or _is_spaced(pieces))
                yield pieces, False
            elif not lost:
                yield [], False
            lost = lost or cells is None or len(self._taken) > 1
            self._go_back()

    def _ends_quoted(self, cell: str) -> bool:
        """Whether `cell`, the last of the latest row, stood in quotes."""
        if "\n" in cell or "\r" in cell:
            return True
        return self._taken[-1].rstrip().endswith('"' + cell.replace('"', '""') + '"')

    def _feed(self) -> Iterator[str]:
        again, taken, lines, size = self._again, self._taken, self._lines, 0
        while line := again.popleft() if again else next(lines, ""):
            size = size + len(line) if taken else len(line)
            taken.append(line)
            if size > MAX_RECORD_CHARACTERS:
                raise self._unclosed()
            yield line
        if taken:
            raise self._unclosed()

    def _go_back(self) -> None:
        self._reread += sum(map(len, self._taken[1:]))
        if self._reread > 4 * MAX_RECORD_CHARACTERS:
            raise self._unclosed()
        self._again.extendleft(reversed(self._taken[1:]))
        del self._taken[1:]

    def _unclosed(self) -> InputError:
        return InputError(
            f"{self._source}, line {self.line_number}: a quote is never closed. "
            'Copy the file again if it was cut short; else close it, and write a quote in a text as "".'
        )

    def _unquoted(self) -> list[str] | None:
        """Database exports with tabs or pipes quote nothing, so a text may begin with a quotation."""
        line = self._taken[0]
        if self._delimiter in "\t|" and len(self._taken) == 1 and line.count('"') % 2 == 0:
            cells = line.rstrip("\r\n").split(self._delimiter)
            if not any(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells):
                return cells
        return None

    def _is_header(self, cells: list[str]) -> bool:
        # Files that were joined end to end repeat it.
        return cells[-1] == self.header[-1] and cells[1:] == self.header[1:] and len(cells) > 1

    def _has_ids(self, cells: Sequence[str], ids: Sequence[int]) -> bool:
        """Whether the id cells hold single words, as the pieces of a sentence rarely do."""
        return all(" " not in (cells[at].strip() if self._padded else cells[at]) for at in ids)


def _is_spaced(cells: Sequence[str]) -> bool:
    return all(cell.startswith(" ") for cell in cells[1:] if cell) and any(cells[1:])


def _reads_as_prose(cells: Sequence[str]) -> bool:
    return _is_spaced(cells) and not _LIKE_AN_ID.fullmatch(cells[0].strip())


def _find_header(top: Sequence[str], known: Collection[str]) -> tuple[int, str, list[str]]:
    best: tuple[int, str, list[str]] = (0, ",", [])
    best_score = (0, False)
    for at, line in enumerate(top):
        if len(line) > _LONGEST_HEADER or line.lower().startswith("sep="):
            continue
        splits = [
            (mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True))) for mark in _DELIMITERS
        ]
        for delimiter, cells in sorted(splits, key=lambda split: -len(split[1]))[:2]:
            names = {plain(cell) for cell in cells} - {""}
            score = (len(names.intersection(known)), len(names) > 1)
            if score > best_score:
                best, best_score = (at, delimiter, cells), score
    return best
