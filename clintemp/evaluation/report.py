"""A model's scores on a corpus in both phases, and their tables as text."""

from collections.abc import Iterable, Mapping, Sequence

from clintemp.annotate.annotator import Annotator
from clintemp.evaluation.charts import MEASURES, Share
from clintemp.evaluation.predict import from_spans, from_text
from clintemp.evaluation.scores import Scores, score
from clintemp.labelled.notes import LabelledNote

_PHASES = {"raw_text": "Phase 1: from raw text", "given_spans": "Phase 2: given the labelled spans"}
_TABLES = {
    "tempeval": "Clinical TempEval",
    "links": "Links, without closure",
    "events_found": "On events found",
    "time_bins": "Time-bins, on events found",
    "dates": "Definite dates",
}
_ROWS = {
    "time_span": "TS TIMEX3 span",
    "time_class": "TA class",
    "event_span": "ES EVENT span",
    "modality": "EA modality",
    "degree": "EA degree",
    "polarity": "EA polarity",
    "event_type": "EA type",
    "doc_time_rel": "DR DocTimeRel",
    "contains": "CR CONTAINS, with closure",
    "time_link": "all event-time links",
    "event_link": "all event-event links",
    "doc_time_rel_accuracy": "DocTimeRel accuracy",
    "macro": "macro mean",
}


def evaluate(annotator: Annotator, notes: Sequence[LabelledNote]) -> dict[str, Scores]:
    given = score(notes, from_spans(annotator, notes))
    for task in ("time_span", "event_span"):
        given.get("tempeval", {}).pop(task, None)
    given.get("dates", {}).pop("right_of_found", None)
    return {"raw_text": score(notes, from_text(annotator, notes)), "given_spans": given}


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    cells = [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def format_scores(scores: Scores) -> str:
    return "\n\n".join(
        markdown_table(
            (_TABLES[table], "P", "R", "F1", "Labelled", "Predicted"),
            ((_ROWS.get(name, name.replace("_", " ")), *row) for name, row in rows.items()),
        )
        for table, rows in scores.items()
        if rows
    )


def format_phases(phases: dict[str, Scores]) -> str:
    return "\n\n".join(f"## {_PHASES[name]}\n\n{format_scores(scores)}" for name, scores in phases.items())


def format_charts(shares: Mapping[str, Share]) -> str:
    rows = (
        (MEASURES[name], "n/a" if share.value is None else share.value, f"{share.part:,} of {share.whole:,}")
        for name, share in shares.items()
    )
    return markdown_table(("Whole timelines, from raw text", "Share", "Count"), rows)
