"""Trains the step from mentions to facts on charts, in the order of the pipeline.

Each stage learns from the one before it, and must meet its real errors. So the charts are dealt into folds, and
what a fold passes on comes from models that were trained without it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, vstack

from clintemp.annotate.annotator import Annotator, in_batches
from clintemp.annotate.batch import Batch
from clintemp.annotate.drugs.details import find_drugs, find_problems
from clintemp.annotate.drugs.features import DRUG_FEATURES
from clintemp.annotate.drugs.reasons import REASON_FEATURES, pair_with_problems
from clintemp.annotate.drugs.sig import SIG_FEATURES, pair_with_sigs
from clintemp.annotate.facts.anchor_features import ANCHOR_FEATURES, Geometry
from clintemp.annotate.facts.anchors import pair_with_anchors
from clintemp.annotate.facts.claims import (
    drugs_among,
    judge_mentions,
    judge_roughly,
    read_claims,
)
from clintemp.annotate.facts.features import FACT_FEATURES
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.spans.features import SPAN_FEATURES
from clintemp.annotate.spans.find import score_spans
from clintemp.annotate.tables import locate_events
from clintemp.annotate.values.dates import DATE_FEATURES, pair_with_dates
from clintemp.annotate.values.days import DAY_FEATURES, choose_dates
from clintemp.annotate.values.find import shortlist_values
from clintemp.annotate.values.pairs import VALUE_FEATURES
from clintemp.annotate.values.rivals import RIVAL_FEATURES
from clintemp.annotate.values.specimens import SPECIMEN_FEATURES
from clintemp.core.arrays import Array
from clintemp.core.claims import Bound
from clintemp.core.hashing import code
from clintemp.core.labels import Standing
from clintemp.core.note import Note
from clintemp.core.tables import Annotations
from clintemp.labelled.charts import Chart
from clintemp.labelled.gold import UNLABELLED
from clintemp.labelled.judging import Marked, Truth, mark_events, numbered_marks
from clintemp.models.blocks import Features
from clintemp.models.model import Model
from clintemp.text.sections import Headings
from clintemp.timeline.coreference import ROUNDS, apart, join_round
from clintemp.timeline.dates import date_entries
from clintemp.timeline.entries import ENTRY_FEATURES, Draft
from clintemp.timeline.evidence import BOUND_FEATURES, gather_evidence
from clintemp.timeline.mentions import Mentions
from clintemp.timeline.pairs import PAIR_FEATURES
from clintemp.training import chart_labels, detail_labels
from clintemp.training.fit import Examples, design_matrix, fit
from clintemp.training.recipes import RECIPES, Recipe
from clintemp.vocabulary.vocabulary import Vocabulary

FOLDS = 4
_SHORT_NOTE, _SHORT_NOTE_WEIGHT = 400, 3
"""In characters, and times."""
_FEWEST_OF_A_LABEL = 5
"""A task with fewer rows of its second commonest label keeps the weights that it has."""


class Lesson(NamedTuple):
    """Rows of one source, with their labels for each task that reads the same features."""

    source: Any
    labels: Mapping[str, Array]
    weight: Array | int = 1
    """How many times each row counts."""


@dataclass(repr=False)
class Fold:
    charts: list[Chart]
    model: Model
    """Trained on the other folds."""
    truth: Truth = field(init=False)

    def __post_init__(self) -> None:
        self.truth = Truth.of(self.charts)


@dataclass(repr=False)
class Trainer:
    model: Model
    folds: list[Fold]
    recipes: Mapping[str, Recipe]
    on_task: Callable[[str], None]

    def learn(self, stage: str, features: Features[Any], lessons: Sequence[Iterable[Lesson]]) -> None:
        """`lessons` has those of each fold."""
        self.on_task(stage)
        recipe = self.recipes[stage]
        designs, labels, folds = [], [], []
        for number, of_fold in enumerate(lessons):
            for source, answers, weight in of_fold:
                is_labelled = np.any([one != UNLABELLED for one in answers.values()], axis=0)
                rows = np.repeat(np.arange(len(is_labelled)), is_labelled * weight)
                if len(rows):
                    designs.append(design_matrix(features(source, recipe.groups, recipe.window), rows))
                    labels.append({task: one[rows].astype(np.int64) for task, one in answers.items()})
                    folds.append(np.full(len(rows), number))
        if not designs:
            return
        fold_of = np.concatenate(folds)
        examples = Examples.of(csr_array(vstack(designs)), fold_of, fold_of, recipe.min_count)
        for task in labels[0]:
            label = np.concatenate([one[task] for one in labels])
            self.model = _refit(self.model, task, examples, label, recipe)
            for number, fold in enumerate(self.folds):
                fold.model = _refit(
                    fold.model, task, examples, np.where(fold_of == number, UNLABELLED, label), recipe
                )


def _refit(model: Model, task: str, examples: Examples, label: Array, recipe: Recipe) -> Model:
    rows = np.flatnonzero(label != UNLABELLED)
    if (np.bincount(label[rows]) >= _FEWEST_OF_A_LABEL).sum() < 2 or not len(examples.slots):
        return model
    chosen = replace(examples, features=examples.features[rows], labels=label[rows])
    return model.replacing(task, fit(chosen, recipe).compact(recipe.smallest))


def train_on_charts(
    charts: Sequence[Chart],
    base: Model,
    recipes: Mapping[str, Recipe] = RECIPES,
    on_task: Callable[[str], None] = lambda task: None,
) -> Model:
    """`base` finds the events and times, and gives the weights of each task that the charts can't teach."""
    trainer = Trainer(base, deal(charts, base), recipes, on_task)
    learn_heads(trainer)
    learn_values(trainer)
    learn_patients(trainer, [tables.events for tables in learn_mentions(trainer)])
    return trainer.model


