"""Joins groups of mentions, a pair at a time, unless what either has joined already forbids it."""

from typing import Any

import numpy as np

from clintemp.core.arrays import Array
from clintemp.timeline.profiles import Profiles

LONGEST_LULL = 300
"""In days. An infection, an injury or a pregnancy that is active again after this long is a new one."""


def differ(one: Any, other: Any) -> Any:
    """Of two numbers or arrays, in which 0 is unknown."""
    return (one != 0) & (other != 0) & (one != other)


class Clusters:
    """Lists have one entry a group, and hold a cluster's figures at its root."""

    def __init__(self, profiles: Profiles) -> None:
        self._parent = list(range(len(profiles.groups)))
        self._side, self._stage = profiles.side.tolist(), profiles.stage.tolist()
        self._listed, self._is_acute = profiles.listed_concept.tolist(), profiles.is_acute.tolist()
        self._earliest = np.where(profiles.is_episode, profiles.began[0], -np.inf).tolist()
        self._latest = profiles.began_by.tolist()
        self._first_active, self._last_active = (days.tolist() for days in profiles.active_days)
        self._first_day = np.nan_to_num(profiles.first_day, nan=np.inf, posinf=np.inf).tolist()

    def labels(self) -> Array:
        return np.array([self._root(group) for group in range(len(self._parent))], dtype=np.int64)

    def join(self, one: int, other: int, starts_agree: bool, is_vague: bool) -> None:
        one, other = self._root(one), self._root(other)
        earliest, latest = self._earliest, self._latest
        if (
            differ(self._side[one], self._side[other])
            or differ(self._stage[one], self._stage[other])
            or (is_vague and differ(self._listed[one], self._listed[other]))
            or (starts_agree and max(earliest[one], earliest[other]) > min(latest[one], latest[other]))
            or (self._is_acute[one] and self._is_acute[other] and self._are_bouts(one, other))
        ):
            return
        self._parent[one] = other
        for column in (self._side, self._stage, self._listed, self._is_acute):
            column[other] = column[other] or column[one]
        for column in (earliest, self._last_active):
            column[other] = max(column[one], column[other])
        for column in (latest, self._first_active, self._first_day):
            column[other] = min(column[one], column[other])

    def _are_bouts(self, one: int, other: int) -> bool:
        return any(
            LONGEST_LULL
            < self._first_active[later] - max(self._last_active[earlier], self._first_day[earlier])
            < np.inf
            for earlier, later in ((one, other), (other, one))
        )

    def _root(self, group: int) -> int:
        parent = self._parent
        while parent[group] != group:
            parent[group] = parent[parent[group]]
            group = parent[group]
        return group
