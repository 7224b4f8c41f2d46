"""A list of terms as sorted arrays of their keys."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.arrays import Array, run_starts
from clintemp.concepts.spelling import name_keys

NO_CONCEPT = -1


class Entries(NamedTuple):
    """One entry a name, but for `leads`, as in `Keys`."""

    key: Array
    lead: Array
    leads: Array
    concept: Array
    is_acronym: Array

    @classmethod
    def of(cls, names: pa.Array, concept: Array) -> Self:
        is_acronym = pc.match_substring_regex(names, r"^[A-Z][A-Z0-9]*$").to_numpy(zero_copy_only=False)
        key, lead, leads = name_keys(names)
        return cls(key, lead, np.unique(leads), concept.astype(np.int32), is_acronym)


class TermIndex:
    """Of names with the same key, the first wins."""

    def __init__(self, entries: Entries) -> None:
        order = np.argsort(entries.key, kind="stable")
        order = order[entries.key[order] != 0]
        starts = np.flatnonzero(run_starts(entries.key[order]))
        # A last entry, which a search for a missing key (-1) lands on.
        self._keys = np.append(entries.key[order[starts]], np.uint64(2**64 - 1))
        self.concept = np.append(entries.concept[order[starts]], np.int32(NO_CONCEPT))
        self.is_acronym = np.append(entries.is_acronym[order[starts]], False)
        self._first_words = np.bitwise_or.reduceat(_bit(entries.lead[order]), starts)
        self.has_word = np.zeros(1 << 16, dtype=bool)
        self.has_word[entries.leads] = True
        # Most runs of words are no term, and a bitmap says so faster than a search.
        bits = len(self._keys).bit_length() + 3
        self._shift = np.uint64(64 - bits)
        self._may_hold = np.zeros(1 << bits, dtype=bool)
        self._may_hold[self._slots(self._keys)] = True

    def _slots(self, keys: Array) -> Array:
        return (keys >> self._shift).view(np.int64)

    def find(self, keys: Array) -> Array:
        """The term of each key; -1 where there is none."""
        terms = np.full(len(keys), -1)
        asked = np.flatnonzero(self._may_hold[self._slots(keys)])
        at = np.searchsorted(self._keys, keys[asked])
        terms[asked] = np.where(self._keys[at] == keys[asked], at, -1)
        return terms

    def starts_with(self, terms: Array, lead: Array) -> Array:
        """Whether one of each term's names starts with that word, and so is written in the text's order."""
        return self._first_words[terms] & _bit(lead) != 0


def _bit(lead: Array) -> Array:
    return np.uint64(1) << (lead & 63).astype(np.uint64)
