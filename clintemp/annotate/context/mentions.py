"""Features of a span in its sentence, for the attributes of events and of times."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context import parse
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.cues import Nearest
from clintemp.annotate.context.notes import note_class
from clintemp.annotate.layout.features import layout_features
from clintemp.annotate.mentions import Spans
from clintemp.annotate.spans.features import SEMANTIC_FIELDS, sentence_words
from clintemp.core.arrays import Array
from clintemp.core.hashing import join
from clintemp.models.blocks import AnyBlock, Block, Column, DenseBlock, Features, Group, bag, bucket

_BAG_TOKENS = 8


class InBatch(NamedTuple):
    batch: Batch
    spans: Spans


def _shared(define: Group[InBatch]) -> Group[InBatch]:
    """For a group that both the attributes and the placing of the same events read."""

    def once(source: InBatch, window: int) -> Iterable[AnyBlock]:
        key = f"{define.__name__} {window}"
        spans, blocks = source.batch.memo.get(key, (None, ()))
        if spans is not source.spans:
            blocks = list(define(source, window))
            source.batch.memo[key] = source.spans, blocks
        return blocks

    return once


def _head_fields(source: InBatch, *fields: str) -> list[Block]:
    batch, spans = source
    head = batch.tokens.type[spans.last]
    return [Block([(field, batch.of_types(field)[head]) for field in fields])]


def _near(batch: Batch, values: Array, anchor: Array, offset: int) -> Array:
    """The value `offset` tokens from the anchor, and 0 outside its sentence."""
    at = anchor + offset
    return np.where(batch.sentence[at] == batch.sentence[anchor], values[at], 0)


@_shared
def _base(source: InBatch, window: int) -> Iterator[AnyBlock]:
    batch, spans = source
    yield from _head_fields(
        source, "form", "lemma", "pattern", "prefix", "suffix2", "suffix3", "suffix4", "tail"
    )
    form = batch.of_tokens("form")
    yield Block(
        [
            ("tag", batch.tag[spans.last]),
            ("word+tag", join(form[spans.last], batch.tag[spans.last])),
            ("chunk start", form[batch.chunk_first[spans.first]]),
        ]
    )


@_shared
def _context(source: InBatch, window: int) -> Iterator[AnyBlock]:
    batch, spans = source
    form, brown, tokens = batch.of_tokens("form"), batch.of_tokens("brown"), batch.tokens
    columns: list[Column] = []
    for distance in range(1, window + 1):
        for anchor, offset in ((spans.first, -distance), (spans.last, distance)):
            columns.append((f"form@{offset}", _near(batch, form, anchor, offset)))
            if distance <= 2:
                columns.append((f"brown@{offset}", _near(batch, brown, anchor, offset)))
    yield Block(columns)
    left = np.maximum(spans.first - _BAG_TOKENS, batch.sentence_first[spans.first]), spans.first
    right = spans.last + 1, np.minimum(spans.last + _BAG_TOKENS // 2, batch.sentence_last[spans.last]) + 1
    for side, (start, stop) in (("left", left), ("right", right)):
        words = bag(start, stop, tokens.type, len(tokens.types), 1.5)
        yield Block([(side, batch.of_types("form"))], (words,))


@_shared
def _pairs(source: InBatch, window: int) -> Iterator[AnyBlock]:
    batch, spans = source
    clauses, form = clauses_of(batch), batch.of_tokens("form")
    word, cluster = form[spans.last], batch.of_tokens("cluster_coarse")[spans.last]
    before, after = _near(batch, form, spans.first, -1), _near(batch, form, spans.last, 1)
    governor, follower = clauses.governor[spans.first], clauses.follower[spans.last]
    chunk, opening = batch.chunk_first[spans.first], batch.sentence_first[spans.first]
    before_chunk = _near(batch, form, chunk, -1)
    yield Block(
        [
            ("before+word", join(before, word)),
            ("word+after", join(word, after)),
            ("two before", join(before, _near(batch, form, spans.first, -2))),
            ("two after", join(after, _near(batch, form, spans.last, 2))),
            ("before chunk", before_chunk),
            ("two before chunk", join(before_chunk, _near(batch, form, chunk, -2))),
            ("governor", form[governor]),
            ("governor pair", join(form[governor], form[governor - 1])),
            ("governor+cluster", join(form[governor], cluster)),
            ("governor's governor", join(form[governor], form[clauses.governor[governor]])),
            ("follower pair", join(form[follower], form[follower + 1])),
            ("follower triple", join(form[follower], form[follower + 1], form[follower + 2])),
            ("opening", form[opening]),
            ("opening pair", join(form[opening], form[opening + 1])),
            ("label", clauses.label[spans.first]),
        ]
    )


@_shared
def _tense(source: InBatch, window: int) -> Iterator[AnyBlock]:
    batch, spans = source
    clauses, form, at = clauses_of(batch), batch.of_tokens("form"), spans.last
    finite, verb, ahead = clauses.finite_verb[at], clauses.verb_before[at], clauses.verb_after[at]
    yield Block(
        [
            ("tense+tag", join(clauses.tense[at], batch.tag[at])),
            ("finite", form[finite]),
            ("finite+next", join(form[finite], form[finite + 1])),
            ("subject+finite", join(form[finite - 1], form[finite])),
            ("verb before", form[verb]),
            ("verb before+tense", join(form[verb], clauses.tense[at])),
            ("verb after", form[ahead]),
        ]
    )


def _scope(batch: Batch, name: str, cue: Nearest, start: Array, stop: Array, head: Array) -> list[Column]:
    """How a cue stands to a span: what lies from token `start` up to token `stop`."""
    clauses, has = clauses_of(batch), cue.first >= 0
    stop = stop - 1
    start = np.where(has, start, stop)
    stopped = batch.cues.before("stop", stop + 1).first > start
    verbs = np.minimum(clauses.finite_count[stop] - clauses.finite_count[start], 2)
    breaks = np.minimum(clauses.break_count[stop] - clauses.break_count[start], 3)
    commas = np.minimum(clauses.comma_count[stop] - clauses.comma_count[start], 2)
    brackets = clauses.bracket_count[stop] > clauses.bracket_count[start]
    clear = has & ~stopped & (verbs == 0)
    return [
        (f"{name}", join(cue.code, clear)),
        (f"{name} breaks", join(cue.code, clear, breaks, commas > 0)),
        (f"{name} distance", join(has, clear, bucket(stop - start))),
        (f"{name} between", join(has, stopped, verbs, breaks, commas, brackets)),
        (f"{name} head", join(has, clear, head)),
    ]


@_shared
def _cues(source: InBatch, window: int) -> Iterator[AnyBlock]:
    batch, spans = source
    clauses, form = clauses_of(batch), batch.of_tokens("form")
    head = batch.of_tokens("cluster_coarse")[spans.last]
    patient = batch.cues.before("patient", spans.first).first
    columns: list[Column] = []
    for category in ("negation", "hedge", "condition", "relative", "other_person"):
        cue = batch.cues.before(category, spans.first)
        columns += _scope(batch, f"{category} before", cue, cue.last, spans.first, head)
        has = cue.first >= 0
        if category in ("relative", "other_person"):
            # "Mother had …" against "Mother says that he had …".
            verb = np.where(has, form[clauses.verb_after[cue.last]], 0)
            columns += [
                (f"{category} verb", verb),
                (f"{category} patient", join(has, has & (patient > cue.last))),
            ]
        if category != "other_person":
            columns.append((f"{category} next", np.where(has, join(cue.code, form[cue.last + 1]), 0)))
            columns.append((f"{category} governor", np.where(has, form[clauses.governor[spans.first]], 0)))
            cue = batch.cues.after(category, spans.last)
            stop = np.where(cue.first >= 0, cue.first, spans.last + 1)
            columns += _scope(batch, f"{category} after", cue, spans.last, stop, head)[:3]
            columns.append(
                (f"{category} ends", np.where(cue.first >= 0, join(cue.code, batch.tag[cue.last + 1]), 0))
            )
    for category in ("slight", "most", "general"):
        cue = batch.cues.before(category, spans.first)
        near = np.where(cue.first >= 0, bucket(spans.first - cue.last), 0)
        columns.append((category, join(near, cue.last >= batch.chunk_first[spans.first])))
    # "Her sister had cancer. She died at 50." The sentence before may say who is meant, or still be warning.
    opening, sentence = batch.sentence_first[spans.first], batch.sentence[spans.first]
    for category in ("relative", "other_person", "condition"):
        cue = batch.cues.before(category, opening, batch.paragraph)
        last = batch.sentence[cue.first] == sentence - 1
        subject = cue.first - batch.sentence_first[cue.first] <= 2
        columns.append((f"{category} earlier", np.where(last, join(subject, form[opening]), 0)))
        columns.append(
            (f"{category} earlier cue", np.where(last, join(subject, cue.code, batch.tag[opening]), 0))
        )
    # "No X, Y or Z" reaches Z; "no X, has Y" and "no X, Y noted" may not.
    joiner = clauses.first_after(batch.tokens.among("or nor and"))[spans.first - 1]
    negated = batch.cues.before("negation", spans.first).first >= 0
    columns.append(("negated list", np.where(negated, join(form[joiner], batch.tag[spans.first - 1]), 0)))
    yield Block(columns)


@_shared
def _section(source: InBatch, window: int) -> Iterator[AnyBlock]:
    batch, spans = source
    at = spans.last
    where = batch.section[at]
    headed = batch.sections.section[at]
    yield Block(
        [
            ("section", join(where, headed)),
            ("heading", clauses_of(batch).heading[at]),
            ("section+class", join(where, note_class(batch)[batch.tokens.note[at]])),
            ("section+word", join(where, batch.of_tokens("form")[at])),
            ("section+cluster", join(where, batch.of_tokens("cluster_coarse")[at])),
            ("section+tense", join(where, clauses_of(batch).tense[at])),
        ]
    )


@_shared
def _layout(source: InBatch, window: int) -> Iterator[AnyBlock]:
    return layout_features(*source)


@_shared
def _clause(source: InBatch, window: int) -> Iterator[AnyBlock]:
    """The words that frame the span: the verbs and joining words before it, however far, and those around."""
    batch, spans = source
    tokens, clauses, form = batch.tokens, clauses_of(batch), batch.of_tokens("form")
    sentence, governor = batch.sentence[spans.last], clauses.governor[spans.first]
    yield sentence_words(batch, "own sentence", sentence, weight=1.5)
    yield sentence_words(batch, "last sentence", sentence - 1, weight=0.7)
    start = np.maximum(governor - _BAG_TOKENS // 2, batch.sentence_first[spans.first])
    lead_in = bag(start, np.maximum(governor + 1, start), tokens.type, len(tokens.types), 2.0)
    yield Block([(f"lead-in {field}", batch.of_types(field)) for field in ("form", "brown")], (lead_in,))
    commas = (
        clauses.comma_count[batch.sentence_last[spans.last]]
        - clauses.comma_count[batch.sentence_first[spans.last]]
    )
    sort, finite = batch.of_tokens("term_kind")[spans.last], clauses.finite_verb[spans.last]
    condition = batch.cues.before("condition", spans.first)
    later = batch.cues.after("condition", spans.last)
    yield Block(
        [
            ("list length", join(bucket(commas) // 2, condition.first >= 0, sort)),
            ("finite+governor", join(form[finite], form[governor])),
            ("finite+verb", join(form[finite], form[clauses.verb_before[spans.last]])),
            ("condition+finite", join(condition.code, form[finite], finite > condition.first)),
            ("condition+sort", join(condition.code, sort)),
            ("later condition+sort", join(later.code, sort, clauses.tense[spans.last])),
        ]
    )


def _whole_span(source: InBatch, window: int) -> Iterator[AnyBlock]:
    batch, spans = source
    tokens, form = batch.tokens, batch.of_tokens("form")
    words = bag(spans.first, spans.last + 1, tokens.type, len(tokens.types), 2.0)
    yield Block(
        [(f"inside {field}", batch.of_types(field)) for field in ("form", "brown", "suffix2")], (words,)
    )
    before = _near(batch, form, spans.first, -1)
    ends = join(form[spans.first], form[spans.last])
    yield Block([("first", form[spans.first]), ("ends", ends), ("before+ends", join(before, ends))])


MENTION_FEATURES = Features[InBatch](
    {
        "base": _base,
        "brown": lambda source, _: _head_fields(source, "brown_coarse", "brown"),
        "clusters": lambda source, _: _head_fields(source, "cluster_coarse", "cluster"),
        "semantic_types": lambda source, _: _head_fields(source, *SEMANTIC_FIELDS),
        "umls": lambda source, _: _head_fields(source, "umls_type"),
        "vectors": lambda source, _: [
            DenseBlock("vector", source.batch.vectors[source.batch.tokens.type[source.spans.last]])
        ],
        "span": _whole_span,
        "context": _context,
        "pairs": _pairs,
        "tense": _tense,
        "cues": _cues,
        "section": _section,
        "layout": _layout,
        "clause": _clause,
        "dependencies": lambda source, _: [parse.dependencies(source.batch, source.spans.last)],
        "roles": lambda source, _: [parse.roles(source.batch, source.spans.last)],
    }
)
