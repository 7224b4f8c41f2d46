import json

import pytest

from clintemp import InputError
from clintemp.evaluation.histories import Share, read_history, score_histories, score_timelines
from clintemp.timeline.build import build_timelines
from clintemp.training.formats.inline import read_inline

TRUE = [
    "note=2020-06-15\n[Stroke|p B wa =f1 in:t] in {2011|DATE t ?}. No [fever|p O a NEG]. No [rash|p O a NEG].",
    "note=2021-06-15\n[CVA|p B wa =f1]. [Gout|p BO wa =f2 from:t] since {2015|DATE t ?}. [Cough|p O a =f3].",
    "note=2022-06-15\n[Stroke|p B wa =f1]. [Appendectomy|t B wa =f4].",
]
# It misses a denial, the last stroke and the cough, and cannot know when the appendectomy was.
PREDICTED = [
    TRUE[0].replace("[rash|p O a NEG]", "[rash|p O a]"),
    TRUE[1].replace("[Cough|p O a =f3]", "Cough"),
]
PREDICTED.append(TRUE[2].replace("[Stroke|p B wa =f1]", "Stroke"))
FACTS = [
    {"id": "f1", "start": "2011-05-01", "reader": ["2011-01-01", "2011-12-31"]},
    {"id": "f2", "start": "2010-05-01", "reader": ["2010-01-01", "2015-12-31"]},
    {"id": "f3", "start": "2021-06-10", "reader": ["2021-06-01", "2021-06-15"]},
    {"id": "f4", "start": "1990-05-01", "reader": ["1990-01-01", "1990-12-31"]},
]
NOTES = list(read_inline("".join(f"### n{n} patient=p {note}\n" for n, note in enumerate(TRUE)), "test"))


@pytest.fixture
def truth(tmp_path):
    (path := tmp_path / "p.json").write_text(json.dumps({"patient": "p", "facts": FACTS}))
    return path


def test_each_measure_on_a_worked_example(annotate, truth):
    scores = score_timelines(build_timelines(annotate(*PREDICTED)), NOTES, [read_history(truth)])
    assert (scores.facts_found, scores.kept_off) == (Share(3, 4), Share(1, 2))
    assert (scores.bounds_hold, scores.bounds_tight) == (Share(2, 3), Share(1, 4))
    assert (scores.coreference_precision, scores.coreference_recall) == (Share(1, 1), Share(1, 3))
    assert (scores.coreference_f1, scores.found_pairs_joined) == (0.5, Share(1, 1))
    assert (scores.order_right, scores.order_known) == (Share(0, 1), Share(0, 5))
    assert "0.750  3 of 4" in str(scores)


def test_a_history_without_its_notes_is_passed_over(annotator, truth):
    assert score_histories(annotator, NOTES, [truth]).facts_found.total == 4
    scores = score_histories(annotator, [], [truth])
    assert (scores.patients, scores.coreference_f1) == (0, None)


@pytest.mark.parametrize("content", ["", "[]", '{"patient": "p", "facts": [{"id": "f1", "start": "May"}]}'])
def test_a_file_that_is_no_history_is_named(truth, content):
    truth.write_text(content)
    with pytest.raises(InputError, match=r"p\.json is not a history"):
        read_history(truth)
