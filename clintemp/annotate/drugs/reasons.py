"""The problem that a note says a drug was given for, or stopped for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clintemp.annotate.context.attachment import (
    Attachments,
    likeliest_of_each,
    position_features,
    wording_features,
)
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.mentions import Spans
from clintemp.core.arrays import Array, ranges
from clintemp.core.claims import Claims
from clintemp.core.hashing import join
from clintemp.models.blocks import AnyBlock, Block, Features, grade
from clintemp.models.model import Model

REASON_TASKS = ("indication", "stop_reason")
_PROBLEMS_BEFORE, _PROBLEMS_AFTER = 4, 2
_TOKENS_BEFORE, _TOKENS_AFTER = 45, 30
_NEEDED = 0.55


@dataclass(repr=False)
class ReasonPairs(Attachments):
    reading: Reading
    drug: Array
    problem: Array
    """Events."""
    claims: Claims


def pair_with_problems(reading: Reading, drugs: Array, problems: Array, claims: Claims) -> ReasonPairs:
    """`drugs` and `problems` are events, ascending."""
    batch, last, phrase = reading.batch, reading.events.last, reading.names.phrase
    head, heads = last[drugs], last[problems]
    following = heads.searchsorted(head)
    owner, problem = ranges(
        np.maximum(following - _PROBLEMS_BEFORE, heads.searchsorted(head - _TOKENS_BEFORE)),
        np.minimum(following + _PROBLEMS_AFTER, heads.searchsorted(head + _TOKENS_AFTER)),
    )
    drug, problem = drugs[owner], problems[problem]
    kept = (batch.paragraph[last[drug]] == batch.paragraph[last[problem]]) & (drug != problem)
    drug, problem = drug[kept], problem[kept]
    return ReasonPairs(
        batch,
        Spans(phrase.first[drug], last[drug]),
        Spans(phrase.first[problem], last[problem]),
        sort=batch.sentence[last[drug]] == batch.sentence[last[problem]],
        other_names=head,
        other_items=phrase.first[problems],
        reading=reading,
        drug=drug,
        problem=problem,
        claims=claims,
    )


def _reason(pairs: ReasonPairs, window: int) -> Iterator[AnyBlock]:
    reading, drug, problem, reach = pairs.reading, pairs.drug, pairs.problem, pairs.reach
    batch, lines, form = pairs.batch, lines_of(pairs.batch), pairs.batch.of_tokens("form")
    ended = grade(np.maximum(pairs.claims.stopped, pairs.claims.held)[drug], 3)
    started, before = grade(pairs.claims.started[drug], 3), form[pairs.item.first - 1]
    line, drug_line = lines.line[pairs.item.first], lines.line[pairs.name.last]
    heads_line = pairs.item.first - lines.opening[line] < 2
    markers = (
        form[lines.first[line]] * lines.is_item[line],
        form[lines.first[drug_line]] * lines.is_item[drug_line],
    )
    cluster, phase = batch.of_tokens("cluster"), reading.phase_before(pairs.name.first).phase
    yield Block(
        [
            ("actions", join(reach, ended, started)),
            ("ended+before", join(pairs.follows, ended, before)),
            ("ended+problem", join(ended, reading.concept[problem])),
            ("problem", join(pairs.follows, reading.concept[problem])),
            ("concepts", join(reading.concept[drug], reading.concept[problem])),
            ("classes", join(reading.broadest[drug], reading.broadest[problem])),
            ("class+problem", join(reading.broadest[drug], reading.concept[problem])),
            ("clusters", join(cluster[pairs.name.last], cluster[pairs.item.last])),
            ("heads line", join(reach, heads_line, lines.is_item[line], pairs.apart(lines.line, 2))),
            ("markers", join(pairs.follows, heads_line, pairs.apart(lines.line, 1), *markers)),
            (
                "heads line+items",
                join(pairs.follows, heads_line, pairs.items_between, pairs.apart(lines.line, 1)),
            ),
            ("phase", join(reach, phase)),
            ("phase+before", join(pairs.follows, phase, before)),
            ("problem's phase", join(reach, reading.phase_before(pairs.item.first).phase, ended)),
        ]
    )


REASON_FEATURES = Features[ReasonPairs](
    {"position": position_features, "wording": wording_features, "reason": _reason}
)


def find_reasons(pairs: ReasonPairs, model: Model) -> dict[str, Array]:
    """For each of `REASON_TASKS`, each event's problem; -1 with none."""
    scorer = model.scorer(*REASON_TASKS)
    scores, reasons = scorer(REASON_FEATURES, pairs, len(pairs)), {}
    for task in REASON_TASKS:
        at = likeliest_of_each(pairs.drug, scorer.chance(task, scores[task]), _NEEDED)
        reasons[task] = np.full(len(pairs.reading.events), -1)
        reasons[task][pairs.drug[at]] = pairs.problem[at]
    return reasons
