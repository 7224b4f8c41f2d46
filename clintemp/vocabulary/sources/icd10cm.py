"""Problems from ICD-10-CM's titles, inclusion terms and index."""

import re
from collections import defaultdict
from collections.abc import Iterator

from clintemp.vocabulary.lists import Row, read_terms_file
from clintemp.vocabulary.sources.assumptions import adds_side_or_sex, phase_of, says_more
from clintemp.vocabulary.sources.book_index import entries_above, with_optional_words, wordings
from clintemp.vocabulary.sources.corpus import Corpus
from clintemp.vocabulary.sources.drafts import Draft, alternatives, is_phrase, key_of
from clintemp.vocabulary.sources.groups import Groups
from clintemp.vocabulary.spelling import has_role
from clintemp.vocabulary.word_lists import Role

_NO_PROBLEM = re.compile(r"[V-Y]|Z(?!5[5-9]|6|72|16|22)|B9[5-7]|T3[6-9]|T4|T50|R40\.2|R29\.7")
"""Causes, encounters, organisms, drugs by class and scores."""
_NEEDS_WORDS = {
    "O": re.compile(
        r"pregnan|gestation|obstetric|partum|puerper|labor|deliver|placent|fetal|abortion|eclamp|amni|gravid|matern"
    ),
    "P": re.compile(r"newborn|neonat|birth|fetal|congenital|prematurity|infant|meconium|perinatal"),
    "T8": re.compile(
        r"post|graft|implant|prosthe|device|transplant|catheter|transfusion|stent|surgical|shunt|operati|vaccin"
    ),
    "I0[5-8]": re.compile(r"rheumatic"),
    "I70": re.compile(r"athero|scleros|sclerotic|calcif|plaque"),
    "T79": re.compile(r"trauma"),
    "D3A": re.compile(r"benign"),
    "O8[02]": re.compile(r"encounter"),
    r"R10\.0": re.compile(r"acute abdom"),
    r"R11\.15": re.compile(r"cyclic"),
}
"""The index assumes a mother, a newborn, an operation or a cause where a note's phrase doesn't say so."""
_VAGUE_HEAD = re.compile(r"absence|deformity|malformation|anomaly|displacement|distortion|malposition|fusion")
_UNSPECIFIED = re.compile(r",? (?:of )?unspecified(?: (?:site|organism|type|side))?$|^Unspecified |,? NOS$")
_BRACKETS = re.compile(r" ?\([^)]*\)| ?\[[^\]]*\]")
_RESIDUAL = re.compile(r"\b[Oo]ther\b")
_LEFTOVERS = re.compile(r"(?i)\bother\b|unspecified|elsewhere|\band\b")
_SEVERITIES = ("mild", "moderate", "severe", "massive")
_SEE_DEPTH = 3


