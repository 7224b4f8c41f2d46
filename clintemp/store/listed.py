"""The vocabulary's concepts, as a run's readers need them."""

from functools import cache

import numpy as np
import pyarrow as pa

from clintemp.core.schemas import CODE_COLUMNS
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.vocabulary import Vocabulary


def shipped_codes(concepts: pa.ChunkedArray) -> dict[str, pa.Array]:
    """The standard codes that the shipped vocabulary gives these names."""
    names = concepts.fill_null("").combine_chunks().dictionary_encode()
    numbers = np.array([_shipped_concept(name) for name in names.dictionary.to_pylist()], np.int64)
    columns = _describe(_shipped(), numbers)
    return {name: columns[name].take(names.indices) for name in CODE_COLUMNS}


def _describe(vocabulary: Vocabulary, numbers: np.ndarray) -> dict[str, pa.Array]:
    return vocabulary.describe(numbers, np.full(len(numbers), NO_CONCEPT))


@cache
def _shipped() -> Vocabulary:
    return Vocabulary.load()


@cache
def _shipped_concept(name: str) -> int:
    return _shipped().concept_named(name) if name else NO_CONCEPT
