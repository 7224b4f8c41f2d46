"""Features from spaCy's dependency parse. They are optional: the parser is many times slower than the rest."""

import os
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import spacy
from spacy.attrs import DEP, HEAD, LEMMA, TAG
from spacy.tokens import Doc

from clintemp.annotate.batch import Batch
from clintemp.core.arrays import Array, shift
from clintemp.core.errors import InputError
from clintemp.core.hashing import join
from clintemp.core.labels import Tag
from clintemp.models.blocks import Block
from clintemp.text.tokens import PAD, Gap

_PATH_STEPS = 4


class Parse(NamedTuple):
    """One entry a token. Padding is its own head."""

    head: Array
    relation: Array
    lemma: Array
    tag: Array
    """spaCy's hash of the Penn Treebank tag."""
    in_chunk: Array


@cache
def pipeline() -> Any:
    try:
        return spacy.load(os.environ.get("CLINTEMP_SPACY_MODEL", "en_core_web_sm"), exclude=["ner"])
    except OSError:
        raise InputError(
            "This needs spaCy's en_core_web_sm: install it, or set CLINTEMP_SPACY_MODEL to its folder."
        ) from None


def parse(batch: Batch) -> Parse:
    """spaCy's analysis of our own tokens and sentences."""
    if "parse" in batch.memo:
        return batch.memo["parse"]
    nlp, tokens = pipeline(), batch.tokens
    words = tokens.text(batch.position, batch.position)
    spaces, starts = (shift(tokens.gap, 1) != Gap.NONE).tolist(), batch.starts.tolist()
    notes = [slice(a + PAD, b - PAD) for a, b in zip(batch.note_bounds, batch.note_bounds[1:], strict=False)]
    notes = [note for note in notes if note.stop > note.start]
    docs = (Doc(nlp.vocab, words[note], spaces[note], sent_starts=starts[note]) for note in notes)
    found = np.zeros((len(tokens), 4), dtype=np.uint64)
    in_chunk = np.zeros(len(tokens), dtype=bool)
    for note, doc in zip(notes, nlp.pipe(docs, batch_size=8), strict=True):
        found[note] = doc.to_array([HEAD, DEP, LEMMA, TAG])
        for chunk in doc.noun_chunks:
            in_chunk[note.start + chunk.start + 1 : note.start + chunk.end] = True
    head = batch.position + found[:, 0].astype(np.int64)
    batch.memo["parse"] = Parse(head, found[:, 1], found[:, 2], found[:, 3], in_chunk)
    return batch.memo["parse"]


def _ancestors(tree: Parse, at: Array) -> Array:
    """Steps by tokens: each token, its head, and so on. A root repeats."""
    chain = [at]
    for _ in range(_PATH_STEPS):
        chain.append(tree.head[chain[-1]])
    return np.array(chain)


def _role(batch: Batch, at: Array) -> tuple[Array, Array]:
    """The verb that governs each token, and the token's role: its argument's relation and preposition."""
    tree, rows = parse(batch), np.arange(len(at))
    chain = _ancestors(tree, at)
    step = (batch.tag[chain[1:]] >= Tag.GERUND).argmax(axis=0)
    argument = chain[step, rows]
    preposition = np.where(batch.tag[argument] == Tag.PREPOSITION, tree.lemma[argument], 0)
    return chain[step + 1, rows], join(tree.relation[argument], preposition)


def dependencies(batch: Batch, at: Array) -> Block:
    tree = parse(batch)
    chain = _ancestors(tree, at)
    head, root = chain[1], chain[-1]
    return Block(
        [
            ("relation", tree.relation[at]),
            ("relation+tag", join(tree.relation[at], tree.tag[at], tree.relation[head])),
            ("head", join(tree.relation[at], tree.lemma[head])),
            ("head's head", tree.lemma[chain[2]]),
            ("root", tree.lemma[root]),
            ("root tense", tree.tag[root]),
        ]
    )


def roles(batch: Batch, at: Array) -> Block:
    tree = parse(batch)
    verb, role = _role(batch, at)
    return Block(
        [("role", role), ("role+verb", join(role, tree.lemma[verb])), ("verb tense", tree.tag[verb])]
    )


def paths(batch: Batch, one: Array, other: Array) -> Block:
    """The relations on the way up from each of two tokens to where they meet."""
    tree = parse(batch)
    ups = _ancestors(tree, one), _ancestors(tree, other)
    same = ups[0][:, None] == ups[1][None]
    path = same.any(axis=(0, 1)).astype(np.uint32)
    meet = path > 0
    for side, chain in enumerate(ups):
        below = np.cumsum(same.any(axis=1 - side), axis=0) == 0
        path = join(path, *np.where(below & meet, tree.relation[chain], 0))
    return Block([("path", path), ("same root", ups[0][-1] == ups[1][-1])])


def role_pairs(batch: Batch, one: Array, other: Array) -> Block:
    (verb, role), (other_verb, other_role) = _role(batch, one), _role(batch, other)
    return Block([("roles", join(verb == other_verb, role, other_role))])
