"""Trains on the train notes, scores on the dev notes, and keeps each result so that a run can resume."""

import hashlib
import json
import sys
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import clintemp
from clintemp.annotate.annotator import Annotator
from clintemp.annotate.placement.place import ROUGH_TASKS
from clintemp.core.hashing import code
from clintemp.evaluation.predict import from_spans, from_text
from clintemp.evaluation.scores import score
from clintemp.labelled.notes import LabelledNote
from clintemp.models.model import Model
from clintemp.training.coverage import count_words
from clintemp.training.recipes import RECIPES, Recipe
from clintemp.training.train import train


class Measure(NamedTuple):
    tasks: tuple[str, ...]
    table: str
    row: str
    field: str = "f1"


SPAN_MEASURES = {
    "EVENT": Measure(("event_span",), "tempeval", "event_span"),
    "TIMEX3": Measure(("time_span",), "tempeval", "time_span"),
}
LABEL_MEASURES = {
    "Class": Measure(("time_class",), "tempeval", "time_class"),
    "Kind": Measure(("kind",), "events_found", "kind_accuracy"),
    "Negation": Measure(("polarity",), "events_found", "negation"),
    "Hypothetical": Measure(("modality",), "events_found", "hypothetical"),
    "DocTimeRel": Measure(("doc_time_rel",), "tempeval", "doc_time_rel"),
    "Bins P": Measure(("time_bin",), "time_bins", "macro", "precision"),
    "Bins R": Measure(("time_bin",), "time_bins", "macro", "recall"),
    "CONTAINS": Measure(("time_link", "event_link"), "tempeval", "contains"),
}
"""Measured on the labelled spans, so that a change in the spans does not blur them."""
MEASURES = SPAN_MEASURES | LABEL_MEASURES
MEASURED_TASKS = {task for measure in MEASURES.values() for task in measure.tasks}

_SOURCE = b"".join(
    file.read_bytes()
    for folder in ("features", "tasks", "text", "times", "training")
    for file in sorted((Path(clintemp.__file__).parent / folder).glob("*.*"))
)

Figures = dict[str, float]
Notes = Sequence[LabelledNote]


def sample(notes: Notes, words: int) -> list[LabelledNote]:
    """Patient by patient in a fixed shuffled order, so that a larger sample holds every smaller one."""
    shuffled = sorted(notes, key=lambda note: code(note.note.patient_id))
    before = accumulate((count_words([note]) for note in shuffled), initial=0)
    return [note for note, total in zip(shuffled, before, strict=False) if total < words]


def figures(reference: Notes, found: Notes, names: Collection[str]) -> Figures:
    scores = score(reference, found)
    return {
        name: getattr(scores[table][row], field)
        for name, (_, table, row, field) in MEASURES.items()
        if name in names and row in scores.get(table, {})
    }


@dataclass(repr=False)
class Experiments:
    annotator: Annotator
    """Its model gives the lexicon and the tagger."""
    train: Notes
    dev: Notes
    cache: Path

    @cached_property
    def _folder(self) -> Path:
        """Named after all that a result depends on, so that a stale one is never reused."""
        digest = hashlib.sha256(_SOURCE + self.annotator.model.lexicon.entries.tobytes())
        for note in (*self.train, *self.dev):
            digest.update(repr((note.note.text, note.events, note.times, note.links)).encode())
        folder = self.cache / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @cached_property
    def _reference(self) -> Model:
        """Every task with its shipped recipe, as the shipped weights have seen the dev notes."""
        folder = self._folder / "model"
        if not (folder / "model.json").exists():
            train(self.train, self.annotator.model).save(folder)
        return Model.load(folder)

    def run(self, recipes: Mapping[str, Recipe] = RECIPES) -> Figures:
        """Retrains and measures only the tasks whose recipe is not the shipped one; with none, measures all."""
        changed = {task: recipes[task] for task in sorted(MEASURED_TASKS) if recipes[task] != RECIPES[task]}
        file = self._folder / f"{hashlib.sha256(repr(changed).encode()).hexdigest()[:16]}.json"
        if not file.exists():
            started = time.process_time()
            # The placing tasks read each other's first pass, which is held out only when both are trained.
            tasks = changed.keys() | ROUGH_TASKS if changed.keys() & ROUGH_TASKS else changed
            model = train(self.train, self._reference, recipes, tasks) if changed else self._reference
            file.with_suffix(".part").write_text(json.dumps(self._measure(model, changed or MEASURED_TASKS)))
            file.with_suffix(".part").replace(file)
            print(f"{time.process_time() - started:5.0f} s  {' '.join(changed) or 'all'}", file=sys.stderr)
        return json.loads(file.read_text())

    def _measure(self, model: Model, tasks: Collection[str]) -> Figures:
        annotator = replace(self.annotator, model=model)
        found: Figures = {}
        for measures, predict in ((SPAN_MEASURES, from_text), (LABEL_MEASURES, from_spans)):
            if names := [name for name, measure in measures.items() if set(measure.tasks) & set(tasks)]:
                found |= figures(self.dev, predict(annotator, self.dev), names)
        return found
