"""Names of procedures from ICD-9-CM. Its codes are retired, and serve only to put each under its groups."""

import re
from collections.abc import Iterator

from clintemp.vocabulary.sources.book_index import entries_above, wordings
from clintemp.vocabulary.sources.corpus import Corpus
from clintemp.vocabulary.sources.drafts import Draft, alternatives, is_phrase
from clintemp.vocabulary.sources.groups import Groups

_TEST = re.compile(r"(?:biopsy|scopy|graphy|gram|metry|scan|test|study|examination|x-ray)\b(?! with)")
_TEST_CODES = ("87", "88", "89", "90", "91", "92.0", "92.1", "95.0", "95.1", "95.2")
_GIVING = re.compile(
    r"administration|infusion|injection|vaccin|immuniz|inoculation|therapy|interview|evaluation"
)
"""Those are named by their drug, or are no procedure."""
_NO_OPERATION = re.compile(
    r"insertion|catheter|aspiration|puncture|centesis|dilat|removal|closed|intubation|drainage"
)
_ONCE = re.compile(r"ectomy\b")


def procedures(corpus: Corpus) -> Iterator[Draft]:
    groups = Groups("ICD-9-CM")

    def draft(names: list[str], code: str, parents: list[str]) -> Iterator[Draft]:
        names = [corpus.in_running_text(name) for name in names if is_phrase(name)]
        if not names or _GIVING.search(names[0]):
            return
        if _TEST.search(names[0]) or code.startswith(_TEST_CODES):
            yield Draft(names, "test", parents)
        elif _NO_OPERATION.search(names[0]):
            yield Draft(names, "treatment", parents)
        else:
            course = "once" if _ONCE.search(names[0]) else ""
            yield Draft(names, "treatment", parents + groups.of(code), course)

    for row in corpus.rows("icd9cm-procedures.tsv.gz"):
        title = re.sub(r"^Other |, not otherwise specified| ?\[.*\]| ?\(.*\)", "", row["title"])
        yield from draft(alternatives(title), row["code"], [])
    for row in corpus.rows("icd9cm-procedure-index.tsv.gz"):
        if row["codes"] and is_phrase((names := wordings(row["path"]))[0]):
            above = [wordings(entry)[0] for entry in entries_above(row["path"])]
            yield from draft(names, row["codes"].split("|")[0], above)
