"""Features of where a span stands on the page: in a list, a table's column, a form, or under a title."""

from collections.abc import Iterator

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.mentions import Spans
from clintemp.core.arrays import Array, first_at_or_after, last_at_or_before, shift
from clintemp.core.hashing import join
from clintemp.models.blocks import AnyBlock, Block, Column, bag, bucket
from clintemp.text.words import Shape

_LINE_TOKENS = 14
"""How much of a line's start stands for it."""
_ANSWER_REACH = 12
_YES = "y yes pos positive present true + x checked reports endorses admits given administered active"
_NO = "n no not neg negative none absent false never denies denied refused declined withheld omitted missed cancelled"


def line_words(batch: Batch, name: str, line: Array, weight: float) -> Block:
    """The opening words of each line, as a bag. A line of -1 has none."""
    lines, tokens = lines_of(batch), batch.tokens
    first = lines.first[line]
    stop = np.where(line >= 0, np.minimum(lines.last[line] + 1, first + _LINE_TOKENS), first)
    return Block(
        [(name, batch.of_types("form"))], (bag(first, stop, tokens.type, len(tokens.types), weight),)
    )


def label_before(batch: Batch, at: Array) -> Array:
    """The last colon before each token in its paragraph, across sentences and lines; -1 where there is none."""
    colon = last_at_or_before(batch.tokens.among(":"))[at]
    return np.where(batch.paragraph[colon] == batch.paragraph[at], colon, -1)


def _answers(batch: Batch, spans: Spans) -> list[Column]:
    """What a form or a table says after the span: "Syncope? N", "Heparin   Refused", "Fever [ ] Yes [x] No"."""
    lines, tokens, form = lines_of(batch), batch.tokens, batch.of_tokens("form")
    line = lines.line[spans.last]
    line_end = lines.last[line]

    def ahead(mask: Array) -> Array:
        found = first_at_or_after(mask)[spans.last + 1]
        return np.where((found <= line_end) & (found - spans.last <= _ANSWER_REACH), found, -1)

    question = ahead(tokens.among(": ? - -- – = ... .."))
    answer = np.where(question >= 0, question + 1, -1)
    is_short = shift(lines.cell_starts | (tokens.shape == Shape.MARK), 1)
    cell, next_box = lines.next_cell[spans.last], ahead(lines.box > 0)
    box = last_at_or_before(lines.box > 0)[spans.first]
    box = np.where(lines.line[box] == line, box, -1)
    opens_with_box = first_at_or_after(lines.box > 0)[lines.first[line]] <= lines.opening[line] + 2
    says = tokens.among(_YES) + 2 * tokens.among(_NO)
    # "Not given" and "Given" end a line alike.
    last_words = np.where(line_end > spans.last, np.maximum(says[line_end], says[line_end - 1]), 0)
    reply = ahead(says > 0)
    return [
        ("says", join(says[answer], is_short[answer])),
        ("says", join(says[cell], is_short[cell])),
        ("says at the end", join(last_words, line_end - spans.last <= _ANSWER_REACH)),
        (
            "says next",
            join(says[reply], np.where(reply >= 0, bucket(reply - spans.last) // 2, 0), is_short[reply]),
        ),
        ("answer", join(form[answer], is_short[answer])),
        ("answer pair", join(form[answer], np.where(answer >= 0, form[answer + 1], 0))),
        ("next cell", join(form[cell], is_short[cell])),
        ("last cell", np.where(cell >= 0, form[lines.cell_first[line_end]], 0)),
        ("line end", join(form[line_end], line_end - spans.last <= _ANSWER_REACH)),
        ("line end pair", join(form[line_end - 1], form[line_end])),
        ("box before", join(lines.box[box], opens_with_box)),
        ("boxes", join(lines.box[box], lines.box[next_box], opens_with_box)),
        ("box after", join(lines.box[next_box], np.where(next_box >= 0, form[next_box + 1], 0))),
    ]


def layout_features(batch: Batch, spans: Spans) -> Iterator[AnyBlock]:
    lines, form = lines_of(batch), batch.of_tokens("form")
    at, sort = spans.first, batch.of_tokens("term_kind")[spans.last]
    line = lines.line[at]
    opening, title = lines.opening[line], lines.title[line]
    titled = np.where(title >= 0, lines.opening[title], -1)
    under_title = (title >= 0) & (title >= lines.paragraph_opening[line] - 1)
    place = join(np.minimum(lines.cell[at], 3), bucket(at - lines.cell_first[at]) // 2)
    length = bucket(lines.last[line] - lines.first[line]) // 2
    label = label_before(batch, at)
    label_near = bucket(batch.sentence[at] - batch.sentence[label]) // 2
    by_count, by_width = lines.column_headings(at)
    yield Block(
        [
            ("line", join(lines.is_item[line], length, lines.indent[line] > 0, sort)),
            ("cell", join(place, lines.is_item[line], sort)),
            ("line opening", form[opening]),
            ("line opening pair", join(form[opening], form[opening + 1])),
            ("cell opening", form[lines.cell_first[at]]),
            ("title", join(form[titled], form[titled + 1], under_title)),
            ("title+sort", join(form[titled], under_title, sort)),
            ("title+cell", join(form[titled], under_title, np.minimum(lines.cell[at], 2))),
            ("paragraph label", np.where(label >= 0, join(form[label - 1], label_near), 0)),
            ("paragraph label pair", np.where(label >= 0, join(form[label - 2], form[label - 1]), 0)),
            ("column", form[by_count]),
            ("column by width", form[by_width]),
            *_answers(batch, spans),
        ]
    )
    yield line_words(batch, "title word", np.where(under_title, title, -1), 1.5)
    yield line_words(batch, "header row word", lines.header_row[line], 1.0)
    yield line_words(batch, "paragraph word", lines.paragraph_opening[line], 0.7)
    end = np.minimum(lines.last[line], spans.last + 2 * _LINE_TOKENS) + 1
    rest = bag(spans.last + 1, end, batch.tokens.type, len(batch.tokens.types), 1.0)
    yield Block([("rest of line", batch.of_types("form"))], (rest,))
