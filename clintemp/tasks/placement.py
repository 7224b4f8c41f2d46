"""DocTimeRel by logistic regression, and time-bins by a CRF over each note's events."""

from clintemp.arrays import run_starts
from clintemp.features.placement import PLACEMENT_FEATURES, Placing
from clintemp.labels import TimeBin
from clintemp.models.chains import Chains
from clintemp.models.model import Model
from clintemp.models.scorer import widen


def place_events(source: Placing, model: Model) -> None:
    events, bins = source.events, model.tasks["time_bin"]
    scorer = model.scorer("doc_time_rel", "time_bin")
    scores = scorer(PLACEMENT_FEATURES, source, len(events))
    events.doc_time_rel = scorer.best("doc_time_rel", scores["doc_time_rel"])
    if len(bins.transitions):
        marginals = Chains(run_starts(source.note)).marginals(scores["time_bin"], bins.transitions)
        events.time_bin = widen(marginals, bins.labels, len(TimeBin)).argmax(axis=1)
    else:
        events.time_bin = scorer.best("time_bin", scores["time_bin"])
