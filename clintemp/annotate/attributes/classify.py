"""Each event's kind, polarity, modality, degree, type and experiencer, and the cue behind them."""

import numpy as np

from clintemp.annotate.attributes.plain_cues import follow_plain_cues
from clintemp.annotate.batch import Batch
from clintemp.annotate.context.mentions import MENTION_FEATURES, InBatch
from clintemp.annotate.mentions import Events, Spans
from clintemp.core.arrays import Array
from clintemp.core.labels import EVENT_ATTRIBUTES, Experiencer, Modality, Polarity, Section
from clintemp.models.model import Model

TASKS = ("kind", "polarity", "modality", "degree", "event_type", "experiencer")

_DOUBT = {"polarity": 0.6, "modality": 0.7, "experiencer": 0.7}
"""How probable the first label (positive, actual, the patient's) must be. Over a half, because a wrong
entry on a timeline costs more than a missing mention."""


def classify_events(batch: Batch, model: Model, events: Events) -> None:
    scorer = model.scorer(*TASKS)
    for task, scores in scorer(MENTION_FEATURES, InBatch(batch, events), len(events)).items():
        if task in _DOUBT:
            probabilities = scorer.probabilities(task, scores, len(EVENT_ATTRIBUTES[task]))
            events.odds[task] = probabilities
            labels = np.where(probabilities[:, 0] >= _DOUBT[task], 0, 1 + probabilities[:, 1:].argmax(axis=1))
        else:
            labels = scorer.best(task, scores)
        setattr(events, task, labels)
    follow_plain_cues(batch, events)


def find_cues(batch: Batch, events: Events) -> Spans:
    """The words that negate, hedge or reassign each event; -1 where nothing does or none is found."""
    first, last = np.full(len(events), -1), np.full(len(events), -1)

    def offer(wanted: Array, cue_first: Array, cue_last: Array) -> None:
        chosen = wanted & (first < 0)
        first[chosen], last[chosen] = cue_first[chosen], cue_last[chosen]

    for category, wanted in (
        ("negation", events.polarity == Polarity.NEG),
        ("hedge", events.modality == Modality.HEDGED),
        ("condition", events.modality == Modality.HYPOTHETICAL),
        ("general", events.modality == Modality.GENERIC),
        ("relative", events.experiencer != Experiencer.PATIENT),
        ("other_person", events.experiencer != Experiencer.PATIENT),
    ):
        offer(wanted, *batch.cues.before(category, events.first)[:2])
        if category != "general":
            offer(wanted, *batch.cues.after(category, events.last)[:2])
    section, heading = batch.sections.section[events.last], batch.sections.start[events.last]
    heading_ends = np.flatnonzero(batch.sections.is_heading[:-1] & ~batch.sections.is_heading[1:])
    by_heading = ((section == Section.FAMILY_HISTORY) & (events.experiencer != Experiencer.PATIENT)) | (
        (section == Section.ALLERGIES) & (events.modality == Modality.HYPOTHETICAL)
    )
    offer(by_heading, heading, np.append(heading_ends, -1)[np.searchsorted(heading_ends, heading)])
    return Spans(first, last)
