"""The day on which each value was measured: a date in the note, the note's own, or the admission's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.annotate.context.attachment import (
    likeliest_of_each,
)
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.notes import note_type, stay_phase
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.features import label_before, line_words
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.spans.features import sentence_words
from clintemp.annotate.values.dates import (
    DATE_FEATURES,
    DatePairs,
    pair_with_dates,
    rank_in_name,
    time_word_before,
)
from clintemp.annotate.values.runs import settle_runs
from clintemp.core.arrays import Array, Days, run_starts, shift, take
from clintemp.core.hashing import join
from clintemp.models.blocks import (
    AnyBlock,
    Block,
    DenseBlock,
    Features,
    bag,
    bucket,
    grade,
    log_odds,
)
from clintemp.models.model import Model

DAY_TASKS = ("measured_at_anchor", "measured_today", "measured_on_admission")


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
    placed, rank = join(events.doc_time_rel, events.time_bin)[event], rank_in_name(reading)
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
    form, rank = batch.of_tokens("form"), rank_in_name(reading)
    stay = stay_phase(batch)[tokens.note[token]] > 1
    cue = time_word_before(batch, token)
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


def _since_last(source: Undated, window: int) -> Iterator[AnyBlock]:
    """What stands between the value and the one before it in its note."""
    reading, batch, values = source.reading, source.reading.batch, source.reading.values
    token, tokens, lines, form = values.token, batch.tokens, lines_of(batch), batch.of_tokens("form")
    is_first = run_starts(tokens.note[token])
    last = np.where(is_first, token, shift(token, -1))
    sentences, rows, paragraphs = (
        np.minimum(unit[token] - unit[last], 2) for unit in (batch.sentence, lines.line, batch.paragraph)
    )
    dates, verbs = reading.times.first, clauses_of(batch).finite_count
    dated = np.minimum(dates.searchsorted(token) - dates.searchsorted(last), 2)
    same_name = ~run_starts(values.name)
    cue = time_word_before(batch, token)
    is_alike = [
        ~run_starts(column) & ~is_first for column in (source.anchored[0], clauses_of(batch).tense[token])
    ]
    is_trailed = take(dates, dates.searchsorted(token), -99) - token
    yield Block(
        [
            ("apart", join(is_first, sentences, rows, paragraphs, same_name)),
            (
                "apart+dated",
                join(
                    is_first,
                    sentences,
                    dated,
                    same_name,
                    ~shift(run_starts(values.name), -1, True) & ~is_first,
                ),
            ),
            ("distance", join(is_first, bucket(token - last), dated > 0, same_name)),
            ("time word since", join(form[cue] * (cue > last), sentences > 0)),
            (
                "same date",
                join(
                    is_first,
                    is_alike[0],
                    grade(source.probability, 3),
                    shift(grade(source.probability, 3), -1) * ~is_first,
                ),
            ),
            ("same tense", join(is_first, is_alike[1], sentences, np.minimum(verbs[token] - verbs[last], 2))),
            ("date follows", join(is_first, (is_trailed > 0) & (is_trailed < 5), dated)),
            ("joint", join(same_name, form[token - 1])),
            ("sections", join(batch.section[last] * ~is_first, batch.section[token])),
        ]
    )
    words = bag(np.maximum(last + 1, token - 15), token * ~is_first, tokens.type, len(tokens.types), 1.0)
    yield Block([("words since", batch.of_types("form"))], (words,))


DAY_FEATURES = Features[Undated]({"setting": _setting, "words": _words, "since_last": _since_last})


def date_values(reading: Reading, model: Model) -> Days:
    """The earliest and the latest day of each, as two rows. An unknown day is any up to the note's."""
    source, scorer = choose_dates(pair_with_dates(reading), model), model.scorer(*DAY_TASKS, "same_day")
    scores = scorer(DAY_FEATURES, source, len(source))
    probability = np.array([scorer.chance(task, scores[task]) for task in DAY_TASKS])
    stays = scorer.chance("same_day", scores["same_day"]) * ~run_starts(reading.note[reading.measured])
    earliest, latest = settle_runs(source.offers, probability, stays)
    return np.array([earliest, np.fmin(latest, reading.today[reading.measured])])
