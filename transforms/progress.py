"""Reports work done, as Beam counters and as log records, which a local run turns into its progress bar."""

import logging

from apache_beam.metrics import Metrics

LOGGER = logging.getLogger("clintemp.progress")


def report(**done: int) -> None:
    for name, count in done.items():
        Metrics.counter("clintemp", name).inc(count)
    LOGGER.info("Progress: %s", str(done), extra={"done": done})
