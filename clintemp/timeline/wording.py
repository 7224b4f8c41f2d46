"""What the words around a mention say of its phase, its side and the patient's age at the time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.arrays import Array, last_at_or_before, ranges, shift, take
from clintemp.batch import Batch
from clintemp.hashing import code
from clintemp.labels import DocTimeRel, EventType, Kind, Modality, Polarity, Side
from clintemp.mentions import Events, Spans

_STARTS = (
    "start started starting began begun begins initiated initiation commenced introduced added prescribed "
    "developed onset diagnosed dx dxed dx'd diagnosis first noticed appeared arose new newly found "
    "discovered confirmed switched changed transitioned loaded placed inserted implanted put"
)
_STOPS = (
    "stop stopped discontinued dc'd d/c'd d/ced d/cd ceased quit completed finished ended resolved "
    "subsided removed retrieved pulled withdrawn dropped off"
)
_AGAIN = "another repeat repeated second third fourth 2nd 3rd recurrent recurrence redo revision new further"
_CLAUSE_BREAKS = "; but because after before when while until for due then following if"
_JOINS = "and , / + & plus"
_LEFT, _RIGHT = "left l lt left-sided l-sided lle lue", "right r rt right-sided r-sided rle rue"
_AGE_LEADS = "at since from around about dx diagnosed"
_AGES = np.array([code(str(age)) for age in range(111)], dtype=np.uint32)
_UNITS = "month months week weeks day days mo wks mg % / - to"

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
        after = self.phrase.first - 1
        joined = self._joins[after] & (shift(self.phrase.last, -1, -9) == after - 1)
        return last_at_or_before(~(joined & (shift(self.events.kind, -1, -1) == self.events.kind)))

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
        cue = np.full(len(events), -1)
        cue[self._list[subject[kept]]] = at[kept]
        return cue[self._list]

    @cached_property
    def start_cue(self) -> Array:
        return self._governed(_STARTS)

    @cached_property
    def stop_cue(self) -> Array:
        return self._governed(_STOPS)

    def _word_before(self, mask: Array, reach: int) -> Array:
        """The nearest such token in the phrase, or within reach before it with no event or pause between."""
        head = self.events.last
        at = last_at_or_before(mask)[head]
        near = (self.phrase.first - at <= reach) & (self.batch.sentence[at] == self.batch.sentence[head])
        near &= (self._pauses[at] == self._pauses[head]) & (at > shift(head, -1, -1))
        return np.where((at >= 0) & (near | (at >= self.phrase.first)), at, -1)

    @cached_property
    def is_repeat(self) -> Array:
        return self._word_before(self.batch.tokens.among(_AGAIN), 1) >= 0

    @cached_property
    def side(self) -> Array:
        tokens, head = self.batch.tokens, self.events.last
        left, right = tokens.among(_LEFT), tokens.among(_RIGHT)
        # "2 L oxygen" is litres.
        sided = (left | right) & ~(tokens.among("l") & shift(np.isin(tokens.word, _AGES), -1, False))
        at = self._word_before(sided, 3)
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
    def age(self) -> Array:
        """In whole years, from "at age 40" and the like."""
        tokens = self.batch.tokens
        named = tokens.among("age aged")
        named |= tokens.among("of") & shift(named, -1, False)
        leads = tokens.among(_AGE_LEADS)
        leads |= tokens.among("the") & shift(leads, -1, False)
        # With no word leading to it, "age 45" is the patient's age now, unless it follows the event.
        follows = np.zeros(len(tokens), dtype=bool)
        follows[self.phrase.last[self._things]] = True
        follows |= tokens.among("( ,") & shift(follows, -1, False)
        led = shift(leads | follows, -1, False)
        named &= led | (tokens.among("of") & shift(led, -1, False))
        named |= tokens.among("was") & shift(tokens.among("he she i"), -1, False)
        at = np.flatnonzero(named) + 1
        at = at[np.isin(tokens.word[at], _AGES) & ~tokens.among(_UNITS)[at + 1]]
        at = at[~tokens.among("was")[at - 1] | tokens.among("when since")[at - 3]]
        before, after = self._neighbours(at)
        back = (before >= 0) & (at - take(self.phrase.last, before) <= _REACH_AGE)
        subject = np.where(
            back, before, np.where(take(self.phrase.first, after) - at <= _REACH_AGE, after, -1)
        )
        years = np.full(len(self.events), -1)
        years[self._list[subject[subject >= 0]]] = (tokens.word[at, None] == _AGES).argmax(axis=1)[
            subject >= 0
        ]
        return years[self._list]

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
