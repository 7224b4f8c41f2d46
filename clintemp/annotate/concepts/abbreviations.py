"""Settles an ambiguous abbreviation by its section and the words around it."""

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.core.arrays import Array, ranges, run_starts, shift
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.senses import Senses

_REACH = 12
_NEXT_TO_IT, _IN_SENTENCE, _NEARBY = 8, 4, 2


def settle(senses: Senses, batch: Batch, at: Array) -> Array:
    """The concept of the abbreviation at each token; none where no sense has more for it than the rest."""
    tokens = batch.tokens
    rows = np.array([(rows.start, rows.stop) for rows in map(senses.rows.__getitem__, tokens.text(at, at))])
    owner, sense = ranges(*rows.reshape(-1, 2).astype(np.int64).T)
    token = at[owner, None]
    offsets = np.append(np.arange(-_REACH, 0), np.arange(1, _REACH + 1))
    near = np.clip(token + offsets, 0, len(tokens) - 1)
    pairs = sense[:, None] << 32 | batch.of_tokens("lemma")[near]
    found = senses.context[np.searchsorted(senses.context, pairs) % len(senses.context)] == pairs
    weight = np.where(
        batch.sentence[near] == batch.sentence[token],
        np.where(abs(offsets) == 1, _NEXT_TO_IT, _IN_SENTENCE),
        _NEARBY * (tokens.note[near] == tokens.note[token]),
    )
    score = (found * weight).sum(axis=1) + senses.prior[sense, batch.section[at[owner]]]
    order = np.lexsort((-score, owner))
    best, score = run_starts(owner), score[order]
    runner_up = np.where(shift(best, 1, True), 0, shift(score, 1))
    return np.where(score > runner_up, senses.concept[sense[order]], NO_CONCEPT)[best]
