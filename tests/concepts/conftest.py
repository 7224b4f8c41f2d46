import re

import numpy as np
import pyarrow as pa
import pytest

from clintemp import Note
from clintemp.annotate.concepts.naming import find_terms, name_events
from clintemp.annotate.mentions import Events
from clintemp.annotate.spans.find import find_times, score_spans
from clintemp.core.labels import EventType, Kind

MARK = re.compile(r"\[([^|\]]+)\|([pxto])\]")
KINDS = dict(zip("pxto", Kind, strict=True))


@pytest.fixture(scope="session")
def name(annotator):
    """Names the events marked as in "chest [pain|p]", so that no test hangs on the model's finding them."""

    def name(marked, vocabulary=annotator.vocabulary):
        marks = list(MARK.finditer(marked))
        batch = annotator.structure([Note(MARK.sub(r"\1", marked))])
        starts = np.array([mark.start() - 4 * number for number, mark in enumerate(marks)])
        heads = batch.tokens.covering(np.zeros_like(starts), starts, starts + 1)[0]
        kinds = np.array([KINDS[mark[2]] for mark in marks])
        events = Events(
            heads, heads, np.ones(len(marks)), kinds, event_type=np.full(len(marks), EventType.NA)
        )
        scores = score_spans(batch, annotator.model)
        times = find_times(batch, annotator.model, scores)
        terms = find_terms(batch, vocabulary, scores.event_probability)
        columns = name_events(batch, events, times, terms, vocabulary).columns
        return pa.table(columns | {"kind": pa.array(Kind.names()).take(events.kind)}).to_pylist()

    return name
