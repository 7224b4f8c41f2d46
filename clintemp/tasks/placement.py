"""DocTimeRel and time-bins, in two passes.

Logistic models place each event roughly. From that, a logistic model settles DocTimeRel and a CRF over the
note's events settles the bins.
"""

from clintemp.arrays import run_starts
from clintemp.features.agreement import AGREEMENT_FEATURES, Rough
from clintemp.features.placement import PLACEMENT_FEATURES, Placing
from clintemp.labels import EVENT_ATTRIBUTES
from clintemp.models.chains import Chains
from clintemp.models.model import Model

ROUGH_TASKS = {"doc_time_rel": "rough_doc_time_rel", "time_bin": "rough_time_bin"}


def place_roughly(source: Placing, model: Model) -> Rough:
    scorer = model.scorer(*ROUGH_TASKS.values())
    scores = scorer(PLACEMENT_FEATURES, source, len(source.events))
    return Rough(
        source,
        *(
            scorer.probabilities(rough, scores[rough], len(EVENT_ATTRIBUTES[task]))
            for task, rough in ROUGH_TASKS.items()
        ),
    )


def place_events(source: Placing, model: Model) -> None:
    events, bins = source.events, model.tasks["time_bin"]
    scorer = model.scorer(*ROUGH_TASKS)
    scores = scorer(AGREEMENT_FEATURES, place_roughly(source, model), len(events))
    events.doc_time_rel = scorer.best("doc_time_rel", scores["doc_time_rel"])
    if len(bins.transitions):
        marginals = Chains(run_starts(source.note)).marginals(scores["time_bin"], bins.transitions)
        events.time_bin = bins.labels[marginals.argmax(axis=1)]
    else:
        events.time_bin = scorer.best("time_bin", scores["time_bin"])
