"""What each concept is a kind of, and the codes that it takes from those."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clintemp.core.arrays import Array
from clintemp.vocabulary.built import Built
from clintemp.vocabulary.index import NO_CONCEPT

_CATEGORY = 3
"""The characters of an ICD-10-CM code that name its category."""
_TRUE_OF_ANY_KIND = re.compile(r"R52|C80\.1|C79\.9|D49\.9|B99\.9|T14\.|T78\.40|L02\.91")
"""Pain, cancer, metastasis, tumour, infection, injury, allergy and abscess, with nothing more said."""
_RESIDUAL = re.compile(r"R6[89]|R09|R19|R29|R39|Z")
"""Categories of leftovers, whose codes have nothing in common."""
_TOO_WIDE_FOR_MESH = frozenset({"D013514", "D019411", "D006403", "D003952"})
"""Surgery, laboratory techniques, blood tests and imaging."""


class Place(NamedTuple):
    broader: str | None
    icd10cm: str | None
    mesh: str | None
    """Each is what a concept with no code of its own may take."""
    course_from: int
    """The nearest concept that has a course, which may be the concept itself."""


class Hierarchy:
    """Worked out for each concept when it is first met, since most of the built ones never are."""

    def __init__(self, table: pa.Table, built: Built, numbers: Array, curated: Sequence[str]) -> None:
        """`numbers` has the concept that each built row stands for, and `curated` the curated ones' names."""
        self._columns = {name: table[name].chunk(0) for name in table.column_names}
        self._built, self._numbers, self._first_built = built, numbers, len(curated)
        self._curated = {name: number for number, name in reversed(list(enumerate(curated)))}
        self._wide = set(numbers[:-1][built.is_wide].tolist())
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
        codes = (self._icd10cm_of_any_kind(one, is_nearest=one == above[0]) for one in above)
        icd10cm = next(filter(None, codes), None)
        mesh = self._mesh_of_any_kind(above[0]) if above else None
        course_from = next((one for one in (*given, *above) if self._cell("course", one)), NO_CONCEPT)
        return Place(broader or None, icd10cm, mesh, course_from)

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
