"""The papers' recipe: spaCy's parser, and our feature groups as dicts for CRFsuite and scikit-learn.

Only its speed is wanted, so its models learn from a few notes, and each task is given clintemp's own spans.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from threadpoolctl import threadpool_limits

import clintemp
from benchmarks.speed.bench import Bench, Table, rate
from benchmarks.speed.notes import LABELS, archive, as_notes, count_words, first_words, fresh_texts
from clintemp.annotate.context.parse import parse
from clintemp.core.arrays import run_starts
from clintemp.evaluation.predict import from_text
from clintemp.labelled.gold import gold_batches
from clintemp.labelled.notes import LabelledNote
from clintemp.training.fit import Examples, design_matrix, fit_crf, fit_logistic
from clintemp.training.formats import read_corpora
from clintemp.training.recipes import RECIPES, Recipe
from clintemp.training.train import TASKS, Rows, collect

_TRAINING_NOTES = 8


def _dicts(examples: Examples) -> Iterable[dict[str, float]]:
    return chain.from_iterable(examples.sequences())


def _learn(rows: Sequence[Rows], recipe: Recipe) -> Callable[[Rows], float]:
    """Gives a function that predicts, and says how long that took."""
    recipe = replace(recipe, groups=(*recipe.groups, "dependencies", "roles"), iterations=10, min_count=1)
    taught = collect(rows, recipe)
    assert taught
    if recipe.chain:
        tagger = fit_crf(taught, recipe)
    else:
        vectorizer = DictVectorizer()
        model = fit_logistic(replace(taught, features=vectorizer.fit_transform(_dicts(taught))), recipe)

    def seconds(new: Rows) -> float:
        blocks = new.features(new.source, recipe.groups, recipe.window)
        design = design_matrix(blocks, np.arange(len(new.labels)))[:, taught.slots]
        examples = Examples(design, taught.slots, new.labels, run_starts(new.sequence))
        # The features come from our arrays and cost the recipe nothing, which is in its favour.
        started = time.process_time()
        if recipe.chain:
            tagger.predict(examples.sequences())
        else:
            model.predict(vectorizer.transform(_dicts(examples)))
        return time.process_time() - started

    return seconds


@threadpool_limits.wrap(1)
def measure(bench: Bench) -> Table:
    annotator = clintemp.load()
    labelled = [note for note in read_corpora([LABELS / "mtsamples.jsonl"]) if note.split == "train"]
    training = gold_batches(labelled[:_TRAINING_NOTES], annotator)
    timers = {
        task: _learn([rows(task, gold, annotator.model) for gold in training], RECIPES[task])
        for task, rows in TASKS.items()
    }
    texts = first_words(fresh_texts(), bench.sized(30_000))
    notes = from_text(
        annotator, [LabelledNote(note, [], [], []) for note in as_notes(archive(texts, len(texts)))]
    )

    started = time.process_time()
    batches = gold_batches(notes, annotator)
    for gold in batches:
        parse(gold.batch)
    parsing = time.process_time() - started
    questions = (
        (task, rows(task, gold, annotator.model)) for task, rows in TASKS.items() for gold in batches
    )
    classifying = sum(timers[task](rows) for task, rows in questions if len(rows.labels))
    words = count_words(texts)
    return {"The recipe": rate(words, parsing + classifying), "Its parser alone": rate(words, parsing)}
