"""Features of what was done with a drug, read past the rest of its list and past doses, routes and times."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.mentions import MENTION_FEATURES, InBatch
from clintemp.annotate.context.notes import note_type, stay_phase
from clintemp.annotate.drugs.sig_words import sig_words_of
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.features import line_words
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.mentions import Spans
from clintemp.core.arrays import Array, ranges, run_starts, shift, take
from clintemp.core.hashing import code, join
from clintemp.core.labels import Tag
from clintemp.models.blocks import (
    AnyBlock,
    Block,
    Column,
    DenseBlock,
    Features,
    Group,
    bag,
    bucket,
    grade,
    log_odds,
)
from clintemp.text.words import Shape

DRUG_JUDGEMENTS = ("fact", "started", "stopped", "held", "changed", "brief", "new", "current", "ended")
"""The judgements that are made again for drugs, by models of their own."""

_FILLERS = (
    ", / ( ) & + % - and or the a an his her their my your home both also all of mg mcg g gm ml meq unit units iu "
    "m2 kg tab tabs tablet tablets cap caps capsule capsules solution injection ec er xl sr hcl take"
)
_ATTRIBUTES = ("polarity", "modality", "experiencer", "doc_time_rel")
_STEPS = 3
_LINES_UP = 25


@dataclass(repr=False)
class Drugs:
    reading: Reading
    event: Array
    """Ascending."""
    judged: Mapping[str, Array]
    """The general models' probabilities, for every event of the reading."""

    def __len__(self) -> int:
        return len(self.event)

    @cached_property
    def in_batch(self) -> InBatch:
        events = self.reading.events
        return InBatch(self.reading.batch, Spans(events.first[self.event], events.last[self.event]))

    @cached_property
    def frame(self) -> Array:
        """The tokens that are left without drugs, their sigs and the joints of lists. A time is its last token."""
        batch, phrase, times = self.reading.batch, self.reading.names.phrase, self.reading.times
        sigs, is_left = (
            sig_words_of(batch),
            (batch.tokens.shape != Shape.NUMBER) & ~batch.tokens.among(_FILLERS),
        )
        is_left[ranges(times.first, times.last)[1]], is_left[times.last] = False, True
        is_left[ranges(sigs.first, sigs.last + 1)[1]] = False
        is_left[ranges(phrase.first[self.event], phrase.last[self.event] + 1)[1]] = False
        return np.flatnonzero(is_left | batch.tokens.is_pad | (self.reading.phase > 0))


def _frame(drugs: Drugs, window: int) -> Iterator[AnyBlock]:
    reading, batch, head, frame = drugs.reading, drugs.reading.batch, drugs.in_batch.spans.last, drugs.frame
    word, times = batch.of_tokens("form").copy(), reading.times
    word[times.last] = code("a time") + times.time_class
    kind = np.where(batch.tag >= Tag.GERUND, batch.tag, word)
    kind = np.where(reading.phase > 0, reading.phase, np.where(batch.tag == Tag.NOUN, Tag.NOUN, kind))
    columns: list[Column] = []
    cluster, prefix, nearest = batch.of_tokens("cluster"), batch.of_tokens("prefix"), []
    for side, step, place in (
        ("left", -1, frame.searchsorted(head) - 1),
        ("right", 1, frame.searchsorted(head, "right")),
    ):
        tokens = [frame.take(place + step * count, mode="clip") for count in range(_STEPS)]
        is_inside = [batch.sentence[token] == batch.sentence[head] for token in tokens]
        words, kinds = (
            [codes[at] * inside for at, inside in zip(tokens, is_inside, strict=True)]
            for codes in (word, kind)
        )
        is_past_drug = np.abs(head.searchsorted(tokens[0]) - np.arange(len(head)) - (step > 0)) > 0
        columns += [
            (f"{side} 1", words[0]),
            (f"{side} 1 past a drug", join(kinds[0], is_past_drug)),
            (f"{side} 1 cluster", cluster[tokens[0]] * is_inside[0]),
            (f"{side} 1 prefix", prefix[tokens[0]] * is_inside[0]),
            (f"{side} 2", words[1]),
            (f"{side} 3", words[2]),
            (f"{side} 12", join(*words[:2])),
            (f"{side} 123", join(*words)),
            (f"{side} kinds 12", join(*kinds[:2])),
            (f"{side} kinds 123", join(*kinds)),
        ]
        nearest.append(kinds)
    left, right = nearest
    for side, (token, phase) in (("left", reading.phase_before(head)), ("right", reading.phase_after(head))):
        steps = bucket(np.abs(frame.searchsorted(token) - frame.searchsorted(head))) * (token >= 0)
        verbs = clauses_of(batch).finite_count
        columns += [
            (f"{side} phase+steps", join(phase, steps)),
            (
                f"{side} phase+verbs",
                join(phase, (verbs[token] == verbs[head]) & (token >= 0), steps > 4, batch.tag[token]),
            ),
            (f"{side} phase+lead", join(phase, word[token - 1] * (token >= 0), steps > 4)),
        ]
    yield Block(
        [
            *columns,
            ("both", join(left[0], right[0])),
            ("both and left", join(left[1], left[0], right[0])),
            ("both and right", join(left[0], right[0], right[1])),
        ]
    )


