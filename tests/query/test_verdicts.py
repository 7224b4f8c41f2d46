"""The SQL against an oracle that tries every day that the bounds allow."""

import random
from datetime import date, timedelta
from itertools import product

import duckdb
import pyarrow as pa
import pytest

from clintemp.query.candidates import ENTRIES, STEPS
from clintemp.query.criterion import Criterion
from clintemp.query.verdicts import judge
from clintemp.store.database import select
from clintemp.store.evidence import BOUNDS

DAY = date(2020, 1, 1)
CRITERIA = [
    {"within_before": 0},
    {"within_before": 2},
    {"within_after": 2},
    {"within_before": 1, "within_after": 2},
    {"within_before": 2, "held": True},
    {"within_after": 1, "held": True},
    {"ongoing_for": 0},
    {"ongoing_for": 2},
    {"ended_ago": 0},
    {"ended_ago": 2},
]


def meets(spans, index, within_before=0, within_after=0, held=False, ongoing_for=None, ended_ago=None):
    if ongoing_for is not None:
        return any(index - start >= ongoing_for and end >= index for start, end in spans)
    if ended_ago is not None:
        begun = [end for start, end in spans if start <= index]
        return bool(begun) and index - max(begun) >= ended_ago
    window = set(range(index - within_before, index + within_after + 1))
    return any(window.intersection(range(start, end + 1) if held else [start]) for start, end in spans)


def days(first, last, reach):
    """An open end reaches further than any criterion can tell apart."""
    return range(-reach if first is None else first, (4 + reach if last is None else last) + 1)


def spans_of(bounds, reach):
    return [
        span for span in product(days(*bounds[:2], reach), days(*bounds[2:], reach)) if span[0] <= span[1]
    ]


def draw(choose, open_share=0.25):
    while True:
        pairs = [choose.choices(range(5), k=choose.choice([1, 2])) for _ in range(2)]
        bounds = [
            None if choose.random() < open_share else day for pair in pairs for day in (min(pair), max(pair))
        ]
        if spans_of(bounds, 1):
            return bounds


def row(patient, position, bounds, **flags):
    dates = {
        name: day if day is None else DAY + timedelta(day) for name, day in zip(BOUNDS, bounds, strict=True)
    }
    return {"patient_id": str(patient), "position": position, "conflict": False} | dates | flags


def verdicts(options, entries, anchors, steps=()):
    ids = sorted({entry["patient_id"] for entry in entries})
    found = judge(
        Criterion(concepts=["x"], index_concept="y" if options else None, **options),
        pa.table({"patient_id": ids, "lack": ["no entry"] * len(ids)}),
        *map(pa.Table.from_pylist, (entries, anchors, list(steps)), (ENTRIES, ENTRIES, STEPS)),
    )
    return {each["patient_id"]: each["verdict"] for each in found.to_pylist()}


def verdict_of(outcomes):
    return {(True,): "certain", (False,): "no evidence"}.get(tuple(set(outcomes)), "possible")


@pytest.mark.parametrize("options", CRITERIA, ids=str)
def test_an_entry_against_an_uncertain_index_and_a_stated_order(options):
    choose = random.Random(1)
    entries, anchors, steps, expected = [], [], [], {}
    for patient in range(600):
        entry, anchor, order = draw(choose), [*draw(choose)[:2], None, None], choose.choice([0, 0, 1, -1])
        worlds = [
            (span, index)
            for span, index in product(spans_of(entry, 7), days(*anchor[:2], 4))
            if order * (index - span[0]) >= 0
        ]
        # A run's bounds are propagated along a stated order, so it rules out no day of either start.
        starts, indexes = {span[0] for span, _ in worlds}, {index for _, index in worlds}
        allowed = {start for start, _ in spans_of(entry, 4)}
        if not (allowed <= starts and indexes == set(days(*anchor[:2], 4))):
            continue
        entries.append(row(patient, 0, entry))
        anchors.append(row(patient, 2, anchor))
        for step in [(0, 1), (1, 2)] if order else []:
            steps.append(dict(zip(STEPS.names, (str(patient), *step[::order]), strict=True)))
        expected[str(patient)] = verdict_of(meets([span], index, **options) for span, index in worlds)
    assert len(steps) > 40 and len(set(expected.values())) == 3
    assert verdicts(options, entries, anchors, steps) == expected


@pytest.mark.parametrize("options", CRITERIA, ids=str)
def test_two_entries_against_a_known_index(options):
    choose = random.Random(2)
    entries, anchors, expected = [], [], {}
    for patient in range(200):
        both, index = [draw(choose, 0.1), draw(choose, 0.1)], choose.randrange(6)
        entries += [row(patient, position, bounds) for position, bounds in enumerate(both)]
        anchors.append(row(patient, None, [index, index, None, None]))
        worlds = product(*(spans_of(bounds, 4) for bounds in both))
        expected[str(patient)] = verdict_of(meets(spans, index, **options) for spans in worlds)
    assert len(set(expected.values())) == 3
    assert verdicts(options, entries, anchors) == expected


def test_conflicts_and_hedges_are_never_certain_of_a_date():
    day = [1, 1, 1, 1]
    entries = [row("a", 0, day, conflict=True), row("b", -1, day, doubt="hedged"), row("c", 0, day)]
    anchors = [row("a", 1, day), row("b", 1, day), row("c", 1, day, conflict=True)]
    assert set(verdicts({"within_before": 5}, entries, anchors).values()) == {"possible"}
    assert verdicts({}, entries, anchors) == {"a": "certain", "b": "possible", "c": "certain"}


def test_an_entry_is_not_its_own_index():
    entries = [row("a", 0, [1, 1, 1, 1])]
    assert verdicts({"within_before": 5}, entries, entries) == {"a": "no evidence"}


def test_the_database_neither_spills_nor_loads_nor_opens(tmp_path):
    settings = select("SELECT name, value FROM duckdb_settings()")
    values = dict(zip(*settings.to_pydict().values(), strict=True))
    assert values["temp_directory"] == ""
    assert values["autoinstall_known_extensions"] == values["autoload_known_extensions"] == "false"
    (tmp_path / "a.csv").write_text("a\n1\n")
    with pytest.raises(duckdb.PermissionException):
        select(f"FROM read_csv('{tmp_path}/a.csv')")
