"""Precision, recall and F1 of sets, with and without temporal closure."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Set
from statistics import fmean
from typing import NamedTuple, Self, TypeVar

_Node = TypeVar("_Node", bound=Hashable)


class Score(NamedTuple):
    """A share of nothing is 0. For an accuracy, all three figures are the same."""

    precision: float
    recall: float
    f1: float
    reference: int
    predicted: int

    @classmethod
    def of(cls, confirmed: int, predicted: int, recalled: int, reference: int) -> Self:
        precision, recall = confirmed / max(predicted, 1), recalled / max(reference, 1)
        f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        return cls(precision, recall, f1, reference, predicted)


def compare(reference: Set[Hashable], predicted: Set[Hashable]) -> Score:
    correct = len(reference & predicted)
    return Score.of(correct, len(predicted), correct, len(reference))


def accuracy(right: Collection[bool]) -> Score:
    return Score.of(sum(right), len(right), sum(right), len(right))


def macro_mean(scores: Collection[Score]) -> Score:
    precision, recall, f1, reference, predicted = zip(*scores, strict=True)
    return Score(fmean(precision), fmean(recall), fmean(f1), sum(reference), sum(predicted))


def compare_with_closure(reference: Set[tuple[_Node, _Node]], predicted: Set[tuple[_Node, _Node]]) -> Score:
    """For a transitive relation: a link counts when the other side states or implies it."""
    return Score.of(
        _implied(predicted, reference), len(predicted), _implied(reference, predicted), len(reference)
    )


def _implied(links: Set[tuple[_Node, _Node]], by: Set[tuple[_Node, _Node]]) -> int:
    targets = defaultdict(list)
    for source, target in by:
        targets[source].append(target)
    reached: dict[_Node, set[_Node]] = {source: set() for source, _ in links}
    for source, seen in reached.items():
        pending = [source]
        while pending:
            fresh = set(targets[pending.pop()]) - seen
            seen |= fresh
            pending += fresh
    return sum(target in reached[source] for source, target in links)
