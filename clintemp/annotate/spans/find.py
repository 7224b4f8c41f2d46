"""TIMEX3 and EVENT spans: two CRFs over each sentence, and rules."""

from typing import NamedTuple

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context.mentions import MENTION_FEATURES, InBatch
from clintemp.annotate.mentions import Events, Spans, Times
from clintemp.annotate.spans.features import SPAN_FEATURES
from clintemp.annotate.times.resolve import resolve_times
from clintemp.annotate.times.spans import CharSpans, mend_time_spans
from clintemp.annotate.times.tense import settle_directions
from clintemp.core.arrays import Array, ranges, shift
from clintemp.core.labels import Direction, TimeClass
from clintemp.models.chains import Chains
from clintemp.models.model import Model
from clintemp.models.scorer import widen
from clintemp.text.words import Shape

OUTSIDE, BEGIN, INSIDE = range(3)
EVENT_THRESHOLD = 0.47
"""Under a half, as the best F1 is: chosen on the dev notes."""
_SURE_OF_DIRECTION = 0.7
_SURE_OF_EVENT = 0.9


class SpanScores(NamedTuple):
    """One entry a token."""

    time: Array
    """OUTSIDE, BEGIN or INSIDE."""
    event: Array
    """The probability of each of those."""

    @property
    def event_probability(self) -> Array:
        return 1 - self.event[:, OUTSIDE]


def score_spans(batch: Batch, model: Model) -> SpanScores:
    scores = model.scorer("time_span", "event_span")(SPAN_FEATURES, batch, len(batch.tokens))
    chains, time, event = Chains(batch.starts), model.tasks["time_span"], model.tasks["event_span"]
    path = time.labels[chains.best_path(scores["time_span"], time.transitions)]
    marginals = widen(chains.marginals(scores["event_span"], event.transitions), event.labels, 3)
    path[batch.tokens.is_pad] = OUTSIDE
    marginals[batch.tokens.is_pad] = (1, 0, 0)
    return SpanScores(path, marginals)


def _to_spans(batch: Batch, tags: Array) -> Spans:
    carries_on = (tags == INSIDE) & (shift(tags, -1) != OUTSIDE) & ~batch.starts
    inside = tags != OUTSIDE
    return Spans(np.flatnonzero(inside & ~carries_on), np.flatnonzero(inside & ~shift(carries_on, 1)))


def find_times(batch: Batch, model: Model, scores: SpanScores, day_first: bool) -> Times:
    found, tokens = _to_spans(batch, scores.time), batch.tokens
    # Where both CRFs claim the first word of "replacement years ago", it is the event's.
    found.first += (found.first < found.last) & (scores.event_probability[found.first] > _SURE_OF_EVENT)
    proposed = CharSpans(tokens.note[found.first], tokens.start[found.first], tokens.end[found.last])
    return read_times(batch, model, mend_time_spans(batch, proposed), day_first)


def read_times(batch: Batch, model: Model, found: CharSpans, day_first: bool) -> Times:
    """The class and value of each time span."""
    spans = Spans(*batch.tokens.covering(*found))
    scorer = model.scorer("time_class", "direction")
    scores = scorer(MENTION_FEATURES, InBatch(batch, spans), len(spans))
    classes = scorer.best("time_class", scores["time_class"])
    odds = scorer.probabilities("direction", scores["direction"], len(Direction))
    directions = np.where(odds.max(axis=1) >= _SURE_OF_DIRECTION, odds.argmax(axis=1), Direction.UNSURE)
    directions = settle_directions(batch, spans.first, directions)
    classes, values = resolve_times(batch, found, spans.first, classes, directions)
    return Times(spans.first, spans.last, found.start, found.end, classes, values)


def find_events(batch: Batch, scores: SpanScores, times: Times, certain: Array) -> Events:
    """`certain` lists tokens that are events whatever the CRF says."""
    tokens = batch.tokens
    probability = scores.event_probability
    is_event = probability >= EVENT_THRESHOLD
    # A reading, such as "Diastolic=55".
    is_word = (tokens.shape >= Shape.LOWER) & (tokens.shape <= Shape.MIXED) & (tokens.end - tokens.start > 1)
    is_event |= (
        is_word & shift(tokens.among("="), 1) & (shift(tokens.shape, 2) == Shape.NUMBER) & (probability > 0.1)
    )
    is_event[certain] = True
    is_event &= ~batch.sections.is_heading
    dated = times.time_class != TimeClass.PREPOSTEXP
    is_event[ranges(times.first[dated], times.last[dated] + 1)[1]] = False
    tags = np.where(scores.event[:, INSIDE] > scores.event[:, BEGIN], INSIDE, BEGIN)
    spans = _to_spans(batch, np.where(is_event, tags, OUTSIDE))
    return Events(spans.first, spans.last, probability[spans.last])
