"""medspaCy, with clintemp's term list as its target rules."""

import csv
import sys
from pathlib import Path

from benchmarks.speed.bench import KEPT, Bench, Table, rate
from benchmarks.speed.notes import ROOT, count_words, first_words, fresh_texts

VERSION = "1.3.1"


def _python(bench: Bench) -> Path:
    folder = KEPT / f"medspacy-{VERSION}"
    python, installed = folder / "bin" / "python", folder / ".installed"
    if not installed.exists():
        bench.time(sys.executable, "-m", "venv", folder)
        bench.time(python, "-m", "pip", "install", f"medspacy=={VERSION}", "numpy<2")
        installed.touch()
    return python


def _terms() -> list[tuple[str, str]]:
    terms: dict[str, str] = {}
    for name in ("problems", "tests", "procedures", "drugs"):
        with (ROOT / "clintemp" / "vocabulary" / "terms" / f"{name}.csv").open(encoding="utf-8") as lines:
            for row in csv.DictReader(lines):
                terms |= dict.fromkeys(filter(None, [row["concept"], *row["synonyms"].split("|")]), name)
    return list(terms.items())


def measure(bench: Bench) -> Table:
    texts, script = (
        first_words(fresh_texts(), bench.sized(400_000)),
        Path(__file__).with_name("medspacy_script.py"),
    )
    # Isolated, or the script would import this file as medspacy.
    table, process = bench.apart(_python(bench), "-I", script, given={"texts": texts, "terms": _terms()})
    found = table["medspaCy"]
    return {"medspaCy": rate(count_words(texts), found["Seconds"]) | found | {"Peak MB": process["Peak MB"]}}
