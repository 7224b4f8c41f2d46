"""Features of tokens, for the tagger and the span CRFs, and of sentences, for guessing sections."""

from collections.abc import Iterator

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context import parse
from clintemp.annotate.context.notes import note_class
from clintemp.core.arrays import Array, first_at_or_after, shift
from clintemp.core.hashing import join
from clintemp.core.labels import Tag
from clintemp.models.blocks import AnyBlock, Block, DenseBlock, Features, bag

SEMANTIC_FIELDS = ("semantic_type", "mesh_branch", "entity_type", "term_kind")


def words_at(batch: Batch, offset: int, *fields: str) -> Block:
    """Fields of the word `offset` tokens away, scored once for each distinct word."""
    columns = [(f"{field}@{offset}", batch.of_types(field)) for field in fields]
    return Block(columns, (shift(batch.tokens.type, offset),))


def sentence_words(batch: Batch, name: str, *spread: Array, weight: float = 1.0) -> Block:
    """The words of each sentence, as a bag."""
    bounds, tokens = batch.sentence_bounds, batch.tokens
    columns = [(f"{name} {field}", batch.of_types(field)) for field in ("form", "cluster")]
    return Block(columns, (bag(bounds[:-1], bounds[1:], tokens.type, len(tokens.types), weight), *spread))


def _tagging(batch: Batch, window: int) -> Iterator[AnyBlock]:
    yield words_at(batch, 0, "form", "pattern", "suffix2", "suffix3", "suffix4", "brown", "cluster", "tail")
    for offset in (-1, 1):
        yield words_at(batch, offset, "form", "suffix2", "brown")
    for offset in (-2, 2):
        yield words_at(batch, offset, "form", "brown_coarse")
    brown, suffix = batch.of_tokens("brown_coarse"), batch.of_tokens("suffix2")
    before = np.where(batch.starts, 0, shift(batch.of_tokens("brown"), -1))
    yield Block([("before+suffix", join(before, suffix)), ("brown+after", join(brown, shift(brown, 1)))])


def _base(batch: Batch, window: int) -> Iterator[AnyBlock]:
    yield words_at(batch, 0, "form", "lemma", "pattern", "prefix", "suffix2", "suffix3", "suffix4", "tail")
    tokens, sections = batch.tokens, batch.sections
    ends_chunk = ~shift(batch.in_chunk, 1)
    yield Block(
        [
            ("tag+chunk", join(batch.tag, batch.in_chunk, ends_chunk)),
            (
                "layout",
                join(tokens.shape, batch.starts, tokens.gap, shift(tokens.gap, 1), shift(tokens.shape, 1)),
            ),
            ("heading", sections.is_heading),
        ]
    )


def _context(batch: Batch, window: int) -> Iterator[AnyBlock]:
    for distance in range(1, window + 1):
        fields = (
            ("form", "pattern", "suffix3", "brown", "cluster", "entity_type")
            if distance == 1
            else ("form", "brown")
        )
        yield words_at(batch, -distance, *fields)
        yield words_at(batch, distance, *fields)


def _pairs(batch: Batch, window: int) -> Iterator[AnyBlock]:
    form, tag = batch.of_tokens("form"), batch.tag
    cluster, brown = batch.of_tokens("cluster_coarse"), batch.of_tokens("brown")
    entity = join(batch.of_tokens("entity_type"), batch.of_tokens("term_kind"))
    next_tag = np.where(shift(batch.starts, 1), Tag.PUNCTUATION, shift(tag, 1))
    before, after = shift(form, -1), shift(form, 1)
    yield Block(
        [
            ("before+word", join(before, form)),
            ("word+after", join(form, after)),
            ("word+tag after", join(form, next_tag)),
            ("word+tag before", join(form, shift(tag, -1))),
            ("word+cluster after", join(form, shift(cluster, 1))),
            ("cluster+word after", join(cluster, after)),
            ("cluster+word before", join(cluster, before)),
            ("cluster+cluster after", join(cluster, shift(cluster, 1))),
            ("cluster+cluster before", join(cluster, shift(cluster, -1))),
            ("brown+two after", join(brown, shift(brown, 1), shift(tag, 2))),
            ("entity+entity after", join(entity, shift(entity, 1), next_tag)),
            ("tags", join(shift(tag, -1), tag, next_tag)),
            ("tags after", join(tag, next_tag, shift(tag, 2))),
            ("two after", join(after, shift(form, 2))),
            ("two before", join(before, shift(form, -2))),
        ]
    )


def _section(batch: Batch, window: int) -> Iterator[AnyBlock]:
    tokens, cluster = batch.tokens, batch.of_tokens("cluster_coarse")
    colon = first_at_or_after(tokens.among(":"))
    in_label = (colon <= batch.sentence_last) & (colon - batch.sentence_first <= 5)
    form = batch.of_tokens("form")
    yield Block(
        [
            ("section+tag", join(batch.section, batch.tag)),
            ("section+cluster", join(batch.section, cluster)),
            ("section+word", join(batch.section, form)),
            ("class+word", join(note_class(batch)[tokens.note], form)),
            ("label+cluster", join(in_label, cluster)),
        ]
    )


def _vectors(batch: Batch, window: int) -> Iterator[AnyBlock]:
    yield DenseBlock("vector", batch.vectors, (batch.tokens.type,))


TAG_FEATURES = Features[Batch]({"base": _tagging})

SECTION_FEATURES = Features[Batch]({"base": lambda batch, _: [sentence_words(batch, "sentence", weight=2.0)]})

SPAN_FEATURES = Features[Batch](
    {
        "base": _base,
        "brown": lambda batch, _: [words_at(batch, 0, "brown_coarse", "brown")],
        "clusters": lambda batch, _: [words_at(batch, 0, "cluster_coarse", "cluster")],
        "semantic_types": lambda batch, _: [words_at(batch, 0, *SEMANTIC_FIELDS)],
        "umls": lambda batch, _: [words_at(batch, offset, "umls_type") for offset in (0, 1)],
        "vectors": _vectors,
        "context": _context,
        "pairs": _pairs,
        "section": _section,
        "dependencies": lambda batch, _: [parse.dependencies(batch, batch.position)],
    }
)
