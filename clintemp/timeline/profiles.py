"""What each group of mentions says of its fact, in the few figures that the models compare."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.core.arrays import Array, Days
from clintemp.core.claims import Bound
from clintemp.core.hashing import code, join
from clintemp.core.labels import Course, FactKind, Side
from clintemp.timeline.groups import Groups
from clintemp.timeline.mentions import Mentions

_LIKELY = 0.5
_ACUTE = re.compile(r"^acute |(?:^|\|)(?:infection|injury|pregnancy|miscarriage)(?:\||$)")
_STAGE = re.compile(r"\bstage (\d)|\bend.stage")


def gap_grade(days: Days) -> Array:
    """A signed number of days as a feature. What is unknown or unbounded has 0."""
    edges = [-180, -14, -3, 0, 1, 2, 4, 8, 22, 60, 180, 730]
    return np.where(np.isfinite(days), 1 + np.searchsorted(edges, days, side="right"), 0)


@dataclass(repr=False)
class Profiles:
    """Arrays have one entry a group."""

    mentions: Mentions
    groups: Groups

    @cached_property
    def fact_kind(self) -> Array:
        claims = self.mentions.claims
        return self.groups.vote(claims.fact_kind, claims.fact, len(FactKind))

    @cached_property
    def side(self) -> Array:
        side = self.mentions.side
        return self.groups.vote(side, side != Side.NONE, len(Side))

    @cached_property
    def stage(self) -> Array:
        """The code of the stage in the name of its first mention that has one; 0 with none."""
        found = (_STAGE.search(chain.partition("|")[0]) for chain in self.mentions.names.chains)
        stage = np.array([code(match[1] or "end") if match else 0 for match in found], dtype=np.uint32)
        of_mentions = stage[self.mentions.name]
        return of_mentions[self.groups.best(of_mentions != 0)]

    @cached_property
    def region(self) -> Array:
        """That of its first mention that names one."""
        region = self.mentions.region
        return region[self.groups.best(region != 0)]

    @cached_property
    def named_by(self) -> Array:
        """The mention whose concept names it: the best attested, favouring one that is listed and narrow."""
        mentions = self.mentions
        same = Groups.of_labels(self.groups.of << 32 | mentions.name)
        depth = (mentions.names["broader"] != 0).sum(axis=1)[mentions.name]
        attested = np.sqrt(same.sum(mentions.claims.fact))[same.of]
        return self.groups.best(
            attested * (1 + mentions.is_listed * (3 + 2 * depth) + 100 * mentions.is_sites)
        )

    @cached_property
    def concept(self) -> Array:
        return self.mentions.names["key"][self.mentions.name[self.named_by]]

    @cached_property
    def listed_concept(self) -> Array:
        """0 where no vocabulary names it."""
        return self.concept * self.mentions.is_listed[self.named_by]

    @cached_property
    def is_episode(self) -> Array:
        return (self.brief >= 0.5) | (self.mentions.course[self.named_by] == Course.EPISODIC)

    @cached_property
    def is_acute(self) -> Array:
        """A problem that runs its course in weeks or months."""
        is_acute = np.array([bool(_ACUTE.search(chain)) for chain in self.mentions.names.chains], dtype=bool)
        is_episodic = self.mentions.course[self.named_by] == Course.EPISODIC
        return is_acute[self.mentions.name[self.named_by]] & is_episodic & (self.fact_kind != FactKind.DRUG)

    @cached_property
    def is_death(self) -> Array:
        return self.concept == code("death")

    @cached_property
    def sort(self) -> Array:
        """Its kind of fact, and whether the vocabulary calls it chronic, episodic or once only."""
        return join(self.fact_kind, self.mentions.course[self.named_by])

    @cached_property
    def first_day(self) -> Days:
        return self.mentions.claims.today[self.groups.first]

    @cached_property
    def last_day(self) -> Days:
        return self.mentions.claims.today[self.groups.last]

    @cached_property
    def active_days(self) -> tuple[Days, Days]:
        """The first and the last note that tell of it as a present matter. Infinite with none."""
        today, is_active = self.mentions.claims.today, self.mentions.is_active
        return self.groups.least(today, is_active), self.groups.most(today, is_active)

    @cached_property
    def note_count(self) -> Array:
        return self.groups.count_runs(self.mentions.note)

    @cached_property
    def brief(self) -> Array:
        return self.groups.mean(self.mentions.claims.brief)

    @cached_property
    def fact(self) -> Array:
        return self.groups.most(self.mentions.claims.fact)

    @cached_property
    def began(self) -> tuple[Days, Array]:
        """The earliest start that one of its mentions is surest of, and how sure. Unbounded below even odds."""
        offers = self.mentions.claims.offers(Bound.START_EARLIEST)
        day, probability = np.full(len(self.mentions), -np.inf), np.zeros(len(self.mentions))
        for offer in offers:
            is_better = np.isfinite(offer.day) & (offer.probability >= _LIKELY) & (offer.day > day)
            day = np.where(is_better, offer.day, day)
            probability = np.where(is_better, offer.probability, probability)
        best = self.groups.best(probability)
        return day[best], probability[best]

    def _earliest_likely(self, bound: Bound) -> Days:
        offers = self.mentions.claims.offers(bound)
        days = [np.where(offer.probability >= _LIKELY, offer.day, np.nan) for offer in offers]
        return self.groups.least(np.fmin.reduce(days))

    @cached_property
    def began_by(self) -> Days:
        return self._earliest_likely(Bound.START_LATEST)

    @cached_property
    def ended_by(self) -> Days:
        return self._earliest_likely(Bound.END_LATEST)
