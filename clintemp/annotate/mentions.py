"""What the models find in a batch of notes: one array a field, in text order."""

from dataclasses import dataclass, field

import numpy as np

from clintemp.core.arrays import Array, Days
from clintemp.core.labels import DocTimeRel, Experiencer, Modality, Polarity


def _unset() -> Array:
    return np.zeros(0, dtype=np.int64)


@dataclass
class Spans:
    first: Array
    last: Array
    """Token positions, inclusive."""

    def __len__(self) -> int:
        return len(self.first)


@dataclass
class Events(Spans):
    """Each stage of the annotator fills in more fields. Labels are those of `clintemp.core.labels`."""

    confidence: Array = field(default_factory=_unset)
    kind: Array = field(default_factory=_unset)
    polarity: Array = field(default_factory=_unset)
    modality: Array = field(default_factory=_unset)
    degree: Array = field(default_factory=_unset)
    event_type: Array = field(default_factory=_unset)
    experiencer: Array = field(default_factory=_unset)
    doc_time_rel: Array = field(default_factory=_unset)
    time_bin: Array = field(default_factory=_unset)
    odds: dict[str, Array] = field(default_factory=dict)
    """The probabilities behind some of the labels, events by labels, for the steps that weigh them."""

    @property
    def affirmed(self) -> Array:
        return (
            (self.polarity == Polarity.POS)
            & (self.modality == Modality.ACTUAL)
            & (self.experiencer == Experiencer.PATIENT)
            & (self.doc_time_rel != DocTimeRel.AFTER)
        )


@dataclass(frozen=True)
class TimeValues:
    """One entry a time expression."""

    value: list[str | None]
    """TIMEX3 / ISO 8601; None when unknown."""
    earliest: Days
    latest: Days
    """The days that a DATE or TIME may fall on, or that a range covers."""
    min_days: Array
    max_days: Array
    """The length of a DURATION; NaN when unknown."""
    first_latest: Days
    last_earliest: Days
    """For a range ("2014-2019"): the last day of its first part and the first day of its last. Else NaN."""
    is_relative: Array
    """Counted from the note's own date ("2 days ago"), so stale if the text was copied forward."""
    year_inferred: Array
    approximate: Array
    invalid: Array
    redacted: Array


@dataclass
class Times(Spans):
    start: Array
    end: Array
    """Character offsets. A rule may set them inside a token."""
    time_class: Array
    values: TimeValues


@dataclass
class Links:
    """Ends are nodes: an event's position, or len(events) plus a time's."""

    source: Array
    relation: Array
    target: Array
    confidence: Array
