"""A list of terms as sorted arrays of their keys."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array, run_starts
from clintemp.vocabulary.spelling import name_keys

NO_CONCEPT = -1


class Entries(NamedTuple):
    """One entry a name, but for `leads`, as in `Keys`."""

    key: Array
    lead: Array
    concept: Array
    is_acronym: Array
    leads: Array

    @classmethod
    def of(cls, names: pa.Array | pa.ChunkedArray, concept: Array) -> Self:
        is_acronym = pc.match_substring_regex(names, r"^[A-Z][A-Z0-9]*$").to_numpy(zero_copy_only=False)
        key, lead, leads = name_keys(names)
        return cls(key, lead, concept.astype(np.int32), is_acronym, np.unique(leads))

    @classmethod
    def joined(cls, parts: Iterable["Entries"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, kept: Array) -> "Entries":
        return Entries(self.key[kept], self.lead[kept], self.concept[kept], self.is_acronym[kept], self.leads)

    @property
    def wording(self) -> Array:
        """The same for names that matching can't tell apart: the same words, and the same one first."""
        return self.key + self.lead


class TermIndex:
    """A term is a position in these arrays. Of names that are worded alike, the first wins."""

    def __init__(self, entries: Entries) -> None:
        order = np.sort(np.unique(entries.wording, return_index=True)[1])
        order = order[np.argsort(entries.key[order], kind="stable")]
        entries = entries.where(order[entries.key[order] != 0])
        # A last entry, which a search for a missing key (-1) lands on.
        self._keys = np.append(entries.key, np.uint64(2**64 - 1))
        self._lead = np.append(entries.lead, np.uint16(0))
        self._has_twin = np.append(~run_starts(self._keys)[1:], False)
        self.concept = np.append(entries.concept, np.int32(NO_CONCEPT))
        self.is_acronym = np.append(entries.is_acronym, False)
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
        """The first term with each key; -1 where there is none."""
        terms = np.full(len(keys), -1)
        asked = np.flatnonzero(self._may_hold[self._slots(keys)])
        at = np.searchsorted(self._keys, keys[asked])
        terms[asked] = np.where(self._keys[at] == keys[asked], at, -1)
        return terms

    def by_first_word(self, terms: Array, lead: Array) -> tuple[Array, Array]:
        """Of the terms with the same key, the one that starts with that word; and whether there is one.

        This tells "left to right shunt" from "right to left shunt".
        """
        tried, going = terms.copy(), np.arange(len(terms))
        while len(going):
            going = going[(self._lead[tried[going]] != lead[going]) & self._has_twin[tried[going]]]
            tried[going] += 1
        in_order = self._lead[tried] == lead
        return np.where(in_order, tried, terms), in_order

    def concept_of(self, key: Array, lead: Array) -> Array:
        return self.concept[self.by_first_word(self.find(key), lead)[0]]
