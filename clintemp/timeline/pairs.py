"""Which two groups of mentions may be one fact, and the features that say whether they are."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clintemp.core.arrays import Array, last_at_or_before, ranges, run_starts
from clintemp.core.hashing import join
from clintemp.core.labels import FactKind
from clintemp.models.blocks import AnyBlock, Block, Features, bucket, grade
from clintemp.timeline.groups import Groups
from clintemp.timeline.names import count_shared
from clintemp.timeline.profiles import Profiles, gap_grade

QUIET_DAYS = 180
_SAME_NAME_REACH, _SAME_KEY_REACH = 4, 3
"""How many of the earlier holders of a name, or of a word, are tried. This keeps a long chart's work linear."""


@dataclass(repr=False)
class Pairs:
    """Each end is a mention, which gives the name and the place in the text, and stands for its group."""

    profiles: Profiles
    earlier: Array
    later: Array

    def __len__(self) -> int:
        return len(self.later)

    def copied(self, hashes: Array) -> Array:
        """Where the two mentions are in different notes, and have the same hash of their words."""
        note, earlier, later = self.profiles.mentions.note, self.earlier, self.later
        return (hashes[earlier] == hashes[later]) & (hashes[later] != 0) & (note[earlier] != note[later])

    @cached_property
    def groups(self) -> tuple[Array, Array]:
        return self.profiles.groups.of[self.earlier], self.profiles.groups.of[self.later]

    @cached_property
    def start_gap(self) -> Array:
        """In days. Zero or less where one day fits the starts of both groups."""
        (one, other), began, by = self.groups, self.profiles.began[0], self.profiles.began_by
        return np.maximum(began[one], began[other]) - np.minimum(by[one], by[other])

    @cached_property
    def days_between_bouts(self) -> Array:
        """From when one group was last active, or else first mentioned, to when the other was first active."""
        (one, other), (first, last) = self.groups, self.profiles.active_days
        last = np.fmax(last, self.profiles.first_day)
        gaps = np.array([first[other] - last[one], first[one] - last[other]])
        return np.where(np.isfinite(gaps), gaps, -np.inf).max(axis=0)

    @cached_property
    def kinds(self) -> Array:
        one, other = self.groups
        return join(self.profiles.fact_kind[one], self.profiles.fact_kind[other])

    @cached_property
    def name_ties(self) -> dict[str, Array]:
        """Each way in which the two names may be related, worked out once for each pair of names."""
        mentions = self.profiles.mentions
        distinct, which = np.unique(
            mentions.name[self.earlier] << 32 | mentions.name[self.later], return_inverse=True
        )
        one, other = mentions.names.rows[distinct >> 32], mentions.names.rows[distinct & 0xFFFFFFFF]

        def either_way(field: str, among: str) -> Array:
            return (count_shared(one[field], other[among]) > 0) + 2 * (
                count_shared(other[field], one[among]) > 0
            )

        shared = count_shared(one["words"], other["words"])
        within_other, within_one = (shared == (name["words"] != 0).sum(axis=1) for name in (one, other))
        ties = {
            "same": one["key"] == other["key"],
            "broader": either_way("key", "broader"),
            "stand-in": either_way("key", "stand_ins"),
            "initials": either_way("initials", "key"),
            "words": (shared > 0) * (1 + within_other + 2 * within_one),
            "synonym": either_way("words", "synonym_words"),
            "prefix": count_shared(one["prefixes"], other["prefixes"]) > shared,
            "head": one["head"] == other["head"],
            "region": _agreement(one["region"], other["region"]),
            "siblings": count_shared(one["broader"][:, 0], other["broader"][:, 0]),
        }
        return {name: tie[which] for name, tie in ties.items()}

    @cached_property
    def closeness(self) -> Array:
        """The strongest tie between the names, from 1; 0 with none."""
        ties = self.name_ties
        is_narrower = (ties["broader"] > 0) | (ties["stand-in"] > 0) | (ties["initials"] > 0)
        tests = [
            ties["same"],
            is_narrower,
            ties["words"] > 1,
            (ties["words"] > 0) | (ties["synonym"] > 0),
            ties["prefix"],
        ]
        return np.select(tests, range(1, len(tests) + 1), 0)


def _agreement(one: Array, other: Array) -> Array:
    """0 where either is 0, which is unknown; else 1 where they differ and 2 where they are the same."""
    return ((one != 0) & (other != 0)) * (1 + (one == other))


def _neighbours(patient: Array, key: Array, member: Array, reach: int) -> Array:
    """Each member with the first and the latest earlier ones of its patient and key, as earlier << 32 | later."""
    order = np.lexsort((member, patient << 32 | key))
    member, place = member[order], np.arange(len(order))
    opener = last_at_or_before(run_starts(key[order]) | run_starts(patient[order]))
    later, earlier = ranges(np.maximum(place - reach, opener), place)
    far = place - opener > reach
    return np.concatenate([member[earlier] << 32 | member[later], member[opener[far]] << 32 | member[far]])


