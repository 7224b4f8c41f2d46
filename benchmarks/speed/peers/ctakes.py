"""Apache cTAKES's temporal pipeline with no dictionary: its speed, and its accuracy beside clintemp's."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import clintemp
from benchmarks.speed.bench import Bench, Row, Table, rate
from benchmarks.speed.notes import LABELS, count_words, first_words, fresh_texts
from clintemp.evaluation.predict import from_text
from clintemp.evaluation.scores import score
from clintemp.labelled.notes import LabelledNote
from clintemp.training.formats import read_corpora
from clintemp.training.formats.draft import Draft
from clintemp.training.outside import corpora_folder

NAME = "cTAKES 5.1.0, no dictionary"

_TASKS = frozenset({"event_span", "time_span", "polarity", "doc_time_rel", "time_link", "event_link"})
"""What its pipeline gives in the terms of the labels."""
_SCORES = {
    "EVENT span": ("tempeval", "event_span"),
    "TIMEX3 span": ("tempeval", "time_span"),
    "DocTimeRel": ("tempeval", "doc_time_rel"),
    "CONTAINS, with closure": ("tempeval", "contains"),
    "Event-time links": ("links", "time_link"),
    "Event-event links": ("links", "event_link"),
    "Negation, of the events found": ("events_found", "negation"),
}
_E3C_HELD_OUT = 18
"""The documents before these, by name, served to develop clintemp."""
_WARM_UP_WORDS = 2000

Lines = list[list[str]]


def _run(bench: Bench, texts: Sequence[str]) -> tuple[list[Lines], Row]:
    here, folder = Path(__file__).parent, Path(tempfile.mkdtemp(dir=bench.scratch))
    jars = folder / "classpath"
    bench.time("mvn", "-B", "-f", here / "pom.xml", "dependency:build-classpath", f"-Dmdep.outputFile={jars}")
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_bytes(text.encode())
    java = "java", "-XX:+UseSerialGC", "-Xmx4g", "-cp", jars.read_text()
    process = bench.time(*java, here / "Temporal.java", folder, len(texts))
    files = (folder / f"{number}.tsv" for number in range(len(texts)))
    return [[line.split("\t") for line in file.read_text().splitlines()] for file in files], process


def measure(bench: Bench) -> Table:
    texts = first_words(fresh_texts(), bench.sized(8000))
    warm_up = first_words(fresh_texts()[::-1], bench.sized(_WARM_UP_WORDS))
    found, process = _run(bench, warm_up + texts)
    seconds = sum(float(lines[0][1]) for lines in found[len(warm_up) :])
    return {NAME: rate(count_words(texts), seconds) | {"Peak MB": process["Peak MB"]}}


def as_labels(reference: LabelledNote, lines: Lines) -> LabelledNote:
    draft = Draft(reference.note.text)
    for kind, name, *rest in lines:
        if kind == "link":
            draft.add_link(name, *rest)
        elif kind in ("event", "time"):
            start, end = map(int, name.split(":")[1:])
            # It takes a line break for a token, and now and then marks one.
            if draft.text[start:end].isspace():
                continue
            if kind == "event":
                draft.add_event(name, start, end, dict(zip(("polarity", "doc_time_rel"), rest, strict=True)))
            else:
                draft.add_time(name, start, end, None)
    return replace(draft.finish(reference.note, reference.corpus), tasks=_TASKS)


def measure_accuracy(bench: Bench) -> Table:
    e3c = sorted(read_corpora([corpora_folder() / "e3c" / "train"]), key=lambda one: one.note.note_id)
    sets = {
        "E3C": e3c[-_E3C_HELD_OUT:],
        "Test notes": [n for n in read_corpora([LABELS]) if n.split == "test"],
    }
    sets = {name: notes[: bench.sized(len(notes))] for name, notes in sets.items()}
    found = iter(_run(bench, [one.note.text for notes in sets.values() for one in notes])[0])
    annotator, table = clintemp.load(), {}
    for name, notes in sets.items():
        ours = score(notes, from_text(annotator, notes))
        theirs = score(notes, [as_labels(note, next(found)) for note in notes])
        for label, (group, row) in _SCORES.items():
            if row in ours.get(group, {}) and row in theirs.get(group, {}):
                table[f"{name} ({len(notes)}): {label}"] = {
                    "clintemp F1": ours[group][row].f1,
                    f"{NAME}: F1": theirs[group][row].f1,
                    "Its precision": theirs[group][row].precision,
                    "Its recall": theirs[group][row].recall,
                }
    return table
