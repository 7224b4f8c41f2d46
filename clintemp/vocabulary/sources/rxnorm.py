"""Drugs from RxNorm's ingredients, salts and brands, under the curated classes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher

from clintemp.vocabulary.lists import Row, read_terms_file
from clintemp.vocabulary.sources.corpus import WORD, Corpus
from clintemp.vocabulary.sources.drafts import Draft, key_of
from clintemp.vocabulary.sources.mesh import Mesh
from clintemp.vocabulary.word_lists import DRUG_ENDING

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9' /-]{3,60}")
_ALIKE = 0.8
"""An "other name" is trusted only as another spelling: the table gives some drugs the names of others."""
_MIN_BRAND_LETTERS = 5
_MAX_INGREDIENTS = 4


class RxNorm:
    def __init__(self, corpus: Corpus, mesh: Mesh, curated: list[Row]) -> None:
        self._corpus, self._mesh = corpus, mesh
        self._unusable = {key_of(row["name"]) for row in read_terms_file("not_terms")}
        self._rows = {row["rxcui"]: row for row in corpus.rows("rxnorm-ingredients.tsv.gz")}
        self._curated: dict[str, str] = {}
        # Of the concepts with one ingredient, the plain one has the shortest name: not "nab-paclitaxel".
        for row in sorted(curated, key=lambda row: len(row.concept)):
            if row.rxnorm and (self._is_named_as(row) or "|" in row.rxnorm):
                self._curated.setdefault(row.rxnorm, row.concept)
        self._fda: dict[str, list[str]] = defaultdict(list)
        for fda in corpus.rows("fda-drug-classes.tsv.gz"):
            self._fda[fda["rxcui"]].append(fda["class"])
        self._classes = read_terms_file("drug_classes")

    def _is_named_as(self, row: Row) -> bool:
        return row.rxnorm in self._rows and key_of(self._rows[row.rxnorm]["name"]) in map(key_of, row.names)

    def _name(self, rxcui: str) -> str:
        name = self._rows[rxcui]["name"]
        return self._curated.get(rxcui) or re.sub(r"[A-Z][A-Za-z]{3,}", lambda word: word[0].lower(), name)

    def _classes_of(self, rxcui: str) -> list[str]:
        """By the FDA's classes, or by the stem that the generic names of a class share."""
        name = self._name(rxcui)
        return [
            row["concept"]
            for row in self._classes
            if (
                row["fda_class"] and any(re.search(row["fda_class"], one) for one in self._fda.get(rxcui, ()))
            )
            or (row["stem"] and re.search(row["stem"], name))
        ]

    def ingredients(self) -> Iterator[Draft]:
        """Those in most products come first. Foods, plants and excipients are among them, and are not sure."""
        taken = {key_of(row["name"]) for row in self._rows.values()}
        for row in sorted(self._rows.values(), key=lambda row: -int(row["clinical_drugs"])):
            rxcui, name = row["rxcui"], self._name(row["rxcui"])
            if not _PLAIN.fullmatch(name) or not self._is_usable(name):
                continue
            spellings = [
                other
                for other in row["other_names"].split("|")
                if key_of(other) not in taken and SequenceMatcher(None, other.lower(), name).ratio() >= _ALIKE
            ]
            names = [name, row["name"], *row["salt_forms"].split("|"), *spellings]
            classes = self._classes_of(rxcui)
            is_listed = any("Allergen" not in one for one in self._fda.get(rxcui, ()))
            is_sure = bool(classes or DRUG_ENDING.search(name.split()[0]))
            is_sure |= (is_listed or row["clinical_drugs"] != "0") and self._is_coined(name)
            yield Draft(
                list(filter(_PLAIN.fullmatch, names)),
                "treatment",
                classes,
                mesh=self._mesh.chemical(name),
                rxnorm=rxcui,
                title=row["name"],
                is_drug=True,
                is_sure=is_sure or rxcui in self._curated,
            )

    def _is_usable(self, name: str) -> bool:
        """RxNorm lists germs, for the extracts made from them."""
        return key_of(name) not in self._unusable and not self._mesh.is_organism(name)

    def _is_coined(self, name: str) -> bool:
        return " " not in name and len(name) > 7 and not self._corpus.is_ordinary(name)

    def brands(self) -> Iterator[Draft]:
        """A brand is a name of its ingredient or combination. One that is sold with several is left out."""
        meanings: dict[int, set[str]] = defaultdict(set)
        rows = self._corpus.rows("rxnorm-brands.tsv.gz")
        for row in rows:
            meanings[key_of(row["brand"])].add(row["ingredient_rxcuis"])
        for row in rows:
            brand, rxcuis = row["brand"], sorted(row["ingredient_rxcuis"].split("|"), key=int)
            if (
                len(meanings[key_of(brand)]) > 1
                or len(rxcuis) > _MAX_INGREDIENTS
                or not self._is_brand(brand)
            ):
                continue
            if all(rxcui in self._rows for rxcui in rxcuis):
                parts, code = sorted(map(self._name, rxcuis)), "|".join(rxcuis)
                name = self._curated.get(code) or "/".join(parts)
                if self._is_usable(name):
                    title = row["ingredient_names"]
                    yield Draft([name], "treatment", parts, rxnorm=code, title=title, is_drug=True)
                    yield Draft([name, brand], "treatment", rxnorm=code, is_drug=True, is_sure=True)

    def _is_brand(self, brand: str) -> bool:
        """It needs a word of its own: "Today" and "Clear Eyes" have none."""
        own = [
            word
            for word in WORD.findall(brand)
            if len(word) >= _MIN_BRAND_LETTERS
            and not self._corpus.is_ordinary(word)
            and key_of(word) not in self._unusable
        ]
        return bool(own) and bool(_PLAIN.fullmatch(brand))