class Icd10cm:
    def __init__(self, corpus: Corpus, curated: list[Row]) -> None:
        self._curated: dict[str, list[str]] = defaultdict(list)
        for row in curated:
            self._curated[row.icd10cm].append(row.concept)
        self._corpus, self._groups = corpus, Groups("ICD-10-CM")
        self.rows = {row["code"]: row for row in corpus.rows("icd10cm.tsv.gz") if row["code"][1:2].isdigit()}
        self.rows = {code: row for code, row in self.rows.items() if "-" not in code}
        self._misfiled = {key_of(row["name"]) for row in read_terms_file("misfiled")}

    def valid(self, code: str) -> str:
        """The code, less the dash and any characters that only a 7th needs; "" if it is none."""
        code = code.rstrip("-.")
        while code and code not in self.rows:
            code = code[:-1].rstrip(".")
        return code

    def draft(self, names: list[str], code: str, parents: list[str]) -> Iterator[Draft]:
        """None if the names are no phrases, or say less than the code assumes."""
        names = [self._corpus.in_running_text(name) for name in names if is_phrase(name)]
        if not names or not code or _NO_PROBLEM.match(code):
            return
        if any(re.match(start, code) and not words.search(names[0]) for start, words in _NEEDS_WORDS.items()):
            return
        if code[0] == "Q" and "congenital" not in names[0] and _says_little(names[0]):
            return
        is_misfiled = key_of(names[0]) in self._misfiled
        names[1:] = [name for name in names[1:] if key_of(name) not in self._misfiled]
        code = "" if is_misfiled else self._true_of(names[0], code)
        if not code:
            yield Draft(names, "problem", [] if is_misfiled else parents)
            return
        parents = [*parents, *self._curated_with(code), *self._titles_above(code), *self._groups.of(code)]
        yield Draft(names, "problem", parents, icd10cm=code, title=self.rows[code]["title"])

    def _true_of(self, name: str, code: str) -> str:
        """The nearest code, from this one up, whose title says no more than the name; "" if none does."""
        while row := self.rows.get(code):
            above = self.rows.get(row["parent"], row)
            if not adds_side_or_sex(row["title"], above["title"], name) and not says_more(row["title"], name):
                return code
            code = row["parent"]
        return ""

    def phases(self) -> Iterator[tuple[str, str, str]]:
        """Each acute or chronic code, which it is, and the nearest code above it that is neither."""
        for code, row in self.rows.items():
            if phase := phase_of(row["title"]):
                above = code
                while above in self.rows and phase_of(self.rows[above]["title"]):
                    above = self.rows[above]["parent"]
                yield code, phase, above if above in self.rows else ""

    def _curated_with(self, code: str) -> list[str]:
        """The one curated concept with a code, unless that is a code for leftovers."""
        concepts, title = self._curated.get(code, []), self.rows[code]["title"]
        return concepts if len(concepts) == 1 and not _LEFTOVERS.search(title) else []

    def _titles_above(self, code: str) -> Iterator[str]:
        while code in self.rows:
            title = self.rows[code]["title"]
            # "Headache, unspecified" also holds what is merely filed there, but a category holds its kinds.
            if len(code) == 3 or "nspecified" not in title:
                yield from _title_wordings(title)[:1]
            code = self.rows[code]["parent"]

    def titles(self) -> Iterator[Draft]:
        """A category comes after its unspecified code, which has the same name."""
        for code, row in sorted(self.rows.items(), key=lambda item: not _is_plain_unspecified(item[1])):
            if _is_plain_unspecified(row) or "nspecified" not in row["title"].split(" ", 1)[-1]:
                yield from self.draft(_title_wordings(row["title"]), code, [])

    def inclusion_terms(self) -> Iterator[Draft]:
        for code, row in self.rows.items():
            for term in filter(None, row["inclusion_terms"].split("|")):
                if term.endswith("NOS") or " " in _BRACKETS.sub("", term):
                    yield from self.draft(_title_wordings(term), code, [])

    def index(self, neoplasms: dict[int, str]) -> Iterator[Draft]:
        """`neoplasms` has the codes of the neoplasm table, by the key of a reference to each."""
        rows = self._corpus.rows("icd10cm-index.tsv.gz")
        names = {row["path"]: wordings(row["path"]) for row in rows}
        codes = self._follow_references(rows, names, neoplasms)
        for row in sorted(rows, key=lambda row: (not row["code"], int(row["level"]))):
            path, code = row["path"], codes.get(row["path"], "")
            above = [entry for entry in entries_above(path) if entry in names]
            step = path.split(" > ")[-1]
            only_grade = all(has_role(word, Role.GRADE) for word in step.split())
            # The index sends "Pain > abdominal > severe" to the acute abdomen.
            if above and only_grade and (codes.get(above[0]) == code or step in _SEVERITIES):
                continue
            parents = [
                names[entry][0] for entry in above if _holds(names[entry][0], codes.get(entry, ""), code)
            ]
            if row["see"] and not row["code"]:
                parents.insert(0, " ".join(reversed(row["see"].split(", "))))
            optional = with_optional_words(names[path][0], row["nonessential"])
            if is_phrase(names[path][0]):
                yield from self.draft(names[path] + optional, code, parents)

    def _follow_references(
        self, rows: list[dict[str, str]], names: dict[str, list[str]], neoplasms: dict[int, str]
    ) -> dict[str, str]:
        """Each entry's code: its own, or that of the entry that it says to see."""
        codes = {row["path"]: self.valid(row["code"]) for row in reversed(rows) if row["code"]}
        for _ in range(_SEE_DEPTH):
            by_key = {key_of(name): code for path, code in codes.items() for name in names[path]} | neoplasms
            for row in rows:
                reference = row["see"].replace(", traumatic", "").replace(", by site", "?").replace(",", " ")
                # "Fracture, tarsal, cuboid" refers to "Fracture > tarsal bone > cuboid".
                code = by_key.get(key_of(reference)) or by_key.get(key_of(f"{reference} bone"))
                if reference and code and row["path"] not in codes:
                    codes[row["path"]] = code
        return codes


def _holds(name: str, its_code: str, code: str) -> bool:
    """Whether an entry is a kind of one above it. "Hypertension > ocular" is no hypertension."""
    return " " in name or has_role(name, Role.GENERAL) or its_code[:2] == code[:2]


def _says_little(name: str) -> bool:
    return any(has_role(word, Role.GENERAL) or _VAGUE_HEAD.fullmatch(word) for word in name.split())


def _is_plain_unspecified(row: dict[str, str]) -> bool:
    return bool(_UNSPECIFIED.search(row["title"])) and not _RESIDUAL.search(row["title"])


def _title_wordings(title: str) -> list[str]:
    plain = _UNSPECIFIED.sub("", _BRACKETS.sub("", title)).strip()
    if plain.count(", ") == 1:
        plain = " ".join(reversed(plain.split(", ")))
    return alternatives(plain)
