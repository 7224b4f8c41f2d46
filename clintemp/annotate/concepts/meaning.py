"""The concept that an event's words stand for, once their context has had its say."""

import numpy as np
import pyarrow.compute as pc

from clintemp.annotate.concepts.abbreviations import settle
from clintemp.annotate.concepts.immunizations import in_immunization_list
from clintemp.annotate.concepts.matching import Found, Words, longest_terms
from clintemp.annotate.concepts.phrases import Essence
from clintemp.annotate.mentions import Events, Spans
from clintemp.core.arrays import Array
from clintemp.core.hashing import code
from clintemp.core.labels import EventType, Kind, Section, Tag
from clintemp.text.tokens import Gap
from clintemp.text.words import Shape
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.modifiers import fullest_terms
from clintemp.vocabulary.spelling import spell
from clintemp.vocabulary.vocabulary import NO_KIND, Vocabulary
from clintemp.vocabulary.word_lists import DRUG_ENDING, DRUG_FORMS, FILED_BY_SITE, SALTS, Role

_ENDINGS = list(spell(["supplement", "level", "test"])[0]["key"])
_VACCINE = spell(["vaccine"])[0]["key"]
_TESTING = "test tests tested testing screen screened screening serology serologies assay"
_AFTER_A_DRUG = " ".join([*sorted(DRUG_FORMS), SALTS])


