"""Saved figures as Markdown: the targets, the comparison with the peers, and each part's table."""

import json
import os
import platform
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.bench import RATE, Row, Table
from benchmarks.speed.parts import PARTS
from benchmarks.speed.peers import ctakes
from clintemp.evaluation.report import markdown_table
from clintemp.models.model import model_hash

Tables = dict[str, Table]

_BLOCK = re.compile(r"(<!-- figures: .*? -->\n).*?(<!-- end of figures -->)", re.DOTALL)
_ONE, _TWO, _PARQUET = "One gzip CSV, one worker", "One gzip CSV, two workers", "Parquet files, two workers"
_WORDS_A_NOTE = 500


class Target(NamedTuple):
    what: str
    unit: str
    figure: Callable[[Tables], float]
    least: float = -float("inf")
    most: float = float("inf")


def _library(tables: Tables) -> float:
    return tables["library"]["Fresh text"][RATE]


def _medspacy(tables: Tables) -> float:
    return tables["medspacy"]["medspaCy"][RATE]


def _cell(part: str, row: str, column: str = "Seconds") -> Callable[[Tables], float]:
    return lambda tables: tables[part][row][column]


def _ratio(part: str, row: str, other: str, column: str = "Seconds") -> Callable[[Tables], float]:
    return lambda tables: tables[part][row][column] / tables[part][other][column]


def _time_a_note(tables: Tables) -> float:
    """Start-up would count against the small run, and so hide a slowing in the large one."""
    start, small, large = (tables["scale"][name] for name in ("Start-up", "Small", "Large"))
    before, after = ((row["Seconds"] - start["Seconds"]) / row["Notes"] for row in (small, large))
    return after / before


TARGETS = (
    Target("Library, all tasks, one core", " words/s", _library, least=100_000),
    Target("The same against medspaCy", "×", lambda t: _library(t) / _medspacy(t), least=8),
    Target(
        "Rate on reused text against fresh",
        "×",
        _ratio("library", "Reused text, straight after", "Fresh text", RATE),
        most=1,
    ),
    Target("Job, one worker, against medspaCy", "×", lambda t: t["job"][_ONE][RATE] / _medspacy(t), least=6),
    Target("Two workers against one", "×", _ratio("job", _TWO, _ONE, RATE), least=1.7),
    Target("Time for one gzip CSV against Parquet files", "×", _ratio("job", _TWO, _PARQUET), most=1.2),
    Target(
        "Peak memory, large run against small", "×", _ratio("scale", "Large", "Small", "Peak MB"), most=1.3
    ),
    Target("Peak memory of a process, large run", " MB", _cell("scale", "Large", "Peak MB"), most=1500),
    Target("Time a note without start-up, large run against small", "×", _time_a_note, most=1.15),
    Target("`clintemp --help`", " s", _cell("start", "`--help`"), most=0.3),
    Target("`annotate` from cold", " s", _cell("start", "`annotate`"), most=3),
    Target("`run` on the examples", " s", _cell("start", "`run` on the examples"), most=10),
    Target("One note of 500 words", " ms", _cell("note", "450 to 550 words", "Median ms"), most=15),
    Target("One patient's timeline from the large run", " s", _cell("scale", "`view`"), most=1),
    Target("One query of the large run", " s", _cell("scale", "`query`"), most=3),
)


def save(folder: Path, part: str, table: Table) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    record = {"table": table, "machine": _machine(), "model": model_hash()[:12]}
    (folder / f"{part}.json").write_text(json.dumps(record, indent=1))


def load(folder: Path) -> dict[str, Any]:
    files = {part: folder / f"{part}.json" for part in PARTS}
    return {part: json.loads(file.read_text()) for part, file in files.items() if file.exists()}


def _machine() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{os.cpu_count()} cores of {named[1] if named else platform.machine()}, {memory:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:#.3g}".rstrip(".")


def format_part(part: str, table: Table) -> str:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    rows = ([name, *(_number(row[c]) if c in row else "" for c in columns)] for name, row in table.items())
    return f"### {PARTS[part].title} (`{part}`)\n\n{markdown_table(['', *columns], rows)}"


def _targets(tables: Tables) -> Iterator[list[str]]:
    for what, unit, figure, least, most in TARGETS:
        wanted = f"at least {least:,}{unit}" if least > 0 else f"at most {most:,}{unit}"
        try:
            value = figure(tables)
        except KeyError:
            yield [what, wanted, "not measured", ""]
        else:
            yield [what, wanted, _number(value) + unit, "yes" if least <= value <= most else "**no**"]


def _duration(seconds: float) -> str:
    return f"{_number(seconds / 3600)} hours" if seconds < 72 * 3600 else f"{_number(seconds / 86400)} days"


def _archives(tables: Tables) -> Iterator[list[str]]:
    systems: dict[str, Row | None] = {
        "clintemp's job, two workers": tables.get("job", {}).get(_TWO),
        "clintemp's job, one worker": tables.get("job", {}).get(_ONE),
        "medspaCy, one core": tables.get("medspacy", {}).get("medspaCy"),
        "The papers' recipe, one core": tables.get("recipe", {}).get("The recipe"),
        f"{ctakes.NAME}, one core": tables.get("ctakes", {}).get(ctakes.NAME),
    }
    for name, row in systems.items():
        if row:
            times = (_duration(notes * _WORDS_A_NOTE / row[RATE]) for notes in (2e6, 100e6))
            yield [name, _number(row[RATE]), *times]


def summary(saved: dict[str, Any]) -> str:
    tables = {part: record["table"] for part, record in saved.items()}
    machines, models = (
        "; ".join(sorted({one[key] for one in saved.values()})) for key in ("machine", "model")
    )
    blocks = [
        f"Machine: {machines}. Model hash: {models}.",
        "### Targets",
        markdown_table(["What", "Target", "Measured", "Met"], _targets(tables)),
    ]
    if archives := list(_archives(tables)):
        header = ["", RATE, "2 million notes", "100 million notes"]
        blocks += [f"### Archives of {_WORDS_A_NOTE}-word notes", markdown_table(header, archives)]
    return "\n\n".join(blocks)


def rewrite(page: Path, saved: dict[str, Any]) -> None:
    blocks = [summary(saved), *(format_part(part, record["table"]) for part, record in saved.items())]
    figures = "\n\n".join(blocks)
    text = _BLOCK.sub(lambda marks: f"{marks[1]}\n{figures}\n\n{marks[2]}", page.read_text(encoding="utf-8"))
    page.write_text(text, encoding="utf-8")
