"""Floors for the shipped model on charts that it was not trained on."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from clintemp.evaluation.charts import Judgement, score_charts
from clintemp.labelled.judging import Verdict
from clintemp.timeline.build import build_timelines
from clintemp.training.formats import read_labels

CHARTS = Path(__file__).parents[2] / "data" / "charts"


def dev_charts(*paths):
    return read_labels(paths).having("split", ["dev"]).charts


def check(shares, floors, most_false):
    figures = {name: share.value for name, share in shares.items()}
    assert not [name for name, floor in floors.items() if figures[name] < floor], json.dumps(figures)
    assert figures["false_dates"] <= most_false


def test_made_up_charts(annotator):
    shares = score_charts(annotator, dev_charts(CHARTS / "made-up"))
    floors = {"precision": 0.82, "recall": 0.59, "key_recall": 0.53, "confident_right": 0.93}
    floors |= {"values": 0.87, "doses": 0.92, "actions": 0.85, "stops": 0.5, "named": 0.88, "coded": 0.96}
    check(shares, floors, 0.09)


def test_real_text(annotator, corpora):
    shares = score_charts(annotator, dev_charts(CHARTS / "real"))
    floors = {"precision": 0.9, "recall": 0.55, "key_recall": 0.52, "confident_right": 0.94}
    floors |= {"values": 0.78, "doses": 0.94, "actions": 0.67, "named": 0.87, "coded": 0.96}
    check(shares, floors, 0.03)


@pytest.fixture(scope="module")
def cases(annotator):
    """For each kind and each of its wordings: whether no entry is wrong, and whether every fact has one."""
    charts = dev_charts(CHARTS / "cases")
    notes = (note for chart in charts for note in chart.notes)
    judged = Judgement.of(charts, build_timelines(annotator.annotate_batch(notes)))
    is_wrong = ~np.isin(judged.verdict, (Verdict.RIGHT, Verdict.LEFT_OUT))
    wrong = set(judged.timelines.timeline["patient_id"].filter(is_wrong).to_pylist())
    lacking = set(np.delete(judged.truth.chart, judged.fact[judged.fact >= 0]).tolist())
    kinds = defaultdict(list)
    for number, chart in enumerate(charts):
        kinds[chart.patient_id.partition(".")[0]].append(
            (chart.patient_id not in wrong, number not in lacking)
        )
    return {kind: np.array(wordings) for kind, wordings in kinds.items()}


def test_small_cases_of_every_kind(cases):
    assert len(cases) >= 45
    clean, whole = np.concatenate(list(cases.values())).mean(axis=0)
    assert clean >= 0.9 and whole >= 0.85
    rates = {kind: wordings[:, 0].mean() for kind, wordings in cases.items()}
    assert not {kind: rate for kind, rate in rates.items() if rate < 0.5}
