"""Properties of the partial order, on tables that no model would produce as well as on those it would."""

from datetime import date, timedelta
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clintemp.core import labels, schemas
from clintemp.core.claims import JUDGEMENTS, Bound
from clintemp.core.tables import Annotations
from clintemp.timeline.build import build_timelines

CONCEPTS = [
    {"concept": "myocardial infarction", "course": "episodic"},
    {"concept": "NSTEMI", "course": "episodic", "broader": "myocardial infarction"},
    {"concept": "warfarin", "course": "chronic"},
    {"concept": "warf", "course": "unknown"},
    {"concept": "appendectomy", "course": "once"},
    *({"concept": name, "course": "unknown"} for name in "abcdefgh"),
]
days = st.none() | st.integers(0, 12).map(lambda step: date(2020, 1, 1) + timedelta(step**3 // 2))


@st.composite
def bounds(draw, name):
    first, last = draw(days), draw(days)
    first, last = sorted((first, last)) if first and last else (first, last)
    return {f"{name}_earliest": first, f"{name}_latest": last}


@st.composite
def archives(draw):
    notes = draw(st.lists(st.tuples(st.sampled_from("pq"), days), min_size=1, max_size=4))
    events = []
    for number in range(draw(st.integers(0, 16))):
        note = draw(st.integers(0, len(notes) - 1))
        row = {"event_id": f"e{number}", "note_id": f"n{note}", "start_char": number, "affirmed": True}
        row |= {"patient_id": notes[note][0], "note_date": notes[note][1], "confidence": 0.9}
        row["sentence_start_char"] = number // 2
        for name, values in {
            "kind": ["problem", "test", "treatment"],
            "side": ["none", "none", "left", "right"],
            "time_bin": labels.TimeBin.names(),
            "stated_start_basis": labels.DateBasis.names(),
            "fact_kind": labels.FactKind.names(),
            "fact_probability": [0, 0.6, 1, 1],
            **{
                f"{name}_probability": [0, 0.5, 1]
                for name in (*JUDGEMENTS, *(bound.column for bound in Bound))
            },
            "is_repeat": [False, True],
            "sentence_hash": [None, None, 1],
            "time_hash": [None, None, 1],
        }.items():
            row[name] = draw(st.sampled_from(values))
        events.append(
            row | draw(st.sampled_from(CONCEPTS)) | draw(bounds("stated_start")) | draw(bounds("stated_end"))
        )
    pairs = [
        (one, other) for one, other in permutations(events, 2) if one["patient_id"] == other["patient_id"]
    ]
    links = [
        {"patient_id": one["patient_id"], "source_id": one["event_id"], "target_id": other["event_id"]}
        | {"relation": "BEFORE", "confidence": 1}
        for one, other in (draw(st.lists(st.sampled_from(pairs), max_size=14)) if pairs else [])
    ]
    return tables(pa.Table.from_pylist(events, schemas.EVENTS), pa.Table.from_pylist(links, schemas.LINKS))


def tables(events, links):
    return Annotations(schemas.NOTES.empty_table(), events, schemas.TIMES.empty_table(), links)


def by_dates(one, other):
    return bool(
        one["start_latest"] and other["start_earliest"] and one["start_latest"] < other["start_earliest"]
    )


SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@SEEDED
@given(archives())
def test_the_order_is_strict_and_transitive_and_positions_follow_it(archive):
    built = build_timelines(archive)
    entries = {entry["entry_id"]: entry for entry in built.timeline.to_pylist()}
    paths = {(row["before_id"], row["after_id"]) for row in built.precedence.to_pylist()}
    assert not any(by_dates(entries[one], entries[other]) for one, other in paths)
    for _ in entries:
        paths |= {(one, last) for one, middle in paths for via, last in paths if via == middle}
    order = paths | {
        (one, other)
        for one in entries
        for other in entries
        if entries[one]["patient_id"] == entries[other]["patient_id"]
        and by_dates(entries[one], entries[other])
    }
    assert all(entries[one]["position"] < entries[other]["position"] for one, other in order)
    assert all((one, last) in order for one, middle in order for via, last in order if via == middle)


@SEEDED
@given(archives())
def test_a_mention_is_only_in_an_entry_of_its_patient_and_side(archive):
    built = build_timelines(archive)
    events, counted = built.events.to_pylist(), 0
    for entry in built.timeline.to_pylist():
        own = [event for event in events if event["entry_id"] == entry["entry_id"]]
        assert len(own) == entry["mention_count"]
        assert {event["patient_id"] for event in own} == {entry["patient_id"]}
        assert not {"left", "right"} <= {event["side"] for event in own}
        assert (entry["end_earliest"] or date.min) <= (entry["end_latest"] or date.max)
        assert (entry["start_earliest"] or date.min) <= (entry["start_latest"] or date.max)
        counted += len(own)
    assert counted == sum(event["entry_id"] is not None for event in events)


@SEEDED
@given(archives(), st.integers(0, 99))
def test_neither_the_order_of_rows_nor_other_patients_matter(archive, seed):
    whole, random = build_timelines(archive), np.random.default_rng(seed)
    own = pc.field("patient_id") == "q"
    events, links = (table.filter(own) for table in (archive.events, archive.links))
    alone = build_timelines(
        tables(*(table.take(random.permutation(len(table))) for table in (events, links)))
    )
    assert alone.timeline == whole.timeline.filter(own)
    assert alone.precedence == whole.precedence.filter(own)
    assert alone.events.sort_by("event_id") == whole.events.filter(own).sort_by("event_id")


@pytest.fixture
def ordered(annotate):
    """Timelines of notes, with sure links in place of those found: each pair is two rows of events."""

    def build(notes, *pairs):
        events = annotate(*notes).events
        ids = events.filter(pc.field("standing") == "fact")["event_id"].to_pylist()
        links = [
            {"source_id": ids[one], "target_id": ids[other], "relation": "BEFORE", "confidence": 1}
            for one, other in pairs
        ]
        return build_timelines(tables(events, pa.Table.from_pylist(links, schemas.LINKS)))

    return build


SURGERY = "note=2020-06-15\nPSH: cholecystectomy, appendectomy."


def test_a_stated_order_is_kept_when_dates_do_not_give_it(ordered):
    built = ordered([SURGERY], (1, 0))
    assert built.timeline["concept"].to_pylist() == ["appendectomy", "cholecystectomy"]
    first, second = built.timeline["entry_id"].to_pylist()
    assert built.precedence.to_pylist() == [
        {"patient_id": "p", "before_id": first, "after_id": second, "basis": "link"}
    ]


def test_bounds_pass_along_the_order_from_other_notes(ordered):
    _, later = ordered([SURGERY, "note=2021-01-01\nAppendectomy in 2005."], (1, 0)).timeline.to_pylist()
    assert (later["start_earliest"], later["date_basis"]) == (date(2005, 1, 1), "link")


def test_an_order_against_the_dates_or_in_a_cycle_is_dropped_as_a_conflict(ordered):
    dated = "note=2021-01-01\nAppendectomy in 2010. Cholecystectomy in 2005."
    for built in (ordered([SURGERY, dated], (1, 0)), ordered([SURGERY], (1, 0), (0, 1))):
        assert (built.timeline["conflict"].to_pylist(), len(built.precedence)) == ([True, True], 0)


def test_position_follows_the_story_where_dates_do_not_decide(entries):
    story = (
        "note=2020-06-15\nA man presented with jaundice. He had a history of gout. CT showed pancreatic cancer. "
        "He underwent a Whipple procedure and then received gemcitabine."
    )
    told = ["gout", "jaundice", "CT scan", "pancreatic cancer"]
    found = [entry.concept for entry in entries(story)]
    assert (found[:4], found[-1]) == (told, "gemcitabine")
