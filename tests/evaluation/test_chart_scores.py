import json
from datetime import date
from pathlib import Path

import pyarrow as pa
import pytest

import clintemp
from clintemp.core import schemas
from clintemp.evaluation.charts import Judgement, f1_of, measure
from clintemp.labelled.judging import Verdict
from clintemp.models.model import Model
from clintemp.timeline.build import Timelines
from clintemp.training.formats.charts import read_charts
from pipelines.cli import main

ROOT = Path(__file__).parents[2]
CHART = """## p
f1 | key | problem | heart attack | 2020-03-10 | 2020-03-01..2020-03-31 | - | -
f2 | other | drug | aspirin | 2020-03-10 | ..2021-01-01 | ongoing | -
f3 | other | drug | warfarin | 2020-04-01 | 2020-04-01 | 2020-10-01 | 2020-10-01
f4 | key | problem | gout | - | 2015-01-01..2015-12-31 | - | -
### n note=2021-01-01
[MI|f1] [infarct|f1] [NSTEMI|f1] [aspirin|f2] [warfarin|f3] [gout|f4] [murmur|?] copay
"""


def judged(*entries):
    """Each entry is its words, its concept, and its four bounds with - for an open one."""
    (chart,) = read_charts(CHART, "test")
    events, rows = [], []
    for words, concept, bounds in entries:
        days = (None if day == "-" else date.fromisoformat(day) for day in bounds.split())
        names = ("start_earliest", "start_latest", "end_earliest", "end_latest")
        rows.append(
            {
                "entry_id": words,
                "concept": concept,
                "confidence": 0.9,
                "is_key": True,
                **dict(zip(names, days, strict=True)),
            }
        )
        for word in words.split():
            start = chart.notes[0].text.index(word)
            span = {"start_char": start, "end_char": start + len(word)}
            phrase = {f"phrase_{name}": offset for name, offset in span.items()}
            events.append({"patient_id": "p", "note_id": "n", "entry_id": words, **span, **phrase})
    tables = pa.Table.from_pylist(events, schemas.EVENTS), pa.Table.from_pylist(rows, schemas.TIMELINE)
    return Judgement.of(
        [chart], Timelines(*tables, schemas.PRECEDENCE.empty_table(), schemas.MEASUREMENTS.empty_table())
    )


