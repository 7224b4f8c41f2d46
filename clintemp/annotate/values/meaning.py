"""What each value is a value of, and its unit."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.batch import Batch
from clintemp.annotate.concepts.naming import Names
from clintemp.annotate.mentions import Events
from clintemp.annotate.values.find import Values
from clintemp.annotate.values.specimens import IN_ANY_FLUID
from clintemp.annotate.values.staging import SIZE, STAGE
from clintemp.annotate.values.wording import Wording, find_wordings, senses_of
from clintemp.annotate.values.written import Written
from clintemp.core.arrays import Array, first_at_or_after, last_at_or_before, run_starts, take
from clintemp.core.labels import Course, Kind, Specimen
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.quantities import plausible_scales, scales_of
from clintemp.vocabulary.vocabulary import Vocabulary

_SIZE_WORDS = re.compile(
    r"(?:.* )?(?:size|sized|measur\w+|diameter|dimensions?|largest|axis|cm|mm|mass|lesion|nodule|tumou?r)"
)
_TUMORS = re.compile(r"\b(?:cancer|tumor|neoplasm|mass|nodule|metastasis|\w*carcinoma)\b")
_LENGTHS = ("cm", "mm")
_SPECIMENS = {Specimen.URINE: "urine", Specimen.SPINAL_FLUID: "CSF", Specimen.BODY_FLUID: "body fluid"}
_NAMES_SPECIMEN = re.compile(r"urin|csf|spinal|fluid", re.IGNORECASE)
_OF_SPECIMEN = re.compile(r"(?:urine|CSF|blood|\w+ fluid) (?!urea|pressure)")
_BLOOD_COUNTS = re.compile(r"H ?(?:[&/]|and) ?H\b", re.IGNORECASE)
_BY_UNIT = {"pounds": "weight", "lbs": "weight", "lb": "weight", "kg": "weight", "c": "temperature"}
"""For a value that has no name but its unit."""
_NEAR_TOKENS = 8
_DISEASE_TOKENS = 60


class Subject(NamedTuple):
    """A concept's name, and its number if the vocabulary lists it."""

    name: str
    number: int = NO_CONCEPT


class _Disease(NamedTuple):
    name: str
    is_tumor: bool


def name_measured(
    batch: Batch, events: Events, names: Names, values: Values, vocabulary: Vocabulary
) -> tuple[Names, dict[str, pa.Array]]:
    """The events' names, mended where a value shows them to be tests; and the vocabulary's columns for each value."""
    event = events.last.searchsorted(values.name)
    # The model has seldom seen "cm" or "pT2N1" as an event.
    events.kind[event[names.concept[event] == NO_CONCEPT]] = Kind.TEST
    subjects = _subjects(batch, events, names, values, vocabulary)
    numbers = np.array([subject.number for subject in subjects], dtype=np.int64)
    described = vocabulary.describe(numbers, np.full(len(numbers), NO_CONCEPT))
    described["concept"] = pa.array([subject.name for subject in subjects], pa.string())
    return _rename(events, names, event, described), described


def _subjects(
    batch: Batch, events: Events, names: Names, values: Values, vocabulary: Vocabulary
) -> list[Subject]:
    event, tokens = events.last.searchsorted(values.name), batch.tokens
    concepts, diseases = (
        names.columns["concept"].take(event).to_pylist(),
        _diseases(batch, events, names, values),
    )
    wordings, subjects = find_wordings(batch, values, names.phrase.first[event]), []
    # The head of "CA 19-9" is no calcium.
    runs_on = (names.phrase.last > events.last)[event].tolist()
    for at, (written, wording) in enumerate(zip(values.written, wordings, strict=True)):
        text, word = tokens.texts[tokens.note[values.name[at]]], wording.words[wording.head]
        own = [concepts[at]] if runs_on[at] and scales_of(concepts[at]) else []
        name = (
            values.concept[at]
            or _blood_count(text, int(tokens.start[values.name[at]]), word, written)
            or _best_fitting(own + senses_of(wording, vocabulary), written)
            or _BY_UNIT.get(word, concepts[at])
        )
        if name in (STAGE, SIZE) or (written.unit in _LENGTHS and _SIZE_WORDS.fullmatch(name)):
            name = _of_disease(name, diseases[at])
        elif values.specimen[at] in _SPECIMENS and not _says_specimen(name, wording):
            name = _in_specimen(_SPECIMENS[values.specimen[at]], name, word, vocabulary)
        subjects.append(_listed_test(name, vocabulary) or Subject(name))
    return subjects


@lru_cache(maxsize=1 << 12)
def _listed_test(name: str, vocabulary: Vocabulary) -> Subject | None:
    number = vocabulary.concept_named(name)
    return Subject(vocabulary.name_of(number), number) if vocabulary.kind[number] == Kind.TEST else None