def deal(charts: Sequence[Chart], base: Model) -> list[Fold]:
    hands = [[chart for chart in charts if code(chart.patient_id) % FOLDS == fold] for fold in range(FOLDS)]
    return [Fold(hand, base) for hand in hands if hand]


def _batches(fold: Fold) -> Iterator[list[Note]]:
    """Many archives give no note type, so some notes are learned without theirs."""
    notes = (note for chart in fold.charts for note in chart.notes)
    return in_batches(replace(note, note_type=None) if code(note.text) % 3 == 0 else note for note in notes)


def _weights(batch: Batch, note_of_row: Array) -> Array:
    """A note of a few lines is there to teach one thing, and would be drowned by the long ones."""
    is_short = np.array([len(note.text) < _SHORT_NOTE for note in batch.notes])
    return np.where(is_short, _SHORT_NOTE_WEIGHT, 1)[note_of_row]


_vocabulary = cache(Vocabulary.load)


def _annotator(fold: Fold) -> Annotator:
    return Annotator(fold.model, _vocabulary(), Headings.load())


def _heads(fold: Fold, batch: Batch, event_probability: Array) -> chart_labels.Heads:
    marks = defaultdict(list)
    for key, mark in numbered_marks(fold.charts):
        marks[key].append(mark)
    of_notes = [marks[note.patient_id, note.note_id] for note in batch.notes]
    return chart_labels.Heads.of(batch, event_probability, of_notes)


def learn_heads(trainer: Trainer) -> None:
    """Which words head a mention of a fact, or a measurement's name."""

    def lessons(fold: Fold) -> Iterator[Lesson]:
        for batch in map(_annotator(fold).structure, _batches(fold)):
            probability = score_spans(batch, fold.model).event_probability
            labels = chart_labels.head_labels(batch, probability, _heads(fold, batch, probability))
            yield Lesson(batch, labels, _weights(batch, batch.tokens.note))

    trainer.learn("fact_span", SPAN_FEATURES, [lessons(fold) for fold in trainer.folds])


def learn_values(trainer: Trainer) -> None:
    """Which numbers are values, and of which names."""

    def lessons(fold: Fold) -> Iterator[Lesson]:
        annotator = _annotator(fold)
        for batch in map(annotator.structure, _batches(fold)):
            scores, _, _, pairs = annotator.spot(batch)
            heads = _heads(fold, batch, scores.event_probability).of_standing(Standing.MEASUREMENT)
            yield Lesson(pairs, detail_labels.value_labels(pairs, heads))

    def second_look(fold: Fold, first: Lesson) -> Lesson:
        shortlist = shortlist_values(first.source, fold.model)
        return Lesson(shortlist, {"value": first.labels["rough_value"][shortlist.at]})

    first = [(fold, list(lessons(fold))) for fold in trainer.folds]
    for stage, task, features in (
        ("values", "rough_value", VALUE_FEATURES),
        ("specimens", "specimen", SPECIMEN_FEATURES),
    ):
        of_task = [[Lesson(one.source, {task: one.labels[task]}) for one in of_fold] for _, of_fold in first]
        trainer.learn(stage, features, of_task)
    trainer.learn(
        "rival_values",
        RIVAL_FEATURES,
        [[second_look(fold, one) for one in of_fold] for fold, of_fold in first],
    )


def _read(fold: Fold) -> list[tuple[Reading, Marked]]:
    readings = map(_annotator(fold).read, _batches(fold))
    return [(reading, mark_events(fold.charts, locate_events(reading))) for reading in readings]


def _of_mentions(fold: Fold, reading: Reading, marked: Marked) -> Lesson:
    labels = chart_labels.mention_labels(reading, marked, fold.truth)
    return Lesson(reading, labels, _weights(reading.batch, reading.note))


def _of_actions(fold: Fold, reading: Reading, marked: Marked) -> Lesson:
    return Lesson(
        reading, chart_labels.action_labels(marked, fold.truth), _weights(reading.batch, reading.note)
    )


