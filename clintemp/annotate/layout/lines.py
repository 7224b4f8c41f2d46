"""The lines of a note: lists, tables, tick boxes, and the title over a block."""

from functools import cached_property

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.core.arrays import Array, first_at_or_after, last_at_or_before, run_starts, shift
from clintemp.text.sentences import BULLETS
from clintemp.text.tokens import Gap
from clintemp.text.words import Shape

_LONGEST_TITLE = 9
"""In tokens."""
_COLUMN_SLACK = 2
"""In characters: how far left of its column's heading a cell may start."""
UNTICKED, TICKED = 1, 2


class Lines:
    """Arrays have one entry a token unless they say otherwise. A position of -1 means none."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._tokens = batch, batch.tokens
        self.starts = self._tokens.gap >= Gap.LINE
        self.line = np.cumsum(self.starts) - 1
        self.first = np.flatnonzero(self.starts)
        self.last = np.append(self.first, len(self.starts))[1:] - 1
        """These two have one entry a line."""

    @cached_property
    def has_number(self) -> Array:
        """For each line."""
        return np.bincount(self.line[self._tokens.shape == Shape.NUMBER], minlength=len(self.first)) > 0

    @cached_property
    def cell_starts(self) -> Array:
        """Cells are set apart by runs of spaces, tabs or bars. So are the lines of a note that lost its breaks."""
        tokens = self._tokens
        return (tokens.gap >= Gap.SPACES) | shift(tokens.among("|"), -1)

    @cached_property
    def cell_first(self) -> Array:
        return last_at_or_before(self.cell_starts)

    @cached_property
    def next_cell(self) -> Array:
        """The first token of the next cell in the line."""
        found = shift(first_at_or_after(self.cell_starts & ~self._tokens.among("| :")), 1)
        return np.where(found <= self.last[self.line], found, -1)

    @cached_property
    def cell(self) -> Array:
        """The cell's place in its line, from 0. A bullet or a list's number makes no cell."""
        after_marker = self._batch.position <= self.opening[self.line]
        counted = np.cumsum(self.cell_starts & ~after_marker)
        return counted - counted[self.first][self.line]

    @cached_property
    def opening(self) -> Array:
        """For each line, its first token past any bullet or number."""
        tokens, first = self._tokens, self.first
        is_numbered = (tokens.shape[first] == Shape.NUMBER) & shift(tokens.among(". )"), 1)[first]
        return np.minimum(first + tokens.among(BULLETS)[first] + 2 * is_numbered, self.last)

    @cached_property
    def is_item(self) -> Array:
        """For each line: it has a bullet or a number."""
        return self.opening > self.first

    @cached_property
    def indent(self) -> Array:
        """For each line, in characters."""
        tokens, first = self._tokens, self.first
        breaks = tokens.gap[first].astype(np.int64) - Gap.SPACES
        return np.maximum(tokens.start[first] - tokens.end[first - 1] - breaks, 0)

    @cached_property
    def _note(self) -> Array:
        """For each line."""
        return self._tokens.note[self.first]

    @cached_property
    def _opens_paragraph(self) -> Array:
        """For each line."""
        return self._tokens.gap[self.first] == Gap.PARAGRAPH

    @cached_property
    def title(self) -> Array:
        """For each line, the last line above it that reads as a title."""
        tokens, first, last = self._tokens, self.first, self.last
        is_short = (last - first < _LONGEST_TITLE) & ~tokens.among(".")[last] & ~self.is_item
        has_words = tokens.shape[first] != Shape.MARK
        leads_list = shift(self.is_item, 1) | (shift(self.indent, 1) > self.indent)
        is_title = is_short & has_words & (leads_list | (self._opens_paragraph & ~self.has_number))
        is_title |= tokens.among(":")[last] | self._batch.sections.is_heading[self.opening]
        return self.last_line_above(is_title)

    def last_line_above(self, chosen: Array) -> Array:
        """For each line, the last of the chosen lines above it in its note."""
        found = shift(last_at_or_before(chosen & ~self._tokens.is_pad[self.first]), -1, -1)
        return np.where(self._note[found] == self._note, found, -1)

    @cached_property
    def paragraph_opening(self) -> Array:
        """For each line, the first line of its paragraph."""
        return last_at_or_before(self._opens_paragraph)

    @cached_property
    def header_row(self) -> Array:
        """For each line of a table, the table's first line of several cells."""
        has_cells = self.cell[self.last] > 0
        is_heading = self._batch.sections.is_heading[self.opening]
        block = np.cumsum(self._opens_paragraph | is_heading)
        rows = np.flatnonzero(has_cells)
        is_header = np.zeros(len(block), dtype=bool)
        is_header[rows[run_starts(block[rows])]] = True
        found = self.last_line_above(is_header)
        return np.where(has_cells & (block[found] == block), found, -1)

    def column_headings(self, at: Array) -> tuple[Array, Array]:
        """The first token of the heading over each token: by counting cells, and by the width of the text."""
        cells = np.flatnonzero(self.cell_starts)
        line, header = self.line[cells], self.header_row[self.line[at]]
        found = []
        for place, wanted in (
            (self.cell[cells], self.cell[at]),
            (self.offset(cells), self.offset(self.cell_first[at]) + _COLUMN_SLACK),
        ):
            above = np.searchsorted(line << 32 | place, header << 32 | wanted, side="right") - 1
            found.append(np.where((header >= 0) & (line[above] == header), cells[above], -1))
        return found[0], found[1]

    def offset(self, at: Array) -> Array:
        """How many characters into its line each token starts."""
        line = self.line[at]
        return self._tokens.start[at] - self._tokens.start[self.first[line]] + self.indent[line]

    @cached_property
    def box(self) -> Array:
        """UNTICKED or TICKED at the last token of each box, and 0 elsewhere."""
        tokens = self._tokens
        opens, closes = tokens.among("[ ( {"), tokens.among("] ) }")
        filled = closes & shift(opens, -2)
        unticked = tokens.among("☐ □ ○ ◻ ❏") | (closes & shift(opens, -1))
        unticked |= filled & shift(tokens.among("_ __ - n"), -1)
        ticked = tokens.among("☒ ☑ ✓ ✔ ■ ✗ ✘ √") | (filled & shift(tokens.among("x + * y ✓ ✔ √"), -1))
        return np.where(ticked, TICKED, UNTICKED * unticked)


def lines_of(batch: Batch) -> Lines:
    if "lines" not in batch.memo:
        batch.memo["lines"] = Lines(batch)
    return batch.memo["lines"]
