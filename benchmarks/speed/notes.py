"""Real notes that the model was not tuned to, and archives of any size made from them."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import cache
from itertools import count, cycle, islice, product
from pathlib import Path
from string import ascii_lowercase

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from clintemp import Note
from clintemp.training.outside import outside_records

ROOT = Path(__file__).parents[2]
LABELS = ROOT / "data" / "labels"
NOTES_A_PATIENT = 20
SHORT_WORDS = range(40, 61)

_RARE = 25
"""Words seen no more often than this are respelt."""
_WORD = re.compile(r"[A-Za-z]{5,}")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_SENTENCE_END = re.compile(r"(?<=[.?!]\s)")
_GAP = "\0"


@cache
def fresh_texts() -> list[str]:
    """In a fixed random order, so that any first part is a fair sample."""
    records = (json.loads(line) for file in LABELS.glob("*.jsonl") for line in file.read_bytes().splitlines())
    labelled = {record["note_id"] for record in records}
    texts = {
        record["text"]
        for corpus in ("mtsamples", "case-reports")
        for note_id, record in outside_records(corpus).items()
        if note_id not in labelled
    }
    return random.Random(0).sample(sorted(texts), len(texts))


def count_words(texts: Sequence[str]) -> int:
    return sum(len(text.split()) for text in texts)


def first_words(texts: Sequence[str], words: int) -> list[str]:
    """The fewest texts from the start that hold so many words, or else all."""
    taken: list[str] = []
    for text in texts:
        taken.append(text)
        if (words := words - len(text.split())) <= 0:
            break
    return taken


@cache
def short_texts() -> list[str]:
    """The fresh notes, cut at the ends of sentences."""
    pieces = set()
    for text in fresh_texts():
        piece, words = "", 0
        for sentence in _SENTENCE_END.split(text):
            piece, words = piece + sentence, words + len(sentence.split())
            if words in SHORT_WORDS:
                pieces.add(piece.strip())
            if words >= SHORT_WORDS.start:
                piece, words = "", 0
    return random.Random(0).sample(sorted(pieces), len(pieces))


def without_end(texts: Sequence[str]) -> Iterator[str]:
    """The texts, and then the same again and again, each time with other rare words and years.

    The caches are of words, of what stands between spaces, and of time expressions. Each pass brings them
    at least as many new words as the first did.
    """
    yield from texts
    seen = Counter(word for text in texts for word in _WORD.findall(text.lower()))

    def open_gap(match: re.Match[str]) -> str:
        # Near the start, since a word's ending says what it is.
        return match[0] if seen[match[0].lower()] > _RARE else match[0][:2] + _GAP + match[0][2:]

    gapped = [_WORD.sub(open_gap, text) for text in texts]
    syllables = cycle(map("".join, product(ascii_lowercase, "aeiou", ascii_lowercase)))
    for back in count(1):
        for text in gapped:
            yield _years_back(text.replace(_GAP, next(syllables)), back)


def _years_back(text: str, years: int) -> str:
    return _YEAR.sub(lambda year: str(int(year[0]) - years), text)


def archive(texts: Sequence[str], size: int, notes_a_patient: int = NOTES_A_PATIENT) -> pa.Table:
    """Each note goes to a patient and a day at random. A third are written during a stay."""
    chance, patients = random.Random(0), max(size // notes_a_patient, 1)
    days = [date(2015, 1, 1) + timedelta(chance.randrange(3650)) for _ in range(size)]
    stays = [None if at % 3 else timedelta(1 + at % 7) for at in range(size)]
    return pa.table(
        {
            "note_id": [f"n{at}" for at in range(size)],
            "patient_id": [f"p{chance.randrange(patients)}" for _ in range(size)],
            "note_date": days,
            "admission_date": [stay and day - stay for day, stay in zip(days, stays, strict=True)],
            "text": list(islice(without_end(texts), size)),
        }
    )


def as_notes(table: pa.Table) -> list[Note]:
    return [Note(**row) for row in table.to_pylist()]


def write_csv(table: pa.Table, file: Path) -> Path:
    """Compressed if the name ends in .gz."""
    with pa.output_stream(file) as stream:
        csv.write_csv(table, stream)
    return file


def write_parquet(table: pa.Table, folder: Path, files: int) -> Path:
    folder.mkdir()
    for number, batch in enumerate(table.combine_chunks().to_batches(-(-len(table) // files))):
        pq.write_table(pa.table(batch), folder / f"{number:03}.parquet")
    return folder
