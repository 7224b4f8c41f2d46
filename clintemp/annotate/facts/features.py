"""Features of what a mention says of the patient's history."""

from collections.abc import Iterator

import numpy as np

from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.notes import note_type, stay_phase
from clintemp.annotate.facts.reading import Reading
from clintemp.annotate.layout.features import label_before
from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.placement.features import PLACEMENT_FEATURES
from clintemp.core.arrays import place_in_run, run_starts, shift, take
from clintemp.core.hashing import join
from clintemp.core.labels import DocTimeRel
from clintemp.models.blocks import AnyBlock, Block, Column, DenseBlock, Features, bag, bucket, grade, log_odds


def _concept(reading: Reading, window: int) -> Iterator[AnyBlock]:
    batch, events, phrase = reading.batch, reading.events, reading.names.phrase
    form, sort, section = batch.of_tokens("form"), reading.sort, batch.section[events.last]
    sureness = (events.confidence * 5).astype(np.int64)
    yield Block(
        [
            ("concept", reading.concept),
            ("broadest", reading.broadest),
            ("concept+section", join(reading.concept, section)),
            ("sort+sureness", join(sort, sureness)),
            ("sort+section", join(sort, section)),
            ("sort+tag", join(sort, batch.tag[events.last], np.minimum(phrase.last - phrase.first, 2))),
            ("sort+before", join(sort, form[phrase.first - 1])),
            ("sort+after", join(sort, form[phrase.last + 1])),
            ("sort+shapes after", join(sort, *(batch.tokens.shape[phrase.last + step] for step in (1, 2)))),
            ("sort+second after", join(events.kind, form[phrase.last + 2])),
            ("concept+around", join(reading.concept, form[phrase.first - 1], form[phrase.last + 1])),
        ]
    )
    words = bag(phrase.first, phrase.last + 1, batch.tokens.type, len(batch.tokens.types), 1.5)
    yield Block([(f"phrase {field}", batch.of_types(field)) for field in ("form", "cluster")], (words,))


def _assertion(reading: Reading, window: int) -> Iterator[AnyBlock]:
    """What the models of attributes, DocTimeRel and time-bins said."""
    batch, events, sort = reading.batch, reading.events, reading.sort
    status = join(events.polarity, events.modality, events.experiencer)
    placed = join(events.doc_time_rel, events.time_bin)
    stay, named = stay_phase(batch)[reading.note], note_type(batch)[reading.note]
    section = batch.section[events.last]
    yield Block(
        [
            ("polarity", events.polarity),
            ("modality", events.modality),
            ("experiencer", events.experiencer),
            ("status+concept", join(events.affirmed, reading.concept)),
            ("status+sort", join(status, sort)),
            ("status+tense+kind", join(status, events.doc_time_rel, events.kind, reading.names.is_drug)),
            ("placed+stay", join(placed, stay)),
            ("placed+sort", join(placed, sort)),
            ("placed+sort+stay", join(placed, sort, stay)),
            ("placed+sort+section", join(placed, sort, section)),
            ("type+sort+tense", join(named, sort, events.doc_time_rel)),
            ("setting+sort+section", join(reading.setting, sort, section)),
            ("concept+stay", join(reading.concept, stay > 0)),
            ("link+sort", join(reading.linked_time[1], sort)),
        ]
    )


def _odds(reading: Reading, window: int) -> Iterator[AnyBlock]:
    """How sure those models were."""
    odds, events = reading.events.odds, reading.events
    names = ("polarity", "modality", "experiencer", "doc_time_rel", "time_bin")
    yield DenseBlock("odds", log_odds(np.hstack([odds[name] for name in names])) / 4)
    affirmed = odds["polarity"][:, 0] * odds["modality"][:, 0] * odds["experiencer"][:, 0]
    is_planned = events.doc_time_rel == DocTimeRel.AFTER
    yield Block([("asserted+sort", join(grade(affirmed**2, 6), reading.sort, is_planned))])


def _subject(reading: Reading, window: int) -> Iterator[AnyBlock]:
    """Who was last spoken of before the mention, and the words that name them."""
    batch, at, form = reading.batch, reading.events.first, reading.batch.of_tokens("form")
    people = np.array([batch.cues.before(name, at).last for name in ("relative", "other_person", "patient")])
    nearest = people.max(axis=0)
    who = np.where(nearest >= 0, 1 + people.argmax(axis=0), 0)
    verbs = clauses_of(batch).finite_count
    between = np.where(nearest >= 0, np.minimum(verbs[at - 1] - verbs[nearest], 2), 0)
    chunk = batch.chunk_first[at]
    subject = np.where(chunk > batch.sentence_first[at], chunk - 1, -1)
    yield Block(
        [
            ("who", join(who, between, people[0] >= 0)),
            ("who+sort", join(who, between > 0, reading.sort)),
            ("who+concept", join(who, between > 0, reading.concept)),
            ("who+experiencer", join(who, between > 0, reading.events.experiencer)),
            ("subject+concept", join(batch.of_tokens("cluster_coarse")[subject], reading.concept)),
            ("subject's tag+word", join(batch.tag[subject], batch.tokens.shape[subject], form[at])),
        ]
    )


