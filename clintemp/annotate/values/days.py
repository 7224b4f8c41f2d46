"""The day on which each value was measured: a date near it or over its column, the note's, or the admission's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.annotate.context.attachment import (
    Attachments,
    likeliest_of_each,
    position_features,
    wording_features,
)
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.notes import note_type, stay_phase
from clintemp.annotate.facts.anchors import Anchors, find_anchors
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.features import label_before, line_words
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.mentions import Spans
from clintemp.annotate.spans.features import sentence_words
from clintemp.core.arrays import Array, Days, last_at_or_before, ranges, run_starts, shift, take
from clintemp.core.hashing import join
from clintemp.core.labels import DateBasis
from clintemp.models.blocks import (
    AnyBlock,
    Block,
    DenseBlock,
    Features,
    bag,
    bucket,
    day_bucket,
    grade,
    log_odds,
)
from clintemp.models.model import Model

DAY_TASKS = ("measured_at_anchor", "measured_today", "measured_on_admission")
_DATES_BEFORE, _DATES_AFTER = 7, 2
_NEEDED = 0.5
_TIME_WORDS = (
    "today now currently current admission arrival presentation initial initially triage discharge yesterday "
    "baseline b/l previous previously prior last recent from peak peaked nadir repeat home outside ago history "
    "vitals vs exam examination labs laboratory preoperative postoperative birth"
)


@dataclass(repr=False)
class DatePairs(Attachments):
    """A name is a value's token, and an item a date."""

    reading: Reading
    value: Array
    anchors: Anchors


def pair_with_dates(reading: Reading) -> DatePairs:
    batch, token, anchors = reading.batch, reading.values.token, find_anchors(reading)
    anchors = anchors.at(np.flatnonzero(anchors.basis <= DateBasis.RELATIVE_DATE))
    following, note = anchors.first.searchsorted(token), batch.tokens.note[token]
    lines = lines_of(batch)
    end = np.maximum(batch.sentence_last[token], lines.last[lines.line[token]])
    value, anchor = ranges(
        np.maximum(following - _DATES_BEFORE, anchors.first.searchsorted(batch.note_bounds[note])),
        np.minimum(following + _DATES_AFTER, anchors.first.searchsorted(end, "right")),
    )
    chosen = anchors.at(anchor)
    is_own = (chosen.first <= token[value]) & (token[value] <= chosen.last)
    kept = np.flatnonzero(~is_own & ~(chosen.opening[:, 0] > batch.dates.note[note[value]]))
    value, chosen = value[kept], chosen.at(kept)
    return DatePairs(
        batch,
        Spans(token[value], token[value]),
        Spans(chosen.first, chosen.last),
        sort=chosen.opening[:, 0] == chosen.closing[:, 1],
        other_names=token,
        other_items=anchors.first,
        reading=reading,
        value=value,
        anchors=chosen,
    )


def _in_lines(line: Array, ascending: Array, at: Array) -> tuple[Array, Array]:
    """Of the ascending tokens in the line of each token: how many stand before it, and how many in all."""
    first, stop = (line[ascending].searchsorted(line[at], side) for side in ("left", "right"))
    return ascending.searchsorted(at) - first, stop - first


