"""Measure speed and memory. Each part prints its table and saves it, so that parts can be run apart."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed import report
from benchmarks.speed.bench import KEPT, Bench, PartError
from benchmarks.speed.notes import ROOT
from benchmarks.speed.parts import PARTS
from clintemp import InputError


def _measure(names: list[str], size: float, results: Path) -> list[str]:
    """Returns the parts that failed."""
    failed = []
    KEPT.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=KEPT) as scratch:
        bench = Bench(Path(scratch), size)
        for name in names:
            started = time.monotonic()
            # An older figure must not pass for this run's.
            (results / f"{name}.json").unlink(missing_ok=True)
            try:
                table = PARTS[name].measure(bench)
            except (PartError, InputError) as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                failed.append(name)
                continue
            report.save(results, name, table)
            print(f"{report.format_part(name, table)}\n", flush=True)
            print(f"{name} took {time.monotonic() - started:.0f} s.\n", file=sys.stderr)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--size", type=float, default=1.0, help="a share of each input, to try the harness out")
    mode.add_argument("--docs", action="store_true", help="only put the saved figures in docs/performance.md")
    args = parser.parse_args()
    if unknown := [name for name in args.parts if name not in PARTS]:
        parser.error(f"no part is named {unknown[0]}: choose from {', '.join(PARTS)}")
    results = KEPT / ("results" if args.size == 1 else f"results-{args.size}")
    if args.docs:
        if not (saved := report.load(results)):
            parser.error(f"{results} holds no figures: measure some first")
        report.rewrite(ROOT / "docs" / "performance.md", saved)
        return
    names = list(dict.fromkeys(args.parts)) or [name for name, part in PARTS.items() if part.by_default]
    failed = _measure(names, args.size, results)
    print(report.summary(report.load(results)))
    if failed:
        sys.exit(f"Not measured: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
