"""One patient's rows, and how two of their entries relate."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import pyarrow as pa

from clintemp.core.errors import InputError
from clintemp.core.schemas import MEASUREMENTS

Entry = dict[str, Any]
"""A row of the `timeline` table."""


@dataclass(frozen=True)
class Ordering:
    """Whether one entry starts before another, and what shows it."""

    order: Literal["before", "after", "unknown"]
    basis: Literal["bounds", "precedence"] | None = None
    path: tuple[str, ...] = ()
    """Entry ids, earliest first: the two entries, and for `precedence` every step between them."""
    evidence: str = "Their bounds overlap, and no note states an order."


@dataclass(frozen=True, repr=False)
class Timeline:
    """Arrow tables with the schemas of `clintemp.core.schemas`."""

    patient_id: str
    entries: pa.Table
    """The patient's rows of `timeline`, by position."""
    precedence: pa.Table
    notes: pa.Table
    """Skipped and rejected records too."""
    events: pa.Table
    times: pa.Table
    links: pa.Table
    texts: pa.Table | None
    """None after --no-text."""
    measurements: pa.Table = field(default_factory=MEASUREMENTS.empty_table)

    def __repr__(self) -> str:
        return f"<Timeline of {len(self.entries)} entries from {len(self.notes)} notes>"

    def entry(self, entry: Entry | str) -> Entry:
        """The row with this `entry_id`."""
        found = self._by_id.get(entry if isinstance(entry, str) else entry["entry_id"])
        if found is None:
            raise InputError("This patient has no such entry: give an entry_id from the timeline's entries.")
        return found

    def relate(self, a: Entry | str, b: Entry | str) -> Ordering:
        """Whether `a` starts before or after `b`. Each is an entry or its id."""
        a, b = self.entry(a), self.entry(b)
        ways: tuple[tuple[Literal["before", "after"], Entry, Entry], ...] = (
            ("before", a, b),
            ("after", b, a),
        )
        for order, first, second in ways:
            by, since = first["start_latest"], second["start_earliest"]
            ends = first["entry_id"], second["entry_id"]
            if by and since and by < since:
                evidence = f"{first['concept']} began by {by}, and {second['concept']} on or after {since}."
                return Ordering(order, "bounds", ends, evidence)
            if path := self._path(*ends):
                steps = ", then ".join(self._by_id[step]["concept"] for step in path)
                return Ordering(order, "precedence", path, f"The notes state the order: {steps}.")
        return Ordering("unknown")

    @cached_property
    def _by_id(self) -> dict[str, Entry]:
        return {entry["entry_id"]: entry for entry in self.entries.to_pylist()}

    @cached_property
    def _followers(self) -> dict[str, list[str]]:
        followers = defaultdict(list)
        for row in self.precedence.to_pylist():
            followers[row["before_id"]].append(row["after_id"])
        return followers

    def _path(self, first: str, last: str) -> tuple[str, ...]:
        """The shortest through `precedence`; empty if there is none."""
        reached_from: dict[str, str] = {}
        waiting = deque([first])
        while waiting and last not in reached_from:
            step = waiting.popleft()
            for follower in self._followers.get(step, ()):
                if follower not in reached_from:
                    reached_from[follower] = step
                    waiting.append(follower)
        if last not in reached_from:
            return ()
        path = [last]
        while path[-1] != first:
            path.append(reached_from[path[-1]])
        return tuple(reversed(path))
