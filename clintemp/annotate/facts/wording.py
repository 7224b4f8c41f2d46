"""What the words around a mention say of its phase, its side and the patient's age at the time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.facts.ages import find_ages
from clintemp.annotate.mentions import Events, Spans
from clintemp.core.arrays import Array, last_at_or_before, ranges, shift, take
from clintemp.core.labels import DocTimeRel, EventType, Kind, Modality, Polarity, Side, TimeBin
from clintemp.text.words import Shape

_STARTS = (
    "start started starting began begun begins initiated initiation commenced introduced added prescribed "
    "developed onset diagnosed dx dxed dx'd diagnosis first noticed appeared arose new newly found "
    "discovered confirmed switched changed transitioned loaded placed inserted implanted put"
)
_STOPS = (
    "stop stopped discontinued dc'd d/c'd d/ced d/cd ceased quit completed finished ended resolved "
    "subsided removed retrieved pulled withdrawn dropped off"
)
_ADJUSTS = "tapered weaned increased decreased reduced raised lowered doubled halved titrated uptitrated held"
_AGAIN = "another repeat repeated second third fourth 2nd 3rd recurrent recurrence redo revision new further"
_CLAUSE_BREAKS = "; but because after before when while until for due then following if"
_JOINS = "and , / + & plus"
_LEFT, _RIGHT = "left l lt left-sided l-sided lle lue", "right r rt right-sided r-sided rle rue"
_OLD = "old prior previous remote earlier former known history h/o hx"
_CHRONIC = "chronic longstanding long-standing long-term congenital lifelong"

_REACH_AHEAD, _REACH_BACK, _REACH_AGE = 5, 8, 9
_AROUND_TIME = 3
_SHORTEST_SENTENCE = 8
"""In tokens. Shorter ones, such as "Influenza vaccine given today.", recur without being copied."""


@dataclass
class Wording:
    """Results have one entry an event. A token or an event that is missing is -1."""

    batch: Batch
    events: Events
    phrase: Spans

    @cached_property
    def event_at(self) -> Array:
        at = np.full(len(self.batch.tokens), -1)
        at[self.events.last] = np.arange(len(self.events))
        return at

    @cached_property
    def _things(self) -> Array:
        """The events that a verb or an age can be said of."""
        return np.flatnonzero((self.events.event_type == EventType.NA) & (self.events.kind != Kind.OTHER))

    def _neighbours(self, at: Array) -> tuple[Array, Array]:
        """The thing before each token and the thing after it, within its sentence."""
        heads, sentence = self.events.last[self._things], self.batch.sentence
        before, after = np.searchsorted(heads, at) - 1, np.searchsorted(heads, at, side="right")
        after[after == len(heads)] = -1
        one, other = (
            np.where(take(sentence[heads], near, -1) == sentence[at], take(self._things, near, -1), -1)
            for near in (before, after)
        )
        return one, other

    @cached_property
    def _joins(self) -> Array:
        return self.batch.tokens.among(_JOINS)

    @cached_property
    def _breaks(self) -> Array:
        return np.cumsum(self.batch.tokens.among(_CLAUSE_BREAKS))

    @cached_property
    def _pauses(self) -> Array:
        return self._breaks + np.cumsum(self._joins | self.batch.tokens.among("( ) s/p"))

    @cached_property
    def _list(self) -> Array:
        """The first event of the list that each stands in: "aspirin and ticagrelor"."""
        events, joint = self.events, self.phrase.first - 1
        joined = self._joins[joint] & (shift(self.phrase.last, -1, -9) == joint - 1)
        joined &= shift(events.kind, -1, -1) == events.kind
        # In "HTN, HLD, MI 2011" the date is the last one's alone.
        joined &= (events.kind != Kind.PROBLEM) | ~self.batch.tokens.among(",")[joint]
        joined &= (events.time_bin != TimeBin.WAY_BEFORE_ADMISSION) | self.batch.tokens.among("/ +")[joint]
        return last_at_or_before(~joined)

    def _governed(self, words: str) -> Array:
        """The token among `words` that is said of each event."""
        tokens, events = self.batch.tokens, self.events
        at = np.flatnonzero(tokens.among(words))
        unreal = (events.polarity == Polarity.NEG) | (events.modality > Modality.HEDGED)
        at = at[~take(unreal, self.event_at[at], False) & ~tokens.among("not never n't to")[at - 1]]
        before, after = self._neighbours(at)
        end, start = take(self.phrase.last, before), take(self.phrase.first, after)
        passive = tokens.among("was were been is which that")[at - 1] & ~tokens.among("on with to")[at + 1]
        ahead = (after >= 0) & (start - at <= _REACH_AHEAD) & ~passive
        ahead &= self._pauses[np.maximum(start, at)] == self._pauses[at]
        back = (before >= 0) & (at - end <= _REACH_BACK) & (self._breaks[end] == self._breaks[at])
        # "Heparin started 5/16 apixaban ...": a verb that touches its subject stays with it.
        ahead &= ~(back & (at - end == 1) & (start - at > 2))
        subject = np.where(ahead, after, np.where(back, before, -1))
        # "Will stop aspirin" has not happened to the aspirin that the patient takes.
        planned = events.doc_time_rel == DocTimeRel.AFTER
        kept = (subject >= 0) & (~take(planned, self.event_at[at], False) | take(planned, subject, False))
        return self._shared(np.where(kept, subject, -1), at)

    def _shared(self, subject: Array, value: Array) -> Array:
        """Gives each value to its subject and to the rest of that one's list. The last value wins."""
        found = np.full(len(self.events), -1)
        found[self._list[subject[subject >= 0]]] = value[subject >= 0]
        return found[self._list]

    @cached_property
    def start_cue(self) -> Array:
        return self._governed(_STARTS)

    @cached_property
    def stop_cue(self) -> Array:
        stop = self._governed(_STOPS)
        # "Chest tube out", "ran out of lactulose"; but a patient passes out.
        return np.where((stop < 0) & (self.events.kind == Kind.TREATMENT), self._governed("out"), stop)

    def _word_before(self, mask: Array, reach: int) -> Array:
        """The nearest such token in the phrase, or within reach before it with no event or pause between."""
        head = self.events.last
        at = last_at_or_before(mask)[head]
        near = (self.phrase.first - at <= reach) & (self.batch.sentence[at] == self.batch.sentence[head])
        near &= (self._pauses[at] == self._pauses[head]) & (at > shift(head, -1, -1))
        return np.where((at >= 0) & (near | (at >= self.phrase.first)), at, -1)

    @cached_property
    def is_adjusted(self) -> Array:
        return self._governed(_ADJUSTS) >= 0

    @cached_property
    def is_repeat(self) -> Array:
        return self._word_before(self.batch.tokens.among(_AGAIN), 1) >= 0

    @cached_property
    def is_acute(self) -> Array:
        return self._word_before(self.batch.tokens.among("acute new new-onset sudden sudden-onset"), 2) >= 0

    @cached_property
    def is_old(self) -> Array:
        return self._word_before(self.batch.tokens.among(_OLD), 2) >= 0

    @cached_property
    def is_cited(self) -> Array:
        """ "Seen on CT", "s/p stent": it is named as something that has been."""
        return self._word_before(self.batch.tokens.among("on by per s/p"), 2) >= 0

    @cached_property
    def precedent_cue(self) -> Array:
        """The word that makes it what came before another thing: "two days after his operation"."""
        return self._word_before(self.batch.tokens.among("after following despite from"), 3)

    @cached_property
    def is_last(self) -> Array:
        return self._word_before(self.batch.tokens.among("last latest final"), 1) >= 0

    @cached_property
    def is_chronic(self) -> Array:
        return self._word_before(self.batch.tokens.among(_CHRONIC), 2) >= 0

    @cached_property
    def side(self) -> Array:
        tokens, head = self.batch.tokens, self.events.last
        left, right = tokens.among(_LEFT), tokens.among(_RIGHT)
        litres = tokens.among("l") & shift(
            (tokens.shape == Shape.NUMBER) & (tokens.end - tokens.start < 4), -1
        )
        sided = (left | right) & ~litres
        inside = last_at_or_before(sided)[self.phrase.last]
        at = np.where(inside >= self.phrase.first, inside, self._word_before(sided, 3))
        # "Fracture of the left wrist", "pain R knee".
        link = tokens.among("of in on to the his her , (")
        step = self.phrase.last + 1
        for _ in range(2):
            step = step + link[step]
        trailing = sided[step] & (self.batch.sentence[step] == self.batch.sentence[head])
        at = np.where((at < 0) & trailing & ~np.isin(step, at), step, at)
        both = self._word_before(tokens.among("bilateral bilaterally b/l both"), 3) >= 0
        side = np.where(take(left, at, False), Side.LEFT, Side.RIGHT)
        return np.where((at < 0) | both, Side.NONE, side)

    @cached_property
    def age(self) -> tuple[Array, Array]:
        """The patient's age at the time, in months: at least the first, and under the second."""
        remote = self.events.time_bin[self._things] == TimeBin.WAY_BEFORE_ADMISSION
        at, youngest, oldest = find_ages(self.batch.tokens, self.phrase.last[self._things[remote]])
        before, after = self._neighbours(at)
        # "Migraine without aura since she was 14".
        denied = take(self.events.polarity == Polarity.NEG, before, False)
        before = np.where(denied, self._neighbours(take(self.events.last, before))[0], before)
        back = (before >= 0) & (at - take(self.phrase.last, before) <= _REACH_AGE)
        subject = np.where(
            back, before, np.where(take(self.phrase.first, after) - at <= _REACH_AGE, after, -1)
        )
        age = self._shared(subject, np.arange(len(at)))
        return take(youngest, age, -1), take(oldest, age, -1)

    def stands_between(self, event: Array, token: Array) -> Array:
        """Whether a thing from outside each event's list lies between it and a later token of its sentence."""
        nearest = self._neighbours(token)[0]
        return (nearest > event) & (self._list[nearest] != self._list[event])

    def time_beside(self, times: Spans, usable: Array) -> Array:
        """The usable time that follows each event or, failing that, opens its sentence, with none between."""
        time = np.flatnonzero(usable)[::-1]
        first, last = times.first[time], times.last[time]
        before, after = self._neighbours(first)
        end = take(self.phrase.last, before)
        back = (before >= 0) & (first - end <= _REACH_BACK) & (self._breaks[end] == self._breaks[first])
        back &= ~self.batch.tokens.among("and")[first - 1] & ~self.batch.tokens.among("and")[first - 2]
        ahead = (before < 0) & (take(self.phrase.first, after) - last <= _REACH_BACK)
        ahead &= take(
            np.isin(self.events.doc_time_rel, (DocTimeRel.BEFORE, DocTimeRel.BEFORE_OVERLAP)), after, False
        )
        ahead &= take(self.events.time_bin != TimeBin.WAY_BEFORE_ADMISSION, after, False) | (
            first - self.batch.sentence_first[first] <= 1
        )
        following = self._shared(np.where(back, before, -1), time)
        opening = self._shared(np.where(ahead, after, -1), time)
        return np.where(following >= 0, following, opening)

    def sentence_hash(self) -> Array:
        """0 for a short sentence."""
        bounds = self.batch.sentence_bounds
        sentence, which = np.unique(self.batch.sentence[self.events.last], return_inverse=True)
        return self._hash(bounds[sentence], bounds[sentence + 1], _SHORTEST_SENTENCE)[which]

    def time_hash(self, times: Spans) -> Array:
        """Of each time expression with the words around it."""
        first = np.maximum(times.first - _AROUND_TIME, self.batch.sentence_first[times.first])
        last = np.minimum(times.last + _AROUND_TIME, self.batch.sentence_last[times.last])
        return self._hash(first, last + 1, 1)

    def _hash(self, starts: Array, stops: Array, shortest: int) -> Array:
        owner, token = ranges(starts, stops)
        mixed = self.batch.tokens.word[token] * ((token - starts[owner]) * 0x3C6EF372 + 0x1E3779B1)
        mixed = np.where(self.batch.tokens.is_pad[token], 0, (mixed ^ mixed >> 29) & 0x7FFFFFFF)
        total = np.bincount(owner, mixed, len(starts)).astype(np.int64) % 0x7FFFFFFF + 1
        length = np.bincount(owner, ~self.batch.tokens.is_pad[token], len(starts))
        return np.where(length >= shortest, total, 0)
