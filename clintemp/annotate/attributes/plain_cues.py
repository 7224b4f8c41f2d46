"""Wordings so plain that they overrule the models, which lean on the head word and may misjudge a rare one."""

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.links.pairs import Pairs
from clintemp.annotate.mentions import Events
from clintemp.core.arrays import Array, shift
from clintemp.core.labels import EventType, Experiencer, Kind, Modality, Polarity, Section, Tag, TimeClass

_DENIALS = "no without w/o denies denied neither"
_DENIALS_AFTER = "not ruled absent none denied no never negative neg"
_COPULAS = "is was are were has have been : -"
_SEEKING = "screen screens screened screening tested testing test tests vaccinated vaccine prophylaxis"
_GUARDS = "screen screening prophylaxis ppx prevention risk vaccine vaccination"
_THE_PATIENT = "patient pt personal herself himself"
_UNDER_NO_WARNING = np.isin(
    np.arange(len(Section)),
    [
        Section.NONE,
        Section.CHIEF_COMPLAINT,
        Section.PRESENT_ILLNESS,
        Section.PAST_HISTORY,
        Section.REVIEW_OF_SYSTEMS,
    ],
)


def denied_before(batch: Batch, events: Events) -> Array:
    """ "No rash", and each problem of "no rash, fever or cough"."""
    tokens, clauses, at = batch.tokens, clauses_of(batch), events.first
    cue = batch.cues.before("negation", at)
    denial = tokens.among(_DENIALS)[cue.first]
    unbroken = (clauses.break_count[at - 1] == clauses.break_count[cue.last]) & (
        batch.cues.before("stop", at).first < cue.first
    )
    closer = clauses.first_after(tokens.among("or nor"))[cue.last]
    closed = (closer >= 0) & (clauses.break_count[closer] == clauses.break_count[cue.last])
    # Past the "or", only its own item belongs to the list.
    inside = closed & (clauses.comma_count[at] <= clauses.comma_count[closer])
    return denial & ((cue.last == at - 1) | (unbroken & inside & (events.kind == Kind.PROBLEM)))


def denied_after(batch: Batch, events: Events) -> Array:
    """ "Tumor not identified.", "Fever: no"."""
    tokens, at = batch.tokens, events.last
    cue = batch.cues.after("negation", at)
    others = np.cumsum(~tokens.among(_COPULAS))
    ends = (shift(batch.starts, 1) | shift(tokens.among(". , ;"), 1))[cue.last]
    adjacent = others[cue.first - 1] == others[at]
    denied = tokens.among(_DENIALS_AFTER)[cue.first] & adjacent & ends
    return denied & (events.kind == Kind.PROBLEM)


def merely_listed(batch: Batch, events: Events) -> Array:
    """A problem that is the whole of a list's item, where nothing warns of it."""
    at = events.last
    other_words = np.cumsum(batch.tag >= Tag.TO) - np.cumsum(batch.tag == Tag.GERUND)
    bare = other_words[batch.sentence_last[at]] == other_words[batch.sentence_first[at] - 1]
    warned = batch.cues.before("condition", at, batch.paragraph).first >= 0
    warned |= batch.cues.after("condition", at).first >= 0
    return bare & ~warned & _UNDER_NO_WARNING[batch.sections.section[at]] & (events.kind == Kind.PROBLEM)


def only_sought(batch: Batch, events: Events) -> Array:
    """ "Screened for depression", "a test for diabetes", "fall risk": looked for or guarded against."""
    tokens, clauses, at = batch.tokens, clauses_of(batch), events.last
    governor = clauses.governor[events.first]
    sought = tokens.among("for against")[governor] & tokens.among(_SEEKING)[governor - 1]
    found = clauses.first_after(tokens.among("positive +ve abnormal"))[at] >= 0
    return (sought | tokens.among(_GUARDS)[at + 1]) & ~found & (events.kind == Kind.PROBLEM)


def follow_plain_cues(batch: Batch, events: Events) -> None:
    section = batch.sections.section[events.last]
    plain = events.event_type == EventType.NA
    events.polarity[plain & (denied_before(batch, events) | denied_after(batch, events))] = Polarity.NEG

    events.modality[merely_listed(batch, events) & (events.modality >= Modality.HYPOTHETICAL)] = (
        Modality.ACTUAL
    )
    events.modality[only_sought(batch, events) & (events.modality == Modality.ACTUAL)] = Modality.HYPOTHETICAL
    allergen = (
        (section == Section.ALLERGIES) & (events.kind == Kind.TREATMENT) & (events.polarity == Polarity.POS)
    )
    events.modality[allergen] = Modality.HYPOTHETICAL

    patient = clauses_of(batch).last_before(batch.tokens.among(_THE_PATIENT))[events.first]
    relatives = (section == Section.FAMILY_HISTORY) & plain & (patient < 0)
    events.experiencer[relatives & (events.experiencer == Experiencer.PATIENT)] = Experiencer.FAMILY
    # "Mother has lupus; patient has asthma", but not "; patient's sister has asthma".
    turned = batch.tokens.among("; but")[patient - 1] & (
        patient > batch.cues.before("relative", events.first).first
    )
    turned &= batch.cues.before("other_person", events.first).first < patient
    events.experiencer[turned & (batch.cues.after("relative", events.last).first < 0)] = Experiencer.PATIENT


def dated_results(pairs: Pairs) -> Array:
    """Each test of a verbless sentence with the only date in it, where that opens or closes the sentence."""
    nodes, (event, time) = pairs.nodes, pairs.forward
    batch, first, last = nodes.batch, nodes.first[time], nodes.last[time]
    start, stop = batch.sentence_first[first], batch.sentence_last[first]
    dates, verbs = nodes.counts["dates"], nodes.counts["verbs"]
    alone = (dates[stop] - dates[start - 1] == 1) & (verbs[stop] == verbs[start - 1])
    is_date = np.concatenate(
        [np.zeros(len(nodes.events), dtype=bool), nodes.times.time_class <= TimeClass.TIME]
    )
    bare = (first == start) | ((last >= stop - 1) & (batch.tag[first - 1] == Tag.NUMBER))
    return (pairs.sentences == 0) & is_date[time] & alone & bare & (nodes.sort[event] == Kind.TEST)
