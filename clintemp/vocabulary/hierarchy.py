"""What each concept is a kind of, and the codes that it takes from those."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clintemp.core.arrays import Array
from clintemp.vocabulary.built import Built
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.phases import Phases
from clintemp.vocabulary.spelling import names_a_site

_CATEGORY = 3
"""The characters of an ICD-10-CM code that name its category."""
_TRUE_OF_ANY_KIND = re.compile(r"R52|C80\.1|C79\.9|D49\.9|B99\.9|T14\.|T78\.40|L02\.91")
"""Pain, cancer, metastasis, tumour, infection, injury, allergy and abscess, with nothing more said."""
_RESIDUAL = re.compile(r"R6[89]|R09|R19|R2[2359]|R39|I38|Z")
"""Categories of leftovers, whose codes have nothing in common, and of signs that are only the skin's or a limb's."""
_OF_ANY_SITE = re.compile(r"[ABE]|D1[78]|C[89]")
"""Infections, metabolic diseases, lipomas, angiomas and cancers of the blood."""
_ANY_INFECTION = "B99.9"
_CANCER = re.compile(r"(?:adeno)?carcinoma|malignancy")
_TOO_WIDE_FOR_MESH = frozenset({"D013514", "D019411", "D006403", "D003952"})
"""Surgery, laboratory techniques, blood tests and imaging."""


class Place(NamedTuple):
    broader: str | None
    icd10cm: str | None
    mesh: str | None
    """Each is what a concept with no code of its own may take."""
    course_from: int
    """The nearest concept that has a course, which may be the concept itself."""


def holds_at_any_site(code: str) -> bool:
    """Whether an inherited code stays true wherever in the body a phrase puts the problem."""
    return bool(_TRUE_OF_ANY_KIND.match(code) or _OF_ANY_SITE.match(code))


def _head(name: str) -> str:
    return _CANCER.sub("cancer", name.lower().split(" of ")[0].split()[-1].removesuffix("s"))


class Hierarchy:
    """Worked out for each concept when it is first met, since most of the built ones never are."""

    def __init__(
        self, table: pa.Table, built: Built, numbers: Array, curated: Sequence[str], phases: Phases
    ) -> None:
        """`numbers` has the concept that each built row stands for, and `curated` the curated ones' names."""
        self._columns = {name: table[name].chunk(0) for name in table.column_names}
        self._built, self._numbers, self._first_built = built, numbers, len(curated)
        self._curated = {name: number for number, name in reversed(list(enumerate(curated)))}
        self._wide = set(numbers[:-1][built.is_wide].tolist())
        self._phases = phases
        self._places: dict[int, Place] = {}

    def _cell(self, column: str, concept: int) -> str | None:
        return self._columns[column][concept].as_py()

    def _parents(self, concept: int) -> list[int]:
        row = concept - self._first_built
        if row < 0:
            names = (self._cell("broader", concept) or "").split("|")
            return [self._curated[name] for name in names if name in self._curated]
        return self._numbers[self._built.parents[row].as_py()].tolist() if row < len(self._built.key) else []

    def _above(self, concepts: list[int]) -> list[int]:
        """Those and their ancestors, nearest first. The sources' hierarchies have loops."""
        found = list(dict.fromkeys(concepts))
        for concept in found:
            found += [parent for parent in dict.fromkeys(self._parents(concept)) if parent not in found]
        return found

    def places(self, concept: Array, parent: Array) -> tuple[list[Place], Array]:
        """Of concepts, or phrases with none, that may also be kinds of a `parent`: the distinct ones, and whose."""
        size = len(self._columns["concept"]) + 1
        pairs, which = np.unique((concept.astype(np.int64) + 1) * size + parent + 1, return_inverse=True)
        for pair in set(pairs.tolist()).difference(self._places):
            own, above = divmod(pair, size)
            self._places[pair] = self._place(own - 1, above - 1)
        return [self._places[pair] for pair in pairs.tolist()], which

    def _place(self, concept: int, parent: int) -> Place:
        given = [one for one in (concept, parent) if one != NO_CONCEPT]
        above = [one for one in self._above(given) if one != concept]
        names = [self._cell("concept", one) for one in above]
        # A site may name a broader concept that no list holds.
        for one in (*given, *above):
            names += (self._cell("broader", one) or "").split("|")
        own = self._cell("concept", concept) if concept != NO_CONCEPT else None
        broader = "|".join(name for name in dict.fromkeys(names) if name and name != own)
        icd10cm = self._inherited_icd10cm(given, above)
        mesh = self._mesh_of_any_kind(above[0]) if above else None
        course_from = next((one for one in (*given, *above) if self._cell("course", one)), NO_CONCEPT)
        return Place(broader or None, icd10cm, mesh, course_from)

    def _inherited_icd10cm(self, given: list[int], above: list[int]) -> str | None:
        """From the nearest concept that has a code. The sources also file a syndrome under each of its signs."""
        coded = (one for one in above if self._cell("icd10cm", one))
        source = next((one for one in coded if self._is_surely_above(one, given)), None)
        if source is None:
            return None
        code = self._icd10cm_of_any_kind(source, is_nearest=source == above[0])
        own, its = (self._cell("concept", one) or "" for one in (given[0], source))
        if code and names_a_site(own) and not names_a_site(its) and not holds_at_any_site(code):
            return None
        # A sinusitis is a kind of infection, and of upper respiratory infection, but need not be infectious or acute.
        is_doubtful = code and (code in self._phases or code == _ANY_INFECTION)
        return None if is_doubtful and source not in given else code

    def _is_surely_above(self, concept: int, given: list[int]) -> bool:
        if concept in given or given[0] < self._first_built:
            return True
        head = _head(self._cell("concept", concept) or "")
        return any(_head(self._cell("concept", one) or "").endswith(head) for one in given)

    def _icd10cm_of_any_kind(self, concept: int, is_nearest: bool) -> str | None:
        """Only the category: the rest of a code says "shaft" or "unspecified", which a narrower name may deny."""
        code = self._cell("icd10cm", concept)
        if not code or _TRUE_OF_ANY_KIND.match(code):
            # From further up it is true but useless: tuberculosis is no "unspecified infectious disease".
            return code if is_nearest else None
        return None if concept in self._wide or _RESIDUAL.match(code) else code[:_CATEGORY]

    def _mesh_of_any_kind(self, concept: int) -> str | None:
        is_wide = self._cell("code", concept) in _TOO_WIDE_FOR_MESH
        return (
            self._cell("code", concept)
            if self._cell("code_system", concept) == "MeSH" and not is_wide
            else None
        )
