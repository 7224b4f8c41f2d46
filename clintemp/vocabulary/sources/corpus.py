"""The source files, and what they say of single words."""

import csv
import gzip
import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

WORD = re.compile(r"[A-Za-z]+")
_INSIDE_A_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_MEDICAL_ENDING = re.compile(
    r"(?:itis|[oa]sis|omas?|omata|[ae]mia|uria|pathy|algia|dynia|plegia|paresis|plasia|trophy|megaly|penia|cele"
    r"|rrhea|rrhagia|rrhage|phobia|philia|malacia|ectasia|opia|opsia|phagia|phasia|kinesia|esthesia|lysis|thorax"
    r"|pnea|tonia|ismus|spasm|lith|derma|cephaly|dactyly|somnia|osmia|coria|cardia|schisis|edema|oidism|praxia"
    r"|tomy|stomy|plasty|pexy|rrhaphy|desis|scopy|graphy|gram|centesis|tripsy|metry|pheresis|therapy)$"
)
_EPONYM = re.compile(r"'s?$")


class Corpus:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def rows(self, name: str) -> list[dict[str, str]]:
        """Of a table in `vocab/`."""
        path = self._folder / "vocab" / name
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
            return list(csv.DictReader(lines, delimiter="\t"))

    def lines(self, name: str) -> list[str]:
        return (self._folder / "vocab" / name).read_text(encoding="utf-8").splitlines()

    def _notes(self) -> Iterator[str]:
        for path in sorted((self._folder / "text").glob("*.jsonl")):
            with path.open(encoding="utf-8") as lines:
                yield from (json.loads(line)["text"] for line in lines)

    @cached_property
    def abstract_words(self) -> Counter[str]:
        """In MedMentions' abstracts, which are edited and so hold few misspellings."""
        lines = (line for part in ("dev", "test") for line in self.lines(f"medmentions.{part}.conll"))
        return Counter(line.split("\t")[0] for line in lines)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(word for note in self._notes() for word in WORD.findall(note)) + self.abstract_words

    @cached_property
    def _capitalised(self) -> Counter[str]:
        return Counter(word for note in self._notes() for word in _INSIDE_A_SENTENCE.findall(note))

    @cached_property
    def _in_lower_case(self) -> frozenset[str]:
        """The words that a vocabulary writes in lower case."""
        texts = [row["label"] for row in self.rows("disease-ontology.tsv")]
        texts += [row["title"] for row in self.rows("icd10cm.tsv.gz") + self.rows("icd9cm-procedures.tsv.gz")]
        texts += [row["path"] for row in self.rows("icd10cm-index.tsv.gz")]
        return frozenset(word for text in texts for word in WORD.findall(text) if word.islower())

    def is_ordinary(self, word: str) -> bool:
        """Whether it is mostly written as a common word, as "today" is and "Lasix" is not."""
        lower = word.lower()
        return lower in self._in_lower_case or self._counts[lower] > self._capitalised[word.title()]

    def in_running_text(self, name: str) -> str:
        """A title without the capitals that only a title has. Acronyms and people's names keep theirs."""
        return re.sub(r"[A-Za-z']+", lambda word: self._cased(word[0]), name)

    def _cased(self, word: str) -> str:
        if len(word) < 2 or not word[1:].islower() or _EPONYM.search(word):
            return word
        return word.lower() if self.is_ordinary(word) or is_medical(word) else word


def is_medical(word: str) -> bool:
    """By its ending, it names a disorder or a procedure."""
    return len(word) > 5 and bool(_MEDICAL_ENDING.search(word.lower()))
