"""A criterion's verdict on every patient. The evidence is read only when it is asked for."""

from __future__ import annotations

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.errors import InputError
from clintemp.query.candidates import Search
from clintemp.query.concepts import Resolver
from clintemp.query.criterion import Criterion
from clintemp.query.ranges import Range
from clintemp.query.units import range_of
from clintemp.query.values import MISFIT, SHOWN
from clintemp.query.verdicts import VERDICTS, judge
from clintemp.store.evidence import (
    MENTIONS,
    PLACE,
    best_dated,
    excerpts,
    is_wanted,
    mentions_of_values,
    stored_mentions,
    texts_of,
)
from clintemp.store.reader import Store

if TYPE_CHECKING:
    from clintemp.models.model import Model

_THREADS = 4
"""Each holds a partition's rows in memory."""


@dataclass(frozen=True, repr=False)
class Answer:
    store: Store
    criterion: Criterion
    concepts: tuple[str, ...]
    """What the terms were taken to mean."""
    range: Range | None
    """What the values were held against, with its unit."""
    verdicts: pa.Table
    """A row a patient: the certain first, then the possible, each by patient_id."""
    _mentions: pa.Table
    _values: pa.Table
    """Those that decide a verdict."""

    def __repr__(self) -> str:
        return f"<Answer: {self.summary}>"

    @property
    def subject(self) -> str:
        """What was sought, in words."""
        concepts = " or ".join(self.concepts)
        return f"{concepts} {self.range}" if self.range else concepts

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(self.verdicts["verdict"].to_pylist())
        return {verdict: found[verdict] for verdict in VERDICTS}

    @property
    def summary(self) -> str:
        return ", ".join(f"{count:,} {verdict}" for verdict, count in self.counts.items())

    @property
    def strangers(self) -> int:
        """How many patients have an index date and no verdict."""
        given = self.criterion.index_dates
        return len(given.keys() - set(self.verdicts["patient_id"].to_pylist())) if given else 0

    def table(self, limit: int | None = None) -> pa.Table:
        """The first `limit` verdicts, or all, each with its note and sentence."""
        rows = self.verdicts.slice(0, limit)
        matched = rows.filter(rows["position"].is_valid())
        partition = np.array([self.store.partition_of(each) for each in matched["patient_id"].to_pylist()])

        def read(number: int) -> pa.Table:
            return self._evidence(number, matched.filter(partition == number))

        with ThreadPoolExecutor(_THREADS) as pool:
            found = list(pool.map(read, np.unique(partition).tolist()))
        evidence = pa.concat_tables(found) if found else self._with_sentences(0, MENTIONS.empty_table())
        evidence = evidence.take(pc.index_in(rows["patient_id"], evidence["patient_id"]))
        for name in (*PLACE, "sentence"):
            rows = rows.append_column(name, evidence[name])
        return rows.drop_columns("position")

    def _evidence(self, partition: int, wanted: pa.Table) -> pa.Table:
        """A mention for each of the `wanted` entries."""
        held = self._mentions.filter(is_wanted(self._mentions, wanted))
        values = self._values.filter(is_wanted(self._values, wanted))
        stored = wanted.filter(pc.field("position") >= 0)
        stored = stored.filter(pc.invert(pc.is_in(stored["patient_id"], held["patient_id"])))
        mentions = pa.concat_tables(
            [
                held,
                mentions_of_values(self.store, partition, values),
                stored_mentions(self.store, partition, stored),
            ]
        )
        return self._with_sentences(partition, best_dated(mentions, self.criterion.end_in_question))

    def _with_sentences(self, partition: int, mentions: pa.Table) -> pa.Table:
        sentences = pa.nulls(len(mentions), pa.string())
        if self.store.has_text:
            texts = texts_of(self.store, partition, mentions)
            start, end = (mentions[f"sentence_{side}_char"].to_numpy() for side in ("start", "end"))
            sentences = excerpts(texts, mentions, start, end)
        return mentions.append_column("sentence", sentences)


def _model_of_run(store: Store, folder: str | PathLike[str] | None) -> Model | None:
    """None where the run's timelines were built with the shipped weights."""
    # Imported here so that other queries do not pay for its libraries.
    from clintemp.models.model import Model
    from clintemp.timeline.build import own_weights

    wanted = store.layout.manifest["settings"].get("timeline_weights")
    model = Model.load(folder) if wanted and folder else None
    if wanted and not (model and own_weights(model) == wanted):
        raise InputError("This run's model was trained on charts, and --as-of needs it: give it as --model.")
    return model


def _with_values(verdicts: pa.Table, values: pa.Table, wanted: Range | None) -> pa.Table:
    values = values.take(pc.index_in(verdicts["patient_id"], values["patient_id"]))
    for column, name in SHOWN.items():
        verdicts = verdicts.append_column(name, values[column])
    unit = pa.scalar(wanted.unit if wanted else None, pa.string())
    return verdicts.append_column("criterion_unit", pa.repeat(unit, len(verdicts)))


def answer(
    store: Store,
    criterion: Criterion,
    vocabulary: str | PathLike[str] | None,
    model: str | PathLike[str] | None,
) -> Answer:
    if criterion.has_range and not store.has_values:
        raise InputError(
            "This run was made before clintemp read values: make it again with `clintemp run --overwrite`."
        )
    resolver = Resolver(store, vocabulary)
    resolve = resolver.resolve_measured if criterion.has_range else resolver.resolve
    sought = resolve(criterion.concepts)
    wanted = range_of(store, criterion, sought) if criterion.has_range else None
    anchor = resolver.resolve([] if criterion.index_concept is None else [criterion.index_concept])
    search = Search(
        store, criterion, sought, anchor, wanted, _model_of_run(store, model) if criterion.as_of else None
    )
    with ThreadPoolExecutor(_THREADS) as pool:
        parts = list(pool.map(search.gather, store.partitions))
    found = {name: pa.concat_tables(vars(part)[name] for part in parts) for name in vars(parts[0])}
    if criterion.index_dates is not None and len(found["patients"]) and not len(found["anchors"]):
        raise InputError("No patient of the run has an index date: write the ids exactly as in the notes.")
    mentions, values = found.pop("mentions"), found.pop("values")
    has_values = len(values) or MISFIT in found["patients"]["lack"].unique().to_pylist()
    if wanted and not has_values and resolver.are_problems_or_treatments(sought.names):
        raise InputError(
            f"The run has no values of {' or '.join(sought.names)}, which is not a test: "
            'name one, such as "lithium level".'
        )
    verdicts = judge(criterion, **found)
    values = values.filter(is_wanted(values, verdicts))
    return Answer(
        store, criterion, sought.labels, wanted, _with_values(verdicts, values, wanted), mentions, values
    )