def _columns(pairs: DatePairs, window: int) -> Iterator[AnyBlock]:
    """Whether the date heads the value's column: by their ranks, their cells and their places in the line."""
    batch, lines, token, date = pairs.batch, lines_of(pairs.batch), pairs.name.last, pairs.item.first
    value_rank, values = _in_lines(lines.line, pairs.other_names, token)
    date_rank, dates = _in_lines(lines.line, pairs.other_items, date)
    place = join(pairs.follows, pairs.apart(lines.line, 1), pairs.apart(batch.paragraph, 1))
    is_last_row = pairs.other_items.searchsorted(lines.first[lines.line[token]]) == (
        pairs.other_items.searchsorted(lines.last[lines.line[date]], "right")
    )
    row = join(place, is_last_row, dates > 1)
    cells_after = [lines.cell[lines.last[lines.line[at]]] - lines.cell[at] for at in (token, date)]
    offset = lines.offset(token) - lines.offset(date)
    is_nearest = np.zeros(len(pairs), dtype=bool)
    is_nearest[likeliest_of_each(pairs.value << 32 | lines.line[date], -np.abs(offset), -np.inf)] = True
    age = day_bucket(pairs.anchors.opening[:, 0] - batch.dates.note[batch.tokens.note[token]])
    name = pairs.reading.values.name[pairs.value]
    next_date = take(pairs.other_items, pairs.other_items.searchsorted(token))
    last_value = take(pairs.other_names, pairs.other_names.searchsorted(date) - 1, -99)
    is_inside = (name < date) & (date < token)
    yield Block(
        [
            ("ranks", join(row, value_rank == date_rank, values == dates)),
            ("ranks+nearest", join(row, value_rank == date_rank, values == dates, is_nearest)),
            (
                "cells from the end",
                join(row, cells_after[0] == cells_after[1], cells_after[0] > 0, values == dates),
            ),
            ("cells", join(row, np.clip(lines.cell[token] - lines.cell[date], -2, 2), is_nearest)),
            ("offset", join(row, is_nearest, bucket(np.abs(offset)) // 2)),
            ("age", join(place, age, pairs.apart(batch.sentence, 1))),
            ("age+items", join(age, pairs.items_between, pairs.apart(batch.sections.start, 1))),
            ("after its name", join(is_inside, pairs.reach)),
            (
                "nth value",
                join(pairs.reach, _rank_in_name(pairs.reading)[pairs.value], pairs.apart(batch.sentence, 1)),
            ),
            ("own date", join(pairs.reach, bucket(next_date - token) // 3, pairs.right - pairs.left < 5)),
            ("date of another", join(pairs.reach, bucket(date - last_value) // 3)),
        ]
    )


def _rank_in_name(reading: Reading) -> Array:
    """Whether each value is its name's only, first, last or a middle one."""
    opens = run_starts(reading.values.name)
    return opens + 2 * shift(opens, 1, True)


DATE_FEATURES = Features[DatePairs](
    {"position": position_features, "wording": wording_features, "columns": _columns}
)


@dataclass(repr=False)
class Undated:
    """One entry a value."""

    reading: Reading
    anchored: Array
    """The earliest and the latest day by its likeliest date, as two rows. NaN with none."""
    probability: Array

    def __len__(self) -> int:
        return len(self.probability)

    @cached_property
    def offers(self) -> Array:
        """For each of `DAY_TASKS`, days as in `anchored`."""
        event = self.reading.measured
        return np.array([self.anchored, [self.reading.today[event]] * 2, [self.reading.admission[event]] * 2])


def choose_dates(pairs: DatePairs, model: Model) -> Undated:
    scorer, count = model.scorer("value_date"), len(pairs.reading.values)
    probability = scorer.chance("value_date", scorer(DATE_FEATURES, pairs, len(pairs))["value_date"])
    chosen = np.full(count, -1)
    best = likeliest_of_each(pairs.value, probability, 0)
    chosen[pairs.value[best]] = best
    days = [take(side, chosen, np.nan) for side in (pairs.anchors.opening[:, 0], pairs.anchors.closing[:, 1])]
    return Undated(pairs.reading, np.array(days), take(probability, chosen))


def _setting(source: Undated, window: int) -> Iterator[AnyBlock]:
    reading, (anchored, (today, _), (admission, _)) = source.reading, source.offers
    batch, events, event, values = reading.batch, reading.events, reading.measured, reading.values
    is_day = anchored[0] == anchored[1]
    fits = join(
        is_day, anchored[0] == today, anchored[0] == admission, today == admission, np.isnan(admission)
    )
    kinds = np.column_stack([anchored[0] == today, is_day & (anchored[0] < today), ~is_day])
    yield DenseBlock("date odds", log_odds(source.probability)[:, None] * kinds.astype(np.float32))
    sure, section, note = grade(source.probability), batch.section[values.name], reading.note[event]
    stay, named = stay_phase(batch)[note], note_type(batch)[note]
    placed, rank = join(events.doc_time_rel, events.time_bin)[event], _rank_in_name(reading)
    link = reading.linked_time[0][event]
    yield Block(
        [
            ("sure+fits", join(sure, fits)),
            ("placed+stay", join(placed, stay, sure > 1)),
            ("placed+section", join(placed, section)),
            ("section+stay", join(section, stay, sure > 1)),
            ("section+setting", join(section, reading.setting[event])),
            ("type+stay+tense", join(named, stay, clauses_of(batch).tense[values.name])),
            ("type+section", join(named, section)),
            ("concept", reading.concept[event]),
            ("concept+stay", join(reading.concept[event], stay > 1)),
            ("rank", join(rank, sure > 1, stay > 1)),
            ("link", join(take(reading.distance(batch.dates.note), link), sure > 1)),
        ]
    )


def _words(source: Undated, window: int) -> Iterator[AnyBlock]:
    reading, batch, values = source.reading, source.reading.batch, source.reading.values
    token, name, tokens, lines = values.token, values.name, batch.tokens, lines_of(batch)
    form, rank = batch.of_tokens("form"), _rank_in_name(reading)
    stay = stay_phase(batch)[tokens.note[token]] > 1
    cue = last_at_or_before(tokens.among(_TIME_WORDS))[token]
    cue = np.where(batch.paragraph[cue] == batch.paragraph[token], cue, -1)
    label = label_before(batch, name)
    yield Block(
        [
            ("before", join(form[token - 1], rank)),
            ("two before", join(form[token - 1], form[token - 2])),
            ("after", join(form[token + 1], rank)),
            ("second after", form[token + 2]),
            ("third after", form[token + 3]),
            ("before name", form[name - 1]),
            ("after name", form[name + 1]),
            (
                "time word",
                join(form[cue], np.minimum(batch.sentence[token] - batch.sentence[cue], 2) * (cue >= 0)),
            ),
            ("time word+stay", join(form[cue], stay, token - cue <= 3)),
            ("label", join(form[label - 1] * (label >= 0), stay)),
            ("heading", join(clauses_of(batch).heading[name], stay)),
            ("opening", join(form[batch.sentence_first[name]], stay)),
            ("verb", form[clauses_of(batch).verb_before[token]]),
        ]
    )
    before = bag(
        np.maximum(token - 12, batch.sentence_first[token]), token, tokens.type, len(tokens.types), 1.5
    )
    yield Block([("words before", batch.of_types("form"))], (before,))
    yield sentence_words(batch, "own sentence", batch.sentence[token], weight=1.5)
    yield sentence_words(batch, "last sentence", batch.sentence[token] - 1, weight=0.7)
    yield line_words(batch, "title word", lines.title[lines.line[token]], 1.5)
    yield line_words(batch, "paragraph word", lines.paragraph_opening[lines.line[token]], 1.0)


DAY_FEATURES = Features[Undated]({"setting": _setting, "words": _words})


def date_values(reading: Reading, model: Model) -> Days:
    """The earliest and the latest day of each, as two rows. An unknown day is any up to the note's."""
    source, scorer = choose_dates(pair_with_dates(reading), model), model.scorer(*DAY_TASKS)
    scores = scorer(DAY_FEATURES, source, len(source))
    probability = np.array([scorer.chance(task, scores[task]) for task in DAY_TASKS])
    probability *= ~np.isnan(source.offers[:, 0])
    earliest, latest = source.offers[probability.argmax(axis=0), :, np.arange(len(source))].T
    is_known = probability.max(axis=0) >= _NEEDED
    today = reading.today[reading.measured]
    return np.array(
        [np.where(is_known, earliest, np.nan), np.fmin(np.where(is_known, latest, np.nan), today)]
    )
