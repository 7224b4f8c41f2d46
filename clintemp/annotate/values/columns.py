"""From a batch's values to the columns of `measurements`."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.facts.identity import hash_spans
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.values.staging import STAGED
from clintemp.annotate.values.written import Written
from clintemp.core.arrays import Array, Days, first_at_or_after, shift
from clintemp.core.labels import Experiencer, Flag, Modality
from clintemp.core.tables import date_column
from clintemp.vocabulary.quantities import Scale, leading_unit, plausible_scales, scales_of, unit_words

_ALSO_WORDS = frozenset({"in", "m", "s", "L", "g", "units", "°F", "°C", "h", "min", "mm", "degrees"})
"""Units whose short spellings are as often a word, a flag or the next name."""
_TWO_NUMBERS = re.compile("pressure|acuity|gradient|ratio")
_AROUND_VALUE, _SHORTEST_CONTEXT = 16, 10
"""Tokens."""


def is_the_patients(reading: Reading) -> Array:
    """The models of values learn this with the rest. A stage is found by its form, so its mention decides."""
    events, event = reading.events, reading.measured
    is_actual = np.isin(events.modality, (Modality.ACTUAL, Modality.HEDGED))
    is_learned = np.array([concept is None for concept in reading.values.concept], dtype=bool)
    # Another disease's stage is part of its name.
    is_cancers = pc.is_in(reading.subjects["concept"], pa.array(STAGED)).to_numpy(zero_copy_only=False)
    return (events.experiencer == Experiencer.PATIENT)[event] & (is_learned | (is_cancers & is_actual[event]))


def measurement_columns(reading: Reading, days: Days) -> dict[str, Any]:
    """All but the ids."""
    batch, values, described = reading.batch, reading.values, reading.subjects
    texts = [batch.tokens.texts[note] for note in batch.tokens.note[values.token].tolist()]
    concepts, codes = described["concept"].to_pylist(), described["loinc"].to_pylist()
    rows = list(map(_row, texts, values.written, concepts, codes, _units_in_row(reading).tolist()))
    earliest, latest = map(date_column, days)
    return {
        **{name: [row[name] for row in rows] for name in (rows[0] if rows else ())},
        **{name: described[name] for name in ("concept", "broader")},
        **dict.fromkeys(("earliest", "stated_earliest"), earliest),
        **dict.fromkeys(("latest", "stated_latest"), latest),
        "is_copy": np.zeros(len(values), dtype=bool),
        "context_hash": _context_hashes(reading),
        "confidence": np.round(values.confidence, 3),
    }


def _context_hashes(reading: Reading) -> pa.Array:
    """Of the value's sentence. One row of a table can be the same at two visits, so it takes in its neighbours."""
    batch, token, lines = reading.batch, reading.values.token, lines_of(reading.batch)
    is_row = lines.cell[lines.last[lines.line[token]]] > 0
    opens, stops = (batch.paragraph.searchsorted(batch.paragraph[token], side) for side in ("left", "right"))
    first = np.maximum(token - _AROUND_VALUE, np.where(is_row, opens, batch.sentence_first[token]))
    stop = np.minimum(token + _AROUND_VALUE, np.where(is_row, stops, batch.sentence_last[token] + 1))
    hashes = hash_spans(batch, first, stop, _SHORTEST_CONTEXT)
    return pa.array(hashes, pa.int32(), mask=hashes == 0)


def _units_in_row(reading: Reading) -> Array:
    """Where a unit may start between each value's name and the next name or the line's end; -1 with none."""
    batch, values, lines = reading.batch, reading.values, lines_of(reading.batch)
    unit = first_at_or_after(batch.tokens.among(unit_words()))[values.name + 1]
    names = np.append(np.unique(values.name), len(batch.tokens))
    line_end = np.minimum(lines.last[lines.line[values.token]], batch.sentence_last[values.token])
    is_near = (unit < names[names.searchsorted(values.name, "right")]) & (unit <= line_end)
    # In "80 kg, from 180", nothing says that the second is in kg; a row's unit stands by no value, or by the last.
    is_near &= ~(
        (unit < values.token) & shift(np.isin(batch.position, values.token), -1).take(unit, mode="clip")
    )
    return np.where(is_near, batch.tokens.start.take(unit, mode="clip"), -1)


def _row(text: str, value: Written, concept: str, loinc: str | None, row_unit: int) -> dict[str, Any]:
    scales = {scale.unit: scale for scale in reversed(scales_of(concept))}
    if (
        scales
        and "/" in text[value.start : value.end]
        and not _TWO_NUMBERS.search(concept)
        and value.second_number
    ):
        # The 30 of "MMSE 23/30" is the scale's top.
        value = value._replace(end=text.index("/", value.start), second_number=None)
    unit, flag = value.unit, value.flag
    if unit not in scales and unit in _ALSO_WORDS and (scales or unit not in ("mm", "degrees")):
        unit = None
    if unit == "L" and flag == Flag.LOW:
        flag = None
    if unit is None and row_unit >= 0 and (found := leading_unit(text, row_unit)[0]) in scales:
        unit = found
    scale = _scale(concept, value.number, unit, scales)
    if scale and scale.loinc:
        loinc = scale.loinc
    elif scales and not (scale and scale.factor == 1) and len({one.loinc for one in scales.values()}) > 1:
        # LOINC has one code for a mass and another for moles.
        loinc = None
    return {
        "start_char": value.start,
        "end_char": value.end,
        "text": text[value.start : value.end],
        "number": value.number,
        "second_number": value.second_number,
        "comparator": value.comparator,
        "unit": unit,
        "flag": None if flag is None else Flag.names()[flag],
        "loinc": loinc,
        "standard_number": scale.to_standard(value.number) if scale and value.number is not None else None,
        "standard_unit": scales_of(concept)[0].unit if scale else None,
    }


def _scale(
    concept: str, number: float | None, unit: str | None, scales: dict[str | None, Scale]
) -> Scale | None:
    """With no unit, the one that the number is plausible in, unless another would make it a different amount."""
    if number is None:
        return None
    if unit:
        # "Hemoglobin 10.4 g/L" is a slip.
        scale = scales.get(unit)
        return scale if scale and scale.low <= number <= scale.high else None
    plausible = plausible_scales(concept, number)
    return plausible[0] if len({scale.to_standard(number) for scale in plausible}) == 1 else None
