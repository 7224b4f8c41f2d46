"""Each drug's dose, route and frequency."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa

from clintemp.annotate.context.attachment import (
    Attachments,
    likeliest_of_each,
    position_features,
    wording_features,
)
from clintemp.annotate.drugs.sig_words import AS_NEEDED, sig_words_of
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.mentions import Spans
from clintemp.core.arrays import Array, last_at_or_before, place_in_run, ranges, run_starts, shift, take
from clintemp.core.hashing import code, join
from clintemp.core.labels import TimeClass
from clintemp.core.tables import date_column
from clintemp.models.blocks import AnyBlock, Block, Features
from clintemp.models.model import Model
from clintemp.text.words import Shape
from clintemp.vocabulary.quantities import leading_unit

_TOKENS_AHEAD, _TOKENS_BACK, _SENTENCES_AHEAD = 36, 9, 2
_NEEDED = 0.45
_AMOUNT = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d*[.,]?\d+)"
_DOSE = re.compile(rf"{_AMOUNT}(?:(?: ?mc?g)?[-/]{_AMOUNT}(?![\d.,]* ?(?:m[lL]|ML|h|H|act))){{0,2}}")
_MASS_UNITS = "mg mcg g gm gram grams milligrams micrograms unit units u iu meq mmol"
_STRENGTH_WORDS = "tablet tablets tab tabs capsule capsules cap caps puff puffs take give inject half"


class Field(IntEnum):
    DOSE, ROUTE, FREQUENCY, AS_NEEDED, LENGTH, UNTIL = range(6)


@dataclass(repr=False)
class SigPairs(Attachments):
    """`sort` is a `Field`."""

    reading: Reading
    drug: Array
    """The event."""
    meaning: Array
    """A route's or frequency's; the days of a length, or the day of a date; and "" for a number."""


def _planned_times(reading: Reading) -> tuple[Array, Array, Array, Array]:
    """The lengths, and the days still to come: their first and last tokens, field and meaning."""
    times, values = reading.times, reading.times.values
    is_length = (times.time_class == TimeClass.DURATION) & (values.max_days <= 1.5 * values.min_days + 1)
    today = reading.batch.dates.note[reading.batch.tokens.note[times.first]]
    at = np.flatnonzero(is_length | ((values.earliest == values.latest) & (values.earliest > today)))
    days = np.where(is_length, np.round((values.min_days + values.max_days) / 2), values.latest)
    return times.first[at], times.last[at], np.where(is_length, Field.LENGTH, Field.UNTIL)[at], days[at]


def pair_with_sigs(reading: Reading, drugs: Array) -> SigPairs:
    """`drugs` are events, ascending."""
    batch, events, words = reading.batch, reading.events, sig_words_of(reading.batch)
    is_amount = batch.tokens.shape == Shape.NUMBER
    is_amount[ranges(words.first, words.last + 1)[1]] = False
    numbers = np.flatnonzero(is_amount)
    meaning = np.array([""] * len(numbers) + words.meaning, dtype=object)
    sort = np.append(
        np.full(len(numbers), Field.DOSE), np.where(words.is_route, Field.ROUTE, Field.FREQUENCY)
    )
    sort[meaning == AS_NEEDED] = Field.AS_NEEDED
    first, last = np.append(numbers, words.first), np.append(numbers, words.last)
    first, last, sort, meaning = map(np.append, (first, last, sort, meaning), _planned_times(reading))
    order = np.argsort(first, kind="stable")

    head = events.last[drugs]
    end = batch.sentence_bounds.take(batch.sentence[head] + 1 + _SENTENCES_AHEAD, mode="clip")
    # "Toprol XL (metoprolol) 50 mg" and "aspirin and Plavix daily" reach past another drug, but none past three.
    end = np.minimum(np.minimum(end, head + _TOKENS_AHEAD), shift(head, 3, len(batch.tokens)))
    start = np.maximum(head - _TOKENS_BACK, batch.sentence_first[head])
    owner, item = ranges(first[order].searchsorted(start), first[order].searchsorted(end))
    item, drug = order[item], drugs[owner]
    kept = (first[item] != head[owner]) & (batch.tokens.note[first[item]] == reading.note[drug])
    item, drug = item[kept], drug[kept]
    return SigPairs(
        batch,
        Spans(events.first[drug], events.last[drug]),
        Spans(first[item], last[item]),
        sort=sort[item],
        other_names=head,
        other_items=first[order],
        reading=reading,
        drug=drug,
        meaning=meaning[item],
    )


def _sig(pairs: SigPairs, window: int) -> Iterator[AnyBlock]:
    """The item among the drug's other items of its field: a strength is often followed by the dose."""
    batch, reading, item, side = pairs.batch, pairs.reading, pairs.item, pairs.side
    tokens, form, lines = batch.tokens, batch.of_tokens("form"), lines_of(batch)
    has_unit = tokens.among(_MASS_UNITS)[item.last + 1] & (pairs.sort == Field.DOSE)
    drugs = reading.events.last.searchsorted(pairs.other_names)
    nearest = take(drugs, pairs.other_names.searchsorted(item.first) - 1, -1)
    is_own = (reading.concept[nearest] == reading.concept[pairs.drug]) & (nearest >= 0)
    is_own &= reading.note[nearest] == reading.note[pairs.drug]

    order = np.lexsort((item.first, is_own, has_unit, pairs.sort, pairs.drug))
    opens = run_starts(join(pairs.drug, pairs.sort, has_unit, is_own)[order])
    rank, following = np.empty_like(order), np.empty_like(order)
    rank[order] = np.minimum(place_in_run(opens), 2)
    following[order] = np.where(shift(opens, 1, True), -1, shift(item.first[order], 1))
    place = join(side, has_unit, is_own, rank, following >= 0)
    meaning = np.array([code(str(one)) for one in pairs.meaning], dtype=np.uint32)
    counted = last_at_or_before(tokens.among(_STRENGTH_WORDS))[item.first]
    yield Block(
        [
            ("place", place),
            ("place+lines", join(place, pairs.apart(lines.line, 2), pairs.apart(batch.sentence, 2))),
            ("place+before", join(place, form[item.first - 1])),
            ("place+after", join(place, form[item.last + 1], form[item.last + 2])),
            ("before the next", join(side, has_unit, form[following - 1] * (following >= 0))),
            ("after the next", join(side, has_unit, form[following + 2] * (following >= 0))),
            ("own", join(side, is_own, pairs.names_between)),
            ("own+after name", join(side, is_own, form[pairs.name.last + 1])),
            ("meaning", join(meaning, side, rank)),
            ("counted", join(place, form[counted] * (counted > pairs.name.last))),
            ("phase", join(place, reading.phase_before(item.first).phase)),
            ("listed", join(side, reading.names.is_drug[pairs.drug], has_unit)),
            ("pattern", join(side, batch.of_tokens("pattern")[item.first], has_unit)),
        ]
    )