def _phases(reading: Reading, window: int) -> Iterator[AnyBlock]:
    batch, events, sort = reading.batch, reading.events, reading.sort
    lines, form, things = lines_of(batch), batch.of_tokens("form"), reading.things_so_far
    clauses, at = clauses_of(batch), events.last
    before, after = reading.phase_before(events.first), reading.phase_after(at)
    time, _ = reading.linked_time
    when = take(reading.distance(batch.dates.note), time)
    columns: list[Column] = [("own phase", reading.phase[at])]
    for side, (token, phase), start, stop in (
        ("before", before, before.token, at),
        ("after", after, at, after.token),
    ):
        between = np.where(token >= 0, np.minimum(things[stop - 1] - things[start], 2), 0)
        near = np.where(token >= 0, bucket(stop - start) // 2, 0)
        denial = batch.cues.before("negation", token).last
        is_denied = (token >= 0) & (denial >= 0) & (token - denial <= 3)
        columns += [
            (f"phase {side} denied", join(phase, is_denied, between > 0)),
            (f"phase {side}", join(phase, between, near)),
            (f"phase {side}+sort", join(phase, between > 0, sort)),
            (f"phase {side}+time", join(phase, between > 0, when)),
            (f"phase {side}+tense", join(phase, between > 0, events.doc_time_rel, clauses.tense[at])),
            (f"phase {side} word", join(form[token], between > 0, reading.names.is_drug)),
            (f"phase {side}+lead", join(phase, form[reading.names.phrase.first - 1])),
        ]
    title = lines.title[lines.line[at]]
    label, order = label_before(batch, at), reading.order_above
    columns += [
        ("phases", join(before.phase, after.phase, events.kind)),
        ("phase in paragraph", join(reading.phase_before(at, batch.paragraph).phase, before.phase > 0, sort)),
        ("phase of title", join(np.where(title >= 0, reading.phase[lines.opening[title]], 0), sort)),
        ("phase of block", join(reading.phase[order], reading.names.is_drug)),
        ("opening of block", join(form[order], form[order + 1])),
        ("phase of label", join(np.where(label >= 0, reading.phase_before(label).phase, 0), sort)),
    ]
    yield Block(columns)


def _other_mentions(reading: Reading, window: int) -> Iterator[AnyBlock]:
    """The events on either side, and the note's other mentions of the same concept."""
    batch, events, sort, phrase = reading.batch, reading.events, reading.sort, reading.names.phrase
    form = batch.of_tokens("form")
    gap = np.clip(phrase.first - shift(phrase.last, -1, -9), 0, 5)
    joiner = np.where(gap > 1, form[shift(phrase.last, -1) + 1], 0) * (gap < 5)
    joint = join(gap, joiner, batch.starts[phrase.first])
    columns: list[Column] = []
    for offset, joined in ((-1, joint), (1, shift(joint, 1))):
        is_near = shift(batch.paragraph[events.last], offset, -1) == batch.paragraph[events.last]
        link = joined * is_near
        other, same = shift(sort, offset) * is_near, shift(reading.concept, offset) == reading.concept
        columns += [
            (f"sort@{offset}", join(sort, other)),
            (f"joint@{offset}", join(link, same & is_near)),
            (f"joint+sorts@{offset}", join(link, sort, other)),
            (f"joint+word@{offset}", join(link, form[events.last])),
            (f"affirmed@{offset}", join(shift(events.affirmed, offset) * is_near, events.affirmed, other)),
        ]
    order = np.lexsort((reading.concept, reading.note))
    starts = run_starts(reading.concept[order]) | run_starts(reading.note[order])
    same, rank = np.empty_like(order), np.empty_like(order)
    same[order], rank[order] = np.cumsum(starts), place_in_run(starts)
    affirmed, others = (
        np.minimum(np.bincount(same, chosen)[same] - chosen, 3).astype(np.int64)
        for chosen in (events.affirmed, ~events.affirmed)
    )
    columns += [
        ("others", join(affirmed, others > 0, events.affirmed)),
        ("others+sort", join(affirmed, sort)),
        ("rank+sort", join(np.minimum(rank, 2), sort, events.doc_time_rel)),
    ]
    yield Block(columns)


def _values(reading: Reading, window: int) -> Iterator[AnyBlock]:
    confidence = np.zeros(len(reading.events))
    np.maximum.at(confidence, reading.measured, reading.values.confidence)
    yield Block(
        [("has value", grade(confidence)), ("has value+kind", join(confidence > 0, reading.events.kind))]
    )


FACT_FEATURES = Features[Reading](
    {
        **PLACEMENT_FEATURES.groups,
        "concept": _concept,
        "assertion": _assertion,
        "odds": _odds,
        "subject": _subject,
        "phases": _phases,
        "other_mentions": _other_mentions,
        "values": _values,
    }
)
