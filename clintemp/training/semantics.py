"""Each word's semantic types, by the open vocabularies and corpora in which it heads a phrase."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from clintemp.text.tokens import TOKEN
from clintemp.text.words import describe_word
from clintemp.vocabulary.vocabulary import TERMS_FOLDER

Votes = Iterable[tuple[str, str]]
"""Words, each with a type that it was seen to have."""

_FORM = 2


def form_code(word: str) -> int:
    return describe_word(word)[_FORM]


def majority(votes: Votes) -> dict[int, int]:
    """Each word form's commonest type, numbered from 1."""
    tally: dict[int, Counter[str]] = defaultdict(Counter)
    for (word, kind), count in Counter(votes).items():
        tally[form_code(word)][kind] += count
    winners = {form: max(sorted(counts), key=counts.__getitem__) for form, counts in tally.items()}
    numbers = {kind: number for number, kind in enumerate(sorted(set(winners.values())), 1)}
    return {form: numbers[kind] for form, kind in winners.items()}


def phrase_votes(phrase: str, kind: str) -> Iterator[tuple[str, str]]:
    """A phrase's head takes its type, and its other words that of a modifier."""
    words = [
        match[0] for match in TOKEN.finditer(phrase.split(",")[0].split(" of ")[0]) if match[0][0].isalpha()
    ]
    yield from ((word, f"in {kind}") for word in words[:-1])
    # A word that is a name by itself is best described by that name.
    yield from [(word, kind) for word in words[-1:]] * (8 if len(words) == 1 else 1)


def medmentions_rows(corpora: Path) -> list[list[str]]:
    files = sorted((corpora / "vocab").glob("medmentions.*.conll"))
    rows = (line.split("\t") for file in files for line in file.read_text(encoding="utf-8").split("\n"))
    return [row for row in rows if len(row) == 4 and row[0].strip()]


def medmentions(corpora: Path) -> Votes:
    for row, following in pairwise(medmentions_rows(corpora)):
        yield row[0], ("in " if following[3].startswith("I-") else "") + row[3][2:6]


def mesh(corpora: Path) -> Votes:
    with (corpora / "vocab" / "mesh-tree-numbers.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            number = row["mesh_tree_number"]
            yield from phrase_votes(row["mesh_name"], number[: 3 if number[0] in "EFG" else 1])
    with (corpora / "vocab" / "disease-ontology.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            yield from phrase_votes(row["label"], "C")
    for line in (corpora / "vocab" / "symp.obo").read_text(encoding="utf-8").splitlines():
        if line.startswith("name: "):
            yield from phrase_votes(line[6:], "symptom")


def maccrobat(corpora: Path) -> Votes:
    for file in sorted((corpora / "maccrobat").glob("*.ann")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("T") and len(fields := line.split("\t")) == 3:
                yield from phrase_votes(fields[2], fields[1].split()[0])


def term_list(corpora: Path) -> Votes:
    for file in sorted(TERMS_FOLDER.glob("*.csv")):
        with file.open(encoding="utf-8") as lines:
            for row in csv.DictReader(lines):
                for name in [row["concept"], *row["synonyms"].split("|")] if "synonyms" in row else []:
                    yield from phrase_votes(name, f"{file.stem} {row['course'] == 'chronic'}")


SOURCES = {
    "semantic_type": medmentions,
    "mesh_branch": mesh,
    "entity_type": maccrobat,
    "term_kind": term_list,
}
"""By the field of the lexicon that each fills."""
