"""MeSH's headings: names of problems and procedures, ids for them and for drugs, and their tree."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from clintemp.vocabulary.lists import Row
from clintemp.vocabulary.sources.corpus import Corpus
from clintemp.vocabulary.sources.drafts import Draft, is_phrase, key_of

_BRANCHES = {
    "problem": re.compile(r"C(?!22|23\.550\.291)|F03"),
    "test": re.compile(r"E01\.370"),
    "treatment": re.compile(r"E0[2346]|E07\.695|F04\.754"),
}
"""C22 has the diseases of animals, and C23.550.291 attributes such as "Recurrence"."""
_MIN_DEPTH = 1
_ANY_TUMOR = re.compile(r"(?:neoplasm|tumor|adenoma|polyp|cyst)s?$")
"""A curated cancer has the id of its site's neoplasms, which may be benign."""


class Mesh:
    def __init__(self, corpus: Corpus, curated: list[Row]) -> None:
        self._names: dict[str, str] = {}
        self._numbers: dict[str, list[str]] = defaultdict(list)
        for row in corpus.rows("mesh-tree-numbers.tsv"):
            name = " ".join(reversed(row["mesh_name"].split(", ")))
            self._names[row["mesh_id"]] = corpus.in_running_text(name)
            self._numbers[row["mesh_id"]].append(row["mesh_tree_number"])
        self._at = {number: heading for heading, numbers in self._numbers.items() for number in numbers}
        # Narrower concepts may share a heading's id. The widest of them is the one that it names.
        code_of = {row.concept: row.code for row in curated}
        widest = [row for row in curated if row.code not in map(code_of.get, row.broader.split("|"))]
        claims = Counter(row.code for row in widest)
        self._curated = {row.code: row.concept for row in widest if row.code and claims[row.code] == 1}
        self._organisms = {
            key_of(self._names[heading]) for number, heading in self._at.items() if number[0] == "B"
        }
        self._chemicals = {
            key_of(name): heading
            for heading, name in self._names.items()
            if self._numbers[heading][0][0] == "D"
        }

    def __contains__(self, heading: str) -> bool:
        return heading in self._names

    def chemical(self, name: str) -> str:
        return self._chemicals.get(key_of(name), "")

    def is_organism(self, name: str) -> bool:
        return key_of(name) in self._organisms

    def _curated_above(self, numbers: list[str]) -> list[str]:
        """Only curated ones: the tree's own upper headings are not what a searcher asks for."""
        found = []
        for number in numbers:
            while number := number.rpartition(".")[0]:
                if concept := self._curated.get(self._at.get(number, "")):
                    found.append(concept)
                    break
        return found

    def drafts(self) -> Iterator[Draft]:
        for heading, name in self._names.items():
            for kind, branch in _BRANCHES.items():
                numbers = [number for number in self._numbers[heading] if branch.match(number)]
                if is_phrase(name) and any(number.count(".") >= _MIN_DEPTH for number in numbers):
                    same = [self._curated[heading]] if kind == "problem" and heading in self._curated else []
                    parents = same + self._curated_above(numbers)
                    if _ANY_TUMOR.search(name):
                        parents = [parent for parent in parents if not parent.endswith(" cancer")]
                    yield Draft([name], kind, parents, mesh=heading)
                    break
