"""Which numbers may be values of which names, and the features that say whether they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.concepts.matching import Words, longest_terms
from clintemp.annotate.context.attachment import Attachments, position_features, wording_features
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.mentions import Spans, Times
from clintemp.core.arrays import Array, first_at_or_after, ranges, shift, take
from clintemp.core.hashing import code, join
from clintemp.core.labels import Kind
from clintemp.models.blocks import AnyBlock, Block, DenseBlock, Features, grade, log_odds
from clintemp.text.words import Shape
from clintemp.vocabulary.quantities import scales_of, value_words
from clintemp.vocabulary.vocabulary import Vocabulary

_ROMAN = "i ii iii iv v ia ib ic iia iib iic iiia iiib iiic iva ivb ivc ii-iii i-ii iii-iv"
_MAY_NAME, _LIKELY_NAME = 0.02, 0.25
_NUMBERS_AHEAD, _TOKENS_AHEAD, _TOKENS_BACK = 9, 40, 5
_MOST_PARTS = 4


class Listed(IntEnum):
    """What the vocabulary knows of a name's word."""

    NOT, QUANTITY, PART_OF_QUANTITY, SHORT_NAME, OTHER_TEST = range(5)


@dataclass(repr=False)
class ValuePairs(Attachments):
    """A name is one token, the head of its phrase. An item is a number's token, or a part of it."""

    part: Array
    """0 for the whole token; else which of its slashed numbers, from 1."""
    parts: Array
    name_probability: Array
    in_time: Array
    """These two have one entry a token."""
    listed: Array
    """`Listed`."""
    concept: Array
    """That of the term that covers the name."""
    vocabulary: Vocabulary

    def concepts(self, at: Array) -> list[str | None]:
        return self.vocabulary.concept_names(self.concept[at])


def pair_values(words: Words, vocabulary: Vocabulary, name_probability: Array, times: Times) -> ValuePairs:
    batch, tokens = words.batch, words.batch.tokens
    is_word = (tokens.shape >= Shape.LOWER) & (tokens.shape <= Shape.MIXED)
    is_number = (tokens.shape == Shape.NUMBER) | (tokens.among(_ROMAN) & (tokens.shape >= Shape.TITLE))
    numbers = np.flatnonzero(is_number)
    leads_number = shift(is_number, 1) | (
        shift(is_number, 2) & shift(tokens.among(": = - of is was < > ("), 1)
    )
    leads_number |= shift(leads_number & tokens.among("level score count was is"), 1)
    names = np.flatnonzero(is_word & ((name_probability >= _MAY_NAME) | leads_number))
    found = longest_terms(words, vocabulary.index, names, np.zeros(len(tokens), dtype=bool))
    concept = vocabulary.index.concept[found.term]
    is_test = vocabulary.kind[concept] == Kind.TEST
    is_quantity = np.array(
        [bool(name and scales_of(name)) for name in vocabulary.concept_names(concept)], dtype=bool
    )
    known = [is_quantity & (found.last == names), is_quantity, tokens.among(value_words())[names], is_test]
    listed = np.select(known, list(Listed)[1:], Listed.NOT)
    # The I of "troponin I" and the 1 of "FEV 1" are no values.
    numbers = np.setdiff1d(numbers, ranges(found.first[is_test], found.last[is_test] + 1)[1])
    kept = (name_probability[names] >= _MAY_NAME) | (listed != Listed.NOT)
    names, listed, concept = names[kept], listed[kept], concept[kept]

    down = _down(batch, names, numbers)
    keys = np.unique(np.concatenate([_along(batch, names, numbers), down]))
    number, name = keys >> 32, keys & 0xFFFFFFFF
    number, name = number[number != name], name[number != name]
    parts = np.array([written.count("/") + 1 for written in tokens.text(number, number)], dtype=np.int64)
    pair, part = ranges(np.zeros_like(parts), np.where((parts > 1) & (parts <= _MOST_PARTS), parts + 1, 1))
    number, name, parts = number[pair], name[pair], parts[pair]
    in_time = np.zeros(len(tokens), dtype=np.int64)
    time, token = ranges(times.first, times.last + 1)
    in_time[token] = 1 + times.time_class[time]
    return ValuePairs(
        batch,
        Spans(name, name),
        Spans(number, number),
        sort=np.minimum(part, 2) + 3 * np.isin(number << 32 | name, down),
        other_names=names[(name_probability[names] >= _LIKELY_NAME) | (listed == Listed.QUANTITY)],
        other_items=numbers[in_time[numbers] == 0],
        part=part,
        parts=parts,
        name_probability=name_probability,
        in_time=in_time,
        listed=listed[names.searchsorted(name)],
        concept=concept[names.searchsorted(name)],
        vocabulary=vocabulary,
    )


def _along(batch: Batch, names: Array, numbers: Array) -> Array:
    """The numbers just before each name, and after it in its sentence or line, as number << 32 | name."""
    lines = lines_of(batch)
    # A form may set the answer under or after its question.
    end = np.maximum(batch.sentence_last[names + 2], lines.last[lines.line[names]])
    end = np.minimum(np.minimum(end, names + _TOKENS_AHEAD), batch.note_bounds[batch.tokens.note[names] + 1])
    start = numbers.searchsorted(np.maximum(names - _TOKENS_BACK, batch.sentence_first[names]))
    stop = np.minimum(numbers.searchsorted(names) + _NUMBERS_AHEAD, numbers.searchsorted(end, "right"))
    name, number = ranges(start, stop)
    return numbers[number] << 32 | names[name]


