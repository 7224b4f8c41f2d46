from dataclasses import replace

from clintemp import Note
from clintemp.evaluation.predict import from_spans, from_text
from clintemp.evaluation.scores import score
from clintemp.labelled.notes import LabelledEvent, LabelledNote


def test_raw_text_gives_the_annotators_own_rows(annotator, notes):
    same_ids = [replace(note, note=replace(note.note, note_id="x", patient_id="x")) for note in notes]
    for note, found in zip(notes, from_text(annotator, same_ids), strict=True):
        tables = annotator.annotate_batch([note.note])
        assert [event.start for event in found.events] == tables.events["start_char"].to_pylist()
        assert len(found.links) == len(tables.links)


def test_given_its_own_spans_the_model_repeats_itself(annotator, notes):
    found = from_text(annotator, notes)
    assert any(note.links for note in found)
    assert from_spans(annotator, found) == found


def test_given_spans_keep_their_order_and_take_values(annotator, notes):
    backwards = [replace(note, events=note.events[::-1], links=[]) for note in notes]
    found = from_spans(annotator, backwards)
    assert [event[:2] for event in found[0].events] == [event[:2] for event in backwards[0].events]
    assert score(from_spans(annotator, notes), found)["tempeval"]["polarity"].f1 == 1
    assert [note.times[0].value for note in found[:3]] == ["2020-03-03", "P2W", "2011"]


def test_spans_inside_one_word_and_empty_notes(annotator):
    halves = LabelledNote(Note("nontender"), [LabelledEvent(0, 3, {}), LabelledEvent(3, 9, {})], [], [])
    empty, found = from_spans(annotator, [LabelledNote(Note(""), [], [], []), halves])
    assert (empty.events, [event[:2] for event in found.events]) == ([], [(0, 3), (3, 9)])