class Meanings:
    """Arrays have one entry an event. Each step mends what the one before it left."""

    def __init__(self, words: Words, events: Events, vocabulary: Vocabulary) -> None:
        self._words, self._events, self._vocabulary = words, events, vocabulary
        self._head = events.last
        self._is_head = np.zeros(len(words.key), dtype=bool)
        self._is_head[self._head] = True
        self._first, self._last, term = longest_terms(words, vocabulary.index, self._head, self._is_head)
        self.concept = vocabulary.index.concept[term]
        self.parent = np.full(len(events), NO_CONCEPT)
        """The listed concept that an event is a kind of, where its own has no place in the list."""
        self._listed = term >= 0
        """The list has had its say, if only that these words name none of its concepts."""
        self._is_vaccine = np.zeros(len(events), dtype=bool)
        self._is_test = np.zeros(len(events), dtype=bool)
        self._settle_abbreviations()
        self._try_built()
        self._look_past_light_heads()
        self._join_salts_and_forms()
        self._find_vaccines()
        self._find_levels()
        self._choose_by_kind()
        self._drop_other_uses()
        self._try_release()

    @property
    def core(self) -> Spans:
        """Each event's term, or else its own words."""
        return Spans(np.minimum(self._first, self._events.first), self._last)

    @property
    def _alone(self) -> Array:
        """One word, of which the site's own list says nothing."""
        return (self._first == self._last) & ~self.is_sites

    @property
    def is_sites(self) -> Array:
        return (self.concept != NO_CONCEPT) & (self.concept < self._vocabulary.site_count)

    def _settle_abbreviations(self) -> None:
        senses, batch = self._vocabulary.senses, self._words.batch
        at = np.flatnonzero(self._alone & self._words.is_abbreviation[self._head])
        self.concept[at], self._listed[at] = settle(senses, batch, self._head[at]), True

    def _try_built(self) -> None:
        """A built term counts where it says more than the curated one, which it is then a kind of."""
        words, vocabulary, index = self._words, self._vocabulary, self._vocabulary.built
        at = np.flatnonzero(
            ~self.is_sites & ~vocabulary.is_drug[self.concept] & ~words.has(Role.LEVEL, self._head)
        )
        found = longest_terms(words, index, self._head[at], self._is_head)
        concept, covered = index.concept[found.term], self.concept[at]
        size = words.count(found.first, found.last)
        longer = (size > words.count(self._first[at], self._last[at])) | ~self._listed[at]
        holds_it = (found.first <= self._first[at]) & (found.last >= self._last[at])
        kind, covered_kind = vocabulary.kind[concept], vocabulary.kind[covered]
        fits = (kind == self._events.kind[at]) | (kind == covered_kind) | (size > 1) & (covered == NO_CONCEPT)
        # In "knee pain medication", or "heart failure, kidney disease", a term may run into another's words.
        fits &= (found.last == self._last[at]) | ~words.batch.in_chunk[found.last + 1]
        better = (found.term >= 0) & longer & holds_it & fits & words.fits_case(index, found)
        is_loose = self._alone[at] & words.has(Role.LOOSE, self._head[at])
        is_kind_of = (kind == covered_kind) & ~is_loose & (concept >= vocabulary.curated_count)
        at = at[better]
        self.parent[at] = np.where(is_kind_of, covered, NO_CONCEPT)[better]
        self._first[at], self._last[at] = found.first[better], found.last[better]
        self.concept[at], self._listed[at] = concept[better], True

    def _find_levels(self) -> None:
        """The "level" or "trough" of any drug is a test, whichever of the two words is the head."""
        words, vocabulary = self._words, self._vocabulary
        at = np.flatnonzero(self._alone & words.has(Role.LEVEL, self._head) & ~words.batch.starts[self._head])
        before = self._head[at] - 1
        found = longest_terms(words, vocabulary.index, before, self._is_head)
        fits = vocabulary.is_drug[vocabulary.index.concept[found.term]] & (found.last == before)
        at = at[fits]
        self._first[at], self._listed[at], self._is_test[at] = found.first[fits], True, True
        self.concept[at] = self._levels_of(vocabulary.index.concept[found.term[fits]])

    def _levels_of(self, drugs: Array) -> list[int]:
        vocabulary = self._vocabulary
        return [vocabulary.concept_named(f"{vocabulary.names_of(drug)[0]} level") for drug in drugs.tolist()]

    def _look_past_light_heads(self) -> None:
        """A "heparin drip" is heparin, but "cancer treatment" is no cancer."""
        words, index = self._words, self._vocabulary.index
        at = np.flatnonzero(self._alone & words.has(Role.LIGHT, self._head) & ~words.batch.starts[self._head])
        before = self._head[at] - 1
        found = longest_terms(words, index, before, self._is_head)
        kind = self._vocabulary.kind[index.concept[found.term]]
        sites = (found.term >= 0) & (kind == NO_KIND)
        fits = ((kind == self._events.kind[at]) | sites) & (found.last == before)
        at = at[fits]
        self._first[at], self.concept[at], self._listed[at] = (
            found.first[fits],
            index.concept[found.term[fits]],
            True,
        )

    def _join_salts_and_forms(self) -> None:
        """There is no sodium test in "heparin sodium", and no emergency visit in "metformin ER"."""
        words, vocabulary, tokens = self._words, self._vocabulary, self._words.batch.tokens
        follows = tokens.among(_AFTER_A_DRUG)[self._head]
        follows |= tokens.among("calcium")[self._head] & tokens.among("atin", "suffix4")[self._head - 1]
        at = np.flatnonzero(self._alone & follows & (tokens.gap[self._head] == Gap.SPACE))
        before = self._head[at] - 1
        found = longest_terms(words, vocabulary.index, before, self._is_head)
        drug = vocabulary.index.concept[found.term]
        fits = vocabulary.is_drug[drug] & (found.last == before)
        at = at[fits]
        self._first[at], self.concept[at], self._listed[at] = found.first[fits], drug[fits], True

    def _find_vaccines(self) -> None:
        """In a list of immunizations, "influenza" is the influenza vaccine."""
        words, index = self._words, self._vocabulary.index
        at = np.flatnonzero(in_immunization_list(words.batch, self._head) & ~self.is_sites)
        vaccine = index.concept[index.find(words.key_of(self._first[at], self._last[at]) + _VACCINE)]
        at = at[vaccine != NO_CONCEPT]
        self.concept[at], self._listed[at] = vaccine[vaccine != NO_CONCEPT], True
        self._is_vaccine[at] = True

    def _choose_by_kind(self) -> None:
        """Potassium that is given is a "potassium supplement", and digoxin that is measured a "digoxin level"."""
        words, index, kind = self._words, self._vocabulary.index, self._events.kind
        drugs = self.concept.copy()
        listed = np.where(self.is_sites, NO_KIND, self._vocabulary.kind[self.concept])
        is_level = words.has(Role.LEVEL, self._last + 1) & ~words.batch.starts[self._last + 1]
        given = (listed == Kind.TEST) & (kind == Kind.TREATMENT) & ~is_level
        measured = (listed == Kind.TREATMENT) & (is_level | (kind == Kind.TEST) & self._alone)
        measured &= ~self._is_vaccine
        sought = (listed == Kind.PROBLEM) & (kind == Kind.TEST) & self._alone
        is_assayed = self._vocabulary.is_drug[drugs] & (listed == Kind.TREATMENT) & self._reads_as_assay()
        is_tested_for = (listed == Kind.PROBLEM) & self._follows(_TESTING, "for")
        measured |= is_assayed
        sought |= is_tested_for
        self._is_test |= is_assayed | is_tested_for
        at = np.flatnonzero(given | measured | sought)
        ending = np.select([given[at], measured[at]], _ENDINGS[:2], _ENDINGS[2])
        twin = index.concept[index.find(words.key_of(self._first[at], self._last[at]) + ending)]
        lacking = np.flatnonzero((twin == NO_CONCEPT) & is_level[at] & measured[at])
        twin[lacking] = self._levels_of(self.concept[at[lacking]])
        # The model takes many a rare drug for a test. A level has a number after it, or stands among results.
        batch, last = words.batch, self._last[at]
        has_result = (batch.tokens.shape[last[:, None] + [1, 2]] == Shape.NUMBER).any(axis=1)
        has_result |= is_level[at] | is_assayed[at] | (batch.section[last] == Section.RESULTS)
        measured[at] &= has_result | (twin != NO_CONCEPT)
        stays = (twin == NO_CONCEPT) & ~measured[at] & ~sought[at]
        self.concept[at] = np.where(stays, self.concept[at], twin)
        self._is_test[at] |= (measured & is_level & self._vocabulary.is_drug[drugs])[at]
        self._last += measured & is_level
        self.is_test_for = sought | measured & ~is_level
        """The words name what was tested for, and must not pass for that thing."""

    def _follows(self, words: str, link: str) -> Array:
        tokens, sentence = self._words.batch.tokens, self._words.batch.sentence
        follows = tokens.among(words)[self._first - 2] & tokens.among(link)[self._first - 1]
        return follows & (sentence[self._first - 2] == sentence[self._first])

    def _reads_as_assay(self) -> Array:
        """As in "serum calcitonin" and "levels of erythropoietin", or a hormone that the model takes for a test."""
        batch = self._words.batch
        in_blood = batch.tokens.among("serum")[self._first - 1] & ~batch.starts[self._first]
        is_hormone = batch.tokens.among("factor hormone")[self._last] & (self._events.kind == Kind.TEST)
        is_level = self._follows("level levels", "of") & ~batch.tokens.among("dose")[self._first - 3]
        return in_blood | is_hormone | is_level

    def _drop_other_uses(self) -> None:
        words, batch, events = self._words, self._words.batch, self._events
        after = self._last + 1
        about = words.has(Role.ABOUT, after) & batch.in_chunk[after] & ~batch.starts[after] & ~self.is_sites
        about &= self._vocabulary.kind[self.concept] == Kind.PROBLEM
        self._last[about] += 1
        # "Admitted to smoking" and "admitted that he smokes" are things said.
        at = np.flatnonzero(batch.tokens.among("admit admits admitted admitting")[self._head])
        after = self._head[at] + 1
        to, that = (batch.tokens.among(word)[after] for word in ("to", "that he she"))
        following = np.minimum(at + 1, len(events) - 1)
        to_problem = (events.kind[following] == Kind.PROBLEM) & (following > at)
        to_problem &= batch.chunk_first[self._head[following]] <= after + 1
        # A place has a capital, as in "Sterling Hospital", or a noun after it, as in "nursing home".
        to_place = (batch.tokens.shape[after + 1] == Shape.TITLE) | batch.tokens.among("home facility")[
            after + 2
        ]
        to_doing = (batch.of_tokens("suffix3")[after + 1] == code("ing")) & ~to_place
        said = events.event_type == EventType.EVIDENTIAL
        said[at] |= that | to & (to_doing | to_problem)
        dropped = about | said & self._alone & (batch.tag[self._head] >= Tag.GERUND)
        self.concept[dropped], self._listed[dropped] = NO_CONCEPT, True

    def _try_release(self) -> None:
        """A release's term counts where it says more than the list's, and is of the event's kind."""
        words, kinds = self._words, self.kinds()
        for kind, index in self._vocabulary.release.items():
            at = np.flatnonzero((kinds == kind) & (self._events.event_type == EventType.NA))
            found = longest_terms(words, index, self._head[at], self._is_head)
            size, listed_size = (
                words.count(found.first, found.last),
                words.count(self._first[at], self._last[at]),
            )
            unnamed = (self.concept[at] == NO_CONCEPT) & (size > 1) & (size == listed_size)
            is_built = self.concept[at] >= self._vocabulary.curated_count
            is_built &= ~self._vocabulary.is_drug[self.concept[at]]
            better = (size > listed_size) | (size == listed_size) & is_built | unnamed | ~self._listed[at]
            better &= found.term >= 0
            better &= words.fits_case(index, found) & ((size > 1) | ~words.has(Role.LIGHT, found.last))
            at, (first, last, term) = at[better], Found(*(column[better] for column in found))
            concept = index.concept[term]
            covered = np.where(is_built[better], self.parent[at], self.concept[at])
            self.parent[at] = np.where(concept < self._vocabulary.curated_count, NO_CONCEPT, covered)
            self._first[at], self._last[at], self.concept[at] = first, last, concept

    def weigh_modifiers(self, essence: Essence) -> None:
        """With its modifiers, a phrase may be another term, or a kind of one that no list holds."""
        words, vocabulary, core = self._words, self._vocabulary, self.core
        keys, core_keys = essence.keys(words, len(self._head)), words.key_of(core.first, core.last)
        at = np.flatnonzero((keys != core_keys) & ~self._is_vaccine)
        head, concept, alone = self._head[at], self.concept[at], self._alone[at]
        indexes = (vocabulary.index, vocabulary.built)
        modifiers = essence.modifiers(words, core)[at]
        fullest, its_key = fullest_terms(indexes, core_keys[at], modifiers)
        loose = alone & words.has(Role.LOOSE, head)
        # Nothing is known of a release's word, and only a drug is sure to be the same whatever modifies it.
        unknown = (concept >= vocabulary.listed_count) & (self._events.kind[at] != Kind.TREATMENT)
        is_built = (concept >= vocabulary.curated_count) & (concept < vocabulary.listed_count)
        general = alone & ~loose & (words.has(Role.GENERAL, head) | unknown)
        # A built term's code is for the site that it names or assumes, which a modifier may change.
        sited = np.bincount(essence.owner[words.has(Role.SITE, essence.token)], minlength=len(keys))[at] > 0
        general |= is_built & ~vocabulary.is_drug[concept] & (sited | words.has(Role.GENERAL, head))

        is_whole = (its_key == keys[at]) & (fullest != NO_CONCEPT)
        same_kind = vocabulary.kind[fullest] == self.kinds()[at]
        takes_whole = is_whole & (same_kind | (fullest < vocabulary.curated_count))
        takes_whole &= (fullest < vocabulary.curated_count) | (
            concept < vocabulary.listed_count
        ) & ~self.is_sites[at]
        takes_part = ~is_whole & same_kind & (general | ~self._listed[at]) & (fullest != NO_CONCEPT)
        covered = np.where(loose | (fullest < vocabulary.curated_count), NO_CONCEPT, concept)
        covered = np.where(is_built & (self.parent[at] != NO_CONCEPT), self.parent[at], covered)
        self.parent[at] = np.select(
            [takes_whole, takes_part, general], [covered, fullest, concept], self.parent[at]
        )
        self.concept[at] = np.select([takes_whole, loose | general], [fullest, NO_CONCEPT], concept)
        unplaced = sited & ~alone & (fullest == NO_CONCEPT)
        self._file_by_site(at[unplaced], modifiers[unplaced])

    def _file_by_site(self, at: Array, modifiers: Array) -> None:
        """A "needle biopsy of the omentum" is a kind of omental biopsy."""
        words, vocabulary, last = self._words, self._vocabulary, self._last[at]
        by_site, _ = fullest_terms((vocabulary.index, vocabulary.built), words.key[last], modifiers)
        fits = words.batch.tokens.among(FILED_BY_SITE)[last] & ~self.is_sites[at]
        fits &= (by_site != NO_CONCEPT) & (vocabulary.kind[by_site] == self.kinds()[at])
        self.parent[at[fits]] = by_site[fits]

    def are_drugs(self) -> Array:
        """A drug that no list holds is known by the ending of its name."""
        words, is_drug = self._words, self._vocabulary.is_drug[self.concept]
        at = np.flatnonzero(~is_drug & ~self._is_curated & (self.kinds() == Kind.TREATMENT))
        ends = pc.match_substring_regex(words.normal(self._head[at]), DRUG_ENDING.pattern)
        is_drug[at] = ends.to_numpy(zero_copy_only=False)
        return is_drug

    @property
    def _is_curated(self) -> Array:
        return (self.concept != NO_CONCEPT) & (self.concept < self._vocabulary.curated_count) & ~self.is_sites

    def kinds(self) -> Array:
        kind = self._vocabulary.kind[self.concept]
        kind = np.where(kind == NO_KIND, self._vocabulary.kind[self.parent], kind)
        kind = np.where(self._is_test, Kind.TEST, kind)
        doubtful = self._alone & self._words.has(Role.LOOSE, self._head) & (kind != Kind.OTHER)
        return np.where((kind == NO_KIND) | doubtful, self._events.kind, kind)

    def courses(self) -> Array:
        return self._vocabulary.courses(self.concept, self.parent)
