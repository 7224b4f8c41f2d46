from dataclasses import dataclass

import numpy as np
import pytest

from clintemp.annotate.attributes.classify import find_cues
from clintemp.annotate.concepts.naming import find_terms, name_events
from clintemp.annotate.facts.bounds import bound_mentions
from clintemp.annotate.mentions import Links
from clintemp.annotate.spans.find import read_times
from clintemp.annotate.tables import to_tables
from clintemp.core.labels import EVENT_ATTRIBUTES
from clintemp.labelled.gold import Gold
from clintemp.timeline.build import build_timelines
from clintemp.training.formats.inline import read_inline


def _links(notes):
    rows, event, time = [], 0, sum(len(note.events) for note in notes)
    for note in notes:
        node = [*range(event, event + len(note.events)), *range(time, time + len(note.times))]
        rows += [(node[source], relation, node[target]) for source, relation, target in note.links]
        event, time = event + len(note.events), time + len(note.times)
    return Links(*np.array(rows, dtype=np.int64).reshape(-1, 3).T, np.ones(len(rows)))


@pytest.fixture(scope="session")
def annotate(annotator):
    """Tables from notes in the inline form, taking their labels in place of the models' predictions.

    Each note is its header's fields, a line break and its text.
    """

    def annotate(*marked):
        content = "".join(f"### n{number} patient=p {note}\n" for number, note in enumerate(marked))
        notes = list(read_inline(content, "test"))
        batch = annotator.structure([note.note for note in notes])
        gold = Gold(batch, notes)
        events, links = gold.events(), _links(notes)
        for name in EVENT_ATTRIBUTES:
            setattr(events, name, gold.attribute(name))
        times = read_times(batch, annotator.model, gold.time_offsets, day_first=False)
        terms = find_terms(batch, annotator.vocabulary, np.zeros(len(batch.tokens)))
        names = name_events(batch, events, times, terms, annotator.vocabulary)
        bounds = bound_mentions(batch, events, times, links, names)
        return to_tables(batch, events, times, links, find_cues(batch, events), names, bounds)

    return annotate


@dataclass
class Row:
    """A mention or an entry, with its bounds as text: "2019-01-01..2019-12-31", or "..2019-12-31"."""

    columns: dict

    def __getattr__(self, name):
        if name in ("start", "end"):
            return "..".join(str(self.columns[f"{name}_{limit}"] or "") for limit in ("earliest", "latest"))
        return self.columns[name]


@pytest.fixture(scope="session")
def mentions(annotate):
    return lambda *marked: [Row(row) for row in annotate(*marked).events.to_pylist()]


@pytest.fixture(scope="session")
def entries(annotate):
    return lambda *marked: [Row(row) for row in build_timelines(annotate(*marked)).timeline.to_pylist()]
