"""Features of whether an item belongs to a name: a value to its test, a dose or a reason to its drug."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.mentions import Spans
from clintemp.core.arrays import Array, last_at_or_before, run_starts
from clintemp.core.hashing import join
from clintemp.models.blocks import AnyBlock, Block, bag, bucket
from clintemp.text.tokens import Gap
from clintemp.text.words import Shape

_BAG_TOKENS = 8


@dataclass(repr=False)
class Attachments:
    """Candidate pairs. Arrays have one entry a pair unless they say otherwise."""

    batch: Batch
    name: Spans
    item: Spans
    sort: Array
    """What sort of item it is. Most features are learned apart for each."""
    other_names: Array
    other_items: Array
    """Tokens, ascending: the last of every name that could claim an item, and the first of every item."""

    def __len__(self) -> int:
        return len(self.sort)

    @cached_property
    def follows(self) -> Array:
        return self.item.first > self.name.last

    @cached_property
    def left(self) -> Array:
        """The last token of whichever comes first."""
        return np.minimum(self.name.last, self.item.last)

    @cached_property
    def right(self) -> Array:
        """The first token of the other."""
        return np.maximum(np.maximum(self.name.first, self.item.first), self.left + 1)

    def count_between(self, tokens: Array, most: int) -> Array:
        """How many of these ascending tokens lie between the two."""
        return np.minimum(tokens.searchsorted(self.right) - tokens.searchsorted(self.left, "right"), most)

    def apart(self, unit: Array, most: int) -> Array:
        return np.minimum(unit[self.right] - unit[self.left], most)

    @cached_property
    def names_between(self) -> Array:
        return self.count_between(self.other_names, 2)

    @cached_property
    def items_between(self) -> Array:
        return self.count_between(self.other_items, 3)

    @cached_property
    def side(self) -> Array:
        """The item's sort and side, and whether another name stands in the way."""
        return join(self.sort, self.follows, self.names_between > 0)

    @cached_property
    def reach(self) -> Array:
        """`side`, and whether another item does."""
        return join(self.side, self.items_between > 0)


def likeliest_of_each(group: Array, probability: Array, needed: float) -> Array:
    """The position of each group's likeliest pair, where that is likely enough. In the order of the groups."""
    at = np.flatnonzero(probability >= needed)
    at = at[np.lexsort((-probability[at], group[at]))]
    return at[run_starts(group[at])]


def _nearest_rival(pairs: Attachments) -> Array:
    """How far from the item the nearest name on its far side stands; 0 with none in its sentence or line."""
    batch, item, line = pairs.batch, pairs.item, lines_of(pairs.batch).line
    names = np.concatenate([[0], pairs.other_names, [len(line) - 1]])
    following = names.searchsorted(item.last, "right")
    rival = np.where(pairs.follows, names[following], names[names.searchsorted(item.first) - 1])
    is_near = (batch.sentence[rival] == batch.sentence[item.first]) & (line[rival] == line[item.first])
    distance = np.where(pairs.follows, rival - item.last, item.first - rival)
    return np.where(is_near, bucket(distance), 0)


