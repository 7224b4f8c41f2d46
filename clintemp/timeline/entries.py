"""Which groups of mentions become entries, how sure each is, and which are key."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clintemp.core.arrays import Array
from clintemp.core.hashing import join
from clintemp.core.labels import DocTimeRel
from clintemp.models.blocks import AnyBlock, Block, DenseBlock, Features, bucket, grade, log_odds
from clintemp.models.model import Model
from clintemp.timeline.dates import Dates
from clintemp.timeline.groups import Groups
from clintemp.timeline.profiles import Profiles

ENTRY_TASKS = ("entry_minor", "entry_junk", "entry_double", "entry_false", "entry_key")
"""Each is asked of the groups that the ones before it clear: it is only a finding or a value; it is no fact; it is
a second entry of its fact; its bounds are false. The last asks whether its fact is key."""
NEEDED = {"fact": 0.3, "not_wrong": 0.55}
"""The probabilities that an entry needs: of being a fact's own, and of being that if it is no mere finding."""
_KEY = 0.45
_DIED = 0.6
"""A death is often told only once, which counts against other facts. One mention this sure is enough."""
_NAMES_ENTRY = 0.5
"""A mention this likely to be of a fact lets a query for its concept find the entry."""


class Draft(NamedTuple):
    """The groups that may become entries."""

    profiles: Profiles
    doubled: Array
    """The probability that each is the same fact as a larger group."""
    dates: Dates


class Judged(NamedTuple):
    is_kept: Array
    confidence: Array
    is_key: Array


def _entry(draft: Draft, window: int) -> Iterator[AnyBlock]:
    profiles, doubled, dates = draft
    mentions, groups, claims = profiles.mentions, profiles.groups, profiles.mentions.claims
    named, kind, sort = profiles.named_by, profiles.fact_kind, profiles.sort
    real = claims.fact / np.maximum(1 - claims.minor, claims.fact)
    probabilities = [profiles.fact, groups.mean(claims.fact), groups.most(real), groups.mean(real)]
    probabilities += [groups.mean(claims.minor), groups.most(claims.key), groups.mean(claims.key), doubled]
    probabilities += [
        *dates.probability,
        groups.mean(mentions.fact_nearby),
        groups.most(mentions.fact_elsewhere),
    ]
    counts = [groups.sum(claims.fact), profiles.note_count, groups.sum(claims.key)]
    yield DenseBlock(
        "entry", np.column_stack([*map(log_odds, probabilities), *map(np.log1p, counts)]).astype(np.float32)
    )

    patients = Groups.of_labels(mentions.patient)
    chart_notes = bucket(patients.count_runs(mentions.note))[patients.of[named]] // 2
    namesakes = Groups.of_labels(mentions.patient[named] << 32 | profiles.concept)
    is_outnumbered = namesakes.best(groups.size)[namesakes.of] != np.arange(len(groups))
    sure, size, listed = grade(profiles.fact), bucket(groups.size), mentions.is_listed[named]
    note_size = np.searchsorted([4, 8, 16, 32, 64], mentions.note_size[named])
    is_bounded = np.isfinite(dates.bounds)
    is_planned = groups.mean(mentions.doc_time_rel == DocTimeRel.AFTER) == 1
    yield Block(
        [
            ("sure+sort", join(sure, sort)),
            ("sure+size", join(sure, size // 2, listed)),
            ("note size", join(note_size, np.minimum(groups.size, 2), sure >= 4)),
            ("note size+kind", join(note_size, np.minimum(groups.size, 2), kind)),
            ("size+sort", join(size, sort)),
            ("notes+chart", join(np.minimum(profiles.note_count, 4), chart_notes, kind)),
            ("unlisted+chart", join(listed, np.minimum(groups.size, 3), chart_notes, kind)),
            ("doubled", join(grade(np.sqrt(doubled), 8), kind)),
            ("outnumbered", join(is_outnumbered, sort, is_bounded[0])),
            ("outnumbered+size", join(is_outnumbered, size // 2, kind)),
            ("bounded", join(is_bounded[0], is_bounded[3], kind)),
            ("basis", join(dates.basis, is_bounded[0], kind)),
            ("conflict", dates.conflict),
            ("affirmed", join(grade(groups.mean(mentions.is_affirmed), 3), is_planned, kind)),
            ("denied", join(grade(groups.mean(mentions.is_denied), 3), groups.most(claims.ended) > 0.5)),
            ("section", join(mentions.section[named], kind)),
            ("concept", profiles.concept),
            ("head", mentions.names["head"][mentions.name[named]]),
        ]
    )


ENTRY_FEATURES = Features[Draft]({"entry": _entry})


def judge_entries(draft: Draft, model: Model) -> Judged:
    scorer, profiles = model.scorer(*ENTRY_TASKS), draft.profiles
    scores = scorer(ENTRY_FEATURES, draft, len(profiles.groups))
    minor, junk, double, false, key = (scorer.chance(task, scores[task]) for task in ENTRY_TASKS)
    not_wrong = (1 - junk) * (1 - double)
    is_kept = (not_wrong >= NEEDED["not_wrong"]) & (not_wrong * (1 - minor) >= NEEDED["fact"])
    mentions = profiles.mentions
    is_kept |= profiles.groups.sum(mentions.is_sites & mentions.is_affirmed) > 0
    is_kept |= profiles.is_death & (
        profiles.groups.most(mentions.claims.fact * mentions.is_affirmed) >= _DIED
    )
    return Judged(is_kept, not_wrong * (1 - false), key >= _KEY)


def found_under(profiles: Profiles) -> pa.Array:
    """Each group's broader concepts, and then its other mentions' listed ones, so that a join hides none."""
    mentions, groups = profiles.mentions, profiles.groups
    own, chains = mentions.name[profiles.named_by], mentions.names.chains
    others = np.flatnonzero(
        mentions.is_listed & (mentions.claims.fact >= _NAMES_ENTRY) & (mentions.name != own[groups.of])
    )
    joined: dict[int, str] = {}
    for group, name in dict.fromkeys(
        zip(groups.of[others].tolist(), mentions.name[others].tolist(), strict=True)
    ):
        joined[group] = f"{joined.get(group) or chains[own[group]]}|{chains[name]}"
    which = own.copy()
    which[list(joined)] = len(chains) + np.arange(len(joined))
    broader = [chain.partition("|")[2] for chain in chains]
    for chain in joined.values():
        _, *rest = dict.fromkeys(chain.split("|"))
        broader.append("|".join(filter(None, rest)))
    return pa.array([chain or None for chain in broader], pa.string()).take(which)
