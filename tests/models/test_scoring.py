"""The array path gives what scikit-learn and CRFsuite themselves predict."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from clintemp.core.arrays import run_starts
from clintemp.labelled.gold import gold_batches
from clintemp.models.chains import Chains
from clintemp.models.scorer import Scorer
from clintemp.training import fit
from clintemp.training.formats import read_corpora
from clintemp.training.recipes import RECIPES
from clintemp.training.train import TASKS, collect

PATIENTS = Path(__file__).parents[2] / "data" / "labels" / "patients"


@pytest.fixture(scope="module")
def gold(annotator):
    (batch,) = gold_batches(read_corpora([PATIENTS / "p02.txt", PATIENTS / "p04.txt"]), annotator)
    return batch


def scores_of(weights, rows):
    scorer = Scorer({"task": weights})
    return scorer, scorer(rows.features, rows.source, len(rows.labels))["task"][rows.labels >= 0]


@pytest.mark.parametrize(
    "task", ["polarity", "kind", "time_class", "time_link", "event_link", "doc_time_rel"]
)
def test_logistic_models(annotator, gold, task):
    rows, recipe = TASKS[task](task, gold, annotator.model), RECIPES[task]
    examples = collect([rows], recipe)
    theirs = fit.fit_logistic(examples, recipe)
    scorer, scores = scores_of(fit.export_logistic(theirs, examples, recipe), rows)
    ours = scorer.probabilities("task", scores, max(theirs.classes_) + 1)[:, theirs.classes_]
    assert len(theirs.classes_) > 1
    assert (scorer.best("task", scores) == theirs.predict(examples.features)).all()
    _, stored = scores_of(fit.export_logistic(theirs, examples, recipe).compact(0), rows)
    np.testing.assert_allclose(stored, scores, atol=0.1)
    np.testing.assert_allclose(ours, theirs.predict_proba(examples.features), atol=1e-4)


@pytest.mark.parametrize("task", ["time_span", "event_span", "time_bin"])
def test_crfs(annotator, gold, task):
    rows, recipe = TASKS[task](task, gold, annotator.model), replace(RECIPES[task], iterations=15)
    examples = collect([rows], recipe)
    theirs = fit.fit_crf(examples, recipe)
    weights = fit.export_crf(theirs, examples, recipe)
    _, scores = scores_of(weights, rows)
    chains = Chains(run_starts(rows.sequence[rows.labels >= 0]))
    sequences = list(examples.sequences())

    path = [int(label) for sequence in sequences for label in theirs.predict_single(sequence)]
    assert len(set(path)) > 1
    assert weights.labels[chains.best_path(scores, weights.transitions)].tolist() == path
    marginals = [
        [row[str(label)] for label in weights.labels]
        for sequence in sequences
        for row in theirs.predict_marginals_single(sequence)
    ]
    np.testing.assert_allclose(chains.marginals(scores, weights.transitions), marginals, atol=1e-3)
