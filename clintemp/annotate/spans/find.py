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
from clintemp.core.arrays import Array, last_at_or_before, ranges, shift
from clintemp.core.labels import Direction, TimeClass
from clintemp.models.chains import Chains
from clintemp.models.model import Model
from clintemp.models.scorer import widen

OUTSIDE, BEGIN, INSIDE = range(3)
EVENT_THRESHOLD = 0.47
"""Under a half, as the best F1 is: chosen on the dev notes."""
_FACT_THRESHOLD, _LIST_THRESHOLD = 0.3, 0.1
_SURE_OF_DIRECTION = 0.7


class SpanScores(NamedTuple):
    """One entry a token."""

    time: Array
    """OUTSIDE, BEGIN or INSIDE."""
    event: Array
    """The probability of each of those."""
    fact: Array
    """The probability that it heads a mention of a fact, as charts mark them."""
    value_name: Array
    """That it heads the name of a measurement."""

    @property
    def event_probability(self) -> Array:
        return 1 - self.event[:, OUTSIDE]


def score_spans(batch: Batch, model: Model) -> SpanScores:
    scorer = model.scorer("time_span", "event_span", "fact_span", "value_name")
    scores = scorer(SPAN_FEATURES, batch, len(batch.tokens))
    chains, time, event = Chains(batch.starts), model.tasks["time_span"], model.tasks["event_span"]
    path = time.labels[chains.best_path(scores["time_span"], time.transitions)]
    marginals = widen(chains.marginals(scores["event_span"], event.transitions), event.labels, 3)
    path[batch.tokens.is_pad] = OUTSIDE
    marginals[batch.tokens.is_pad] = (1, 0, 0)
    heads = (scorer.chance(task, scores[task]) * ~batch.tokens.is_pad for task in ("fact_span", "value_name"))
    return SpanScores(path, marginals, *heads)


def _to_spans(batch: Batch, tags: Array) -> Spans:
    carries_on = (tags == INSIDE) & (shift(tags, -1) != OUTSIDE) & ~batch.starts
    inside = tags != OUTSIDE
    return Spans(np.flatnonzero(inside & ~carries_on), np.flatnonzero(inside & ~shift(carries_on, 1)))


def find_times(batch: Batch, model: Model, scores: SpanScores) -> Times:
    found, tokens = _to_spans(batch, scores.time), batch.tokens
    proposed = CharSpans(tokens.note[found.first], tokens.start[found.first], tokens.end[found.last])
    return read_times(batch, model, mend_time_spans(batch, proposed))


def read_times(batch: Batch, model: Model, found: CharSpans) -> Times:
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


def find_events(batch: Batch, scores: SpanScores, times: Times, certain: Array, measured: Array) -> Events:
    """`certain` tokens are events whatever the CRF says, and `measured` ones even in a heading or a time."""
    probability = scores.event_probability
    is_event = probability >= EVENT_THRESHOLD
    is_event[certain] = True
    is_event &= ~batch.sections.is_heading
    # The scheme of events leaves out some of what a chart calls a fact, such as "the emergency room".
    phrase_has_event = np.bincount(batch.chunk_first[is_event], minlength=len(is_event)) > 0
    is_fact = (
        (scores.fact >= _FACT_THRESHOLD)
        & (scores.fact > shift(scores.fact, 1))
        & (scores.fact >= shift(scores.fact, -1))
    )
    is_event |= is_fact & ~phrase_has_event[batch.chunk_first]
    dated = times.time_class != TimeClass.PREPOSTEXP
    is_event[ranges(times.first[dated], times.last[dated] + 1)[1]] = False
    is_event[_further_dates(batch, scores, times, is_event)] = True
    is_event[measured] = True
    tags = np.where(scores.event[:, INSIDE] > scores.event[:, BEGIN], INSIDE, BEGIN)
    spans = _to_spans(batch, np.where(is_event, tags, OUTSIDE))
    return Events(spans.first, spans.last, probability[spans.last])


def _further_dates(batch: Batch, scores: SpanScores, times: Times, is_event: Array) -> Array:
    """In "laparotomy in 1991 and 1994", the second date stands for a second event, which has no other word."""
    joins = batch.tokens.among(", and / &")
    gap = times.first - shift(times.last, -1, -9) - 1
    is_listed = joins[times.first - 1] & ((gap == 1) | ((gap == 2) & joins[times.first - 2]))
    follows_event = last_at_or_before(is_event)[times.first] >= batch.sentence_first[times.first]
    is_date = (times.time_class == TimeClass.DATE) & shift(times.time_class == TimeClass.DATE, -1)
    # A list of which one date is taken for an event is a list of events.
    run = np.cumsum(~is_listed)
    is_fact = np.bincount(run, is_listed * scores.fact[times.last])[run] >= _LIST_THRESHOLD
    return times.last[is_listed & follows_event & is_date & is_fact]
