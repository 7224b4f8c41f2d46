"""What each mention says of the patient's history: whether it is a fact, of what kind, and when."""

from collections.abc import Iterator, Sequence

import numpy as np

from clintemp.annotate.drugs.features import DRUG_FEATURES, DRUG_JUDGEMENTS, Drugs
from clintemp.annotate.facts.anchor_features import ANCHOR_FEATURES, Geometry
from clintemp.annotate.facts.anchors import Candidates, pair_with_anchors
from clintemp.annotate.facts.features import FACT_FEATURES
from clintemp.annotate.facts.identity import time_hashes
from clintemp.annotate.facts.reading import Reading
from clintemp.core.arrays import Array, Days, run_starts, take
from clintemp.core.claims import ACTIONS, JUDGEMENTS, OF_DRUGS, Bound, Claims
from clintemp.core.labels import DateBasis, FactKind, Kind, Standing
from clintemp.models.blocks import Features, Input
from clintemp.models.model import Model

MENTION_TASKS = ("minor", "fact", "fact_kind", *JUDGEMENTS)
DRUG_TASKS = {name: f"drug_{name}" for name in (*DRUG_JUDGEMENTS, *OF_DRUGS, "stops_today")}
ANCHOR_TASKS = tuple(f"stated_{bound.column}" for bound in Bound)
_COUNTED = (DateBasis.RELATIVE_DATE, DateBasis.DURATION)
_WORTH_DATING = 0.1
"""A mention less likely than this to be a fact is paired with no anchor."""
_SLIGHTEST = 0.1
_NEARLY_AS_LIKELY = 0.8
"""The tightest anchor wins among those with at least this share of the best one's probability."""


def judge_roughly(reading: Reading, model: Model) -> tuple[Array, dict[str, Array]]:
    """The probability of each `Standing`, with facts counted under NONE; and what `judge_mentions` judges.

    One model sets findings and measurements aside, and another asks of the rest whether it is a `fact`.
    """
    scorer = model.scorer(*MENTION_TASKS)
    scores = scorer(FACT_FEATURES, reading, len(reading.events))
    judged = {name: scorer.chance(name, scores[name]) for name in ("fact", *JUDGEMENTS)}
    judged["fact_kind"] = np.where(
        reading.is_regimen, FactKind.DRUG, scorer.best("fact_kind", scores["fact_kind"])
    )
    for action in ACTIONS:
        judged[action] *= judged["fact_kind"] == FactKind.DRUG
    return scorer.probabilities("minor", scores["minor"], len(Standing)), judged


def drugs_among(reading: Reading, judged: dict[str, Array]) -> Drugs:
    may_be = (judged["fact"] >= _SLIGHTEST / 2) | (reading.events.kind == Kind.TREATMENT)
    is_drug = may_be & (judged["fact_kind"] == FactKind.DRUG)
    return Drugs(reading, np.flatnonzero(is_drug | reading.names.is_drug), judged)


def judge_mentions(reading: Reading, model: Model) -> tuple[Array, dict[str, Array]]:
    """The probability of each `Standing`; and the `fact_kind`, with the probability of each of `JUDGEMENTS`."""
    standing, judged = judge_roughly(reading, model)
    _look_again(drugs_among(reading, judged), judged, model)
    # Charts call a regimen's name slight, because the facts are its drugs.
    standing[reading.is_regimen] = np.arange(len(Standing)) == Standing.NONE
    standing[:, Standing.FACT] = standing[:, Standing.NONE] * judged.pop("fact")
    standing[:, Standing.NONE] -= standing[:, Standing.FACT]
    # A site lists a term because it wants it on the timeline.
    is_sites = (reading.events.confidence >= 1) & reading.events.affirmed
    standing[is_sites] = np.arange(len(Standing)) == Standing.FACT
    return standing, judged


def _look_again(drugs: Drugs, judged: dict[str, Array], model: Model) -> None:
    """Replaces what was judged of each drug, and adds what is asked of drugs alone."""
    is_drug = judged["fact_kind"][drugs.event] == FactKind.DRUG
    chances = _chances(list(DRUG_TASKS.values()), DRUG_FEATURES, drugs, len(drugs), model)[is_drug]
    judged |= {name: np.zeros_like(judged["ended"]) for name in DRUG_TASKS if name not in judged}
    for name, chance in zip(DRUG_TASKS, chances.T, strict=True):
        judged[name][drugs.event[is_drug]] = chance
    stops_today = judged.pop("stops_today")
    judged |= {name: np.maximum(judged[name], stops_today) for name in ("current", "ended")}


