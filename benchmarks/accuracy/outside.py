"""Scores on the outside sets that are not labelled notes, or that have a measure of their own."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import shortest_path

from clintemp.annotate.annotator import Annotator
from clintemp.annotate.spans.find import read_times, score_spans
from clintemp.core.labels import Polarity, Relation
from clintemp.core.note import Note
from clintemp.evaluation.measures import Score, accuracy, compare
from clintemp.evaluation.predict import from_spans, from_text
from clintemp.evaluation.scores import sides
from clintemp.labelled.gold import gold_batches
from clintemp.labelled.notes import LabelledEvent, LabelledNote, LabelledTime
from clintemp.timeline.build import build_timelines
from clintemp.training.train import train

FOLDS = 5


def negex(annotator: Annotator, file: Path) -> Score:
    """Negation, given the target phrase. Its head is the word in it that is likeliest to be an event."""
    with file.open(encoding="utf-8") as lines:
        rows = list(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    phrases = [_target(condition, sentence) for _, condition, sentence, *_ in rows]
    heads = []
    for gold in gold_batches(phrases, annotator):
        tokens, spans = gold.batch.tokens, gold.events()
        probability = score_spans(gold.batch, annotator.model).event_probability
        for note, first, last in zip(gold.notes, spans.first, spans.last, strict=True):
            head = first + probability[first : last + 1].argmax()
            heads.append(replace(note, events=[LabelledEvent(tokens.start[head], tokens.end[head], {})]))
    found = [note.events[0].attributes["polarity"] for note in from_spans(annotator, heads)]
    return compare(
        {at for at, row in enumerate(rows) if row[3] == "Negated"},
        {at for at, polarity in enumerate(found) if polarity == Polarity.NEG},
    )


def _target(condition: str, sentence: str) -> LabelledNote:
    """The kit writes the target in capitals, which would give it away. A few rows misquote theirs."""
    pattern = r"\W*".join(map(re.escape, re.findall(r"\w+", condition.upper())))
    match = re.search(pattern, sentence) or re.search(pattern, sentence, re.IGNORECASE)
    start, end = match.span() if match else (0, len(sentence))
    text = sentence[:start] + sentence[start:end].lower() + sentence[end:]
    return LabelledNote(Note(text), [LabelledEvent(start, end, {})], [], [])


def timenorm(annotator: Annotator, file: Path) -> dict[str, Score]:
    """The share of TIMEX3 values right, given each expression alone and its document's date."""
    notes, values = [], []
    for document in file.read_text(encoding="utf-8").strip().split("\n\n"):
        dated, *rows = (line.split("\t") for line in document.split("\n"))
        for text, _, value in rows:
            note = Note(text, date.fromisoformat(dated[2][:10]))
            notes.append(LabelledNote(note, [], [LabelledTime(0, len(text), None)], []))
            values.append(value)
    found = [
        value
        for gold in gold_batches(notes, annotator)
        for value in read_times(gold.batch, annotator.model, gold.time_offsets).values.value
    ]
    sorts = {"all": ".*", "definite dates": r"\d{4}(-\d\d){0,2}", "definite durations": r"PT?\d.*"}
    return {
        name: accuracy(
            [one == other for one, other in zip(values, found, strict=True) if re.fullmatch(sort, one)]
        )
        for name, sort in sorts.items()
    }


def e3c_event_links(annotator: Annotator, notes: Sequence[LabelledNote]) -> dict[str, Score]:
    """Links between events in two classes, without closure, by models trained on the other folds."""
    merged = [_in_two_classes(note) for note in notes]
    reference, raw, given = [], [], []
    for fold in range(FOLDS):
        rest, held_out = [note for at, note in enumerate(merged) if at % FOLDS != fold], merged[fold::FOLDS]
        trained = replace(annotator, model=train(rest, annotator.model, tasks=("event_span", "event_link")))
        reference += held_out
        raw += from_text(trained, held_out)
        given += from_spans(trained, held_out)
    return {
        name: compare(
            *({link for link in side.links if link.task == "event_link"} for side in sides(reference, found))
        )
        for name, found in (("raw text", raw), ("given spans", given))
    }


def _in_two_classes(note: LabelledNote) -> LabelledNote:
    """CONTAINS and OVERLAP are one class; BEFORE, ENDS-ON and flipped BEGINS-ON are the other."""
    links = []
    for link in note.links:
        if link.relation == Relation.BEGINS_ON:
            link = link._replace(source=link.target, target=link.source)
        together = link.relation in (Relation.CONTAINS, Relation.OVERLAP)
        links.append(link._replace(relation=Relation.OVERLAP if together else Relation.BEFORE))
    return replace(note, links=links)


def story_order(annotator: Annotator, reports: Sequence[LabelledNote]) -> dict[str, Score]:
    """Of the pairs of entries that the BEFORE links order, the share that position and the text put so."""
    by_position, in_text = [], []
    for labelled in reports:
        note = replace(labelled.note, note_date=date(2020, 1, 1))
        built = build_timelines(annotator.annotate_batch([note]), annotator.model)
        position = dict(
            zip(built.timeline["entry_id"].to_pylist(), built.timeline["position"].to_pylist(), strict=True)
        )
        firsts = {
            event["entry_id"]: event for event in reversed(built.events.to_pylist()) if event["entry_id"]
        }
        event_of = {
            node: event
            for node, mark in enumerate(labelled.events)
            for event in firsts.values()
            if mark.start <= event["start_char"] < mark.end
        }
        for pair in _ordered_pairs(labelled):
            one, other = (event_of.get(node) for node in pair)
            if one and other and one is not other:
                by_position.append(position[one["entry_id"]] < position[other["entry_id"]])
                in_text.append(one["start_char"] < other["start_char"])
    return {"position": accuracy(by_position), "the text": accuracy(in_text)}


def _ordered_pairs(labelled: LabelledNote) -> list[tuple[int, int]]:
    """With closure, and through the sets of events and times that overlap."""
    count = len(labelled.events) + len(labelled.times)
    before, together = np.zeros((2, count, count), dtype=bool)
    for source, relation, target in labelled.links:
        (before if relation == Relation.BEFORE else together)[source, target] = True
    same = np.isfinite(shortest_path(together, directed=False)).astype(int)
    reaches = np.isfinite(shortest_path(same @ before @ same))
    return list(zip(*np.nonzero(reaches & ~reaches.T), strict=True))