def _of_drugs(fold: Fold, reading: Reading, marked: Marked) -> Lesson:
    drugs = drugs_among(reading, judge_roughly(reading, fold.model)[1])
    labels = chart_labels.drug_labels(reading, marked, fold.truth)
    return Lesson(drugs, {task: answers[drugs.event] for task, answers in labels.items()})


def _of_anchors(fold: Fold, reading: Reading, marked: Marked) -> Lesson:
    _, chances = judge_mentions(reading, fold.model)
    pairs = pair_with_anchors(reading, np.flatnonzero(marked.fact >= 0), chances)
    labels = chart_labels.anchor_labels(pairs, marked, fold.truth)
    return Lesson(Geometry(pairs), labels, _weights(reading.batch, reading.note[pairs.mention]))


def _of_sigs(fold: Fold, reading: Reading, marked: Marked) -> Lesson:
    pairs = pair_with_sigs(reading, find_drugs(reading, read_claims(reading, fold.model)[0]))
    return Lesson(pairs, {"sig": detail_labels.sig_labels(pairs, marked, fold.truth)})


def _of_reasons(fold: Fold, reading: Reading, marked: Marked) -> Lesson:
    claims, _ = read_claims(reading, fold.model)
    pairs = pair_with_problems(reading, find_drugs(reading, claims), find_problems(claims), claims)
    return Lesson(pairs, detail_labels.reason_labels(pairs, marked))


def _of_value_dates(fold: Fold, reading: Reading, marked: Marked) -> Lesson:
    pairs, days = pair_with_dates(reading), detail_labels.marked_days(reading, marked)
    return Lesson(pairs, {"value_date": detail_labels.date_labels(pairs, days)})


def _of_value_days(fold: Fold, reading: Reading, marked: Marked) -> Lesson:
    source = choose_dates(pair_with_dates(reading), fold.model)
    return Lesson(source, detail_labels.day_labels(source, detail_labels.marked_days(reading, marked)))


MENTION_STAGES: dict[str, tuple[Features[Any], Callable[[Fold, Reading, Marked], Lesson]]] = {
    "mentions": (FACT_FEATURES, _of_mentions),
    "actions": (FACT_FEATURES, _of_actions),
    "drugs": (DRUG_FEATURES, _of_drugs),
    "anchors": (ANCHOR_FEATURES, _of_anchors),
    "sigs": (SIG_FEATURES, _of_sigs),
    "reasons": (REASON_FEATURES, _of_reasons),
    "value_dates": (DATE_FEATURES, _of_value_dates),
    "value_days": (DAY_FEATURES, _of_value_days),
}


def learn_mentions(trainer: Trainer, stages: Iterable[str] = MENTION_STAGES) -> list[Annotations]:
    """What each mention says of its fact, its drug and its values. Gives each fold's tables."""
    readings = [(fold, _read(fold)) for fold in trainer.folds]
    for stage in stages:
        features, teach = MENTION_STAGES[stage]
        trainer.learn(stage, features, [[teach(fold, *one) for one in of_fold] for fold, of_fold in readings])
    return [
        Annotations.joined([_annotator(fold).tabulate(reading) for reading, _ in of_fold])
        for fold, of_fold in readings
    ]


def learn_patients(trainer: Trainer, events: Sequence[pa.Table]) -> None:
    """Which mentions are one fact, its bounds, and whether it makes an entry."""
    folds = trainer.folds
    marks = [mark_events(fold.charts, rows) for fold, rows in zip(folds, events, strict=True)]
    groupings = [(apart(Mentions.read(rows)), np.zeros(0)) for rows in events]
    for task, (find_pairs, _) in ROUNDS.items():
        pairs = [find_pairs(profiles) for profiles, _ in groupings]
        lessons = [
            [Lesson(one, {task: chart_labels.pair_labels(one, marked)})]
            for one, marked in zip(pairs, marks, strict=True)
        ]
        trainer.learn("coreference", PAIR_FEATURES, lessons)
        groupings = [
            join_round(task, one.profiles, fold.model) for one, fold in zip(pairs, folds, strict=True)
        ]

    evidence = [gather_evidence(profiles) for profiles, _ in groupings]
    for bound in Bound:
        lessons = []
        for of_fold, marked, fold in zip(evidence, marks, folds, strict=True):
            labels = chart_labels.candidate_labels(of_fold[bound], marked, fold.truth)
            lessons.append([Lesson(of_fold[bound], {bound.column: labels})])
        trainer.learn("bounds", BOUND_FEATURES, lessons)

    lessons = []
    for (profiles, doubled), marked, fold in zip(groupings, marks, folds, strict=True):
        draft = Draft(profiles, doubled, date_entries(profiles, fold.model))
        lessons.append([Lesson(draft, chart_labels.entry_labels(draft, marked, fold.truth))])
    trainer.learn("entries", ENTRY_FEATURES, lessons)