SIG_FEATURES = Features[SigPairs]({"position": position_features, "wording": wording_features, "sig": _sig})


def read_dose(pairs: SigPairs, at: int) -> tuple[str, str | None]:
    """The amount as written, and its unit."""
    tokens, token = pairs.batch.tokens, pairs.item.first[at]
    text, start = tokens.texts[tokens.note[token]], int(tokens.start[token])
    start -= text[start - 1 : start] == "." and not text[start - 2 : start - 1].isalnum()
    match = _DOSE.match(text, start)
    end = match.end() if match else int(tokens.end[token])
    return text[start:end], leading_unit(text, end + (text[end : end + 1] == "-"))[0]


def read_sigs(reading: Reading, drugs: Array, model: Model) -> dict[str, Any]:
    """Columns of the events table."""
    pairs, scorer = pair_with_sigs(reading, drugs), model.scorer("sig")
    probability = scorer.chance("sig", scorer(SIG_FEATURES, pairs, len(pairs))["sig"])
    names = ("dose", "dose_unit", "route", "frequency")
    dose, unit, route, frequency = columns = np.full((len(names), len(reading.events)), None, dtype=object)
    days: dict[int, Array] = {
        field: np.full(len(reading.events), np.nan) for field in (Field.LENGTH, Field.UNTIL)
    }
    for at in likeliest_of_each(pairs.drug * len(Field) + pairs.sort, probability, _NEEDED).tolist():
        drug, field, meaning = pairs.drug[at], int(pairs.sort[at]), pairs.meaning[at]
        if field == Field.DOSE:
            dose[drug], unit[drug] = read_dose(pairs, at)
        elif field in days:
            days[field][drug] = meaning
        elif field == Field.ROUTE:
            route[drug] = meaning
        else:
            frequency[drug] = f"{frequency[drug]} {meaning}" if frequency[drug] else meaning
    return dict(zip(names, columns, strict=True)) | {
        "course_days": pa.array(days[Field.LENGTH], from_pandas=True).cast(pa.int32()),
        "planned_end": date_column(days[Field.UNTIL]),
    }
