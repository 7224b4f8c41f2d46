"""Laboratory tests from LOINC, each under the names that a note gives it."""

import re
from collections.abc import Iterator, Set

from clintemp.vocabulary.sources.corpus import Corpus
from clintemp.vocabulary.sources.drafts import Draft, is_phrase, key_of

_NAME = re.compile(
    r"(?P<component>[^\[]+) \[(?P<property>[^\]]+)\] in (?P<specimen>[\w ,]+?)"
    r"(?: by Automated count)?(?: --(?P<timing>trough|peak))?"
)
"""A name with any other method or timing says more than a note's phrase does."""
_BLOOD = frozenset(
    {"Serum or Plasma", "Serum", "Plasma", "Blood", "Serum, Plasma or Blood", "Platelet poor plasma"}
)
_SPECIMENS = {
    "Urine": ("urine", "urinary"),
    "24 hour Urine": ("24-hour urine",),
    "Cerebral spinal fluid": ("CSF", "cerebrospinal fluid"),
    "Stool": ("stool", "fecal"),
    "Pleural fluid": ("pleural fluid",),
    "Peritoneal fluid": ("peritoneal fluid", "ascitic fluid"),
    "Synovial fluid": ("synovial fluid",),
    "Arterial blood": ("arterial",),
    "Venous blood": ("venous",),
}
_SPELT_OUT = ((r"\b(Ig[AGME]) Ab\b", r"\1"), (r"\bAb\b", "antibody"), (r"\bAg\b", "antigen"), (r" sp\b", ""))
_UNRANKED = 10_000


def _component(text: str) -> str:
    """ "Bilirubin.direct" is direct bilirubin."""
    for pattern, words in _SPELT_OUT:
        text = re.sub(pattern, words, text)
    return " ".join(reversed(text.split(".")))


def tests(corpus: Corpus, drugs: Set[int]) -> Iterator[Draft]:
    """Of the codes with one name, the most used comes first. `drugs` has the keys of drugs' names."""
    for row in sorted(corpus.rows("loinc.tsv.gz"), key=lambda row: float(row["rank"] or 0) or _UNRANKED):
        parts = _NAME.fullmatch(row["LONG_COMMON_NAME"])
        if not parts or "/" in parts["component"]:
            continue
        name, parents = corpus.in_running_text(_component(parts["component"])), ["laboratory tests"]
        if parts["specimen"] not in _BLOOD:
            names = [f"{specimen} {name}" for specimen in _SPECIMENS.get(parts["specimen"], ())]
        elif parts["timing"]:
            names = [f"{name} {parts['timing']}", f"{name} {parts['timing']} level"]
            parents = [f"{name} level", "blood test"]
        else:
            names = [name] * (key_of(name) not in drugs) + [
                f"{name} level",
                f"serum {name}",
                f"plasma {name}",
            ]
            parents = ["blood test"]
        if names and is_phrase(name):
            yield Draft(names, "test", parents, loinc=row["LOINC_NUM"], title=row["LONG_COMMON_NAME"])
