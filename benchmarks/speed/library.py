"""The library on one core. It runs in a process of its own, so that its caches start empty."""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any
from unittest import mock

import clintemp
from benchmarks.speed.bench import Bench, Table, rate
from benchmarks.speed.notes import archive, count_words, first_words, fresh_texts
from clintemp import Note
from clintemp.annotate import annotator as pipeline
from clintemp.timeline.build import build_timelines

STAGES = {
    "split_notes": "Tokens, sentences, headings",
    "tag_words": "Parts of speech, noun phrases",
    "guess_sections": "Sections without headings",
    "score_spans": "Span CRFs",
    "find_times": "Time expressions and values",
    "find_terms": "Concepts",
    "find_events": "Span CRFs",
    "classify_events": "Attributes",
    "find_links": "Links",
    "place_events": "DocTimeRel, time-bins",
    "name_events": "Concepts",
    **dict.fromkeys(("pair_values", "find_values", "name_measured", "date_values"), "Values"),
    **dict.fromkeys(("read_drugs", "with_drugs_of_regimens"), "Doses, reasons, regimens"),
    "read_claims": "What each mention says",
    "to_tables": "Arrow tables",
}
"""By the functions that the annotator calls."""

_WARM_UP = "HISTORY: She had a fall on 3 May, before the surgery. No fever for 2 days.\nPLAN: CT next week."
_PATIENTS_A_CALL = 100
_NOTE_WORDS = range(450, 551)


def measure(bench: Bench) -> Table:
    texts = fresh_texts()[: bench.sized(len(fresh_texts()))]
    rows = archive(texts, 2 * len(texts)).to_pylist()
    given = {"fresh": rows[: len(texts)], "reused": rows[len(texts) :]}
    table, process = bench.apart(sys.executable, "-m", __name__, "archive", given=given)
    table["Fresh text"]["Peak MB"] = process["Peak MB"]
    return table


def measure_one_note(bench: Bench) -> Table:
    texts = [text for text in fresh_texts() if count_words([text]) in _NOTE_WORDS]
    given = first_words(texts, bench.sized(100_000))
    return bench.apart(sys.executable, "-m", __name__, "notes", given=given)[0]


def _load() -> pipeline.Annotator:
    """With the scoring tables built, which happens at the first note."""
    annotator = clintemp.load()
    build_timelines(annotator.annotate_batch([Note.of(_WARM_UP, note_date="2020-05-09")]))
    return annotator


def _timed(function: Callable[..., Any], stage: str, spent: Counter[str]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        started = time.process_time()
        result = function(*arguments, **options)
        spent.update({stage: time.process_time() - started})
        return result

    return call


@contextmanager
def _stages_timed(spent: Counter[str]) -> Iterator[None]:
    with ExitStack() as stack:
        for name, stage in STAGES.items():
            stack.enter_context(
                mock.patch.object(pipeline, name, _timed(getattr(pipeline, name), stage, spent))
            )
        yield


def _one_pass(annotator: pipeline.Annotator, rows: Sequence[dict[str, str]]) -> tuple[float, Counter[str]]:
    notes = sorted((Note.of(**row) for row in rows), key=lambda note: int(note.patient_id[1:]))
    spent = Counter[str]()
    timelines = _timed(build_timelines, "Timelines", spent)
    started = time.process_time()
    with _stages_timed(spent):
        for _, group in groupby(notes, lambda note: int(note.patient_id[1:]) // _PATIENTS_A_CALL):
            timelines(annotator.annotate_batch(group))
    return time.process_time() - started, spent


def _archive(given: dict[str, list[dict[str, str]]]) -> Table:
    annotator = _load()
    words = {name: count_words([row["text"] for row in rows]) for name, rows in given.items()}
    seconds, spent = _one_pass(annotator, given["fresh"])
    stages = {**dict(spent.most_common()), "Between the stages": seconds - spent.total()}
    return {
        "Fresh text": rate(words["fresh"], seconds),
        "Reused text, straight after": rate(words["reused"], _one_pass(annotator, given["reused"])[0]),
        **{
            f"Stage: {name}": {"Seconds": own, "% of the time": 100 * own / seconds}
            for name, own in stages.items()
        },
    }


def _notes(texts: list[str]) -> Table:
    annotator, spent = _load(), []
    for text in texts:
        started = time.process_time()
        annotator.annotate(text, note_date="2020-05-09")
        spent.append(1000 * (time.process_time() - started))
    return {"450 to 550 words": {"Notes": len(texts), "Median ms": median(spent), "Slowest ms": max(spent)}}


if __name__ == "__main__":
    kind, question, answer = sys.argv[1:]
    given = json.loads(Path(question).read_text())
    Path(answer).write_text(json.dumps(_archive(given) if kind == "archive" else _notes(given)))
