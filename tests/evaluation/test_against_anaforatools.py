"""The Clinical TempEval table equals the one that the task's own scorer gives."""

import random
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from anafora import AnaforaData
from anafora.evaluate import Scores, TemporalClosureScores, score_data

from clintemp import Note
from clintemp.core.labels import EVENT_ATTRIBUTES, Relation, TimeClass
from clintemp.evaluation.scores import score
from clintemp.labelled.notes import LabelledEvent, LabelledLink, LabelledNote, LabelledTime

PROPERTIES = {
    "modality": "ContextualModality",
    "degree": "Degree",
    "polarity": "Polarity",
    "event_type": "Type",
    "doc_time_rel": "DocTimeRel",
}
VIEWS = {
    "event_span": ("EVENT", "<span>"),
    "time_span": ("TIMEX3", "<span>"),
    "time_class": ("TIMEX3", "Class"),
    **{task: ("EVENT", name) for task, name in PROPERTIES.items()},
}
CONTAINS = ("TLINK", "Type", "CONTAINS")


def random_labelling(draw):
    """Dense enough for chains, cycles and repeated links."""
    events = [
        LabelledEvent(2 * at, 2 * at + 1, {task: draw.randrange(2) for task in PROPERTIES})
        for at in draw.sample(range(9), 8)
    ]
    times = [
        LabelledTime(2 * at, 2 * at + 1, TimeClass(draw.randrange(2))) for at in draw.sample(range(9, 13), 3)
    ]
    note = LabelledNote(Note("x " * 13), events, times, [])
    pairs = [draw.sample(range(11), 2) for _ in range(draw.randrange(4, 20))]
    relations = [Relation.CONTAINS] * 8 + list(Relation)
    return replace(note, links=[LabelledLink(one, draw.choice(relations), other) for one, other in pairs])


def as_anafora(note):
    def element(tag, key, kind, properties, span=""):
        inner = "".join(f"<{name}>{value}</{name}>" for name, value in properties.items())
        return f"<{tag}><id>{key}</id>{span}<type>{kind}</type><properties>{inner}</properties></{tag}>"

    parts = []
    for node, mark in enumerate(note.events + note.times):
        if isinstance(mark, LabelledTime):
            kind, properties = "TIMEX3", {"Class": mark.time_class.name}
        else:
            names = {
                PROPERTIES[task]: EVENT_ATTRIBUTES[task](label).name
                for task, label in mark.attributes.items()
            }
            kind, properties = "EVENT", names
        parts.append(
            element("entity", f"{node}@e", kind, properties, f"<span>{mark.start},{mark.end}</span>")
        )
    for at, (source, relation, target) in enumerate(note.links):
        properties = {"Source": f"{source}@e", "Type": Relation.names()[relation], "Target": f"{target}@e"}
        parts.append(element("relation", f"{at}@r", "TLINK", properties))
    return AnaforaData(ElementTree.fromstring(f"<data><annotations>{''.join(parts)}</annotations></data>"))


@pytest.mark.parametrize("seed", range(10))
def test_every_row_matches(seed):
    draw = random.Random(seed)
    reference, predicted = ([random_labelling(draw) for _ in range(3)] for _ in range(2))
    expected = {row: Scores() for row in VIEWS} | {"contains": TemporalClosureScores()}
    for pair in zip(map(as_anafora, reference), map(as_anafora, predicted), strict=True):
        plain = score_data(*pair)
        for row, view in VIEWS.items():
            expected[row].update(plain[view])
        closed = score_data(*pair, include=[CONTAINS], scores_type=TemporalClosureScores)
        expected["contains"].update(closed[CONTAINS])

    table = score(reference, predicted)["tempeval"]
    assert table.keys() == expected.keys()
    for row, theirs in expected.items():
        figures = (theirs.precision(), theirs.recall(), theirs.f1(), theirs.reference, theirs.predicted)
        assert table[row] == pytest.approx(figures), row
