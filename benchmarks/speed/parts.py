"""The parts of the benchmark, by name."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.speed import commands, jobs, library
from benchmarks.speed.bench import Bench, Table
from benchmarks.speed.peers import ctakes, medspacy, recipe


class Part(NamedTuple):
    title: str
    measure: Callable[[Bench], Table]
    by_default: bool = True


PARTS = {
    "library": Part("The library, with timelines", library.measure),
    "note": Part("One note through a loaded model", library.measure_one_note),
    "medspacy": Part(f"medspaCy {medspacy.VERSION}", medspacy.measure),
    "recipe": Part("The papers' recipe", recipe.measure),
    "ctakes": Part("Apache cTAKES", ctakes.measure),
    "job": Part("The Beam job", jobs.measure),
    "start": Part("Commands from cold", commands.measure_start),
    "incremental": Part("Bringing the job's run up to date", jobs.measure_incremental),
    "view": Part("Reading the job's run", jobs.measure_view),
    "export": Part("Exporting the job's run", jobs.measure_export),
    "patient": Part("One patient with all the notes", jobs.measure_one_patient),
    "readers": Part("The readers", commands.measure_readers),
    "train": Part("Training on a small corpus", commands.measure_train),
    "evaluate": Part("Scoring a model", commands.measure_evaluate),
    "vocabulary": Part("A generated vocabulary of UMLS's size", commands.measure_vocabulary),
    "scale": Part("Ten times the notes", jobs.measure_scale, by_default=False),
    "ctakes-accuracy": Part("Accuracy beside cTAKES", ctakes.measure_accuracy, by_default=False),
}