def read_claims(reading: Reading, model: Model) -> tuple[Claims, Array]:
    """Also the hash of the words around each stated start that is counted from the note's date, and else 0."""
    standing, judged = judge_mentions(reading, model)
    pairs = pair_with_anchors(reading, np.flatnonzero(standing[:, Standing.FACT] >= _WORTH_DATING), judged)
    anchor, day, probability = map(np.array, zip(*_choose_anchors(pairs, model), strict=True))
    start_anchor = np.where(
        probability[Bound.START_EARLIEST] >= probability[Bound.START_LATEST] / 2, *anchor[:2]
    )
    claims = Claims(
        standing=standing.argmax(axis=1),
        fact=standing[:, Standing.FACT],
        minor=standing[:, Standing.FINDING] + standing[:, Standing.MEASUREMENT],
        **judged,
        today=reading.today,
        admission=reading.admission,
        stated=day,
        stated_probability=probability,
        start_basis=take(pairs.anchors.basis, start_anchor, DateBasis.NONE),
    )
    _end_stays(claims, reading.batch.dates.discharge[reading.note])
    # "Today" is written afresh every day.
    is_counted = np.isin(claims.start_basis, _COUNTED) & (np.fmin(*day[:2]) < reading.today)
    hashes = time_hashes(reading.batch, pairs.anchors.first, pairs.anchors.last)
    return claims, take(hashes, start_anchor) * is_counted


def days_for(bound: Bound, pairs: Candidates) -> Days:
    """The day that each pair's anchor would give for a bound; NaN where it would add nothing."""
    anchors, today = pairs.anchors, pairs.reading.today[pairs.mention]
    day = (anchors.opening if bound.is_of_start else anchors.closing)[pairs.anchor, bound.side]
    if bound == Bound.START_LATEST:
        return np.where(day >= today, np.nan, day)
    # An end that is only planned has not happened.
    is_planned = anchors.closing[pairs.anchor, 0] > today
    return np.where(is_planned & (not bound.is_of_start), np.nan, np.fmin(day, today))


def _chances(
    tasks: Sequence[str], features: Features[Input], source: Input, count: int, model: Model
) -> Array:
    """Rows by tasks."""
    scorer = model.scorer(*tasks)
    scores = scorer(features, source, count)
    return np.column_stack([scorer.chance(task, scores[task]) for task in tasks])


def _choose_anchors(pairs: Candidates, model: Model) -> Iterator[tuple[Array, Days, Array]]:
    """For each bound: each event's anchor (-1 with none), its day and its probability."""
    chances = _chances(ANCHOR_TASKS, ANCHOR_FEATURES, Geometry(pairs), len(pairs), model)
    count = len(pairs.reading.events)
    for bound in Bound:
        day = days_for(bound, pairs)
        probability = chances[:, bound] * ~np.isnan(day)
        best = np.zeros(count, dtype=probability.dtype)
        np.maximum.at(best, pairs.mention, probability)
        at = np.flatnonzero(probability >= np.maximum(_NEARLY_AS_LIKELY * best, _SLIGHTEST)[pairs.mention])
        at = at[np.lexsort((-probability[at], -bound.sign * day[at], pairs.mention[at]))]
        at = at[run_starts(pairs.mention[at])]
        chosen = np.full(count, -1)
        chosen[pairs.mention[at]] = at
        yield take(pairs.anchor, chosen, -1), take(day, chosen, np.nan), take(probability, chosen)


def _end_stays(claims: Claims, discharge: Days) -> None:
    """A mention of the note's own stay ends on the discharge date that the input gives."""
    is_this_stay = np.minimum(claims.since_admission, claims.by_admission)
    at = (claims.fact_kind == FactKind.ENCOUNTER) & (is_this_stay >= 0.5) & (discharge >= claims.admission)
    claims.stated[2:, at], claims.stated_probability[2:, at] = discharge[at], is_this_stay[at]