def _list(drugs: Drugs, window: int) -> Iterator[AnyBlock]:
    """The line that heads the drug's list, and what its own row says after it."""
    batch, head, lines = drugs.reading.batch, drugs.in_batch.spans.last, lines_of(drugs.reading.batch)
    line, form, phase = lines.line[head], batch.of_tokens("form"), drugs.reading.phase
    is_row = lines.has_number | np.isin(np.arange(len(lines.first)), line)
    is_row[lines.line[sig_words_of(batch).first]] = True
    heading = lines.last_line_above(~is_row)[line]
    heading = np.where(line - heading <= _LINES_UP, heading, -1)
    opening = np.where(heading >= 0, lines.opening[heading], -1)
    is_listed = head - lines.opening[line] <= 3
    under = join(is_listed, np.minimum(batch.paragraph[head] - batch.paragraph[opening], 2) * (heading >= 0))
    yield Block(
        [
            ("list heading", join(form[opening], under)),
            ("list heading pair", join(form[opening], form[opening + 1], is_listed)),
            ("list heading phase", join(phase[opening], under)),
            ("governing phase", join(drugs.reading.governing_phase[drugs.event], is_listed)),
        ]
    )
    yield line_words(batch, "list heading word", np.where(is_listed, heading, -1), 1.5)
    stop = np.minimum(np.minimum(shift(head, 1, len(form)), lines.last[line] + 1), head + 30)
    row = bag(
        drugs.frame.searchsorted(head, "right"), drugs.frame.searchsorted(stop), drugs.frame, len(form), 1.5
    )
    yield Block([("own row", form), ("own row's phase", phase)], (row,))


def _first_pass(drugs: Drugs, window: int) -> Iterator[AnyBlock]:
    """What the general models said of the drug, of those beside it, and of the note's other mentions of it."""
    reading, event, batch, head = drugs.reading, drugs.event, drugs.reading.batch, drugs.in_batch.spans.last
    odds = np.column_stack([drugs.judged[name][event] for name in DRUG_JUDGEMENTS])
    yield DenseBlock("first pass", log_odds(odds) / 2)
    # Nothing but sigs and commas stands between the drugs of one run.
    run = np.cumsum(run_starts(drugs.frame.searchsorted(head)) | run_starts(batch.sentence[head]))
    namesakes = np.unique(reading.note[event] << 32 | reading.concept[event], return_inverse=True)[1]
    for name, group in (("run", run), ("sentence", batch.sentence[head]), ("namesakes", namesakes)):
        totals = np.column_stack([np.bincount(group, column)[group] for column in odds.T])
        others = (np.bincount(group)[group] - 1)[:, None]
        mean = np.clip((totals - odds) / np.maximum(others, 1), 0, 1).round(3)
        yield DenseBlock(f"others of its {name}", ((mean - 0.3) * (others > 0) * 3).astype(np.float32))
    sigs, note = sig_words_of(batch), reading.note[event]
    # The last stands for no phrase, as a block needs an item.
    meanings = np.array([code(meaning) for meaning in [*sigs.meaning, ""]], dtype=np.uint32)
    stop = np.minimum(batch.sentence_last[head], shift(head, 1, len(batch.tokens)))
    own = bag(
        sigs.first.searchsorted(head), sigs.first.searchsorted(stop), np.arange(len(meanings)), len(meanings)
    )
    yield Block([("sig", meanings)], (own,))
    section, time = batch.section[head], reading.linked_time[0][event]
    yield Block(
        [
            ("status", join(*(getattr(reading.events, name)[event] for name in _ATTRIBUTES))),
            ("status+phase", join(reading.events.affirmed[event], reading.governing_phase[event])),
            ("listed", join(reading.names.is_drug[event], reading.events.affirmed[event])),
            ("concept", reading.concept[event]),
            ("class", reading.broadest[event]),
            ("concept+stay", join(reading.concept[event], stay_phase(batch)[note])),
            ("section+stay", join(section, stay_phase(batch)[note])),
            ("section+type", join(section, note_type(batch)[note])),
            (
                "time+phase",
                join(take(reading.distance(batch.dates.note), time), reading.governing_phase[event]),
            ),
            (
                "stopped+time",
                join(grade(drugs.judged["stopped"][event], 3), time >= 0, reading.events.doc_time_rel[event]),
            ),
        ]
    )


def _of_mention(name: str) -> Group[Drugs]:
    def group(drugs: Drugs, window: int) -> Iterable[AnyBlock]:
        return MENTION_FEATURES.groups[name](drugs.in_batch, window)

    return group


DRUG_FEATURES = Features[Drugs](
    {
        **{name: _of_mention(name) for name in ("context", "pairs", "tense", "layout", "clause")},
        "frame": _frame,
        "list": _list,
        "first_pass": _first_pass,
    }
)
