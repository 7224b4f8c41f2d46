"""Features for a second look at the likelier pairs of a name and a number, which weighs them against each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.values.pairs import ValuePairs
from clintemp.annotate.values.written import Written
from clintemp.core.arrays import Array, take
from clintemp.core.hashing import code, join
from clintemp.models.blocks import AnyBlock, Block, DenseBlock, Features, bucket, grade, log_odds
from clintemp.vocabulary.quantities import plausible_scales, scales_of, value_names

_NEAR_TOKENS = 12


@dataclass(repr=False)
class Shortlist:
    """One entry a pair that the first pass leaves in question, by number and part."""

    pairs: ValuePairs
    at: Array
    """Its position among `pairs`."""
    probability: Array
    written: list[Written]

    def __len__(self) -> int:
        return len(self.at)


def _best_of_others(group: Array, probability: Array) -> Array:
    _, group = np.unique(group, return_inverse=True)
    best, second = np.zeros((2, len(group)), dtype=probability.dtype)
    np.maximum.at(best, group, probability)
    is_best = probability == best[group]
    np.maximum.at(second, group, probability * ~is_best)
    return np.where(is_best, second[group], best[group])


def _rivals(shortlist: Shortlist, window: int) -> Iterator[AnyBlock]:
    pairs, at, probability = shortlist.pairs, shortlist.at, shortlist.probability
    batch, name, number = pairs.batch, pairs.name.last[at], pairs.item.first[at]
    form, line = batch.of_tokens("form"), lines_of(batch).line
    of_number = _best_of_others(number << 3 | pairs.part[at], probability)
    of_name = _best_of_others(name, probability)
    likely = np.unique(number[probability >= 0.5])
    before, after = (
        take(likely, place, -99)
        for place in (
            likely.searchsorted(np.minimum(name, number)) - 1,
            likely.searchsorted(number, "right") % (len(likely) + 1),
        )
    )
    has_before, has_after = np.abs(name - before) <= _NEAR_TOKENS, np.abs(after - number) <= _NEAR_TOKENS
    own = np.sort((name << 32 | number)[probability >= 0.5])
    last_own = take(own, own.searchsorted(name << 32 | number) - 1)
    follows_own = last_own >> 32 == name
    step = np.where(follows_own, bucket(number - (last_own & 0xFFFFFFFF)), 0)
    is_alike = follows_own & (form[last_own & 0xFFFFFFFF] == form[number])
    yield DenseBlock("rivals", log_odds(np.column_stack([probability, of_number, of_name])))
    sure, side = grade(np.sqrt(probability)), pairs.side[at]
    yield Block(
        [
            ("among values", join(has_before, has_after, grade(of_name, 2), grade(of_number, 2))),
            ("among values+next", join(has_before, has_after, number - name <= 2, side)),
            ("after its own", join(step, is_alike, line[name] == line[number])),
            ("after its own+before", join(follows_own, form[number - 1])),
            ("sure+rivals", join(sure, grade(of_name, 3), grade(of_number, 3))),
        ]
    )


def _fit(senses: list[str], value: Written) -> int:
    """0 where nothing is known of the name; else whether the number is plausible, and how the unit fits."""
    units = {scale.unit for sense in senses for scale in scales_of(sense)}
    if not units or value.number is None:
        return 0
    is_plausible = any(plausible_scales(sense, value.number) for sense in senses)
    return 1 + is_plausible + 2 * (0 if value.unit is None else 1 + (value.unit in units))


def _meaning(shortlist: Shortlist, window: int) -> Iterator[AnyBlock]:
    pairs, at, written = shortlist.pairs, shortlist.at, shortlist.written
    name = pairs.name.last[at]
    words, concepts = pairs.batch.tokens.text(name, name), pairs.concepts(at)
    senses = [
        [concept or "", *value_names().get(word.lower(), ())]
        for word, concept in zip(words, concepts, strict=True)
    ]
    fit = np.array(list(map(_fit, senses, written)))
    unit = np.array([code(value.unit or "") for value in written], dtype=np.uint32)
    marks = np.array(
        [
            (value.flag is not None, bool(value.comparator), value.second_number is not None)
            for value in written
        ]
    )
    yield Block(
        [
            ("fit", join(fit, pairs.sort[at])),
            ("fit+reach", join(fit, pairs.reach[at])),
            ("fit+sure", join(fit, grade(np.sqrt(shortlist.probability), 3))),
            ("unit", unit),
            ("unit+listed", join(unit, pairs.listed[at])),
            ("marks", join(*marks.T, pairs.items_between[at] > 0)),
        ]
    )


RIVAL_FEATURES = Features[Shortlist]({"rivals": _rivals, "meaning": _meaning})
