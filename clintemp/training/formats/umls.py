"""A site's copy of the UMLS Metathesaurus, as semantic types in the lexicon."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from clintemp.core.errors import InputError
from clintemp.models.lexicon import Lexicon
from clintemp.text.words import WORD_TYPE, describe_word
from clintemp.training.semantics import phrase_votes
from clintemp.vocabulary.release_files import umls_names, umls_types

_MODIFIER = 1000
"""Added to a type's number for a word that is in its names without heading them."""


def with_umls(lexicon: Lexicon, folder: Path) -> Lexicon:
    """Each word takes the commonest type of the English names that it is in. Only hashes of words are kept."""
    votes = _votes(folder / "META" if (folder / "META").is_dir() else folder)
    if not votes:
        raise InputError(f"{folder} has no English names with a semantic type: give a whole release.")
    # In ascending order of votes, so that the commonest type of a word form is written last.
    ranked = sorted(votes, key=lambda vote: (votes[vote], vote))
    words = np.array([describe_word(word) for word, _ in ranked], dtype=WORD_TYPE)
    # The types keep UMLS's own numbers, so that weights outlast a new release.
    numbers = np.array([int(kind.split("T")[1]) + _MODIFIER * kind.startswith("in ") for _, kind in ranked])
    forms, last = np.unique(words["form"][::-1], return_index=True)

    keys = np.union1d(lexicon.keys, forms).astype(lexicon.keys.dtype)
    entries = np.zeros(len(keys), dtype=lexicon.entries.dtype)
    entries[np.searchsorted(keys, lexicon.keys)] = lexicon.entries
    entries["umls_type"] = 0
    rows = np.searchsorted(keys, forms)
    # A new word keeps what it used to borrow from its singular, or the other tasks' weights would miss it.
    entries[rows] = lexicon.look_up(words[::-1][last])
    entries["umls_type"][rows] = numbers[::-1][last]
    return Lexicon(keys, entries, lexicon.vectors)


def _votes(folder: Path) -> Counter[tuple[str, str]]:
    types = {
        concept: kind
        for concept, kind in _rows(umls_types(folder), "CUI", "TUI")
        if len(kind) == 4 and kind[0] == "T" and kind[1:].isdecimal()
    }
    return Counter(
        vote
        for concept, name in _rows(umls_names(folder), "CUI", "STR")
        if concept in types
        for vote in phrase_votes(name.lower(), types[concept])
    )


def _rows(blocks: Iterator[pa.RecordBatch], *columns: str) -> Iterator[tuple[str, ...]]:
    for block in blocks:
        yield from zip(*(block[column].to_pylist() for column in columns), strict=True)
