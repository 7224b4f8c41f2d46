"""How much a corpus holds, and which tasks and labels it can teach."""

from collections.abc import Callable, Mapping, Sequence

from threadpoolctl import threadpool_limits

from clintemp.annotate.placement.place import ROUGH_TASKS
from clintemp.core.errors import InputError
from clintemp.core.labels import EVENT_ATTRIBUTES, Label, TimeClass
from clintemp.labelled.charts import Chart
from clintemp.labelled.notes import LabelledNote
from clintemp.models.model import Model
from clintemp.training.charts import train_on_charts
from clintemp.training.formats import Labels
from clintemp.training.recipes import Recipe
from clintemp.training.train import TASKS, train

_LABELS: dict[str, type[Label]] = {**EVENT_ATTRIBUTES, "time_class": TimeClass}


def count_words(notes: Sequence[LabelledNote]) -> int:
    return sum(len(note.note.text.split()) for note in notes)


def count_chart_words(charts: Sequence[Chart]) -> int:
    return sum(len(note.text.split()) for chart in charts for note in chart.notes)


def unseen_labels(notes: Sequence[LabelledNote], task: str) -> list[str]:
    """The labels that a model trained on these notes could never give."""
    if task not in _LABELS:
        return []
    seen = {
        label
        for note in notes
        if task in note.tasks
        for label in (
            [time.time_class for time in note.times]
            if task == "time_class"
            else [event.attributes.get(task) for event in note.events]
        )
    }
    return [name for label, name in enumerate(_LABELS[task].names()) if label not in seen]


def train_what_is_taught(
    labels: Labels, base: Model, recipes: Mapping[str, Recipe], on_task: Callable[[str], None]
) -> tuple[Model, list[str]]:
    """The model, and the tasks that are new in it.

    A task that has seen one label keeps the weights of `base`. It would give that label always, and so call
    every denied illness real.
    """
    notes, charts = labels
    tasks = [
        task
        for task in TASKS
        if task not in _LABELS or len(_LABELS[task]) - len(unseen_labels(notes, task)) > 1
    ]
    # With one thread, sums are taken in one order and every run gives the same bytes.
    with threadpool_limits(1):
        model = train(notes, base, recipes, tasks, on_task) if notes else base
        constant = {task: base.tasks[task] for task in tasks if len(model.tasks[task].labels) == 1}
        model = Model(model.lexicon, {**model.tasks, **constant})
        if charts:
            model = train_on_charts(charts, model, recipes, on_task)
    rough = ROUGH_TASKS.values()
    trained = [
        task
        for task in dict.fromkeys([*tasks, *model.tasks])
        if model.tasks[task] is not base.tasks[task] and task not in rough
    ]
    if not trained:
        raise InputError("These notes have too few labels to learn any task from: label more.")
    return model, trained
