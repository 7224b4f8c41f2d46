"""The papers' baselines: memorize, closest match and section."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clintemp.annotate.annotator import Annotator
from clintemp.core.labels import EVENT_ATTRIBUTES, Relation
from clintemp.labelled.gold import gold_batches
from clintemp.labelled.notes import LabelledEvent, LabelledLink, LabelledNote, LabelledTime
from clintemp.text.tokens import TOKEN

_LONGEST_PHRASE = 8
Notes = Sequence[LabelledNote]


def _commonest(votes: Iterable[tuple[Sequence[Hashable], Any]]) -> dict[Hashable, Any]:
    """Each vote gives one label to several keys."""
    tally: dict[Hashable, Counter[Any]] = defaultdict(Counter)
    for keys, label in votes:
        for key in keys:
            tally[key][label] += 1
    return {key: counts.most_common(1)[0][0] for key, counts in tally.items()}


def _words(note: LabelledNote, mark: LabelledEvent | LabelledTime) -> str:
    return note.note.text[mark.start : mark.end].lower()


def _occurrences(note: LabelledNote, phrases: set[str]) -> Iterator[tuple[int, int, str]]:
    """From left to right, the longest phrase first."""
    text, done = note.note.text, 0
    spans = [match.span() for match in TOKEN.finditer(text)]
    for at, (start, _) in enumerate(spans):
        for _, end in reversed(spans[at : at + _LONGEST_PHRASE]):
            if start >= done and (phrase := text[start:end].lower()) in phrases:
                done = end
                yield start, end, phrase


def _memorized(notes: Notes, sort: str) -> set[str]:
    """The phrases that are labelled in at least half of the places where they stand."""
    labelled = Counter(_words(note, mark) for note in notes for mark in getattr(note, sort))
    phrases = set(labelled)
    seen = Counter(phrase for note in notes for *_, phrase in _occurrences(note, phrases))
    return {phrase for phrase, count in labelled.items() if 2 * count >= seen[phrase]}


def memorize_spans(train: Notes, notes: Notes) -> list[LabelledNote]:
    events, times = _memorized(train, "events"), _memorized(train, "times")
    return [
        replace(
            note,
            events=[LabelledEvent(start, end, {}) for start, end, _ in _occurrences(note, events)],
            times=[LabelledTime(start, end, None) for start, end, _ in _occurrences(note, times)],
            links=[],
        )
        for note in notes
    ]


def memorize_labels(train: Notes, notes: Notes) -> list[LabelledNote]:
    """Each given span takes its words' commonest label or, if they are new, the commonest of all."""
    tables = {
        task: _commonest(
            ((_words(n, event), None), event.attributes[task]) for n in train for event in n.events
        )
        for task in EVENT_ATTRIBUTES
    }
    classes = _commonest(((_words(n, time), None), time.time_class) for n in train for time in n.times)

    def labels(words: str) -> dict[str, int]:
        return {task: table.get(words, table[None]) for task, table in tables.items()}

    return [
        replace(
            note,
            events=[event._replace(attributes=labels(_words(note, event))) for event in note.events],
            times=[t._replace(time_class=classes.get(_words(note, t), classes[None])) for t in note.times],
            links=[],
        )
        for note in notes
    ]


def _places(annotator: Annotator, notes: Notes) -> Iterator[tuple[LabelledNote, list[int], list[int]]]:
    """Each note with the sentence and the headed section of each of its events, and then of its times."""
    for gold in gold_batches(notes, annotator):
        for index, note in enumerate(gold.notes):
            spans = [(index, mark.start, mark.end) for marks in (note.events, note.times) for mark in marks]
            first, _ = gold.batch.tokens.covering(*np.array(spans, dtype=np.int64).reshape(-1, 3).T)
            yield note, gold.batch.sentence[first].tolist(), gold.batch.sections.section[first].tolist()


def closest_match(annotator: Annotator, notes: Notes) -> list[LabelledNote]:
    """Each time contains the closest event in its sentence."""
    found = []
    for note, sentences, _ in _places(annotator, notes):
        links = []
        for node, time in enumerate(note.times, len(note.events)):
            gaps = [
                (max(event.start - time.end, time.start - event.end), at)
                for at, event in enumerate(note.events)
                if sentences[at] == sentences[node]
            ]
            if gaps:
                links.append(LabelledLink(node, Relation.CONTAINS, min(gaps)[1]))
        found.append(replace(note, links=links))
    return found


def section_bins(annotator: Annotator, train: Notes, notes: Notes) -> list[LabelledNote]:
    """Each event takes the commonest bin of its section in that type of note."""

    def keys(note: LabelledNote, section: int) -> list[Hashable]:
        return [(note.note.note_type, section), section, None]

    bins = _commonest(
        (keys(note, section), event.attributes["time_bin"])
        for note, _, sections in _places(annotator, train)
        for event, section in zip(note.events, sections, strict=False)
    )
    return [
        replace(
            note,
            events=[
                event._replace(
                    attributes={"time_bin": next(bins[k] for k in keys(note, section) if k in bins)}
                )
                for event, section in zip(note.events, sections, strict=False)
            ],
        )
        for note, _, sections in _places(annotator, notes)
    ]
