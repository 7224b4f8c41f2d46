"""`clintemp run` from launch to exit, and the commands that read its output."""

import json
import shutil
from functools import cache
from pathlib import Path

import pyarrow as pa

from benchmarks.speed.bench import CLINTEMP, RATE, Bench, PartError, Row, Table
from benchmarks.speed.notes import archive, count_words, fresh_texts, short_texts, write_csv, write_parquet

_NOTES = 20_000
_PARQUET_FILES = 40


def _run(bench: Bench, notes: pa.Table, source: Path, output: Path, *options: object) -> Row:
    row = bench.time(CLINTEMP, "run", source, "--output", output, *options)
    counts = json.loads((output / "run.json").read_text())["counts"]
    if counts["ok"] != len(notes):
        raise PartError(f"Only {counts['ok']:,} of {len(notes):,} notes were annotated: {counts['reasons']}")
    words = sum(count_words(batch["text"].to_pylist()) for batch in notes.to_batches(10_000))
    written = sum(file.stat().st_size for file in output.rglob("*.parquet"))
    return {
        "Notes": len(notes),
        "Words": words,
        **row,
        RATE: words / row["Seconds"],
        "Output MB": written / 1e6,
    }


def _run_csv(bench: Bench, notes: pa.Table, name: str, workers: int = 2) -> tuple[Row, Path]:
    source, output = write_csv(notes, bench.scratch / f"{name}.csv.gz"), bench.scratch / name
    return _run(bench, notes, source, output, "--workers", workers), output


@cache
def _usual_notes(bench: Bench) -> pa.Table:
    return archive(fresh_texts(), bench.sized(_NOTES))


@cache
def _usual_run(bench: Bench) -> tuple[Row, Path]:
    return _run_csv(bench, _usual_notes(bench), "usual")


def measure(bench: Bench) -> Table:
    notes = _usual_notes(bench)
    files = write_parquet(notes, bench.scratch / "parquet-files", _PARQUET_FILES)
    return {
        "One gzip CSV, one worker": _run_csv(bench, notes, "alone", workers=1)[0],
        "One gzip CSV, two workers": _usual_run(bench)[0],
        "Parquet files, two workers": _run(
            bench, notes, files, bench.scratch / "from-parquet", "--workers", 2
        ),
    }


def measure_incremental(bench: Bench) -> Table:
    output = shutil.copytree(_usual_run(bench)[1], bench.scratch / "updated")
    old = _usual_notes(bench)
    notes = pa.concat_tables([old, archive(fresh_texts(), len(old) + max(len(old) // 100, 1))[len(old) :]])
    source = write_csv(notes, bench.scratch / "grown.csv.gz")
    row = bench.time(CLINTEMP, "run", source, "--output", output, "--workers", 2, "--incremental")
    counts = json.loads((output / "run.json").read_text())["counts"]
    return {"1% more notes": {"Annotated": counts["annotated"], "Reused": counts["reused"], **row}}


def measure_export(bench: Bench) -> Table:
    run = _usual_run(bench)[1]
    return {
        f"`export {form}`": bench.time(CLINTEMP, "export", form, run, "--output", bench.scratch / form)
        for form in ("omop", "meds")
    }


def _ask(bench: Bench, run: Path, repeats: int) -> Table:
    view = CLINTEMP, "view", run, "--patient", "p0"
    query = CLINTEMP, "query", run, "hypertension", "--within-before", 365, "--index-date", "2022-01-01"
    return {
        "`view`": bench.time(*view, repeats=repeats),
        "`view --output`": bench.time(*view, "--output", bench.scratch / "page.html", repeats=repeats),
        "`query`": bench.time(*query, repeats=repeats),
    }


def measure_view(bench: Bench) -> Table:
    return _ask(bench, _usual_run(bench)[1], repeats=3)


def measure_one_patient(bench: Bench) -> Table:
    size = bench.sized(_NOTES)
    row, output = _run_csv(bench, archive(short_texts(), size, size), "one-patient", workers=1)
    return {"`run`": row, **_ask(bench, output, repeats=1)}


def measure_scale(bench: Bench) -> Table:
    table = {}
    for name, size in (("Start-up", 2), ("Small", bench.sized(50_000)), ("Large", bench.sized(500_000))):
        table[name], output = _run_csv(bench, archive(short_texts(), size), name.lower())
    return table | _ask(bench, output, repeats=3)