def _blood_count(text: str, start: int, word: str, written: Written) -> str | None:
    """Of "H&H 9.1/27", the number before the slash is the hemoglobin."""
    if word.upper() not in ("H", "HH") or not (
        len(word) == 2 or _BLOOD_COUNTS.search(text, max(0, start - 6), start + 8)
    ):
        return None
    return "hematocrit" if text.endswith(("/", "/ ", "and "), 0, written.start) else "hemoglobin"


def _best_fitting(senses: list[str], written: Written) -> str | None:
    """The first that has the value's unit, or else the first that its number is plausible for."""

    def fit(sense: str) -> tuple[bool, bool]:
        has_unit = any(written.unit and scale.unit == written.unit for scale in scales_of(sense))
        return has_unit, written.number is not None and bool(plausible_scales(sense, written.number))

    return senses[0] if len(set(senses)) == 1 else max(senses, key=fit, default=None)


def _says_specimen(name: str, wording: Wording) -> bool:
    return bool(_NAMES_SPECIMEN.search(name) and _NAMES_SPECIMEN.search(" ".join(wording.words)))


def _in_specimen(specimen: str, name: str, word: str, vocabulary: Vocabulary) -> str:
    if name.startswith(specimen):
        return name
    listed = _listed_test(f"{specimen} {word}", vocabulary)
    if listed:
        return listed.name
    return f"{specimen} {_OF_SPECIMEN.sub('', name)}" if word in IN_ANY_FLUID.split() else name


def _of_disease(name: str, disease: _Disease | None) -> str:
    """A size or a stage is a tumor's only where the text has a tumor for it."""
    if name != STAGE and not re.fullmatch(r"measur\w+|largest|[cm]m|size[d]?|diameter", name):
        is_tumor = disease and disease.is_tumor
        return "tumor size" if is_tumor else name
    quantity = STAGE if name == STAGE else SIZE
    if disease and disease.is_tumor:
        return "cancer stage" if name == STAGE else "tumor size"
    return f"{quantity} of {disease.name}" if disease else f"unspecified {quantity}"


def _diseases(batch: Batch, events: Events, names: Names, values: Values) -> list[_Disease | None]:
    """For each value, the problem that follows it at once, as in "stage II melanoma", or else the last before it."""
    is_problem = np.append(events.kind == Kind.PROBLEM, False)
    head, opening = np.append(events.last, 0), np.append(names.phrase.first, 0)
    at = events.last.searchsorted(values.token)
    after = np.minimum(first_at_or_after(is_problem)[at], len(events))
    before = np.where(at > 0, last_at_or_before(is_problem)[at - 1], -1)
    commas = np.cumsum(batch.starts | batch.tokens.among(", ; ) and with"))
    follows = is_problem[after] & (opening[after] - values.token <= _NEAR_TOKENS)
    follows &= commas[head[after]] == commas[values.token]
    precedes = (values.token - head[before] <= _DISEASE_TOKENS) & (before >= 0)
    precedes &= batch.tokens.note[head[before]] == batch.tokens.note[values.token]
    chosen = np.where(follows, after, np.where(precedes, before, -1))

    # "Stage: IIB" on a line of its own is that of the note's tumor.
    is_stage = np.array([concept == STAGE for concept in values.concept], dtype=bool)
    is_alone = is_stage & (batch.sentence[head[chosen]] != batch.sentence[values.token])
    chains = pc.binary_join_element_wise(
        names.columns["concept"], names.columns["broader"].fill_null(""), "|"
    )
    if is_alone.any():
        is_cancer = pc.match_substring_regex(chains, r"(^|\|)cancer(\||$)").to_numpy(zero_copy_only=False)
        cancers = np.flatnonzero(is_cancer & events.affirmed)
        note = batch.tokens.note
        first = take(cancers, note[head[cancers]].searchsorted(note[values.token]), -1)
        chosen = np.where(is_alone & (first >= 0) & (note[head[first]] == note[values.token]), first, chosen)
    return [
        chain and _Disease(chain.partition("|")[0], bool(_TUMORS.search(chain)))
        for chain in chains.take(pa.array(chosen, mask=chosen < 0)).to_pylist()
    ]


def _rename(events: Events, names: Names, event: Array, described: dict[str, pa.Array]) -> Names:
    """ "Lithium 1.9" names a test. A problem keeps its name though it has a value, as "chest pain 7/10" does."""
    value = np.flatnonzero(run_starts(event) & (events.kind[event] != Kind.PROBLEM))
    chosen = np.full(len(events), -1)
    chosen[event[value]] = value
    is_measured = chosen >= 0
    events.kind = np.where(is_measured, Kind.TEST, events.kind)
    rows = pa.array(chosen, mask=~is_measured)
    renamed = {
        name: pc.if_else(is_measured, column.take(rows), names.columns[name])
        for name, column in described.items()
    }
    course = np.where(is_measured, Course.EPISODIC, names.course)
    columns = names.columns | renamed | {"course": pa.array(Course.names()).take(course)}
    return replace(
        names,
        concept=np.where(is_measured, NO_CONCEPT, names.concept),
        course=course,
        is_drug=names.is_drug & ~is_measured,
        columns=columns,
    )
