"""Tokens that stand for other words: slips, shorthand, billing tags and a note's own abbreviations."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.core.arrays import Array, shift
from clintemp.text.tokens import Gap
from clintemp.text.words import Shape
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.misspellings import MIN_CLIPPED
from clintemp.vocabulary.spelling import phrase_key
from clintemp.vocabulary.vocabulary import Vocabulary
from clintemp.vocabulary.word_lists import DRUG_FORMS, SYMPTOM_LETTERS, SYMPTOM_PAIRS

BILLING_TAG = "billing tag"

_TAG_WORDS = "hcc cms-hcc hhs-hcc raf-hcc rxhcc"
_TAG = re.compile(r"[(\[](?:[A-Z]{3} ?[/-] ?)*(?:Rx)?HCC(?:[ /-]+(?:[A-Z]{3,5}|code|[Vv]?\d+))*[)\]]")
_LIVER_CANCER = re.compile(
    r"(?:(?:hepato-?cellular|liver(?: cell)?) (?:ca|cancer|carcinoma)|hepatoma)\s*$", re.I
)
_BIOSIMILAR = re.compile(r"(?:mab|stim|cept)-(?!free|like)[a-z]{4}$")
"""The FDA's suffix, as in "rituximab-pvvr"."""
_SLASHED_RUN = re.compile(r"[a-z]+(?:/[a-z]+)+")
_NO_SYMPTOMS = "intact status check checks exam"
"""After "N/V", they make it "neurovascular"."""
_LONG_FORM_WORD = re.compile(r"[^\W_]+(?:['’]s\b)?")
_BEFORE_BRACKET = re.compile(r"[\w'’ -]*")
_IN_BRACKETS = re.compile(r" ?\(([\w'’ -]+)\)")
_SMALL_WORDS = frozenset({"of", "the", "and", "in", "with", "to", "on", "for"})
_REACH = 80
"""Characters."""
_MAX_ABBREVIATION = 6


class Rewording(NamedTuple):
    at: Array
    wording: str


def respell(batch: Batch, normal: list[str], keys: Array, vocabulary: Vocabulary) -> dict[int, str]:
    """The word meant by each word type that is misspelt, clipped, or a drug with its form: "Ditropan-XL"."""
    types = batch.tokens.types
    is_word = (types["shape"] >= Shape.LOWER) & (types["shape"] <= Shape.MIXED)
    unknown = is_word & (types["length"] >= MIN_CLIPPED) & (batch.entries == np.zeros(1, batch.entries.dtype))
    hyphenated = is_word & (types["tail"] != types["form"])
    at = np.flatnonzero(unknown | hyphenated)
    for index in (vocabulary.index, vocabulary.built, *vocabulary.release.values()):
        at = at[index.find(keys[at]) < 0]
    meant = {}
    for row in at.tolist():
        stem, hyphen, form = normal[row].rpartition("-")
        if not hyphen:
            if word := vocabulary.speller.correct(normal[row]):
                meant[row] = word
        elif form in DRUG_FORMS or _BIOSIMILAR.search(normal[row]):
            is_drug = vocabulary.is_drug[vocabulary.concept_named(stem)]
            if is_drug:
                meant[row] = stem
    return meant


def billing_tags(batch: Batch) -> Iterator[Rewording]:
    """In "COPD (HCC)", the tag marks a hierarchical condition category."""
    tokens = batch.tokens
    for at in np.flatnonzero(tokens.among(_TAG_WORDS)).tolist():
        text, start = tokens.texts[tokens.note[at]], int(tokens.start[at])
        low = max(0, start - _REACH)
        for tag in _TAG.finditer(text, low, start + _REACH):
            spelt_out = tag[0] == "(HCC)" and _LIVER_CANCER.search(text, low, tag.start())
            if tag.start() < start < tag.end() and not spelt_out:
                yield Rewording(np.array([at]), BILLING_TAG)


def slashed_symptoms(batch: Batch) -> Iterator[Rewording]:
    """The letters of "n/v/d" and "f/c". A run needs a well-known pair, which "c/d/i" lacks."""
    tokens = batch.tokens
    is_letter = tokens.among(" ".join(SYMPTOM_LETTERS))
    if not is_letter.any():
        return
    attached = tokens.gap == Gap.NONE
    is_slash = tokens.among("/") & attached & shift(attached, 1)
    not_symptoms = tokens.among(_NO_SYMPTOMS)
    last = -1
    for first in np.flatnonzero(is_letter & shift(is_slash, 1)).tolist():
        if first <= last:
            continue
        last = first
        while is_slash[last + 1]:
            last += 2
        run = tokens.texts[tokens.note[first]][tokens.start[first] : tokens.end[last]].lower()
        if not _SLASHED_RUN.fullmatch(run) or not_symptoms[last + 1]:
            continue
        parts = run.split("/")
        if len(parts) * 2 != last - first + 2 or SYMPTOM_PAIRS.isdisjoint(pairwise(parts)):
            continue
        for place, part in enumerate(parts):
            symptom = SYMPTOM_LETTERS.get(part)
            if part == "c" and "f" not in parts[max(0, place - 2) : place + 2]:
                symptom = "constipation"
            if symptom:
                yield Rewording(np.array([first + 2 * place]), symptom)


