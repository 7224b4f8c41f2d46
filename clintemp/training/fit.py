"""Trains with scikit-learn and CRFsuite, and exports their weights as arrays."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn_crfsuite import CRF

from clintemp.core.arrays import Array
from clintemp.models.blocks import SLOT_BITS, AnyBlock, DenseBlock, apply_spread
from clintemp.models.weights import Weights
from clintemp.training.recipes import Recipe

_BIAS = "bias"


def design_matrix(blocks: Iterable[AnyBlock], rows: Array) -> csr_array:
    """The chosen rows by all slots: the same sum that `Scorer` takes, with the weights left out."""
    total = csr_array((len(rows), 1 << SLOT_BITS), dtype=np.float32)
    for block in blocks:
        if isinstance(block, DenseBlock):
            values = block.values
            slots = np.broadcast_to(block.slots, values.shape)
        else:
            slots = block.slots.T
            values = np.ones(slots.shape, dtype=np.float32)
        pointers = np.arange(0, slots.size + 1, slots.shape[1])
        of_items = csr_array(
            (values.flatten(), slots.flatten(), pointers), shape=(len(slots), total.shape[1])
        )
        part = csr_array(apply_spread(of_items, (*block.spread, rows)))
        part.sum_duplicates()
        total += part
    return total


@dataclass(frozen=True)
class Examples:
    features: csr_array
    """Rows by `slots`."""
    slots: Array
    labels: Array
    starts: Array
    """True at the first row of each sequence."""

    @classmethod
    def of(cls, design: csr_array, labels: Array, starts: Array, min_count: int) -> "Examples":
        """Without the features that fewer than `min_count` rows have."""
        common = np.bincount(design.indices, minlength=design.shape[1]) >= min_count
        kept = common[design.indices]
        column = (np.cumsum(common) - 1).astype(np.int32)
        pointers = np.concatenate([[0], np.cumsum(kept)])[design.indptr].astype(np.int32)
        shape = (design.shape[0], int(common.sum()))
        features = csr_array((design.data[kept], column[design.indices[kept]], pointers), shape=shape)
        return cls(features, np.flatnonzero(common).astype(np.uint32), labels, starts)

    def sequences(self) -> Iterable[list[dict[str, float]]]:
        """As CRFsuite takes them."""
        names = np.arange(len(self.slots)).astype(str).astype(object)
        matrix = self.features
        for first, stop in pairwise([*np.flatnonzero(self.starts), len(self.labels)]):
            yield [
                dict(zip(names[matrix.indices[a:b]], matrix.data[a:b].tolist(), strict=True)) | {_BIAS: 1.0}
                for a, b in pairwise(matrix.indptr[first : stop + 1])
            ]


def fit(examples: Examples, recipe: Recipe) -> Weights:
    labels = np.unique(examples.labels)
    if recipe.chain:
        return export_crf(fit_crf(examples, recipe), examples, recipe)
    if len(labels) == 1:
        nothing = np.zeros((0, 1), dtype=np.float32)
        return Weights(
            labels, examples.slots[:0], nothing, np.zeros(1), nothing[:, :0], recipe.groups, recipe.window
        )
    return export_logistic(fit_logistic(examples, recipe), examples, recipe)


def fit_logistic(examples: Examples, recipe: Recipe) -> OneVsRestClassifier:
    one = LogisticRegression(
        C=1 / (recipe.l1 or recipe.l2),
        l1_ratio=1.0 if recipe.l1 else 0.0,
        solver="liblinear",
        dual=not (recipe.l1 or recipe.exact),
        tol=1e-4 if recipe.exact else 0.01 if recipe.l1 else 0.1,
        max_iter=recipe.iterations,
        random_state=0,
    )
    with warnings.catch_warnings():
        # The cap on iterations is part of the recipe.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return OneVsRestClassifier(one).fit(examples.features.astype(np.float64), examples.labels)


def export_logistic(model: OneVsRestClassifier, examples: Examples, recipe: Recipe) -> Weights:
    matrix = np.vstack([one.coef_ for one in model.estimators_]).T.astype(np.float32)
    bias = np.concatenate([one.intercept_ for one in model.estimators_]).astype(np.float32)
    return Weights(
        model.classes_, examples.slots, matrix, bias, np.zeros((0, 0)), recipe.groups, recipe.window
    )


def fit_crf(examples: Examples, recipe: Recipe) -> CRF:
    model = CRF(
        c1=recipe.l1,
        c2=recipe.l2,
        max_iterations=recipe.iterations,
        all_possible_transitions=True,
        all_possible_states=True,
    )
    targets = np.split(examples.labels.astype(str), np.flatnonzero(examples.starts)[1:])
    return model.fit(examples.sequences(), [sequence.tolist() for sequence in targets])


def export_crf(model: CRF, examples: Examples, recipe: Recipe) -> Weights:
    labels = np.unique(examples.labels)
    column = {str(label): number for number, label in enumerate(labels)}
    matrix = np.zeros((len(examples.slots) + 1, len(labels)), dtype=np.float32)
    for (feature, label), weight in model.state_features_.items():
        matrix[-1 if feature == _BIAS else int(feature), column[label]] = weight
    transitions = np.zeros((len(labels), len(labels)))
    for (before, after), weight in model.transition_features_.items():
        transitions[column[before], column[after]] = weight
    return Weights(labels, examples.slots, matrix[:-1], matrix[-1], transitions, recipe.groups, recipe.window)
