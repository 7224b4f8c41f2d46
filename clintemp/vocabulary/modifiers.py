"""The listed term that a phrase makes with some of its modifiers."""

import numpy as np

from clintemp.core.arrays import Array
from clintemp.vocabulary.index import NO_CONCEPT, TermIndex

MAX_MODIFIERS = 4
_CHOICES = np.array(
    sorted(np.ndindex((2,) * MAX_MODIFIERS), key=lambda chosen: (sum(chosen), chosen), reverse=True)[:-1],
    dtype=np.uint64,
)
"""Each choice of one or more modifiers: the most first, and then those in the first columns."""


def fullest_terms(indexes: tuple[TermIndex, ...], core: Array, modifiers: Array) -> tuple[Array, Array]:
    """Each phrase's concept with the most of its modifiers, and the key of the words that name it.

    `core` has a key a phrase, and `modifiers` a row of `MAX_MODIFIERS` keys, the likeliest to matter first,
    padded with 0. "Displaced tibial stress fracture" may give "tibial stress fracture" or "tibial fracture".
    """
    keys = core[:, None] + modifiers @ _CHOICES.T
    phrase, choice = np.nonzero((modifiers == 0).astype(np.uint64) @ _CHOICES.T == 0)
    concepts = np.full(keys.shape, NO_CONCEPT)
    for index in reversed(indexes):
        term = index.find(keys[phrase, choice])
        found = term >= 0
        concepts[phrase[found], choice[found]] = index.concept[term[found]]
    rows, best = np.arange(len(core)), (concepts != NO_CONCEPT).argmax(axis=1)
    return concepts[rows, best], keys[rows, best]
