"""Which pairs may be linked, and their features."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.arrays import Array, first_at_or_after, is_in, last_at_or_before, ranges, run_starts, take
from clintemp.batch import Batch
from clintemp.features import parse
from clintemp.features.blocks import AnyBlock, Block, Features, bag, bucket, day_bucket
from clintemp.features.clauses import clauses_of
from clintemp.features.notes import note_class
from clintemp.hashing import join
from clintemp.labels import EventType, Kind, Section, Tag, TimeClass
from clintemp.mentions import Events, Times

_TIMES_EACH_SIDE = 3
_NEIGHBOURS = 3
_BETWEEN_TOKENS = 10
_WORKUPS = (
    "exam examination evaluation workup work-up tests investigations studies labs laboratories results "
    "presentation admission arrival follow-up followup"
)
_OPERATIONS = "surgery operation procedure biopsy autopsy repair resection exploration operated"
_SURGICAL_ENDINGS = "tomy asty copy aphy"
_REPORT_SECTIONS = np.sort([Section.PROCEDURE, Section.FINDINGS, Section.EXAM, Section.ASSESSMENT])
_STEP_WORDS = "then subsequently later thereafter afterwards eventually finally next following after since"


@dataclass
class Nodes:
    """Events and then times, as the ends of links."""

    batch: Batch
    events: Events
    times: Times

    @cached_property
    def first(self) -> Array:
        return np.concatenate([self.events.first, self.times.first])

    @cached_property
    def last(self) -> Array:
        return np.concatenate([self.events.last, self.times.last])

    @cached_property
    def sort(self) -> Array:
        """An event's kind or type, or a time's class."""
        events = self.events
        of_events = np.where(events.event_type == EventType.NA, events.kind, len(Kind) + events.event_type)
        return np.concatenate([of_events, 8 + self.times.time_class])

    @cached_property
    def word(self) -> Array:
        return self.batch.of_tokens("form")[self.last]

    @cached_property
    def lead(self) -> Array:
        """The word that introduces the node: a time's preposition, or what precedes an event's phrase."""
        batch = self.batch
        before = np.concatenate([batch.chunk_first[self.events.first], self.times.first]) - 1
        before -= batch.tokens.among("about approximately around nearly almost ~ [** the")[before]
        return np.where(before >= batch.sentence_first[self.first], batch.of_tokens("form")[before], 0)

    @cached_property
    def counts(self) -> dict[str, Array]:
        """Running counts over tokens, whose differences say what lies between two nodes."""
        batch, events, times = self.batch, self.events, self.times
        clauses = clauses_of(batch)

        def running(at: Array) -> Array:
            return np.cumsum(np.bincount(at, minlength=len(batch.tokens)))

        return {
            "events": running(events.first),
            "tests": running(events.first[events.kind == Kind.TEST]),
            "reports": running(events.first[events.event_type == EventType.EVIDENTIAL]),
            "dates": running(times.first[times.time_class <= TimeClass.DURATION]),
            "steps": np.cumsum(batch.tokens.among(_STEP_WORDS)),
            "verbs": clauses.finite_count,
            "breaks": clauses.break_count,
            "commas": clauses.comma_count,
            "brackets": clauses.bracket_count,
        }


@dataclass
class Pairs:
    """Nodes in text order."""

    nodes: Nodes
    left: Array
    right: Array
    reasons: Array
    """A bit for each rule that proposed the pair."""

    def __len__(self) -> int:
        return len(self.left)

    @cached_property
    def sorts(self) -> Array:
        return self.nodes.sort[self.left] * 16 + self.nodes.sort[self.right]

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """The tokens that face each other."""
        return self.nodes.last[self.left], self.nodes.first[self.right]

    @cached_property
    def sentences(self) -> Array:
        start, stop = self.ends
        return self.nodes.batch.sentence[stop] - self.nodes.batch.sentence[start]

    def between(self, name: str, most: int) -> Array:
        start, stop = self.ends
        counts = self.nodes.counts[name]
        return np.clip(counts[stop - 1] - counts[start], 0, most)


def _pairs(nodes: Nodes, candidates: list[tuple[Array, Array]]) -> Pairs:
    one, other = (np.concatenate(side) for side in zip(*candidates, strict=True))
    swap = nodes.first[one] > nodes.first[other]
    rule = np.repeat(np.arange(len(candidates)), [len(side) for side, _ in candidates])
    keys = np.sort(np.where(swap, other, one) << 36 | np.where(swap, one, other) << 8 | rule)
    first = np.flatnonzero(run_starts(keys >> 8))
    reasons = np.bitwise_or.reduceat(1 << (keys & 0xFF), first)
    return Pairs(nodes, keys[first] >> 36, keys[first] >> 8 & 0xFFFFFFF, reasons)


def time_pairs(nodes: Nodes) -> Pairs:
    """Each event with the nearest times in its sentence, and with the last two dates of its section."""
    batch, events, times = nodes.batch, nodes.events, nodes.times
    linkable = np.flatnonzero(
        (times.time_class != TimeClass.SET) & (times.time_class != TimeClass.QUANTIFIER)
    )
    at = times.first[linkable]
    here = np.searchsorted(at, events.first)
    start = np.maximum(np.searchsorted(at, batch.sentence_first[events.first]), here - _TIMES_EACH_SIDE)
    stop = np.minimum(np.searchsorted(at, batch.sentence_last[events.first] + 1), here + _TIMES_EACH_SIDE)
    event, time = ranges(start, stop)
    dates = np.flatnonzero(times.time_class <= TimeClass.TIME)
    stop = np.searchsorted(times.first[dates], batch.sentence_first[events.first])
    start = np.maximum(np.searchsorted(times.first[dates], batch.sections.start[events.first]), stop - 2)
    later_event, date = ranges(start, stop)
    return _pairs(nodes, [(event, len(events) + linkable[time]), (later_event, len(events) + dates[date])])


def _first_of_each(chosen: Array, group: Array) -> Array:
    at = np.flatnonzero(chosen)
    first = np.zeros(len(chosen), dtype=bool)
    first[at[run_starts(group[at])]] = True
    return first


def event_pairs(nodes: Nodes) -> Pairs:
    """Each event with its neighbours, and with the earlier events that are likely to contain it."""
    batch, events = nodes.batch, nodes.events
    index = np.arange(len(events))
    sentence, section = batch.sentence[events.first], batch.sections.start[events.first]
    opener = last_at_or_before(run_starts(sentence))
    candidates = [ranges(np.maximum(index - _NEIGHBOURS, opener), index)]

    test, note = events.kind == Kind.TEST, batch.tokens.note[events.first]
    reports = events.event_type == EventType.EVIDENTIAL
    opens = opener == index
    # The first test of a sentence that reports something, as in "CT of the chest with contrast showed".
    next_report = np.minimum(first_at_or_after(reports), len(events) - 1)
    reported = test & reports[next_report] & (sentence[next_report] == sentence)
    workup = batch.tokens.among(_WORKUPS)[events.last]
    operation = (batch.tokens.among(_OPERATIONS) | batch.tokens.among(_SURGICAL_ENDINGS, "suffix4"))[
        events.last
    ]
    where = batch.sections.section[events.first]
    reporting = is_in(where, _REPORT_SECTIONS)
    named = (operation | (events.kind == Kind.TREATMENT)) & (where == Section.PROCEDURE)
    in_report = np.where(reporting, note, -1 - index)
    for container, earlier_than, scope in (
        (opens, index, sentence),
        (test, index, sentence),
        (_first_of_each(reported, sentence), index, section),
        (workup, index, section),
        (test & opens, opener, section),
        (opens, opener, section),
        (operation, index, batch.paragraph[events.first]),
        (_first_of_each(named, note), index, in_report),
        (_first_of_each(test & reporting, note), index, in_report),
    ):
        other = take(last_at_or_before(container), earlier_than - 1, -1)
        valid = (other >= 0) & (scope[other] == scope)
        candidates.append((index[valid], other[valid]))
    return _pairs(nodes, candidates)


def _base(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    nodes = pairs.nodes
    batch, form = nodes.batch, nodes.batch.of_tokens("form")
    events, values = nodes.events, nodes.times.values
    note = batch.tokens.note[nodes.times.first]
    status = np.concatenate(
        [join(events.polarity, events.modality), 99 + day_bucket(values.earliest - batch.dates.note[note])]
    )
    opening = np.minimum(nodes.first - batch.sentence_first[nodes.first], 4)
    columns = [
        ("word", nodes.word),
        ("cluster", batch.of_tokens("cluster")[nodes.last]),
        ("first", join(form[nodes.first], nodes.word)),
        ("before", join(nodes.sort, form[nodes.first - 1])),
        ("lead", join(nodes.sort, nodes.lead)),
        ("after", join(nodes.sort, form[nodes.last + 1])),
        ("status", join(nodes.sort, status)),
        ("opening", join(nodes.sort, opening)),
        ("opener", join(nodes.sort, form[batch.sentence_first[nodes.first]])),
        ("verb", join(nodes.sort, form[clauses_of(batch).verb_before[nodes.first]])),
        ("governor", join(nodes.sort, form[clauses_of(batch).governor[nodes.first]])),
    ]
    for side, index in (("left", pairs.left), ("right", pairs.right)):
        yield Block([(f"{side} {name}", column) for name, column in columns], (index,))
    start, stop = pairs.ends
    sorts, apart = pairs.sorts, bucket(pairs.sentences)
    yield Block(
        [
            ("sentences", join(sorts, apart)),
            ("reasons", join(pairs.reasons, apart > 0)),
            ("reasons+sorts", join(pairs.reasons, sorts, apart > 0)),
            ("reasons+left word", join(pairs.reasons, nodes.word[pairs.left], apart > 0)),
            (
                "reasons+section",
                join(pairs.reasons, batch.section[stop], note_class(batch)[batch.tokens.note[stop]]),
            ),
            ("distance", join(sorts, apart > 0, bucket(stop - start))),
            ("events between", join(sorts, apart > 0, pairs.between("events", 5))),
            ("dates between", join(sorts, apart > 0, pairs.between("dates", 2), opening[pairs.left] < 3)),
            ("tests between", join(sorts, apart > 0, pairs.between("tests", 2), pairs.between("reports", 2))),
            ("steps between", join(sorts, apart > 0, pairs.between("steps", 2))),
            (
                "clauses between",
                join(
                    sorts,
                    apart > 0,
                    pairs.between("verbs", 2),
                    pairs.between("commas", 2),
                    pairs.between("breaks", 3),
                ),
            ),
            ("brackets between", join(sorts, apart > 0, pairs.between("brackets", 2))),
        ]
    )


def _word_pairs(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    nodes, left, right = pairs.nodes, pairs.left, pairs.right
    batch, form = nodes.batch, nodes.batch.of_tokens("form")
    clauses, (start, stop) = clauses_of(batch), pairs.ends
    # 0 in one clause, 1 in one sentence, 2 further apart.
    reach = np.where(pairs.sentences > 0, 2, pairs.between("verbs", 1))
    adjacent = pairs.between("events", 1)
    left_sort, right_sort = join(nodes.sort[left], reach), join(nodes.sort[right], reach)
    governor = clauses.governor[stop]
    cluster = batch.of_tokens("cluster_coarse")[nodes.last]
    dates = nodes.counts["dates"]
    later_date = dates[batch.sentence_last[stop]] > dates[stop]
    earlier_date = dates[start - 1] > dates[batch.sentence_first[start] - 1]
    yield Block(
        [
            ("words", join(nodes.word[left], nodes.word[right])),
            ("clusters", join(cluster[left], cluster[right], reach)),
            ("left word+sort", join(nodes.word[left], right_sort)),
            ("right word+sort", join(nodes.word[right], left_sort)),
            ("left lead+sorts", join(nodes.lead[left], pairs.sorts, reach)),
            ("right lead+sorts", join(nodes.lead[right], pairs.sorts, reach, adjacent)),
            ("right lead+left word", join(nodes.lead[right], nodes.word[left], reach)),
            ("leads", join(nodes.lead[left], nodes.lead[right], reach)),
            ("next+sorts", join(form[start + 1], pairs.sorts, reach)),
            ("next+lead", join(form[start + 1], nodes.lead[right], reach, adjacent)),
            ("left verb+lead", join(form[clauses.verb_before[start]], nodes.lead[right], right_sort)),
            ("right verb+sorts", join(form[clauses.verb_before[stop]], left_sort)),
            ("governor+sorts", join(form[governor], np.sign(governor - start), pairs.sorts)),
            ("governor pair", join(form[governor], form[governor - 1], np.sign(governor - start), adjacent)),
            ("opener+sort", join(form[batch.sentence_first[stop]], left_sort)),
            ("tenses", join(clauses.tense[start], clauses.tense[stop], left_sort)),
            ("other dates", join(pairs.sorts, reach, later_date, earlier_date)),
        ]
    )


def _context(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    batch, (start, stop) = pairs.nodes.batch, pairs.ends
    tokens = batch.tokens
    # Only the words that join: verbs, prepositions, conjunctions and marks.
    joins = (batch.tag != Tag.NOUN) & (batch.tag != Tag.ADJECTIVE) & (batch.tag != Tag.NUMBER)
    so_far = np.cumsum(joins)
    upto = so_far[stop - 1]
    since = np.maximum(so_far[np.maximum(start, batch.sentence_first[stop] - 1)], upto - _BETWEEN_TOKENS)
    words = bag(since, upto, tokens.type[joins], len(tokens.types), 1.5)
    yield Block([("between", batch.of_types("form"))], (words,))


def _section(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    batch, (start, stop) = pairs.nodes.batch, pairs.ends
    apart = np.minimum(pairs.sentences, 2)
    paragraphs = np.minimum(batch.paragraph[stop] - batch.paragraph[start], 2)
    # A date that stands alone or before a colon heads the lines under it.
    heads = (pairs.nodes.first[pairs.left] - batch.sentence_first[start] <= 2) & (
        (start == batch.sentence_last[start]) | batch.tokens.among(": - **]")[start + 1]
    )
    yield Block(
        [
            ("section", join(batch.section[stop], pairs.sorts, apart)),
            ("class", join(note_class(batch)[batch.tokens.note[stop]], pairs.sorts, apart)),
            (
                "paragraphs",
                join(pairs.nodes.sort[pairs.left], apart, paragraphs, heads, pairs.between("dates", 1)),
            ),
            (
                "new line",
                join(
                    pairs.nodes.sort[pairs.left], apart, heads, batch.tokens.gap[batch.sentence_first[stop]]
                ),
            ),
        ]
    )


LINK_FEATURES = Features[Pairs](
    {
        "base": _base,
        "pairs": _word_pairs,
        "context": _context,
        "section": _section,
        "dependencies": lambda pairs, _: [parse.paths(pairs.nodes.batch, *pairs.ends)],
        "roles": lambda pairs, _: [parse.role_pairs(pairs.nodes.batch, *pairs.ends)],
    }
)
