"""Scores whole timelines against charts: what is added as well as what is found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from clintemp.annotate.annotator import Annotator
from clintemp.core.arrays import Array
from clintemp.core.labels import FactKind
from clintemp.core.schemas import CODE_COLUMNS
from clintemp.core.tables import interval_of
from clintemp.evaluation.details import DETAILS, Item, tally_details
from clintemp.labelled.charts import Chart
from clintemp.labelled.judging import Marked, Truth, Verdict, is_tight, judge, mark_events
from clintemp.timeline.build import Timelines, build_timelines
from clintemp.vocabulary.vocabulary import Vocabulary

CONFIDENT = 0.9

MEASURES = {
    "precision": "Precision: entries that are right",
    "junk": "Entries that are junk",
    "doubles": "Entries that are doubles",
    "recall": "Recall: facts with a right and tight entry",
    "key_recall": "Recall of key facts",
    "found": "Facts that have an entry",
    "false_dates": "Facts found whose dates are false",
    "stops": "Stops: ended drug courses with a true, tight end",
    "named": "Named: facts found that a query for their name finds",
    "confident": f"Entries with a confidence of {CONFIDENT} or more",
    "confident_right": "Of those, right",
    "key_precision": "Entries with is_key whose fact is key",
    "key_flagged": "Key facts found that have is_key",
    "coded": "Facts found whose entry has a code",
    "order": "Pairs of facts whose position follows their starts",
    "values": "Values: F1 over mention, value and day",
    "doses": "Doses: F1 over mention and amount",
    "actions": "Actions: F1 over mention and action",
    "routes": "Routes: F1",
    "frequencies": "Frequencies: F1",
    "indications": "What a drug was for: F1",
    "stop_reasons": "What a drug was stopped for: F1",
}


class Share(NamedTuple):
    part: int
    whole: int

    @classmethod
    def true_in(cls, flags: Array) -> "Share":
        return cls(int(flags.sum()), len(flags))

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.whole else None


@dataclass(frozen=True, repr=False)
class Judgement:
    """Timelines beside their charts' facts."""

    timelines: Timelines
    truth: Truth
    marked: Marked
    entry: Array
    """Each event's row of the timeline; -1 with none."""
    fact: Array
    verdict: Array
    """One entry a row of the timeline."""
    details: tuple[Counter[Item], Counter[Item]]
    """Of values and drugs: what the marks say, and what the tables do."""

    @classmethod
    def of(cls, charts: Sequence[Chart], timelines: Timelines) -> "Judgement":
        truth, marked, entries = Truth.of(charts), mark_events(charts, timelines.events), timelines.timeline
        entry = pc.index_in(timelines.events["entry_id"], entries["entry_id"]).fill_null(-1).to_numpy()
        judged = judge(truth, marked, entry, interval_of(entries, "start"), interval_of(entries, "end"))
        details = tally_details(charts, marked, timelines.events, timelines.measurements)
        return cls(timelines, truth, marked, entry, *judged, details)


def score_charts(annotator: Annotator, charts: Sequence[Chart]) -> dict[str, Share]:
    """From the notes' bare text. The keys are those of `MEASURES`."""
    annotations = annotator.annotate_batch(note for chart in charts for note in chart.notes)
    return measure(Judgement.of(charts, build_timelines(annotations, annotator.model)), annotator.vocabulary)


def measure(judgement: Judgement, vocabulary: Vocabulary) -> dict[str, Share]:
    truth, fact, verdict = judgement.truth, judgement.fact, judgement.verdict
    entries = judgement.timelines.timeline
    counted, is_right = verdict != Verdict.LEFT_OUT, verdict == Verdict.RIGHT
    main = np.flatnonzero(is_right | (verdict == Verdict.FALSE))
    found = truth.at(fact[main])

    def of_facts(flags: Array) -> Array:
        spread = np.zeros(len(truth.names), dtype=bool)
        spread[fact[main]] = flags
        return spread

    recalled = of_facts(is_right[main] & is_tight(interval_of(entries, "start")[:, main], found.known_start))
    stopped = of_facts(is_right[main] & is_tight(interval_of(entries, "end")[:, main], found.known_end))
    is_confident = entries["confidence"].to_numpy() >= np.float32(CONFIDENT)
    is_key = entries["is_key"].to_numpy()
    chains = entries.select(["concept", "broader"]).take(main).to_pylist()
    named = [_is_found_by(name, vocabulary, **chain) for name, chain in zip(found.names, chains, strict=True)]
    return {
        "precision": Share.true_in(is_right[counted]),
        "junk": Share.true_in(verdict[counted] == Verdict.JUNK),
        "doubles": Share.true_in(verdict[counted] == Verdict.DOUBLE),
        "recall": Share.true_in(recalled),
        "key_recall": Share.true_in(recalled[truth.is_key]),
        "found": Share(len(main), len(truth.names)),
        "false_dates": Share.true_in(~is_right[main]),
        "stops": Share.true_in(stopped[(truth.kind == FactKind.DRUG) & np.isfinite(truth.known_end[1])]),
        "named": Share(sum(named), len(named)),
        "confident": Share.true_in(is_confident[counted]),
        "confident_right": Share.true_in(is_right[counted & is_confident]),
        "key_precision": Share(int((is_key[main] & found.is_key).sum()), int((is_key & counted).sum())),
        "key_flagged": Share.true_in(is_key[main][found.is_key]),
        "coded": Share.true_in(
            np.any([entries[name].is_valid() for name in ("code", *CODE_COLUMNS)], axis=0)[main]
        ),
        "order": _order(found),
        **{name: f1_of(name, *judgement.details) for name in DETAILS},
    }


def f1_of(name: str, marked: Counter[Item], found: Counter[Item]) -> Share:
    """Twice what both say, out of all that each says."""
    both, one, other = (
        sum(count for item, count in items.items() if item[0] == name)
        for items in (marked & found, marked, found)
    )
    return Share(2 * both, one + other)


def _is_found_by(name: str, vocabulary: Vocabulary, concept: str, broader: str | None) -> bool:
    sought = {name, *(listed.concept for listed in vocabulary.look_up(name))}
    return not {one.lower() for one in sought}.isdisjoint(f"{concept}|{broader or ''}".lower().split("|"))


def _order(facts: Truth) -> Share:
    """The facts come by position. A pair counts where the one surely began before the other."""
    right = pairs = 0
    for chart in np.unique(facts.chart):
        earliest, latest = facts.start[:, facts.chart == chart]
        precedes = latest[:, None] < earliest
        right, pairs = right + int(np.triu(precedes).sum()), pairs + int(precedes.sum())
    return Share(right, pairs)