def slashed_drugs(batch: Batch, vocabulary: Vocabulary) -> Iterator[Rewording]:
    """The parts of "carbo/pem" and "gem/Abraxane". A clipping counts only beside another, or beside a drug."""
    tokens, shorthand = batch.tokens, vocabulary.drug_shorthand
    is_short, is_link = tokens.among(" ".join(shorthand)), tokens.among("/ +")
    for at in np.flatnonzero(is_short & (shift(is_link, -1) | shift(is_link, 1))).tolist():
        partners = np.array([at + 2 * step for step in (-1, 1) if is_link[at + step]])
        drugs = [vocabulary.concept_named(word) for word in tokens.text(partners, partners)]
        if is_short[partners].any() or vocabulary.is_drug[drugs].any():
            own = np.array([at])
            if drug := shorthand.get(tokens.text(own, own)[0].lower()):
                yield Rewording(own, drug)
                yield from (
                    Rewording(np.array([partner]), vocabulary.names_of(concept)[0])
                    for partner, concept in zip(partners, drugs, strict=True)
                    if vocabulary.is_drug[concept] and not is_short[partner]
                )


def defined_abbreviations(batch: Batch, vocabulary: Vocabulary) -> Iterator[Rewording]:
    """After "pleural effusion (PE)" or "PE (pleural effusion)", the note's PE is that, until it is defined anew."""
    tokens = batch.tokens
    opens, length = tokens.among("("), tokens.end - tokens.start
    is_short = (tokens.shape >= Shape.UPPER) & (tokens.shape <= Shape.MIXED) & (length > 1)
    is_short &= (length <= _MAX_ABBREVIATION) & ~tokens.among(_TAG_WORDS)
    enclosed = shift(opens, -1) & shift(tokens.among(") ), ). ); ):"), 1)
    for at in np.flatnonzero(is_short & (enclosed | shift(opens, 1))).tolist():
        note = tokens.note[at]
        text, start, end = tokens.texts[note], int(tokens.start[at]), int(tokens.end[at])
        short = text[start:end]
        if enclosed[at]:
            bracket = int(tokens.start[at - 1])
            backwards = _BEFORE_BRACKET.match(text[max(0, bracket - _REACH) : bracket][::-1])
            words = _LONG_FORM_WORD.findall(backwards[0][::-1]) if backwards else []
            forms = [words[first:] for first in reversed(range(len(words)))]
        else:
            inside = _IN_BRACKETS.match(text, end, end + _REACH)
            forms = [_LONG_FORM_WORD.findall(inside[1])] if inside else []
        if long_form := _long_form(short, forms, vocabulary):
            rest = slice(at, batch.note_bounds[note + 1])
            same = (tokens.types["lemma"][tokens.type[rest]] == tokens.types["lemma"][tokens.type[at]]) & (
                tokens.shape[rest] >= Shape.UPPER
            )
            yield Rewording(at + np.flatnonzero(same), long_form)


def _long_form(short: str, forms: list[list[str]], vocabulary: Vocabulary) -> str | None:
    """The first of `forms` that spells out the abbreviation, unless the list already knows better."""
    letters = "".join(filter(str.isalnum, short.removesuffix("s"))).lower()
    forms = [words for words in forms if words and words[0][:1].lower() == letters[:1]]
    if not forms or len(letters) < 2:
        return None
    if vocabulary.site and vocabulary.site.concept_of(*phrase_key(short))[0] != NO_CONCEPT:
        return None
    known = {*vocabulary.senses.concepts(short), vocabulary.concept_named(short)} - {NO_CONCEPT}
    for words in forms:
        lower, phrase = [word.lower() for word in words], " ".join(words)
        initials = (
            "".join(word[0] for word in lower),
            "".join(word[0] for word in lower if word not in _SMALL_WORDS),
        )
        if vocabulary.concept_named(phrase) != NO_CONCEPT:
            # Letters from inside words ("MTX") fit by chance too often to overrule the list.
            remaining = iter("".join(lower))
            if letters in initials or (not known and all(letter in remaining for letter in letters)):
                return phrase
        elif letters in initials:
            # "Computed tomographic (CT)" is only another wording of the listed sense.
            listed = " ".join(name for concept in known for name in vocabulary.names_of(concept)).lower()
            is_variant = any(word[:5] in listed for word in lower if len(word) > 3)
            return None if is_variant else phrase.lower()
    return None
