"""Joins the sources' drafts into one list of concepts."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from clintemp.vocabulary.lists import Row, read_terms_file
from clintemp.vocabulary.sources.corpus import Corpus, is_medical
from clintemp.vocabulary.sources.drafts import Draft, key_of
from clintemp.vocabulary.spelling import has_role
from clintemp.vocabulary.word_lists import SITE_OF_ADJECTIVE, Role

_CODES = ("mesh", "icd10cm", "rxnorm", "loinc", "title", "course")
_MIN_ACRONYM = 5
_SAME_CATEGORY = 0.7
"""The share of a concept's coded children that must lie in its category, for that to be true of any child."""

_EVERYDAY_SITES = "colon eye face heart kidney liver lung nose prostate skin stomach testicle tonsil vein"
_ADJECTIVE_OF_SITE = {
    site: adjective
    for adjective, site in reversed(SITE_OF_ADJECTIVE.items())
    if site not in _EVERYDAY_SITES.split() and adjective not in _EVERYDAY_SITES.split()
}


class Merged:
    """Drafts are added best first: a name stays with the first to claim it, and so does each code."""

    def __init__(self, corpus: Corpus, curated: list[Row]) -> None:
        self.concepts: list[Draft] = []
        self.sure_names: set[str] = set()
        self._corpus = corpus
        self._owner: dict[tuple[str, int], int] = {}
        self._curated = {key_of(name): row for row in curated for name in row.names}
        self._unusable = {key_of(row["name"]) for row in read_terms_file("not_terms")}
        self._unusable |= {key_of(row["phrase"]) for row in read_terms_file("look_alikes")}

    def add(self, drafts: Iterable[Draft]) -> None:
        for draft in drafts:
            if not self._is_usable(draft.names[0], draft):
                continue
            number = self._number(draft.names[0], draft.kind)
            concept = self.concepts[number]
            if draft.rxnorm and concept.rxnorm not in ("", draft.rxnorm):
                continue
            if not draft.icd10cm or concept.icd10cm[:3] in ("", draft.icd10cm[:3]):
                concept.parents += draft.parents
            for column in _CODES:
                setattr(concept, column, getattr(concept, column) or getattr(draft, column))
            concept.is_drug |= draft.is_drug
            for name in draft.names[1:]:
                if self._is_usable(name, draft) and (draft.kind, key_of(name)) not in self._owner:
                    self._owner[draft.kind, key_of(name)] = number
                    concept.names.append(name)
            if draft.is_sure:
                # A brand is sure even where its ingredient's name is not.
                self.sure_names.update(draft.names if draft.title else draft.names[1:])

    def _number(self, name: str, kind: str) -> int:
        number = self._owner.setdefault((kind, key_of(name)), len(self.concepts))
        if number == len(self.concepts):
            self.concepts.append(
                Draft([name if key_of(name) in self._curated else _with_adjective(name)], kind)
            )
        return number

    def _is_usable(self, name: str, draft: Draft) -> bool:
        """One word alone must be a word of medicine: the indexes also list "cold", "state" and "Scholz"."""
        key = key_of(name)
        if key in self._unusable:
            return False
        if " " in name or draft.is_drug or key in self._curated or (draft.kind, key) in self._owner:
            return True
        if name.isupper():
            return len(name) >= _MIN_ACRONYM and not self._corpus.is_ordinary(name)
        return is_medical(name) or bool(draft.loinc) or (draft.kind == "problem" and not draft.icd10cm)

    def parents(self) -> list[list[int]]:
        """Each concept's. A curated parent gets a row here too, which stands for it when the list is loaded."""
        found: list[list[int]] = []
        for number, concept in enumerate(self.concepts):
            names = [*_endings(concept), *concept.parents]
            numbers = (self._parent(name, concept.kind) for name in names)
            found.append([one for one in dict.fromkeys(numbers) if one is not None and one != number])
        return found

    def _parent(self, name: str, kind: str) -> int | None:
        row = self._curated.get(key_of(name))
        if row and row.kind == kind:
            return self._number(row.concept, kind)
        return self._owner.get((kind, key_of(name)))

    def wide(self, parents: list[list[int]]) -> list[bool]:
        """See `Built.is_wide`."""
        categories: dict[int, Counter[str]] = defaultdict(Counter)
        for concept, numbers in zip(self.concepts, parents, strict=True):
            for number in numbers if concept.icd10cm else ():
                categories[number][concept.icd10cm[:3]] += 1
        flags = []
        for number, concept in enumerate(self.concepts):
            row = self._curated.get(key_of(concept.names[0]))
            code = (row and row.icd10cm) or concept.icd10cm
            flags.append(categories[number][code[:3]] < _SAME_CATEGORY * categories[number].total())
        return flags


def _with_adjective(name: str) -> str:
    """The indexes give "uterus incision", where a note has "uterine incision"."""
    *modifiers, head = name.split()
    if "of" in modifiers:
        return name
    return " ".join([*(_ADJECTIVE_OF_SITE.get(word, word) for word in modifiers), head])


def _endings(concept: Draft) -> list[str]:
    """The names that its own ends with: "acute bacterial sinusitis" is a bacterial sinusitis and a sinusitis."""
    if concept.is_drug or concept.names[0].endswith("syndrome"):
        return []
    words = concept.names[0].split(" of ")[0].split()
    names = [" ".join(words[first:]) for first in range(len(words) - 1)]
    return [*names, words[-1]] if has_role(words[-1], Role.GENERAL) or is_medical(words[-1]) else names