def _as_pairs(profiles: Profiles, found: list[Array]) -> Pairs:
    keys = np.sort(np.concatenate(found))
    keys = keys[run_starts(keys)]
    earlier, later = keys >> 32, keys & 0xFFFFFFFF
    apart = profiles.groups.of[earlier] != profiles.groups.of[later]
    return Pairs(profiles, earlier[apart], later[apart])


def pairs_of_one_name(profiles: Profiles) -> Pairs:
    mentions = profiles.mentions
    key = mentions.names["key"][mentions.name]
    return _as_pairs(profiles, [_neighbours(mentions.patient, key, np.arange(len(key)), _SAME_NAME_REACH)])


def pairs_of_related_names(profiles: Profiles) -> Pairs:
    """Groups whose names share a word or a broader concept, of one kind and near in time, or adjacent in a note."""
    mentions, groups, names = profiles.mentions, profiles.groups, profiles.mentions.names
    member = Groups.of_labels(groups.of << 32 | mentions.name).first
    patient, name, group = mentions.patient[member], mentions.name[member], groups.of[member]
    fields = ("key", "initials", "words", "prefixes", "broader", "stand_ins", "synonym_words")
    keys = np.sort(np.column_stack([names[field] for field in fields]), axis=1)
    keys[:, 1:] *= keys[:, 1:] != keys[:, :-1]
    holder, column = np.nonzero(keys[name])
    found = [_neighbours(patient[holder], keys[name[holder], column], member[holder], _SAME_KEY_REACH)]

    kind, day = profiles.fact_kind[group], profiles.began[0][group]
    dated = np.flatnonzero(np.isfinite(day))
    same_day = join(kind[dated], day[dated].astype(np.int64))
    found.append(_neighbours(patient[dated], same_day, member[dated], _SAME_KEY_REACH))
    few = np.isin(kind, (FactKind.ENCOUNTER, FactKind.PROCEDURE))
    found.append(_neighbours(patient[few], kind[few], member[few], _SAME_KEY_REACH))
    follows = np.flatnonzero(np.diff(mentions.sentence) <= 1)
    follows = follows[mentions.note[follows] == mentions.note[follows + 1]]
    is_alike = mentions.claims.fact_kind[follows] == mentions.claims.fact_kind[follows + 1]
    is_first = np.isin(follows, member) | np.isin(follows + 1, member)
    follows = follows[(is_alike & is_first) | (mentions.claims.alias[follows + 1] >= 0.2)]
    return _as_pairs(profiles, [*found, follows << 32 | (follows + 1)])


