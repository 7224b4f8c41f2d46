"""Reports work done, as Beam counters and as log records, which a local run turns into its progress bar."""

import logging
from collections.abc import Mapping

from apache_beam.metrics import Metrics

LOGGER = logging.getLogger("clintemp.progress")


def report(**done: int) -> None:
    for name, count in done.items():
        Metrics.counter("clintemp", name).inc(count)
    LOGGER.debug("Progress: %s", str(done), extra={"done": done})


def report_counts(counts: Mapping[str, int]) -> None:
    """`counts` are those of `clintemp.store.manifest`."""
    names = {"notes": "ok", "skipped": "skipped", "rejected": "rejected", "events": "rows/events"}
    report(**{counter: counts.get(name, 0) for counter, name in names.items()})
