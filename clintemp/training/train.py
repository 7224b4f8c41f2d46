"""Trains each task that a corpus labels, in the order of the pipeline."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from clintemp.annotate.annotator import Annotator
from clintemp.annotate.attributes import classify as attributes
from clintemp.annotate.context.mentions import MENTION_FEATURES, InBatch
from clintemp.annotate.links.features import LINK_FEATURES
from clintemp.annotate.links.find import CANDIDATES, find_links
from clintemp.annotate.links.pairs import Nodes
from clintemp.annotate.mentions import Events, Times
from clintemp.annotate.placement.agreement import AGREEMENT_FEATURES
from clintemp.annotate.placement.features import PLACEMENT_FEATURES, Placing
from clintemp.annotate.placement.place import ROUGH_TASKS, place_roughly
from clintemp.annotate.spans.features import SPAN_FEATURES
from clintemp.annotate.spans.find import read_times
from clintemp.core.arrays import Array, run_starts, shift
from clintemp.core.hashing import code
from clintemp.labelled.gold import UNLABELLED, Gold, gold_batches
from clintemp.labelled.notes import LabelledNote
from clintemp.models.blocks import Features
from clintemp.models.model import Model
from clintemp.models.weights import Weights
from clintemp.text.sections import Headings
from clintemp.training.fit import Examples, design_matrix, fit
from clintemp.training.recipes import RECIPES, SECOND_PASS, Recipe
from clintemp.vocabulary.vocabulary import Vocabulary

_FOLDS = 4


class Rows(NamedTuple):
    """One batch's examples for a task."""

    features: Features[Any]
    source: Any
    labels: Array
    """UNLABELLED for a row to leave out."""
    sequence: Array


def _span_rows(task: str, gold: Gold, model: Model) -> Rows:
    batch = gold.batch
    tags = gold.span_tags(gold.events() if task == "event_span" else gold.time_spans)
    return Rows(
        SPAN_FEATURES,
        batch,
        np.where(gold.labels_for(task, batch.position), tags, UNLABELLED),
        batch.sentence,
    )


def _mention_rows(task: str, gold: Gold, model: Model) -> Rows:
    spans = gold.events() if task in attributes.TASKS else gold.time_spans
    return Rows(MENTION_FEATURES, InBatch(gold.batch, spans), gold.attribute(task), spans.first)


def _mentions(gold: Gold, model: Model) -> tuple[Events, Times]:
    """The labelled spans with the model's own attributes, which are what later tasks will meet."""
    events = gold.events()
    attributes.classify_events(gold.batch, model, events)
    return events, read_times(gold.batch, model, gold.time_offsets)


def _link_rows(task: str, gold: Gold, model: Model) -> Rows:
    pairs = CANDIDATES[task](Nodes(gold.batch, *_mentions(gold, model)))
    labels = np.where(gold.labels_for(task, pairs.ends[1]), gold.link_labels(pairs), UNLABELLED)
    return Rows(LINK_FEATURES, pairs, labels, pairs.left)


def _placement_rows(task: str, gold: Gold, model: Model) -> Rows:
    events, times = _mentions(gold, model)
    source = Placing(gold.batch, events, times, find_links(gold.batch, model, events, times))
    return Rows(PLACEMENT_FEATURES, source, gold.attribute(task), source.note)


TASKS: dict[str, Callable[[str, Gold, Model], Rows]] = {
    **dict.fromkeys(("time_span", "event_span"), _span_rows),
    **dict.fromkeys(("time_class", "direction", *attributes.TASKS), _mention_rows),
    **dict.fromkeys(CANDIDATES, _link_rows),
    **dict.fromkeys(ROUGH_TASKS, _placement_rows),
}


def collect(rows: Iterable[Rows], recipe: Recipe) -> Examples | None:
    """None when no row is labelled."""
    designs, labels, starts = [], [], []
    for features, source, of_batch, sequence in rows:
        known = of_batch != UNLABELLED
        if known.any():
            designs.append(
                design_matrix(features(source, recipe.groups, recipe.window), np.flatnonzero(known))
            )
            labels.append(of_batch[known])
            starts.append((run_starts(sequence) | ~shift(known, -1))[known])
    if not designs:
        return None
    return Examples.of(
        csr_array(vstack(designs)), np.concatenate(labels), np.concatenate(starts), recipe.min_count
    )


def learn(rows: Iterable[Rows], recipe: Recipe) -> Weights | None:
    examples = collect(rows, recipe)
    return fit(examples, recipe).compact(recipe.smallest) if examples and len(examples.slots) else None


def _as_archives_come(labelled: LabelledNote) -> LabelledNote:
    """Many archives give no note type or stay, so some notes are learned without theirs."""
    note, draw = labelled.note, code(labelled.note.text)
    if draw % 2:
        note = replace(note, note_type=None)
    if draw // 2 % 4 == 0:
        note = replace(note, admission_date=None, discharge_date=None)
    return replace(labelled, note=note)


def train(
    notes: Sequence[LabelledNote],
    base: Model,
    recipes: Mapping[str, Recipe] = RECIPES,
    tasks: Collection[str] = TASKS,
    on_task: Callable[[str], None] = lambda task: None,
) -> Model:
    """`base` gives the lexicon, the tagger and the weights of each task that is not trained."""
    annotator = Annotator(base, Vocabulary.load(), Headings.load())
    batches = gold_batches([_as_archives_come(note) for note in notes], annotator)
    wanted = [task for task in TASKS if task in tasks and any(task in note.tasks for note in notes)]
    model = base
    for task in wanted:
        if task not in ROUGH_TASKS:
            on_task(task)
            model = model.replacing(
                task, learn((TASKS[task](task, gold, model) for gold in batches), recipes[task])
            )
    placed = {
        task: [TASKS[task](task, gold, model) for gold in batches] for task in ROUGH_TASKS if task in wanted
    }
    return _train_placement(placed, model, recipes, on_task) if placed else model


def _train_placement(
    rows: Mapping[str, list[Rows]],
    model: Model,
    recipes: Mapping[str, Recipe],
    on_task: Callable[[str], None],
) -> Model:
    """The second pass must meet the first one's real errors, so each note is placed by a first pass that
    was trained without it."""
    sources: list[Placing] = [of_batch.source for of_batch in next(iter(rows.values()))]
    folds = [
        np.array([code(note.patient_id) % _FOLDS for note in one.batch.notes])[one.note] for one in sources
    ]

    def first_pass(base: Model, without: int) -> Model:
        for task, of_task in rows.items():
            kept = (
                one._replace(labels=np.where(fold == without, UNLABELLED, one.labels))
                for one, fold in zip(of_task, folds, strict=True)
            )
            base = base.replacing(ROUGH_TASKS[task], learn(kept, replace(recipes[task], chain=False)))
        return base

    model = first_pass(model, without=-1)
    roughs = [place_roughly(source, model) for source in sources]
    for without in range(_FOLDS):
        unseen = first_pass(model, without)
        for rough, fold in zip(roughs, folds, strict=True):
            for kept, held_out in zip(rough[1:], place_roughly(rough.source, unseen)[1:], strict=True):
                kept[fold == without] = held_out[fold == without]
    for task, of_task in rows.items():
        on_task(task)
        second = (
            one._replace(features=AGREEMENT_FEATURES, source=rough)
            for one, rough in zip(of_task, roughs, strict=True)
        )
        model = model.replacing(task, learn(second, replace(SECOND_PASS, chain=recipes[task].chain)))
    return model
