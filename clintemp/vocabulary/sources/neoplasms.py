"""Tumours by site, from ICD-10-CM's neoplasm table and titles."""

import re
from collections.abc import Iterator

from clintemp.vocabulary.sources.book_index import entries_above, wordings
from clintemp.vocabulary.sources.corpus import Corpus
from clintemp.vocabulary.sources.drafts import Draft, key_of
from clintemp.vocabulary.sources.icd10cm import Icd10cm

_NAMES = {
    "primary": ("{} cancer", "{} malignancy", "malignant neoplasm of {}", "malignant tumor of {}", "{} ca"),
    "secondary": (
        "{} metastasis",
        "metastasis to {}",
        "{} mets",
        "mets to {}",
        "metastatic disease to {}",
        "secondary malignant neoplasm of {}",
    ),
    "in_situ": ("{} carcinoma in situ",),
    "benign": ("benign {} tumor", "benign neoplasm of {}"),
    "unspecified": ("{} tumor", "{} neoplasm"),
}
_REFERENCES = {"primary": "malignant", "secondary": "secondary", "in_situ": "in situ", "benign": "benign"}
_HISTOLOGIES = ("carcinoma", "adenocarcinoma", "squamous cell carcinoma")
_CODED_BY_SITE = re.compile(r"C(?:[01]|2[013-6]|3|5|6[0-8]|73)")
"""Elsewhere, as in skin, liver and bone, a carcinoma's code turns on its cells or marks a metastasis."""
_NO_SITE = re.compile(r"malignant|benign|secondary|metastatic|disseminated|generalized|unknown|primary")
_MAX_DEPTH = 2
_HEAD = "Neoplasm, neoplastic > "


def _sites(path: str) -> list[str]:
    return [name.removesuffix("Neoplasm").strip() for name in wordings(path) if name.endswith("Neoplasm")]


def references(corpus: Corpus, icd: Icd10cm) -> dict[int, str]:
    """The code that each reference such as "Neoplasm, lung, malignant" leads to."""
    return {
        key_of(f"neoplasm {site} {behaviour}"): icd.valid(row[column])
        for row in corpus.rows("icd10cm-neoplasms.tsv.gz")
        for site in _sites(row["path"])
        for column, behaviour in _REFERENCES.items()
        if row[column] and site
    }


def neoplasms(corpus: Corpus, icd: Icd10cm) -> Iterator[Draft]:
    rows = corpus.rows("icd10cm-neoplasms.tsv.gz")
    for row in sorted(rows, key=lambda row: row["path"].count(">")):
        if row["path"].startswith(_HEAD) and row["path"].count(">") <= _MAX_DEPTH:
            wider = [site for entry in entries_above(row["path"])[:-1] for site in _sites(entry)[:1]]
            for column in _NAMES:
                yield from _at_site(icd, _sites(row["path"]), column, icd.valid(row[column]), wider)
    for code, row in icd.rows.items():
        if site := re.fullmatch(r"Malignant neoplasm of (?:the )?(.*?)(?:, unspecified)?", row["title"]):
            yield from _at_site(icd, [site[1]], "primary", code, [])


def _at_site(icd: Icd10cm, sites: list[str], column: str, code: str, wider: list[str]) -> Iterator[Draft]:
    if not sites or _NO_SITE.search(sites[0]):
        return
    # The table sends some sites' primary tumours to the codes of metastases.
    if column == "primary" and code.startswith(("C77", "C78", "C79")):
        return
    patterns = _NAMES[column]
    names = [pattern.format(site) for site in sites for pattern in patterns]
    yield from icd.draft(names, code, [patterns[0].format(site) for site in wider])
    if column == "primary" and _CODED_BY_SITE.match(code):
        for histology in _HISTOLOGIES:
            yield from icd.draft([f"{site} {histology}" for site in sites], code, [names[0], histology])