def test_each_verdict_and_measure(annotator):
    judgement = judged(
        ("gout", "gout", "- 2021-01-01 - -"),
        ("MI infarct", "myocardial infarction", "2020-03-01 2020-04-10 - -"),
        ("NSTEMI", "NSTEMI", "- - - -"),
        ("warfarin", "coumarin", "2020-04-01 2020-04-01 2020-09-28 2020-10-01"),
        ("aspirin", "aspirin", "- 2021-01-01 - 2021-01-01"),
        ("murmur", "murmur", "- - - -"),
        ("copay", "copay", "- - - -"),
    )
    names = [Verdict(verdict).name for verdict in judgement.verdict]
    assert names == ["RIGHT", "RIGHT", "DOUBLE", "RIGHT", "FALSE", "LEFT_OUT", "JUNK"]
    shares = measure(judgement, annotator.vocabulary)
    expected = {
        "precision": (3, 6),
        "recall": (2, 4),
        "key_recall": (1, 2),
        "false_dates": (1, 4),
        "stops": (1, 1),
    }
    expected |= {"named": (3, 4), "confident_right": (3, 6), "key_precision": (2, 6), "order": (4, 5)}
    assert {name: shares[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("word", "bounds", "verdict"),
    [
        ("MI", "2020-03-11 2020-03-31 - -", Verdict.FALSE),
        ("MI", "2020-03-10 2020-03-10 - 2020-03-10", Verdict.RIGHT),
        ("warfarin", "- - 2020-10-02 -", Verdict.FALSE),
        ("gout", "2015-12-31 2016-06-01 - -", Verdict.RIGHT),
        ("gout", "2016-01-01 2016-06-01 - -", Verdict.FALSE),
    ],
)
def test_bounds_are_held_to_the_true_day_and_else_to_the_known_bounds(word, bounds, verdict):
    assert judged((word, word, bounds)).verdict.tolist() == [verdict]


def test_evaluate_scores_charts(tmp_path, capsys):
    (tmp_path / "p.txt").write_text(
        "## p\nf1 | other | procedure | appendectomy | - | 2011-01-01..2011-12-31 | - | -\n"
        "### n note=2020-03-10\nShe had an [appendectomy|f1] in 2011. No fever."
    )
    assert main(["evaluate", str(tmp_path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["charts"]["recall"] == {"value": 1.0, "count": 1, "of": 1}
    assert main(["evaluate", str(tmp_path)]) == 0
    assert "Precision: entries that are right" in capsys.readouterr().out


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    output = tmp_path_factory.mktemp("trained") / "model"
    charts = sorted((ROOT / "data" / "charts" / "made-up").glob("c00[1-6].txt"))
    assert main(["train", *map(str, charts), "--output", str(output)]) == 0
    return output


def test_train_learns_the_facts_from_charts_and_keeps_the_rest(trained, annotator):
    model = Model.load(trained)
    changed = {task for task in model.tasks if model.hash_of([task]) != annotator.model.hash_of([task])}
    assert {"fact", "stated_start_earliest", "same_name", "start_earliest", "entry_junk"} <= changed
    assert not changed & {"event_span", "polarity", "time_bin"}


def test_as_of_asks_for_the_model_that_built_the_timelines(trained, tmp_path):
    arguments = [
        ROOT / "examples" / "notes.csv",
        "--output",
        tmp_path / "out",
        "--model",
        trained,
        "--workers",
        1,
    ]
    assert main(["run", *map(str, arguments)]) == 0
    run = clintemp.open_run(tmp_path / "out")
    with pytest.raises(clintemp.InputError, match="--model"):
        run.query("diabetes", as_of="2022-09-01")
    assert run.query("diabetes", as_of="2022-09-01", model=trained).counts["certain"] == 1


def test_one_tiny_chart_teaches_nothing_and_says_so(tmp_path, capsys):
    (tmp_path / "p.txt").write_text("## p\n### n note=2020-03-10\nWell.")
    assert main(["train", str(tmp_path / "p.txt"), "--output", str(tmp_path / "model")]) == 2
    assert "too few labels" in capsys.readouterr().err


def test_values_and_drugs_are_scored_by_mention():
    (chart,) = read_charts(
        """## p
f1 | key | drug | aspirin | - | ..2021-01-01 | ongoing | -
### n note=2021-01-01
[Cr|m creatinine 1.0@? 1.8@2021-01-01] 1.0 -> 1.8. Start [aspirin|f1 started dose=81 freq=bid] 81 bid. Goal K 4.
""",
        "test",
    )
    events = []
    for word, details in {"Cr": {}, "aspirin": {"dose": "81", "action": "stopped"}, "K": {}}.items():
        start = chart.notes[0].text.index(word)
        span = {"start_char": start, "end_char": start + len(word)}
        phrase = {f"phrase_{name}": offset for name, offset in span.items()}
        events.append({"patient_id": "p", "note_id": "n", "event_id": word, **span, **phrase, **details})
    day = {"earliest": date(2021, 1, 1), "latest": date(2021, 1, 1)}
    values = [
        {"event_id": name, "text": text, **day} for name, text in (("Cr", "1.0"), ("Cr", "1.8"), ("K", "4"))
    ]
    timelines = Timelines(
        pa.Table.from_pylist(events, schemas.EVENTS),
        schemas.TIMELINE.empty_table(),
        schemas.PRECEDENCE.empty_table(),
        pa.Table.from_pylist(values, schemas.MEASUREMENTS),
    )
    details = Judgement.of([chart], timelines).details
    shares = {name: f1_of(name, *details) for name in ("values", "doses", "actions", "frequencies")}
    assert shares == {"values": (2, 5), "doses": (2, 2), "actions": (0, 2), "frequencies": (0, 1)}
