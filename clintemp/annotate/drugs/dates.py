"""Features for a second look at what a date is to a drug: the day of its start, of its stop, or neither."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clintemp.annotate.context.attachment import Attachments, position_features, wording_features
from clintemp.annotate.facts.anchors import Candidates
from clintemp.annotate.mentions import Spans
from clintemp.core.arrays import Array
from clintemp.core.hashing import join
from clintemp.core.labels import FactKind
from clintemp.models.blocks import AnyBlock, Block, DenseBlock, Features, grade, log_odds

_WORTH_A_LOOK = 0.03


@dataclass(repr=False)
class DrugDates(Attachments):
    candidates: Candidates
    at: Array
    """Each pair's position among `candidates`."""
    probability: Array
    """Pairs by bounds, from the models of all facts."""


def shortlist_dates(candidates: Candidates, probability: Array) -> DrugDates:
    """`probability` is candidates by bounds."""
    reading, batch = candidates.reading, candidates.reading.batch
    is_drug = candidates.judged["fact_kind"] == FactKind.DRUG
    head, anchors = reading.events.last[candidates.mention], candidates.anchors.at(candidates.anchor)
    in_sentence = batch.sentence[head] == batch.sentence[anchors.first]
    at = np.flatnonzero(
        is_drug[candidates.mention] & (in_sentence | (probability.max(axis=1) >= _WORTH_A_LOOK))
    )
    return DrugDates(
        batch,
        Spans(reading.names.phrase.first[candidates.mention[at]], head[at]),
        Spans(anchors.first[at], anchors.last[at]),
        sort=in_sentence[at],
        other_names=reading.events.last[is_drug],
        other_items=candidates.anchors.first,
        candidates=candidates,
        at=at,
        probability=probability[at],
    )


def _course(pairs: DrugDates, window: int) -> Iterator[AnyBlock]:
    reading, mention = pairs.candidates.reading, pairs.candidates.mention[pairs.at]
    best = np.zeros((len(reading.events), pairs.probability.shape[1]), dtype=pairs.probability.dtype)
    np.maximum.at(best, mention, pairs.probability)
    names = ("started", "stopped", "held", "changed", "brief", "ended", "current")
    said = np.column_stack([pairs.candidates.judged[name][mention] for name in names])
    yield DenseBlock(
        "first pass", np.hstack([log_odds(pairs.probability), (pairs.probability - best[mention]) * 3])
    )
    is_nearest = pairs.sort & (pairs.items_between == 0)
    yield DenseBlock("actions at the nearest", log_odds(said) / 2 * is_nearest[:, None])
    action = join(*(grade(column, 2) for column in said.T[:4]))
    form, anchors = (
        pairs.batch.of_tokens("form"),
        pairs.candidates.anchors.at(pairs.candidates.anchor[pairs.at]),
    )
    phase = reading.phase_before(pairs.item.first)
    yield Block(
        [
            ("action+reach", join(action, pairs.reach)),
            ("action+lead", join(action, form[pairs.item.first - 1], pairs.side)),
            (
                "action+basis",
                join(action, anchors.basis, anchors.closing[:, 0] > anchors.opening[:, 0], pairs.sort),
            ),
            ("action+phase", join(action, phase.phase, phase.token > pairs.name.last, pairs.side)),
        ]
    )


DRUG_DATE_FEATURES = Features[DrugDates](
    {"position": position_features, "wording": wording_features, "course": _course}
)