def _down(batch: Batch, names: Array, numbers: Array) -> Array:
    """The numbers in the column under each name."""
    lines, keys = lines_of(batch), []
    numbers = numbers[lines.header_row[lines.line[numbers]] >= 0]
    for heading in lines.column_headings(numbers):
        next_cell = shift(first_at_or_after(lines.cell_starts), 1)[heading] * (heading >= 0)
        number, name = ranges(names.searchsorted(heading), names.searchsorted(next_cell))
        keys.append(numbers[number] << 32 | names[name])
    return np.concatenate(keys)


def _name(pairs: ValuePairs, window: int) -> Iterator[AnyBlock]:
    batch, name, side, reach = pairs.batch, pairs.name.last, pairs.side, pairs.reach
    probability, form = pairs.name_probability, batch.of_tokens("form")
    owner, token = ranges(pairs.left + 1, np.minimum(pairs.right, pairs.left + _TOKENS_AHEAD))
    in_the_way = np.zeros(len(pairs), dtype=np.float32)
    np.maximum.at(in_the_way, owner, probability[token])
    yield DenseBlock("name odds", log_odds(np.column_stack([probability[name], in_the_way])) / 2)
    sure, lines = grade(np.sqrt(probability[name])), lines_of(batch)
    by_count, by_width = (
        heading == lines.cell_first[name] for heading in lines.column_headings(pairs.item.first)
    )
    cues = [batch.cues.before(category, name).code for category in ("condition", "relative", "negation")]
    yield Block(
        [
            ("sure", join(sure, reach)),
            ("sure+rival", join(sure, grade(np.sqrt(in_the_way)), pairs.follows)),
            ("listed", join(pairs.listed, reach, pairs.right - pairs.left <= 2)),
            (
                "listed+path",
                join(
                    pairs.listed,
                    side,
                    np.minimum(pairs.right - pairs.left, 5),
                    form[pairs.left + 1] * (pairs.right - pairs.left > 1),
                ),
            ),
            ("listed+sure", join(pairs.listed, sure)),
            ("listed+after item", join(pairs.listed, form[pairs.item.last + 1])),
            ("heads column", join(by_count, by_width, pairs.apart(lines.line, 1))),
            *((f"cue {number}", cue) for number, cue in enumerate(cues)),
            ("any cues", join(*(cue != 0 for cue in cues))),
            ("finite", form[clauses_of(batch).finite_verb[name]]),
        ]
    )


def _number(pairs: ValuePairs, window: int) -> Iterator[AnyBlock]:
    """The number's looks, and its place in "9.1/27" against the name's in "H/H" or "BUN and creatinine"."""
    batch, name, number, tokens = pairs.batch, pairs.name.last, pairs.item.first, pairs.batch.tokens
    form, pattern = batch.of_tokens("form"), batch.of_tokens("pattern")
    is_name = pairs.name_probability >= _MAY_NAME * 3
    joins = tokens.among("/ & and ,")
    after_name = joins[name - 1] * (1 + is_name[name - 2]) * (tokens.shape[name - 2] != Shape.NUMBER)
    before_name = joins[name + 1] * (1 + is_name[name + 2])
    in_run = join(after_name, before_name, form[name - 1] == code("/"), form[name + 1] == code("/"))
    part = join(pairs.part, pairs.parts)
    denominators = [code(text.partition("/")[2]) for text in tokens.text(number, number)]
    previous = take(pairs.other_items, pairs.other_items.searchsorted(number) - 1)
    previous *= tokens.note[previous] == tokens.note[number]
    # In "sodium and urea were 163 and 24.8", the second name has the second number.
    names, items = pairs.other_names, pairs.other_items
    last_item, next_item = (
        take(items, items.searchsorted(name) - 1),
        np.append(items, len(tokens))[items.searchsorted(name)],
    )
    opening = np.maximum(last_item, batch.sentence_first[name])
    rank, later = (
        names.searchsorted(name) - names.searchsorted(opening),
        names.searchsorted(np.minimum(next_item, batch.sentence_last[name]))
        - names.searchsorted(name, "right"),
    )
    in_step = join(
        rank == pairs.items_between + np.maximum(pairs.part, 1) - 1, rank > 0, later > 0, pairs.follows
    )
    is_respective = (
        np.bincount(batch.sentence[tokens.among("respectively")], minlength=len(batch.sentence_bounds)) > 0
    )
    yield Block(
        [
            (
                "in step",
                join(in_step, pairs.part > 0, pairs.parts > 1, pairs.names_between == np.minimum(later, 2)),
            ),
            ("in step+joints", join(in_step, in_run, pairs.part > 0)),
            ("in step+respectively", join(in_step, is_respective[batch.sentence[name]])),
            ("in time", join(pairs.in_time[number], pairs.reach, pattern[number])),
            ("pattern", join(pattern[number], part)),
            ("name+pattern", join(form[name], pattern[number], part)),
            ("name+part", join(form[name], part)),
            ("denominator", join(np.array(denominators, dtype=np.uint32), pairs.part)),
            ("run", join(in_run, part, pairs.names_between, pairs.items_between > 0)),
            ("run+items", join(in_run, pairs.names_between, pairs.items_between, pairs.parts > 1)),
            ("like the last", join(pairs.reach, pattern[previous] == pattern[number], form[number - 1])),
        ]
    )


VALUE_FEATURES = Features[ValuePairs](
    {
        "position": position_features,
        "wording": wording_features,
        "name": _name,
        "number": _number,
    }
)
