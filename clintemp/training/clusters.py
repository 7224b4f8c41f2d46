"""Word vectors and Brown clusters from unlabelled text. Words are numbers here, and 0 is any rare word."""

import numpy as np
from scipy.sparse import coo_array, csr_array, hstack
from scipy.special import xlogy
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from clintemp.core.arrays import Array

DIMENSIONS = 48
_CONTEXT_WORDS = 8000
_EXCHANGE_ROUNDS = 12


def _following(words: Array, size: int, distance: int) -> csr_array:
    pairs = (words[:-distance], words[distance:])
    return coo_array((np.ones(len(pairs[0])), pairs), shape=(size, size)).tocsr()


def word_vectors(words: Array, size: int, spellings: csr_array) -> Array:
    """Unit vectors from an SVD of positive mutual information with the words on either side.

    Words must be numbered by falling frequency. `spellings` (words by affixes) helps the rare ones.
    """
    one, two, three = (_following(words, size, distance) for distance in (1, 2, 3))
    wider = two + two.T + three + three.T
    counts = hstack([part.tocsr()[:, :_CONTEXT_WORDS] for part in (one, one.T, two, two.T, wider)]).tocoo()
    context = counts.sum(axis=0) ** 0.75
    ratio = counts.data / counts.sum(axis=1)[counts.row] / (context / context.sum())[counts.col]
    information = coo_array((np.maximum(np.log(ratio), 0), (counts.row, counts.col)), shape=counts.shape)
    frequency = np.bincount(words, minlength=size)
    # Common words are better measured, so they count for more in choosing the axes.
    rows = hstack([normalize(information.tocsr()), 0.2 * spellings]).multiply(np.log2(2 + frequency)[:, None])
    left, strength, _ = randomized_svd(rows.tocsr(), DIMENSIONS + 1, n_iter=5, random_state=0)
    return normalize(left[:, 1:] * np.sqrt(strength[1:]))


def k_means(vectors: Array, count: int) -> Array:
    return KMeans(count, n_init=1, max_iter=30, random_state=0).fit_predict(vectors)


def brown_clusters(words: Array, start: Array, coarse_count: int) -> tuple[Array, Array]:
    """Classes that make a class-bigram model of the text likely (Brown et al. 1992), fine and coarse.

    The fine classes come from `start` by exchanging words, and the coarse ones from merging those.
    """
    size, count = len(start), int(start.max()) + 1
    bigrams, classes = _following(words, size, 1), start.copy()
    frequency = np.bincount(words, minlength=size)
    random = np.random.default_rng(0)
    for _ in range(_EXCHANGE_ROUNDS):
        member = csr_array((np.ones(size), (np.arange(size), classes)), shape=(size, count))
        after, before = bigrams @ member, bigrams.T @ member
        table = (member.T @ after).toarray() + 0.1
        gain = np.log(table * table.sum() / np.outer(table.sum(axis=1), table.sum(axis=0)))
        # Half move at a time, so that words don't swap for ever. A rare word's few neighbours say less
        # than its vector did.
        moving = np.flatnonzero((random.random(size) < 0.5) & (frequency >= 5))
        classes[moving] = (after[moving] @ gain.T + before[moving] @ gain).argmax(axis=1)
    return classes, _merge(table, coarse_count)[classes]


def _merge(table: Array, count: int) -> Array:
    """Join the two classes whose joining loses least mutual information, until `count` are left."""
    group = np.arange(len(table))
    while len(table) > count:
        profile = np.hstack([table, table.T])
        own = xlogy(profile, profile).sum(axis=1) - xlogy(total := profile.sum(axis=1), total)
        loss = np.full((len(table), len(table)), np.inf)
        for one in range(len(table) - 1):
            joint, both = profile[one] + profile[one + 1 :], total[one] + total[one + 1 :]
            joined = (joint * np.log(joint)).sum(axis=1) - both * np.log(both)
            loss[one, one + 1 :] = own[one] + own[one + 1 :] - joined
        keep, drop = divmod(int(loss.argmin()), len(table))
        table[keep] += table[drop]
        table[:, keep] += table[:, drop]
        table = np.delete(np.delete(table, drop, axis=0), drop, axis=1)
        group = np.where(group == drop, keep, group - (group > drop))
    return group
