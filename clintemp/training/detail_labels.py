"""What a chart's marks say of values and of drugs, as each model's answers."""

import numpy as np

from clintemp.annotate.drugs.reasons import ReasonPairs
from clintemp.annotate.drugs.sig import Field, SigPairs, read_dose
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.values.dates import DatePairs
from clintemp.annotate.values.days import DAY_TASKS, Undated
from clintemp.annotate.values.find import read_candidates
from clintemp.annotate.values.pairs import ValuePairs
from clintemp.core.arrays import Array, Days, run_starts, shift
from clintemp.core.labels import Specimen, Standing
from clintemp.labelled.details import marked_values, plain_value, sig_of
from clintemp.labelled.gold import UNLABELLED
from clintemp.labelled.judging import Marked, Truth
from clintemp.training.chart_labels import Heads

_SPECIMENS = {
    Specimen.URINE: ("urine_", "urinary_"),
    Specimen.SPINAL_FLUID: ("csf_",),
    Specimen.BODY_FLUID: ("synovial_", "pleural_", "ascit", "peritoneal_", "pericardial_fluid", "fluid_"),
}


def value_labels(pairs: ValuePairs, measured: Heads) -> dict[str, Array]:
    """A mark gives its values but not their places, so each is the nearest number that is written like it.

    Where the mark's head is no candidate, its last word that is one stands for it. The others are left out.
    """
    is_value, specimen = np.zeros(len(pairs), dtype=np.int64), np.full(len(pairs), UNLABELLED)
    order = np.lexsort((np.abs(pairs.item.first - pairs.name.last), ~pairs.follows, pairs.name.last))
    names, tokens, taken = pairs.name.last[order], pairs.batch.tokens, set()
    for mark, first, last, head in zip(*measured, strict=True):
        inside = order[names.searchsorted(first) : names.searchsorted(last, "right")]
        words, text = pairs.name.last[inside], tokens.texts[tokens.note[head]]
        at = inside[words == (head if head in words else words.max(initial=0))]
        written = [plain_value(text[one.start : one.end]) for one in read_candidates(pairs, at)]
        places = list(zip(pairs.item.first[at].tolist(), pairs.part[at].tolist(), strict=True))
        for value, _ in marked_values(mark.details):
            for pair, one, place in zip(at.tolist(), written, places, strict=True):
                if one == value and place not in taken:
                    taken.add(place)
                    is_value[inside[pairs.item.first[inside] == place[0]]] = UNLABELLED
                    is_value[at[pairs.item.first[at] == place[0]]] = 0
                    is_value[pair], specimen[pair] = 1, _specimen(mark.details[0])
                    break
    return {"rough_value": is_value, "specimen": specimen}


def _specimen(name: str) -> Specimen:
    return next(
        (specimen for specimen, starts in _SPECIMENS.items() if name.startswith(starts)), Specimen.OTHER
    )


def marked_days(reading: Reading, marked: Marked) -> Days:
    """Each value's day: NaN where a reader can't tell it, and infinite where it is not a marked value."""
    tokens, values = reading.batch.tokens, reading.values
    days, left = np.full(len(values), np.inf), {}
    for at, (event, written) in enumerate(zip(reading.measured.tolist(), values.written, strict=True)):
        if marked.standing[event] == Standing.MEASUREMENT:
            if event not in left:
                left[event] = marked_values(marked.details[event].split())
            text = plain_value(tokens.texts[reading.note[event]][written.start : written.end])
            if match := next((one for one in left[event] if one[0] == text), None):
                left[event].remove(match)
                days[at] = match[1]
    return days


def date_labels(pairs: DatePairs, days: Days) -> Array:
    """A marked day has a date's if they are the same. An unknown one has the month or the year beside it."""
    day, first, last = days[pairs.value], pairs.anchors.opening[:, 0], pairs.anchors.closing[:, 1]
    is_beside = (pairs.apart(pairs.batch.sentence, 1) == 0) & (pairs.items_between == 0)
    is_vague = (first < last) & is_beside & (np.isnan(day) | ((first <= day) & (day <= last)))
    return np.where(np.isinf(day), UNLABELLED, ((first == day) & (last == day)) | is_vague)


def day_labels(source: Undated, days: Days) -> dict[str, Array]:
    labels = {}
    for task, (first, last) in zip(DAY_TASKS, source.offers, strict=True):
        is_vague = (first < last) & (source.probability >= 0.5) & ~(days < first) & ~(days > last)
        is_right = ((first == days) & (last == days)) | is_vague
        labels[task] = np.where(np.isinf(days) | np.isnan(first), UNLABELLED, is_right)
    last, note = shift(days, -1), source.reading.note[source.reading.measured]
    is_same = (days == last) | (np.isnan(days) & np.isnan(last))
    return labels | {
        "same_day": np.where(np.isinf(days) | np.isinf(last) | run_starts(note), UNLABELLED, is_same)
    }


def _course_labels(pairs: SigPairs, truth: Truth) -> Array:
    """A length or a coming day is the course's if the course ended so. One that goes on says nothing."""
    is_length, is_until = pairs.sort == Field.LENGTH, pairs.sort == Field.UNTIL
    days = np.where(is_length | is_until, pairs.meaning, np.nan).astype(np.float64)
    slack = np.where(is_length, 1 + days / 8, 1)
    least, most = np.where(
        is_length, [truth.end[0] - truth.start[1], truth.end[1] - truth.start[0]], truth.end
    )
    fits = (least - slack <= days) & (days <= most + slack)
    is_known = ~fits | (most - least <= np.maximum(3, slack))
    today = pairs.reading.today[pairs.drug]
    is_outlived = truth.is_ongoing & is_length & (today - truth.start[1] > days + slack)
    is_known = np.where(truth.is_ongoing, is_outlived | (pairs.names_between > 0), is_known)
    return np.where((is_length | is_until) & is_known, fits & ~truth.is_ongoing, UNLABELLED)


def sig_labels(pairs: SigPairs, marked: Marked, facts: Truth) -> Array:
    """Only the mentions of facts are marked. Where the right words stand twice, the nearer are the answer."""
    labels, answered = _course_labels(pairs, facts.at(marked.fact[pairs.drug])), set()
    labels[marked.fact[pairs.drug] < 0] = UNLABELLED
    is_taught = {field: any(field in details for details in marked.details) for field in ("route=", "freq=")}
    taught = [True, is_taught["route="], is_taught["freq="], is_taught["freq="], False, False]
    for at in np.lexsort((pairs.right - pairs.left, pairs.names_between)).tolist():
        drug, field = pairs.drug[at], pairs.sort[at]
        if marked.fact[drug] < 0 or not taught[field]:
            continue
        wanted = sig_of(marked.details[drug])[field]
        found = plain_value(read_dose(pairs, at)[0]) if wanted and field == Field.DOSE else pairs.meaning[at]
        if found != wanted:
            labels[at] = 0
        elif (drug, field) not in answered:
            labels[at] = 1
            answered.add((drug, field))
    return labels


def reason_labels(pairs: ReasonPairs, marked: Marked) -> dict[str, Array]:
    fact, is_drug = marked.fact[pairs.problem], marked.fact[pairs.drug] >= 0
    return {
        task: np.where(is_drug & (fact >= 0), getattr(marked, task)[pairs.drug] == fact, UNLABELLED)
        for task in ("indication", "stop_reason")
    }
