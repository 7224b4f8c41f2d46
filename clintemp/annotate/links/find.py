"""Links from events to times and to other events."""

import numpy as np

from clintemp.annotate.attributes.plain_cues import dated_results
from clintemp.annotate.batch import Batch
from clintemp.annotate.links.features import LINK_FEATURES
from clintemp.annotate.links.pairs import Nodes, Pairs, event_pairs, time_pairs
from clintemp.annotate.mentions import Events, Links, Times
from clintemp.core.arrays import Array, run_starts
from clintemp.core.labels import Relation
from clintemp.models.model import Model

CANDIDATES = {"time_link": time_pairs, "event_link": event_pairs}
NO_LINK = 0
LABEL_COUNT = 1 + 2 * len(Relation)
_THRESHOLDS = {"time_link": 0.36, "event_link": 0.25}
_PAIRS_AT_ONCE = 200_000
"""More than an ordinary batch has. The features of a long, dense note's pairs would take a gigabyte."""


def link_label(relation: Array, backward: Array) -> Array:
    """A link is backward when its source is a time or, of two events, the later in the text."""
    return 1 + 2 * relation + backward


_IN_TIME = link_label(np.array(Relation.CONTAINS), np.array(True))
_PLAIN = 0.8
"""The confidence of a link made by rule."""


def find_links(batch: Batch, model: Model, events: Events, times: Times) -> Links:
    nodes = Nodes(batch, events, times)
    found = [_classify(model, task, candidates(nodes)) for task, candidates in CANDIDATES.items()]
    source, relation, target, confidence = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.lexsort((nodes.first[target], nodes.first[source]))
    return Links(source[order], relation[order], target[order], confidence[order])


def _classify(model: Model, task: str, pairs: Pairs) -> tuple[Array, Array, Array, Array]:
    scorer = model.scorer(task)
    starts = range(0, max(len(pairs), 1), _PAIRS_AT_ONCE)
    parts = (pairs.part(slice(start, start + _PAIRS_AT_ONCE)) for start in starts)
    scores = np.concatenate([scorer(LINK_FEATURES, part, len(part))[task] for part in parts])
    plain = dated_results(pairs) if task == "time_link" else np.zeros(len(pairs), dtype=bool)
    # Most pairs are plainly unlinked, and need no probabilities.
    maybe = np.flatnonzero((scores[:, 0] < 2) | plain) if scores.shape[1] > 2 else np.arange(len(pairs))
    probabilities = scorer.probabilities(task, scores[maybe], LABEL_COUNT)
    probabilities[plain[maybe], _IN_TIME] = np.maximum(probabilities[plain[maybe], _IN_TIME], _PLAIN)
    probabilities = probabilities[:, NO_LINK + 1 :]
    relation, backward = np.divmod(probabilities.argmax(axis=1), 2)
    confidence = probabilities.max(axis=1)
    one, other = (end[maybe] for end in pairs.forward)
    source, target = np.where(backward, other, one), np.where(backward, one, other)

    # An event keeps its likeliest container, and its likeliest link of each other relation.
    kept = np.flatnonzero(confidence >= _THRESHOLDS[task])
    subject = (
        one if task == "time_link" else np.where(relation == Relation.CONTAINS, target, one << 24 | other)
    )
    key = (subject * len(Relation) + relation)[kept]
    order = np.lexsort((-confidence[kept], key))
    kept = kept[order][run_starts(key[order])]
    return source[kept], relation[kept], target[kept], confidence[kept]
