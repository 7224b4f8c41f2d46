"""Properties of the partial order, on tables that no model would produce as well as on those it would."""

from datetime import date, timedelta
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from hypothesis import given, settings
from hypothesis import strategies as st

from clintemp.core import labels, schemas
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
        row |= {"patient_id": notes[note][0], "note_date": notes[note][1], "event_type": "N/A"}
        for name, values in {
            "kind": ["problem", "test", "treatment"],
            "side": ["none", "none", "left", "right"],
            "time_bin": labels.TimeBin.names(),
            "date_basis": labels.DateBasis.names(),
            "is_repeat": [False, True],
            "sentence_hash": [None, None, 1],
            "time_hash": [None, None, 1],
        }.items():
            row[name] = draw(st.sampled_from(values))
        events.append(row | draw(st.sampled_from(CONCEPTS)) | draw(bounds("start")) | draw(bounds("end")))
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
def test_every_mention_is_in_one_entry_of_its_patient_and_side(archive):
    built = build_timelines(archive)
    events, counted = built.events.to_pylist(), 0
    for entry in built.timeline.to_pylist():
        own = [event for event in events if event["entry_id"] == entry["entry_id"]]
        assert len(own) == entry["mention_count"]
        assert {event["patient_id"] for event in own} == {entry["patient_id"]}
        assert not {"left", "right"} <= {event["side"] for event in own}
        assert (entry["end_earliest"] or date.min) <= (entry["end_latest"] or date.max)
        counted += len(own)
    assert counted == len(events)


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


def test_a_stated_order_is_kept_when_dates_do_not_give_it(annotate):
    note = "note=2020-06-15\n[Cholecystectomy|t B wa after:e1] came after the [appendectomy|t B wa e1]."
    built = build_timelines(annotate(note))
    assert built.timeline["concept"].to_pylist() == ["appendectomy", "cholecystectomy"]
    first, second = built.timeline["entry_id"].to_pylist()
    assert built.precedence.to_pylist() == [
        {"patient_id": "p", "before_id": first, "after_id": second, "basis": "link"}
    ]


ORDERED = "note=2020-06-15\n[Appendectomy|t B wa before:e1] before the [cholecystectomy|t B wa e1]."


def test_bounds_pass_along_the_order_from_other_notes(entries):
    _, later = entries(ORDERED, "note=2021-01-01\n[Appendectomy|t B wa in:t] in {2005|DATE t ?}.")
    assert (later.start, later.date_basis) == ("2005-01-01..2020-06-15", "link")


def test_an_order_against_the_dates_or_in_a_cycle_is_dropped_as_a_conflict(annotate):
    dated = "[Appendectomy|t B wa in:a] {2010|DATE a ?}. [Cholecystectomy|t B wa in:b] {2005|DATE b ?}."
    opposite = "[Cholecystectomy|t B wa before:e1] before the [appendectomy|t B wa e1]."
    for other in (dated, opposite):
        built = build_timelines(annotate(ORDERED, f"note=2021-01-01\n{other}"))
        assert (built.timeline["conflict"].to_pylist(), len(built.precedence)) == ([True, True], 0)
