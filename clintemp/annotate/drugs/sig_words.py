"""The routes and frequencies that a note writes, in one spelling each."""

import csv
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.core.arrays import Array
from clintemp.text.phrases import PhraseIndex, word_codes

AS_NEEDED = "as needed"

_COUNTS = dict(
    zip(
        ["one", "two", "three", "four", "five", "six", "eight", "twelve"],
        ["1", "2", "3", "4", "5", "6", "8", "12"],
        strict=True,
    )
)
_COUNT = rf"\d\d?|{'|'.join(_COUNTS)}"
_EVERY = re.compile(
    rf"(?:q\.? ?|every ?|each )({_COUNT})(?: ?(?:-|to|or) ?({_COUNT}))?(?: ?\(\w+\))?[ .-]?(?:(h|d|w|mo|mi)[a-z]*|°)"
    rf"|q\.?(\d\d?)\b|(\d\d?)[ -]hourly",
    re.IGNORECASE,
)
_SHORTHAND = re.compile(r"[qQ](?![A-Za-z])")
_PERIODS = {"h": "hours", "d": "days", "w": "weeks", "mo": "months", "mi": "minutes"}


class SigWords(NamedTuple):
    """One entry a phrase, in text order."""

    first: Array
    last: Array
    is_route: Array
    meaning: list[str]


@cache
def _table() -> tuple[PhraseIndex, list[tuple[bool, str]]]:
    with Path(__file__).with_name("sig_words.csv").open(encoding="utf-8") as file:
        rows = [(row, phrase) for row in csv.DictReader(file) for phrase in row["phrases"].split("|")]
    index = PhraseIndex([word_codes(phrase) for _, phrase in rows])
    return index, [(row["field"] == "route", row["meaning"]) for row, _ in rows]


def sig_words_of(batch: Batch) -> SigWords:
    if "sig_words" not in batch.memo:
        batch.memo["sig_words"] = _find(batch)
    return batch.memo["sig_words"]


def _find(batch: Batch) -> SigWords:
    index, meanings = _table()
    found = index.find(batch.tokens.word, batch.paragraph).outermost()
    listed = zip(found.first.tolist(), found.last.tolist(), found.phrase.tolist(), strict=True)
    rows = [(first, last, *meanings[phrase]) for first, last, phrase in listed]
    rows = sorted(rows + _intervals(batch))
    first, last, is_route = np.array([row[:3] for row in rows], dtype=np.int64).reshape(-1, 3).T
    return SigWords(first, last, is_route.astype(bool), [row[3] for row in rows])


def _intervals(batch: Batch) -> list[tuple[int, int, bool, str]]:
    """Such as "q6h" and "every 4 to 6 hours"."""
    tokens = batch.tokens
    example = np.zeros(len(tokens.types), dtype=np.int64)
    example[tokens.type] = batch.position
    is_shorthand = np.array(
        [bool(_SHORTHAND.match(word)) for word in tokens.text(example, example)], dtype=bool
    )
    may_start = tokens.among("every each") | is_shorthand[tokens.type]
    may_start[np.flatnonzero(tokens.among("hourly")) - 1] = True
    may_start[np.flatnonzero(tokens.among("hourly")) - 2] = True
    rows = []
    for token in np.flatnonzero(may_start & ~tokens.is_pad).tolist():
        if match := _EVERY.match(tokens.texts[tokens.note[token]], tokens.start[token]):
            counts = (match[1] or match[4] or match[5], match[2])
            every = "-".join(_COUNTS.get(count.lower(), count) for count in counts if count)
            last = token
            while tokens.end[last] < match.end():
                last += 1
            rows.append((token, last, False, f"every {every} {_PERIODS[(match[3] or 'h').lower()]}"))
    return rows
