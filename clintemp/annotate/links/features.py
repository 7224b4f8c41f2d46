"""Features of a pair that may be linked."""

from collections.abc import Iterator

import numpy as np

from clintemp.annotate.context import parse
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.notes import note_class
from clintemp.annotate.links.pairs import Pairs
from clintemp.core.hashing import join
from clintemp.core.labels import Tag
from clintemp.models.blocks import AnyBlock, Block, Features, bag, bucket, day_bucket

_BETWEEN_TOKENS = 10


def _base(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    nodes = pairs.nodes
    batch, form = nodes.batch, nodes.batch.of_tokens("form")
    events, values = nodes.events, nodes.times.values
    note = batch.tokens.note[nodes.times.first]
    status = np.concatenate(
        [join(events.polarity, events.modality), 99 + day_bucket(values.earliest - batch.dates.note[note])]
    )
    opening = np.minimum(nodes.first - batch.sentence_first[nodes.first], 4)
    columns = [
        ("word", nodes.word),
        ("cluster", batch.of_tokens("cluster")[nodes.last]),
        ("first", join(form[nodes.first], nodes.word)),
        ("before", join(nodes.sort, form[nodes.first - 1])),
        ("lead", join(nodes.sort, nodes.lead)),
        ("after", join(nodes.sort, form[nodes.last + 1])),
        ("status", join(nodes.sort, status)),
        ("opening", join(nodes.sort, opening)),
        ("opener", join(nodes.sort, form[batch.sentence_first[nodes.first]])),
        ("verb", join(nodes.sort, form[clauses_of(batch).verb_before[nodes.first]])),
        ("governor", join(nodes.sort, form[clauses_of(batch).governor[nodes.first]])),
    ]
    for side, index in (("left", pairs.left), ("right", pairs.right)):
        yield Block([(f"{side} {name}", column) for name, column in columns], (index,))
    start, stop = pairs.ends
    sorts, apart = pairs.sorts, bucket(pairs.sentences)
    yield Block(
        [
            ("sentences", join(sorts, apart)),
            ("reasons", join(pairs.reasons, apart > 0)),
            ("reasons+sorts", join(pairs.reasons, sorts, apart > 0)),
            ("reasons+left word", join(pairs.reasons, nodes.word[pairs.left], apart > 0)),
            (
                "reasons+section",
                join(pairs.reasons, batch.section[stop], note_class(batch)[batch.tokens.note[stop]]),
            ),
            ("distance", join(sorts, apart > 0, bucket(stop - start))),
            ("events between", join(sorts, apart > 0, pairs.between("events", 5))),
            ("dates between", join(sorts, apart > 0, pairs.between("dates", 2), opening[pairs.left] < 3)),
            ("tests between", join(sorts, apart > 0, pairs.between("tests", 2), pairs.between("reports", 2))),
            ("steps between", join(sorts, apart > 0, pairs.between("steps", 2))),
            (
                "clauses between",
                join(
                    sorts,
                    apart > 0,
                    pairs.between("verbs", 2),
                    pairs.between("commas", 2),
                    pairs.between("breaks", 3),
                ),
            ),
            ("brackets between", join(sorts, apart > 0, pairs.between("brackets", 2))),
        ]
    )


def _word_pairs(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    nodes, left, right = pairs.nodes, pairs.left, pairs.right
    batch, form = nodes.batch, nodes.batch.of_tokens("form")
    clauses, (start, stop) = clauses_of(batch), pairs.ends
    # 0 in one clause, 1 in one sentence, 2 further apart.
    reach = np.where(pairs.sentences > 0, 2, pairs.between("verbs", 1))
    adjacent = pairs.between("events", 1)
    left_sort, right_sort = join(nodes.sort[left], reach), join(nodes.sort[right], reach)
    governor = clauses.governor[stop]
    cluster = batch.of_tokens("cluster_coarse")[nodes.last]
    dates = nodes.counts["dates"]
    later_date = dates[batch.sentence_last[stop]] > dates[stop]
    earlier_date = dates[start - 1] > dates[batch.sentence_first[start] - 1]
    yield Block(
        [
            ("words", join(nodes.word[left], nodes.word[right])),
            ("clusters", join(cluster[left], cluster[right], reach)),
            ("left word+sort", join(nodes.word[left], right_sort)),
            ("right word+sort", join(nodes.word[right], left_sort)),
            ("left lead+sorts", join(nodes.lead[left], pairs.sorts, reach)),
            ("right lead+sorts", join(nodes.lead[right], pairs.sorts, reach, adjacent)),
            ("right lead+left word", join(nodes.lead[right], nodes.word[left], reach)),
            ("leads", join(nodes.lead[left], nodes.lead[right], reach)),
            ("next+sorts", join(form[start + 1], pairs.sorts, reach)),
            ("next+lead", join(form[start + 1], nodes.lead[right], reach, adjacent)),
            ("left verb+lead", join(form[clauses.verb_before[start]], nodes.lead[right], right_sort)),
            ("right verb+sorts", join(form[clauses.verb_before[stop]], left_sort)),
            ("governor+sorts", join(form[governor], np.sign(governor - start), pairs.sorts)),
            ("governor pair", join(form[governor], form[governor - 1], np.sign(governor - start), adjacent)),
            ("opener+sort", join(form[batch.sentence_first[stop]], left_sort)),
            ("tenses", join(clauses.tense[start], clauses.tense[stop], left_sort)),
            ("other dates", join(pairs.sorts, reach, later_date, earlier_date)),
        ]
    )


def _context(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    batch, (start, stop) = pairs.nodes.batch, pairs.ends
    tokens = batch.tokens
    # Only the words that join: verbs, prepositions, conjunctions and marks.
    joins = (batch.tag != Tag.NOUN) & (batch.tag != Tag.ADJECTIVE) & (batch.tag != Tag.NUMBER)
    so_far = np.cumsum(joins)
    upto = so_far[stop - 1]
    since = np.maximum(so_far[np.maximum(start, batch.sentence_first[stop] - 1)], upto - _BETWEEN_TOKENS)
    words = bag(since, upto, tokens.type[joins], len(tokens.types), 1.5)
    yield Block([("between", batch.of_types("form"))], (words,))


def _section(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    batch, (start, stop) = pairs.nodes.batch, pairs.ends
    apart = np.minimum(pairs.sentences, 2)
    paragraphs = np.minimum(batch.paragraph[stop] - batch.paragraph[start], 2)
    # A date that stands alone or before a colon heads the lines under it.
    heads = (pairs.nodes.first[pairs.left] - batch.sentence_first[start] <= 2) & (
        (start == batch.sentence_last[start]) | batch.tokens.among(": - **]")[start + 1]
    )
    yield Block(
        [
            ("section", join(batch.section[stop], pairs.sorts, apart)),
            ("class", join(note_class(batch)[batch.tokens.note[stop]], pairs.sorts, apart)),
            (
                "paragraphs",
                join(pairs.nodes.sort[pairs.left], apart, paragraphs, heads, pairs.between("dates", 1)),
            ),
            (
                "new line",
                join(
                    pairs.nodes.sort[pairs.left], apart, heads, batch.tokens.gap[batch.sentence_first[stop]]
                ),
            ),
        ]
    )


LINK_FEATURES = Features[Pairs](
    {
        "base": _base,
        "pairs": _word_pairs,
        "context": _context,
        "section": _section,
        "dependencies": lambda pairs, _: [parse.paths(pairs.nodes.batch, *pairs.ends)],
        "roles": lambda pairs, _: [parse.role_pairs(pairs.nodes.batch, *pairs.ends)],
    }
)
