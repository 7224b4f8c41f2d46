"""What the earlier steps found in a batch, as the models of facts read it."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.concepts.naming import Names
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.placement.features import Placing
from clintemp.annotate.values.find import Values
from clintemp.core.arrays import Array, Days, first_at_or_after, last_at_or_before, shift
from clintemp.core.hashing import code, join
from clintemp.core.labels import AdmissionSource, EventType, Kind
from clintemp.core.tables import codes_of

_INSIDE_A_DENIAL = "yet be been being to fully completely entirely really quite ever"


@cache
def _phase_words() -> dict[str, str]:
    words = defaultdict(list)
    with Path(__file__).with_name("phase_words.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            words[row["phase"]].append(row["word"])
    return {phase: " ".join(of_phase) for phase, of_phase in words.items()}


class Phase(NamedTuple):
    """The nearest word such as "started", "resolved" or "history" on one side of a span."""

    token: Array
    phase: Array
    """The code of its class in `phase_words.csv`; 0 where the sentence has none on that side."""


@dataclass
class Reading(Placing):
    """Arrays have one entry an event unless they say otherwise."""

    names: Names
    values: Values
    subjects: dict[str, pa.Array]
    """The vocabulary's columns for what each value is a value of."""
    is_regimen: Array

    @cached_property
    def measured(self) -> Array:
        """For each value, its event."""
        return self.events.last.searchsorted(self.values.name)

    @cached_property
    def today(self) -> Days:
        return self.batch.dates.note[self.note]

    @cached_property
    def admission(self) -> Days:
        """NaN outside a known stay."""
        dates = self.batch.dates
        in_stay = (dates.admission_source < AdmissionSource.VISIT) & ~(dates.admission > dates.note)
        return np.where(in_stay, dates.admission, np.nan)[self.note]

    @cached_property
    def concept(self) -> Array:
        return codes_of(self.names.columns["concept"])

    @cached_property
    def broadest(self) -> Array:
        """The code of the most general concept that it is a kind of, which may be its own."""
        chains = pc.dictionary_encode(self.names.columns["broader"].fill_null(""))
        tops = pa.array([chain.rpartition("|")[2] for chain in chains.dictionary.to_pylist()], pa.string())
        top = codes_of(tops)[chains.indices.to_numpy()]
        return np.where(top == code(""), self.concept, top)

    @cached_property
    def sort(self) -> Array:
        """Its kind, with what the vocabulary knows of it."""
        return join(self.events.kind, self.names.course, self.names.is_drug)

    @cached_property
    def things_so_far(self) -> Array:
        """For each token, how many problems, tests and treatments end at or before it."""
        events = self.events
        is_thing = (events.event_type == EventType.NA) & (events.kind != Kind.OTHER)
        return np.cumsum(np.bincount(events.last[is_thing], minlength=len(self.batch.tokens)))

    @cached_property
    def phase(self) -> Array:
        """For each token, as in `Phase`. "Has not yet resolved" is a class apart from "resolved"."""
        tokens = self.batch.tokens
        phase = np.zeros(len(tokens), dtype=np.uint32)
        for name, words in _phase_words().items():
            phase[tokens.among(words)] = code(name)
        at = np.flatnonzero(phase)
        before = last_at_or_before(~tokens.among(_INSIDE_A_DENIAL))[at - 1]
        denied = at[tokens.among("not never n't n\u2019t")[before]]
        phase[denied] = join(phase[denied], np.array(code("denied")))
        return phase

    @cached_property
    def _nearest_phases(self) -> tuple[Array, Array]:
        is_phase = self.phase > 0
        return shift(last_at_or_before(is_phase), -1, -1), shift(first_at_or_after(is_phase), 1)

    def phase_before(self, at: Array, scope: Array | None = None) -> Phase:
        """In the token's sentence, or in its unit of `scope`."""
        token, scope = self._nearest_phases[0][at], self.batch.sentence if scope is None else scope
        token = np.where(scope[token] == scope[at], token, -1)
        return Phase(token, self.phase[token])

    def phase_after(self, at: Array) -> Phase:
        token = self._nearest_phases[1][at]
        token = np.where(token <= self.batch.sentence_last[at], token, -1)
        return Phase(token, self.phase[token])

    @cached_property
    def order_above(self) -> Array:
        """The first token of a line such as "STOP taking these medications" over each event; -1 with none."""
        lines = lines_of(self.batch)
        line = lines.line[self.events.last]
        order = lines.last_line_above((self.phase[lines.opening] > 0) & ~lines.has_number)[line]
        return np.where((order >= 0) & (order >= lines.paragraph_opening[line] - 1), lines.opening[order], -1)

    @cached_property
    def governing_phase(self) -> Array:
        """That of the last such word before each event in its sentence, or else after it, or else over its list."""
        before, after = self.phase_before(self.events.first).phase, self.phase_after(self.events.last).phase
        return np.select([before > 0, after > 0], [before, after], self.phase[self.order_above])
