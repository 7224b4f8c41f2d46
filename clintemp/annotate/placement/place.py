"""DocTimeRel and time-bins, in two passes.

Logistic models place each event roughly. From that, a logistic model settles DocTimeRel and a CRF over the
note's events settles the bins.
"""

import numpy as np

from clintemp.annotate.placement.agreement import AGREEMENT_FEATURES, Rough
from clintemp.annotate.placement.features import PLACEMENT_FEATURES, Placing
from clintemp.core.arrays import run_starts, take
from clintemp.core.labels import EVENT_ATTRIBUTES, AdmissionSource, DocTimeRel, Relation, TimeBin
from clintemp.models.chains import Chains
from clintemp.models.model import Model

ROUGH_TASKS = {"doc_time_rel": "rough_doc_time_rel", "time_bin": "rough_time_bin"}
_OWN_SAY, _FLOOR = 0.4, 1e-3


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
    rough = place_roughly(source, model)
    events.odds |= {"doc_time_rel": rough.doc_time_rel, "time_bin": rough.time_bin}
    scores = scorer(AGREEMENT_FEATURES, rough, len(events))
    events.doc_time_rel = scorer.best("doc_time_rel", scores["doc_time_rel"])
    if len(bins.transitions):
        marginals = Chains(run_starts(source.note)).marginals(scores["time_bin"], bins.transitions)
        # The CRF smooths over real changes of bin, so the event's own evidence keeps a say.
        own = rough.time_bin[:, bins.labels]
        blended = (marginals + _FLOOR) ** (1 - _OWN_SAY) * (own + _FLOOR) ** _OWN_SAY
        events.time_bin = bins.labels[blended.argmax(axis=1)]
    else:
        events.time_bin = scorer.best("time_bin", scores["time_bin"])
    _follow_dates(source)


def _follow_dates(source: Placing) -> None:
    """An event within a known date is placed by that date."""
    events, dates, values = source.events, source.batch.dates, source.times.values
    time, link = source.linked_time
    time = np.where(link // 2 == Relation.CONTAINS, time, -1)
    earliest, latest = take(values.earliest, time, np.nan), take(values.latest, time, np.nan)
    today, admission, discharge = (
        days[source.note] for days in (dates.note, dates.admission, dates.discharge)
    )

    events.doc_time_rel[earliest > today] = DocTimeRel.AFTER
    events.doc_time_rel[(latest < today) & (events.doc_time_rel == DocTimeRel.OVERLAP)] = DocTimeRel.BEFORE
    # A visit may stand in for a stay that the note tells of, and then only the distant past is sure.
    stay = dates.admission_source[source.note] < AdmissionSource.VISIT
    placed = {
        TimeBin.WAY_BEFORE_ADMISSION: latest < admission - 366,
        TimeBin.BEFORE_ADMISSION: stay & (latest < admission) & (earliest >= admission - 366),
        TimeBin.ON_ADMISSION: stay & (earliest == admission) & (latest == admission),
        TimeBin.AFTER_ADMISSION: (earliest > admission) & (latest <= np.fmax(discharge, today)),
        TimeBin.AFTER_DISCHARGE: earliest > discharge,
    }
    events.time_bin = np.select(list(placed.values()), list(placed), events.time_bin)
