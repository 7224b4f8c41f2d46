"""Prints a model's accuracy against the project's targets, as Markdown."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

import clintemp
from benchmarks.accuracy import outside
from benchmarks.accuracy.second_pass import chart_agreement
from clintemp.annotate.annotator import Annotator
from clintemp.evaluation.charts import MEASURES as CHART_MEASURES
from clintemp.evaluation.charts import Share, score_charts
from clintemp.evaluation.predict import from_text
from clintemp.evaluation.report import markdown_table
from clintemp.evaluation.scores import Scores, in_common, score
from clintemp.labelled.notes import LabelledNote
from clintemp.training.coverage import count_words
from clintemp.training.formats import read_corpora, read_labels
from clintemp.training.outside import corpora_folder

DATA = Path(__file__).parents[2] / "data"

MEASURES = {
    "EVENT F1": ("tempeval", "event_span", "f1"),
    "TIMEX3 F1": ("tempeval", "time_span", "f1"),
    "Definite dates right, of those found": ("dates", "right_of_found", "recall"),
    "Definite dates right, of all": ("dates", "right_of_all", "recall"),
    "CONTAINS F1, with closure": ("tempeval", "contains", "f1"),
    "Negation F1, on events found": ("events_found", "negation", "f1"),
    "Hypothetical F1, on events found": ("events_found", "hypothetical", "f1"),
    "DocTimeRel accuracy, on events found": ("events_found", "doc_time_rel_accuracy", "f1"),
    "Time-bins macro precision, on events found": ("time_bins", "macro", "precision"),
    "Time-bins macro recall, on events found": ("time_bins", "macro", "recall"),
}
_OWN_TARGETS = dict(zip(MEASURES, (0.90, 0.85, 0.90, 0.90, 0.60, 0.93, 0.75, 0.84, 0.83, 0.80), strict=True))
_E3C_TARGETS = {"EVENT F1": 0.85, "TIMEX3 F1": 0.78, "Negation F1, on events found": 0.85}
_CHART_SETS = ("made-up", "real", "cases")
_HEADER = ("Set", "Measure", "Labelled", "Figure", "Target", "Met")

Row = tuple[object, ...]


def _row(name: str, measure: str, count: int, figure: float, target: float | None = None) -> Row:
    verdict = ("", "") if target is None else (f"{target:.2f}", "yes" if figure >= target else "no")
    return name, measure, f"{count:,}", figure, *verdict


def _rows(name: str, scores: Scores, targets: dict[str, float]) -> Iterator[Row]:
    for measure, (table, row, field) in MEASURES.items():
        if found := scores.get(table, {}).get(row):
            yield _row(name, measure, found.reference, getattr(found, field), targets.get(measure))


def _scores(annotator: Annotator, notes: Sequence[LabelledNote]) -> Scores:
    return score(notes, from_text(annotator, notes))


def people_labelled(annotator: Annotator, corpora: Path, split: str) -> Iterator[Row]:
    e3c = read_corpora(sorted(folder for folder in (corpora / "e3c").iterdir() if folder.is_dir()))
    # The first half by name taught the labellers E3C's conventions, and its errors were read.
    ordered, half = sorted(e3c, key=lambda one: one.note.note_id), len(e3c) // 2
    chosen = ordered[half:] if split == "test" else ordered[:half]
    yield from _rows(f"E3C, {len(chosen)} {split} documents", _scores(annotator, chosen), _E3C_TARGETS)
    for phase, links in outside.e3c_event_links(annotator, e3c).items():
        name, target = f"E3C, trained on it, {outside.FOLDS} folds", 0.25 if phase == "raw text" else None
        yield _row(name, f"Event-event links F1, {phase}", links.reference, links.f1, target)
    for file in sorted((corpora / "negex").glob("*.tsv")):
        negation = outside.negex(annotator, file)
        yield _row(
            f"NegEx kit, {file.stem}", "Negation F1, given spans", negation.reference, negation.f1, 0.95
        )
    yield from _rows("THYME demo note", _scores(annotator, read_corpora([corpora / "thyme-demo"])), {})
    # The first half by name served for development.
    reports = sorted(read_corpora([corpora / "maccrobat"]), key=lambda one: one.note.note_id)
    reports = reports[len(reports) // 2 :] if split == "test" else reports[: len(reports) // 2]
    for order, right in outside.story_order(annotator, reports).items():
        name = f"MACCROBAT, {len(reports)} {split} reports"
        yield _row(name, f"Pairs put in order by {order}", right.reference, right.recall)
    for file in sorted((corpora / "timenorm").glob("*.tsv")):
        for sort, right in outside.timenorm(annotator, file).items():
            yield _row(f"timenorm, {file.stem}", f"Values right, {sort}", right.reference, right.recall)


def model_labelled(annotator: Annotator, notes: Sequence[LabelledNote], split: str) -> Iterator[Row]:
    chosen = [note for note in notes if note.split == split]
    mtsamples = [note for note in chosen if note.corpus == "mtsamples"]
    yield from _rows(
        f"MTSamples, {len(mtsamples)} {split} notes", _scores(annotator, mtsamples), _OWN_TARGETS
    )
    yield from _rows(f"All {len(chosen)} {split} notes", _scores(annotator, chosen), {})


def charts(annotator: Annotator, split: str) -> str:
    sets = [read_labels([DATA / "charts" / name]).having("split", [split]).charts for name in _CHART_SETS]
    shares = [score_charts(annotator, one) for one in sets]
    rows = [("Charts", *(str(len(one)) for one in sets))]
    rows += [(label, *(_share(one[name]) for one in shares)) for name, label in CHART_MEASURES.items()]
    again = read_labels([DATA / "second-pass"]).charts
    agreed = chart_agreement(read_labels([DATA / "charts" / "real"]).charts, again)
    figures = "; ".join(f"{name} {_share(share)}" for name, share in agreed.items())
    return f"{markdown_table(('', *_CHART_SETS), rows)}\n\nA second labelling of {len(again)} real charts: {figures}."


def _share(share: Share) -> str:
    return "n/a" if share.value is None else f"{share.value:.3f} of {share.whole:,}"


def _dates(labelled: LabelledNote) -> tuple[object, ...]:
    return labelled.note.note_date, labelled.note.admission_date, labelled.note.discharge_date


def agreement(notes: Sequence[LabelledNote]) -> str:
    first, second = in_common(notes, read_corpora([DATA / "second-pass"]))
    words, total = count_words(first), count_words(notes)
    # Each labelling gives an undated text a date of its own, so values compare only where those are the same.
    alike = [(one, other) for one, other in zip(first, second, strict=True) if _dates(one) == _dates(other)]
    dates = score([one for one, _ in alike], [other for _, other in alike]).get("dates", {})
    rows = [row[1:4] for row in _rows("", score(first, second) | {"dates": dates}, {})]
    size = f"{len(first)} notes of {words:,} words, {words / total:.1%} of the corpus, were labelled twice."
    size += f"\nDates are compared on the {len(alike)} that both labellings date alike."
    return f"{size}\n\n{markdown_table(_HEADER[1:4], rows)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", metavar="DIR", help="default: the shipped model")
    parser.add_argument("--split", choices=("dev", "test"), default="test", help="of our notes and of E3C's")
    args = parser.parse_args()
    annotator, notes = clintemp.load(args.model), read_corpora([DATA / "labels"])
    with threadpool_limits(1):
        outside_table = markdown_table(_HEADER, people_labelled(annotator, corpora_folder(), args.split))
    print(f"## People-labelled sets\n\n{outside_table}\n")
    print(
        f"## Model-labelled sets\n\n{markdown_table(_HEADER, model_labelled(annotator, notes, args.split))}\n"
    )
    print(f"## Whole timelines\n\n{charts(annotator, args.split)}\n")
    print(f"## Agreement between two model labellings\n\n{agreement(notes)}")


if __name__ == "__main__":
    main()
