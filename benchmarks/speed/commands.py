"""The commands that need no large run, and the readers."""

import json
import shutil
import time
from pathlib import Path

from benchmarks.speed.bench import CLINTEMP, KEPT, Bench, PartError, Table
from benchmarks.speed.notes import LABELS, ROOT, archive, count_words, fresh_texts, write_csv, write_parquet
from benchmarks.speed.release import write_umls
from clintemp.reading import ReadOptions, read_records
from clintemp.training import coverage
from clintemp.training.formats import read_corpora

_UMLS_ROWS = 17_000_000


def _annotate(bench: Bench) -> tuple[object, ...]:
    note = bench.scratch / "note.txt"
    note.write_text(min(fresh_texts(), key=lambda text: abs(count_words([text]) - 500)), encoding="utf-8")
    return CLINTEMP, "annotate", note, "--date", "2020-05-09"


def measure_start(bench: Bench) -> Table:
    examples = ROOT / "examples" / "notes.csv"
    runs = (bench.scratch / f"examples-{number}" for number in range(3))
    rows = sorted(
        (bench.time(CLINTEMP, "run", examples, "--output", run) for run in runs),
        key=lambda row: row["Seconds"],
    )
    return {
        "`--help`": bench.time(CLINTEMP, "--help", repeats=5),
        "`annotate`": bench.time(*_annotate(bench), repeats=3),
        "`run` on the examples": rows[1],
    }


def _small_corpus(bench: Bench, notes: int) -> tuple[Path, int]:
    """Training notes, and their number of words."""
    lines = (LABELS / "mtsamples.jsonl").read_bytes().splitlines()
    chosen = [line for line in lines if json.loads(line)["header"]["split"] == "train"]
    file = bench.scratch / "corpus.jsonl"
    file.write_bytes(b"\n".join(chosen[: bench.sized(notes)]))
    return file, coverage.count_words(read_corpora([file]))


def measure_train(bench: Bench) -> Table:
    corpus, words = _small_corpus(bench, 30)
    row = bench.time(CLINTEMP, "train", corpus, "--output", bench.scratch / "model")
    return {"`train`": {"Words": words, **row}}


def measure_evaluate(bench: Bench) -> Table:
    corpus, words = _small_corpus(bench, 100)
    return {"`evaluate`": {"Words": words, **bench.time(CLINTEMP, "evaluate", corpus)}}


def measure_vocabulary(bench: Bench) -> Table:
    rows = bench.sized(_UMLS_ROWS)
    release = KEPT / f"umls-{rows}"
    if not release.exists():
        write_umls(bench.scratch / "umls", rows)
        shutil.move(bench.scratch / "umls", release)
    return {
        "`annotate --vocabulary`": {"Rows": rows, **bench.time(*_annotate(bench), "--vocabulary", release)}
    }


def measure_readers(bench: Bench) -> Table:
    notes = archive(fresh_texts(), bench.sized(20_000))
    lines = bench.scratch / "read.jsonl"
    lines.write_text("".join(json.dumps(row, default=str) + "\n" for row in notes.to_pylist()))
    files = {
        "CSV": write_csv(notes, bench.scratch / "read.csv"),
        "CSV, gzip": write_csv(notes, bench.scratch / "read.csv.gz"),
        "JSON Lines": lines,
        "Parquet": next(write_parquet(notes, bench.scratch / "read", 1).iterdir()),
    }
    table = {}
    for name, path in files.items():
        started = time.process_time()
        with path.open("rb") as file:
            read = sum(map(len, read_records(file, str(path), ReadOptions())))
        seconds = time.process_time() - started
        if read != len(notes):
            raise PartError(f"{name}: {read:,} records were read of {len(notes):,}.")
        table[name] = {
            "MB of text a second": notes["text"].nbytes / 1e6 / seconds,
            "Notes a second": read / seconds,
        }
    return table
