"""CSV and its kin: any usual delimiter, quoted line breaks, a title above the header."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice

from clintemp.core.errors import InputError
from clintemp.core.streams import MAX_RECORD_CHARACTERS

TITLE_LINES = 30
NULLS = ("NULL", "\\N")

_DELIMITERS = ",\t;|"
_LONGEST_HEADER = 20_000
_ROW_COUNT = re.compile(r"\(\d+ rows?(?:\(s\))?(?: affected)?\)|\d+ rows? selected\.|--+(?:[,\t;|+ ]+-+)+")
"""The lines that psql, sqlcmd or SQL*Plus prints under a header and under a table."""
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "b": "\b", "\\": "\\"}
_ESCAPED_BREAK = re.compile(r"\\n(?![a-z])")
"""Not the start of a folder's name, as in C:\\notes."""
_LIKE_AN_ID = re.compile(r"[^\s\d]*\d\S*")


def plain(name: str) -> str:
    """A column's name without the case, spaces and marks that differ between exports."""
    return re.sub(r"[\W_]", "", name).casefold()


class Delimited:
    """A header and the records under it. The header is the early line with most of the `known` names."""

    def __init__(self, lines: Iterator[str], source: str, known: Collection[str]) -> None:
        self._source = source
        top: list[str] = []
        for line in islice(lines, TITLE_LINES):
            top.append(line)
            if len(line) > _LONGEST_HEADER:
                break
        at, self._delimiter, self.header = _find_header(top, known)
        # Only where the header pads its cells is a leading space not part of the text.
        self._padded = len(self.header) > 1 and top[at].count(self._delimiter + " ") >= len(self.header) - 1
        below = [line for line in top[at + 1 :] if line.strip()]
        self.is_regular = (
            at == 0
            and len(self.header) > 2
            and all(re.fullmatch(r"[\w./-]+", name) for name in self.header[:-1])
            and any(line.count(self._delimiter) >= len(self.header) - 1 for line in below[:1])
        )
        """Whether the file starts as a table does, whatever its columns are named."""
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
                yield waiting, bool(cells)
            waiting = cells if sound and text == last and not self._ends_quoted(cells[last]) else []
            if not waiting:
                yield cells, sound
        if waiting:
            yield waiting, True

    def unescape(self, text: str) -> str:
        """PostgreSQL's COPY and MySQL write a line break as \\n, so their cells never hold a real one."""
        if "\\" not in text or "\n" in text or not (self._delimiter == "\t" or _ESCAPED_BREAK.search(text)):
            return text
        if not _ESCAPED.keys() >= set(_ESCAPE.findall(text)):
            return text
        return _ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], text)

    def _records(self, ids: Sequence[int], text: int) -> Iterator[tuple[list[str], bool]]:
        """A broken quote may have swallowed the records after it, so reading goes back to its second line
        and takes up again at the first that starts a sound record.
        """
        width, lost, tight = len(self.header), False, False
        usual = 0
        for cells in self.rows():
            if _ROW_COUNT.fullmatch(self._taken[0].strip()):
                continue
            # "fever, cough, chills" may have as many cells as a record, but is not spaced like the others.
            prose = tight and cells is not None and _reads_as_prose(cells)
            fits = cells is not None and len(cells) >= width and not any(map(str.strip, cells[width:]))
            if cells is not None and fits:
                # An empty cell too many is padding only if all rows have it. Else the text held a delimiter.
                usual = usual or len(cells)
                fits = text == width - 1 or len(cells) in (width, usual)
            if cells is not None and fits and not prose and (not lost or self._has_ids(cells, ids)):
                self._refuse_swallowed(ids, text)
                lost, tight = False, not (self._padded or _is_spaced(cells))
                yield cells, True
                continue
            pieces = [piece.strip('"') for piece in self._split(self._taken[0], text)]
            # While lost, a line that starts as records do is another broken record, not more of the last.
            if len(pieces) > max([*ids, text]) and self._has_ids(pieces, ids):
                tight = not (self._padded or _is_spaced(pieces))
                yield pieces + [""] * (width - len(pieces)), False
            elif not lost:
                yield [], False
            lost = lost or cells is None or len(self._taken) > 1
            self._go_back()

    def _split(self, line: str, text: int) -> list[str]:
        """With no regard to quotes. Any surplus is the text's, and a short line ends in its text."""
        pieces = line.rstrip("\r\n").split(self._delimiter)
        after = len(self.header) - text - 1
        if len(pieces) < len(self.header):
            return pieces[: text + 1]
        end = len(pieces) - after
        return [*pieces[:text], self._delimiter.join(pieces[text:end]), *pieces[end:]]

    def _refuse_swallowed(self, ids: Sequence[int], text: int) -> None:
        """In an export that quotes nothing, two stray quotes make one text of the records between them."""
        if len(self._taken) == 1:
            return
        first = self._split(self._taken[0], text)
        others = [at for at in range(len(first)) if at != text]
        if len(first) < len(self.header) or not ids or any(first[at].startswith('"') for at in others):
            return
        for line in self._taken[1:]:
            cells = self._split(line, text)
            if len(cells) < len(first):
                continue
            compared = [at for at in others if at in ids or (_has_digit(first[at]) and _has_digit(cells[at]))]
            if all(cells[at] and _shape(cells[at]) == _shape(first[at]) for at in compared):
                raise InputError(
                    f"{self._source}, line {self.line_number}: a quoted text holds lines that read as other "
                    "records. Export again with every cell in quotes, or as Parquet."
                )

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


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _shape(cell: str) -> tuple[bool, set[str]]:
    """What the cells of one column share."""
    return _has_digit(cell), set(re.findall(r"\W", cell))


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
