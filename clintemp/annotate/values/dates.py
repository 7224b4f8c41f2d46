"""The dates in a note that may be a value's: those near it, over its column, and at the note's top."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context.attachment import (
    Attachments,
    likeliest_of_each,
    position_features,
    wording_features,
)
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.notes import note_type
from clintemp.annotate.facts.anchors import Anchors, find_anchors
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.mentions import Spans
from clintemp.core.arrays import Array, last_at_or_before, ranges, run_starts, shift, take
from clintemp.core.hashing import join
from clintemp.core.labels import DateBasis
from clintemp.models.blocks import (
    AnyBlock,
    Block,
    Features,
    bucket,
    day_bucket,
)

_DATES_BEFORE, _DATES_AFTER, _FIRST_DATES = 7, 2, 2
_RUN_GAP = 3
"""In tokens: room for a bar or an hour between two columns' dates."""
_TIME_WORDS = (
    "today now currently current admission arrival presentation initial initially triage discharge yesterday "
    "baseline b/l previous previously prior last recent from peak peaked nadir repeat home outside ago history "
    "ed er emergency admitted scene vitals vs exam examination labs laboratory preoperative postoperative birth"
)


@dataclass(repr=False)
class DatePairs(Attachments):
    """A name is a value's token, and an item a date."""

    reading: Reading
    value: Array
    anchors: Anchors
    rank: Array
    run_length: Array
    """Of the date among those that stand side by side with it, as over a table's columns."""


def _place_in(ascending: Array) -> tuple[Array, Array]:
    """Each one's rank among its equals, and their number."""
    first = ascending.searchsorted(ascending)
    return np.arange(len(ascending)) - first, ascending.searchsorted(ascending, "right") - first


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
    opening = anchors.first.searchsorted(batch.note_bounds[note])
    far_value, far_anchor = ranges(opening, np.minimum(opening + _FIRST_DATES, following - _DATES_BEFORE))
    value, anchor = np.append(value, far_value), np.append(anchor, far_anchor)
    chosen = anchors.at(anchor)
    run = np.cumsum(anchors.first - shift(anchors.last, -1, -99) > _RUN_GAP)
    rank, count = _place_in(run)
    is_own = (chosen.first <= token[value]) & (token[value] <= chosen.last)
    kept = np.flatnonzero(~is_own & ~(chosen.opening[:, 0] > batch.dates.note[note[value]]))
    value, anchor, chosen = value[kept], anchor[kept], chosen.at(kept)
    return DatePairs(
        batch,
        Spans(token[value], token[value]),
        Spans(chosen.first, chosen.last),
        sort=(chosen.opening[:, 0] == chosen.closing[:, 1]) + 2 * (count[anchor] > 1),
        other_names=token,
        other_items=anchors.first,
        reading=reading,
        value=value,
        anchors=chosen,
        rank=rank[anchor],
        run_length=count[anchor],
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
    by_name = np.argsort(pairs.reading.values.name, kind="stable")
    own_rank, own_count = np.empty((2, len(by_name)), dtype=np.int64)
    own_rank[by_name], own_count[by_name] = _place_in(pairs.reading.values.name[by_name])
    in_step = join(
        own_rank[pairs.value] == pairs.rank, own_count[pairs.value] == pairs.run_length, pairs.run_length > 1
    )
    is_last_run = pairs.items_between == np.minimum(pairs.run_length - 1 - pairs.rank, 3)
    yield Block(
        [
            ("in step", join(in_step, is_last_run, place)),
            ("in step+count", join(in_step, is_last_run, own_count[pairs.value] > 1, pairs.follows)),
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
                join(pairs.reach, rank_in_name(pairs.reading)[pairs.value], pairs.apart(batch.sentence, 1)),
            ),
            (
                "own date",
                join(
                    pairs.reach,
                    (next_date - token > 0) & (next_date - token < 5),
                    pairs.right - pairs.left < 5,
                ),
            ),
            ("date of another", join(pairs.reach, date - last_value < 5)),
        ]
    )


def rank_in_name(reading: Reading) -> Array:
    """Whether each value is its name's only, first, last or a middle one."""
    opens = run_starts(reading.values.name)
    return opens + 2 * shift(opens, 1, True)


def time_word_before(batch: Batch, at: Array) -> Array:
    """The last word such as "today" or "admission" in each token's paragraph; -1 with none."""
    cue = last_at_or_before(batch.tokens.among(_TIME_WORDS))[at]
    return np.where(batch.paragraph[cue] == batch.paragraph[at], cue, -1)


def _story(pairs: DatePairs, window: int) -> Iterator[AnyBlock]:
    """What the date is the date of, against the words that say when the value was."""
    batch, reading, token, date = pairs.batch, pairs.reading, pairs.name.last, pairs.item.first
    form, cue, note = batch.of_tokens("form"), time_word_before(batch, token), batch.tokens.note[token]
    said, lead, phase = (
        form[cue],
        form[date - 1 - batch.tokens.among(": on")[date - 1]],
        reading.phase_before(date),
    )
    day = pairs.anchors.opening[:, 0]
    role = join(day == batch.dates.note[note], day == batch.dates.admission[note])
    is_far = pairs.apart(batch.paragraph, 1)
    yield Block(
        [
            ("time word+lead", join(said, lead)),
            ("time word+phase", join(said, phase.phase, is_far)),
            ("time word+role", join(said, role)),
            ("time word between", join(said * (cue > date), pairs.follows, is_far)),
            ("lead+place", join(lead, is_far, pairs.items_between > 0)),
            ("lead+type", join(lead, note_type(batch)[note])),
            ("sections+role", join(batch.section[token], batch.section[date], role)),
            (
                "tenses",
                join(*(clauses_of(batch).tense[at] for at in (token, date)), is_far, pairs.items_between > 0),
            ),
        ]
    )


DATE_FEATURES = Features[DatePairs](
    {"position": position_features, "wording": wording_features, "columns": _columns, "story": _story}
)