def position_features(pairs: Attachments, window: int) -> Iterator[AnyBlock]:
    batch, name, item, side, reach = pairs.batch, pairs.name, pairs.item, pairs.side, pairs.reach
    lines, clauses, tokens = lines_of(batch), clauses_of(batch), batch.tokens
    distance, rows = bucket(pairs.right - pairs.left), pairs.apart(lines.line, 3)
    sentences = pairs.apart(batch.sentence, 3)
    commas, brackets, verbs = (
        np.minimum(so_far[pairs.right - 1] - so_far[pairs.left], 2)
        for so_far in (clauses.comma_count, clauses.bracket_count, clauses.finite_count)
    )
    cells = np.where(rows == 0, np.minimum(np.abs(lines.cell[item.first] - lines.cell[name.last]), 4), 5)
    bracket = last_at_or_before(tokens.among("( ) [ ]") | (tokens.gap == Gap.PARAGRAPH))
    opened = [tokens.among("( [")[bracket[at]] for at in (name.last, item.first)]
    opens_line = [np.minimum(at - lines.opening[lines.line[at]], 3) for at in (name.first, item.first)]
    fills_cell = join(lines.cell_starts[item.first], lines.cell_starts[item.last + 1])
    rival = _nearest_rival(pairs)
    yield Block(
        [
            ("distance", join(side, distance)),
            ("distance+items", join(side, distance // 2, pairs.items_between)),
            ("in the way", join(side, pairs.names_between, pairs.items_between, commas > 0)),
            ("lines", join(reach, rows, sentences)),
            ("lines+opening", join(side, rows, *opens_line)),
            ("paragraphs", join(side, pairs.apart(batch.paragraph, 1), rows, opens_line[1] == 0)),
            ("marks", join(reach, commas, brackets, verbs)),
            ("cells", join(side, cells, fills_cell)),
            ("cells+items", join(side, cells, pairs.items_between, fills_cell)),
            ("brackets", join(reach, *opened)),
            ("rival", join(side, rival, distance // 2)),
            (
                "gaps",
                join(reach, tokens.gap[item.first], tokens.gap[item.last + 1], tokens.gap[pairs.left + 1]),
            ),
            ("section", join(reach, batch.section[name.last])),
        ]
    )


def wording_features(pairs: Attachments, window: int) -> Iterator[AnyBlock]:
    batch, name, item, side, reach = pairs.batch, pairs.name, pairs.item, pairs.side, pairs.reach
    tokens, lines, clauses = batch.tokens, lines_of(batch), clauses_of(batch)
    form, cluster = batch.of_tokens("form"), batch.of_tokens("cluster_coarse")
    plain = np.where(tokens.shape == Shape.NUMBER, 1, form)
    outline = np.where(tokens.shape == Shape.MARK, form, batch.tag)
    before, after, own = plain[item.first - 1], plain[item.last + 1], form[item.first]
    lead, trail, word = plain[name.first - 1], plain[name.last + 1], form[name.last]
    length = pairs.right - pairs.left - 1

    def path(codes: Array, most: int) -> Array:
        steps = (codes[pairs.left + 1 + step] * (step < length) for step in range(most))
        return join(side, np.minimum(length, most + 1), *steps)

    by_count, by_width = lines.column_headings(item.first)
    yield Block(
        [
            ("path", path(plain, 3)),
            ("path outline", path(outline, 5)),
            ("path+after", join(path(plain, 2), after)),
            ("before item", join(side, before)),
            ("before item+reach", join(reach, before)),
            ("two before item", join(side, before, plain[item.first - 2])),
            ("second before item", join(side, plain[item.first - 2])),
            ("after item", join(pairs.sort, after)),
            ("after item+reach", join(reach, after)),
            ("two after item", join(pairs.sort, after, plain[item.last + 2])),
            ("three after item", join(pairs.sort, after, plain[item.last + 2], plain[item.last + 3])),
            ("around item", join(side, before, after)),
            ("item", join(reach, own)),
            ("item+before", join(side, own, before)),
            ("before name", join(side, lead)),
            ("before name+before item", join(side, lead, before)),
            ("two before name", join(pairs.sort, lead, plain[name.first - 2])),
            ("after name", join(reach, trail)),
            ("after name+before item", join(side, trail, before)),
            ("name", join(side, word)),
            ("name+item", join(word, own, pairs.sort)),
            ("name+after item", join(word, after)),
            ("cluster+after item", join(cluster[name.last], after, pairs.follows)),
            ("governor+before item", join(side, form[clauses.governor[name.first]], before)),
            ("verb of item", join(side, form[clauses.verb_before[item.first]])),
            ("column", join(pairs.sort, form[by_count])),
            ("column by width", join(pairs.sort, form[by_width])),
            (
                "item's line",
                join(side, form[lines.opening[lines.line[item.first]]], pairs.apart(lines.line, 1)),
            ),
        ]
    )
    start = np.maximum(pairs.left + 1, pairs.right - _BAG_TOKENS)
    for label, chosen in (("on the way to", pairs.follows), ("on the way from", ~pairs.follows)):
        words = bag(np.where(chosen, start, pairs.right), pairs.right, tokens.type, len(tokens.types), 1.5)
        yield Block([(label, batch.of_types("form"))], (words,))
    first, last = np.minimum(name.first, item.first), np.maximum(name.last, item.last)
    for label, start, stop in (
        ("leading", np.maximum(first - _BAG_TOKENS, batch.sentence_first[first]), first),
        ("trailing", last + 1, np.minimum(last + _BAG_TOKENS // 2, batch.sentence_last[last]) + 1),
    ):
        yield Block([(label, batch.of_types("form"))], (bag(start, stop, tokens.type, len(tokens.types)),))