def _names(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    mentions, kinds, closeness = pairs.profiles.mentions, pairs.kinds, pairs.closeness
    ends = pairs.earlier, pairs.later
    listed = join(*(mentions.is_listed[end] for end in ends))
    keys, heads = (
        np.sort([mentions.names[field][mentions.name[end]] for end in ends], axis=0)
        for field in ("key", "head")
    )
    one, other = (pairs.profiles.fact_kind[group] for group in pairs.groups)
    columns = [(f"{name} tie", join(tie, listed)) for name, tie in pairs.name_ties.items()]
    columns += [(f"{name} tie+kinds", join(tie, kinds)) for name, tie in pairs.name_ties.items()]
    columns += [
        ("ties", join(*pairs.name_ties.values())),
        ("closeness+kinds+listed", join(closeness, kinds, listed)),
        ("concepts", join(*keys)),
        ("heads", join(*heads)),
        ("concept+closeness", join(keys[0], closeness, one == other)),
        ("concept+closeness", join(keys[1], closeness, one == other)),
        ("head+closeness", join(heads[0], closeness)),
        ("head+closeness", join(heads[1], closeness)),
    ]
    yield Block(columns)


def _dates(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    profiles, (one, other), closeness = pairs.profiles, pairs.groups, pairs.closeness
    (began, sureness), by, claims = profiles.began, profiles.began_by, profiles.mentions.claims
    sort, kind, is_same = profiles.sort[other], profiles.fact_kind[other], closeness == 1
    # How long after the one had surely begun the other began. Zero or less means that they may be the same.
    later_by, earlier_by = began[other] - by[one], began[one] - by[other]
    apart = gap_grade(np.maximum(later_by, earlier_by))
    sure = grade(np.where(later_by >= earlier_by, sureness[other], sureness[one]), 8)
    dated = np.isfinite(began[one]) + 2 * np.isfinite(began[other])
    agree = join(dated, began[one] == began[other], by[one] == by[other])
    silence = gap_grade(profiles.first_day[other] - profiles.last_day[one])
    stopped = profiles.groups.most(claims.stopped)
    since_end = gap_grade(profiles.first_day[other] - profiles.ended_by[one])
    same_stay = np.isfinite(claims.admission[pairs.later]) * (
        1 + (claims.admission[pairs.earlier] == claims.admission[pairs.later])
    )
    yield Block(
        [
            ("apart+sort", join(apart, sort)),
            ("apart+kind+closeness", join(apart, kind, closeness)),
            ("apart+sure", join(apart, sure, kind)),
            ("apart+dated", join(apart, dated, kind)),
            ("agree+kinds", join(agree, pairs.kinds, is_same)),
            ("agree+closeness", join(agree, closeness)),
            ("silence+sort", join(silence, sort, is_same)),
            ("silence+dated", join(silence, dated, kind)),
            ("silence+closeness", join(silence, closeness)),
            ("silence+concept", join(silence > 8, profiles.concept[other], is_same)),
            ("since end", join(since_end, kind, grade(claims.current[pairs.later], 3))),
            (
                "started again",
                join(grade(claims.started[pairs.later], 3), grade(stopped[one], 3), silence > 7, kind),
            ),
            ("restart", join(gap_grade(began[other] - profiles.ended_by[one]), kind)),
            ("new+silence", join(grade(claims.new[pairs.later]), silence, kind)),
            ("stay", join(same_stay, sort, closeness > 0, grade(claims.since_admission[pairs.later], 3))),
            ("briefness", join(grade(profiles.brief[one], 3), grade(profiles.brief[other], 3), silence > 5)),
        ]
    )


def _bouts(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    """An illness that is active again after a quiet time is a new bout, though every note between listed it."""
    profiles, (one, other), mentions = pairs.profiles, pairs.groups, pairs.profiles.mentions
    (first, last), sort, is_close = (
        profiles.active_days,
        profiles.sort[other],
        np.isin(pairs.closeness, (1, 2)),
    )
    active = mentions.is_active[pairs.earlier] + 2 * mentions.is_active[pairs.later]
    quiet = np.nan_to_num(mentions.quiet_days[pairs.later]) > QUIET_DAYS
    is_across = mentions.note[pairs.earlier] != mentions.note[pairs.later]
    yield Block(
        [
            ("quiet+sort", join(gap_grade(mentions.quiet_days[pairs.later]), active, sort, is_close)),
            ("quiet+note", join(quiet, active, is_across, sort)),
            ("quiet+concept", join(quiet * active, profiles.concept[other], is_close)),
            ("quiet+recent", join(quiet * active, grade(mentions.claims.recent[pairs.later], 3), sort)),
            ("between bouts", join(gap_grade(pairs.days_between_bouts), sort, is_close)),
            (
                "between bouts+active",
                join(
                    pairs.days_between_bouts > QUIET_DAYS,
                    np.isfinite(last[one]),
                    np.isfinite(first[other]),
                    sort,
                ),
            ),
        ]
    )


def _text(pairs: Pairs, window: int) -> Iterator[AnyBlock]:
    profiles, (one, other), closeness = pairs.profiles, pairs.groups, pairs.closeness
    mentions, earlier, later, kind = profiles.mentions, pairs.earlier, pairs.later, profiles.fact_kind[other]
    same_note = mentions.note[earlier] == mentions.note[later]
    distance = np.where(same_note, bucket(mentions.sentence[later] - mentions.sentence[earlier]) // 2, 9)
    is_next = same_note & (mentions.event[later] - mentions.event[earlier] == 1)
    alias = is_next * (1 + grade(mentions.claims.alias[later], 8))
    is_copy, is_copied_date = pairs.copied(mentions.sentence_hash), pairs.copied(mentions.time_hash)
    sides = _agreement(profiles.side[one], profiles.side[other])
    regions = _agreement(profiles.region[one], profiles.region[other])
    sizes = np.sort([bucket(profiles.groups.size[group]) // 2 for group in (one, other)], axis=0)
    same_section = mentions.section[earlier] == mentions.section[later]
    # How many candidates the later mention has whose names are as close, and how many of those are nearer.
    rivals = Groups.of_labels(later * 8 + closeness)
    is_nearest = earlier == rivals.most(earlier)[rivals.of]
    yield Block(
        [
            ("distance+closeness", join(distance, closeness, kind)),
            ("distance+section", join(distance, same_section, mentions.section[later], closeness == 1)),
            ("alias", alias),
            ("alias+closeness", join(alias, closeness)),
            ("alias+kinds", join(alias // 3, pairs.kinds)),
            ("copy", join(is_copy, is_copied_date, closeness == 1, kind)),
            ("sides", join(sides, kind)),
            ("regions", join(regions, kind, closeness)),
            ("repeat", join(mentions.is_repeat[earlier], mentions.is_repeat[later], kind, same_note)),
            ("tenses", join(mentions.doc_time_rel[earlier], mentions.doc_time_rel[later], kind, same_note)),
            ("bins", join(mentions.time_bin[earlier], mentions.time_bin[later], kind, same_note)),
            ("section+kind", join(mentions.section[later], kind, closeness == 1)),
            ("sizes", join(*sizes, closeness)),
            ("facts", join(grade(profiles.fact[one], 3), grade(profiles.fact[other], 3), closeness > 0)),
            (
                "keys",
                join(grade(mentions.claims.key[earlier], 3), grade(mentions.claims.key[later], 3), kind),
            ),
            ("rivals", join(np.minimum(rivals.size[rivals.of], 4), is_nearest, closeness, kind)),
        ]
    )


PAIR_FEATURES = Features[Pairs]({"names": _names, "dates": _dates, "bouts": _bouts, "text": _text})
