"""Features of a first, rough placing of the events, so that a second can make neighbours agree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.notes import note_type, stay_phase
from clintemp.annotate.placement.features import Placing
from clintemp.core.arrays import Array, run_starts, shift
from clintemp.core.hashing import join
from clintemp.models.blocks import AnyBlock, Block, DenseBlock, Features


class Rough(NamedTuple):
    source: Placing
    doc_time_rel: Array
    time_bin: Array
    """Probabilities, events by labels."""


def _means(values: Array, group: Array) -> tuple[Array, Array]:
    """The mean of each run of events, and each event's run."""
    starts = run_starts(group)
    first = np.flatnonzero(starts)
    sizes = np.diff(first, append=len(group)).astype(np.float32)
    return np.add.reduceat(values, first) / sizes[:, None], np.cumsum(starts) - 1


def _own(rough: Rough, window: int) -> Iterator[AnyBlock]:
    source, batch, events = rough.source, rough.source.batch, rough.source.events
    both = np.hstack([rough.doc_time_rel, rough.time_bin])
    yield DenseBlock("rough", np.hstack([both, np.log(both + np.float32(0.01)) / 2]))
    relation, bin_ = rough.doc_time_rel.argmax(axis=1), rough.time_bin.argmax(axis=1)
    best, section = join(relation, bin_), batch.section[events.last]
    yield Block(
        [
            ("rough+setting", join(best, source.setting)),
            ("rough+type", join(best, note_type(batch)[source.note], stay_phase(batch)[source.note])),
            ("rough+section", join(best, section)),
            ("rough+kind", join(best, events.kind, events.event_type, events.polarity)),
            ("rough+tense", join(best, clauses_of(batch).tense[events.last])),
            ("relation+setting+section", join(relation, source.setting, section)),
            ("rough+link", join(best, source.linked_time[1])),
        ]
    )


def _neighbourhood(rough: Rough, window: int) -> Iterator[AnyBlock]:
    source, batch, at = rough.source, rough.source.batch, rough.source.events.last
    both = np.hstack([rough.doc_time_rel, rough.time_bin])
    relations = rough.doc_time_rel.shape[1]
    section = batch.sections.start[at]
    votes = [(rough.doc_time_rel.argmax(axis=1), rough.time_bin.argmax(axis=1))]
    for name, group in (("sentence", batch.sentence[at]), ("section", section), ("note", source.note)):
        means, run = _means(both, group)
        yield DenseBlock(f"rough {name}", means, (run,))
        votes.append((means[:, :relations].argmax(axis=1)[run], means[:, relations:].argmax(axis=1)[run]))
        if name == "sentence":
            of_run = section[run_starts(group)]
            for offset in (-2, -1, 1, 2):
                same = shift(of_run, offset, -1) == of_run
                yield DenseBlock(f"rough sentence@{offset}", shift(means, offset) * same[:, None], (run,))
    for offset in (-1, 1):
        same = shift(source.note, offset, -1) == source.note
        yield DenseBlock(f"rough event@{offset}", shift(both, offset) * same[:, None])
    relation_votes, bin_votes = zip(*votes, strict=True)
    yield Block([("relation votes", join(*relation_votes)), ("bin votes", join(*bin_votes))])


AGREEMENT_FEATURES = Features[Rough]({"rough": _own, "agreement": _neighbourhood})
