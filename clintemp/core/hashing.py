"""Stable 32-bit codes for words and for their combinations. Stored models depend on them."""

from functools import lru_cache
from zlib import crc32

import numpy as np

from clintemp.core.arrays import Array

_ODD = np.uint32(0x9E3779B1)


def code(text: str) -> int:
    return crc32(text.encode())


@lru_cache(maxsize=1024)
def codes(words: str) -> Array:
    """The codes of space-separated words, ascending."""
    return np.array(sorted(map(code, words.split())), dtype=np.uint32)


def join(first: Array, *others: Array) -> Array:
    """One code for each row of the columns. Their order matters."""
    joined = first.astype(np.uint32)
    for column in others:
        joined *= _ODD
        np.add(joined, column, out=joined, casting="unsafe", dtype=np.uint32)
    return joined
