from dataclasses import dataclass

import pytest

from clintemp.timeline.build import build_timelines
from clintemp.training.formats.inline import read_inline


@pytest.fixture(scope="session")
def annotate(annotator):
    """Tables from one patient's notes. Each is its header's fields, a line break and its text."""

    def annotate(*notes):
        content = "".join(f"### n{number} patient=p {note}\n" for number, note in enumerate(notes))
        return annotator.annotate_batch(labelled.note for labelled in read_inline(content, "test"))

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
def mention(annotate):
    """The first event whose phrase holds the words."""

    def find(words, note):
        rows = annotate(note).events.to_pylist()
        return Row(next(row for row in rows if words.lower() in row["text"].lower()))

    return find


@pytest.fixture(scope="session")
def entries(annotate):
    return lambda *notes: [Row(row) for row in build_timelines(annotate(*notes)).timeline.to_pylist()]
