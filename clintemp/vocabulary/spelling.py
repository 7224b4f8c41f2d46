"""Keys for words and names that case, hyphens, plurals, British spelling and word order don't change.

A word's key is the sum of its pieces' hashes, and a name's key the sum of its words' keys. So the key of any
run of tokens is a difference of two running totals, and a list of any size is searched by that one number.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from struct import Struct
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array
from clintemp.core.plurals import singular
from clintemp.vocabulary.word_lists import FILLERS, NOT_PLURAL, SAME, SINGULARS, WORDS, Role

SPELLING = np.dtype([("key", "<u8"), ("lead", "<u2"), ("role", "<u2")])
"""`lead` is a short hash of the word's first piece. A word that counts for nothing has the key 0."""

_AT_ONCE = 200_000
_PACK = Struct("<QHH").pack
_PIECE = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[^-‐‑/'’#\s]")
_SILENT = re.compile(r"['’][sS]\b|(?<=\b[^\W\d_])\.|[\u0300-\u036f]")
_BRITISH = re.compile(r"[ao](?=e[a-z]{2}|ea$)|(?<=[a-z]{3}o)u(?=r$)")
_MARK = r"[,;:()\[\]]"
_PASSED_TO_PLURALS = ~Role.OUTSIDE.value
_ROLES: dict[str, int] = {}
for _role, _words in WORDS.items():
    _ROLES |= {word: _ROLES.get(word, 0) | _role.value for word in _words.split()}


def _singular(word: str) -> str:
    """In lower case. The S of a short word in capitals is no plural: ACS is not AC, but MIs are MI."""
    lower = word.lower()
    if lower in SINGULARS or lower in NOT_PLURAL:
        return SINGULARS.get(lower, lower)
    if not lower.endswith("s"):
        return lower
    if word[-1] == "s" and len(word) > 2 and word[:-1].isupper():
        return lower[:-1]
    return lower if len(word) < 5 and word[-1] == "S" else singular(lower)


def _hash(piece: str) -> int:
    if piece in FILLERS:
        return 0
    piece = _BRITISH.sub("", piece).replace("isation", "ization")
    piece = SAME.get(piece, piece)
    return int.from_bytes(blake2b(piece.encode(), digest_size=8).digest())


@lru_cache(maxsize=1 << 17)
def _spell(word: str) -> tuple[bytes, str]:
    normal = _singular(word)
    role = _ROLES.get(word.lower()) or _ROLES.get(normal, 0) & _PASSED_TO_PLURALS
    if word.isascii() and word.isalpha():
        key = _hash(normal)
        return _PACK(key, key >> 48, role), normal
    pieces = _PIECE.findall(_SILENT.sub("", unicodedata.normalize("NFKD", word)))
    hashes = [value for piece in pieces if (value := _hash(_singular(piece)))]
    return _PACK(sum(hashes) % 2**64, hashes[0] >> 48 if hashes else 0, role), normal


def spell(words: Sequence[str]) -> tuple[Array, list[str]]:
    """Each word's `SPELLING`, and the word in lower case and singular."""
    spelt = list(map(_spell, words))
    return np.frombuffer(b"".join([row for row, _ in spelt]), SPELLING), [normal for _, normal in spelt]


@lru_cache(maxsize=1 << 16)
def has_role(word: str, role: Role) -> bool:
    return bool(spell([word])[0]["role"][0] & role.value)


@lru_cache(maxsize=1 << 12)
def phrase_key(phrase: str) -> tuple[Array, Array]:
    """The key and lead of one short phrase, as arrays of one entry. Faster for that than `name_keys`."""
    spelt = spell(phrase.split())[0]
    leads = np.append(spelt["lead"][spelt["key"] != 0], np.uint16(0))
    return spelt["key"].sum(keepdims=True), leads[:1]


class Keys(NamedTuple):
    key: Array
    lead: Array
    """One entry a name."""
    leads: Array
    """The leads of all the words in the names."""


def without_marks(names: pa.Array) -> pa.Array:
    """ "Pain, chest" as running text would have it."""
    return pc.replace_substring_regex(names, _MARK, " ")


def with_marks(names: pa.Array) -> pa.Array:
    """With each mark a word, as it is in a note's tokens."""
    return pc.replace_substring_regex(names, _MARK, r" \0 ")


def name_keys(names: pa.Array | pa.ChunkedArray) -> Keys:
    """No name may be null. Millions are split a slice at a time, and each distinct word is spelt once."""
    seen, distinct = pa.array([], pa.string()), np.zeros(0, SPELLING)
    keys, leads = [], []
    for part in _slices(names):
        split = pc.utf8_split_whitespace(pc.replace_substring(pc.replace_substring(part, "-", " "), "/", " "))
        words, starts = pc.dictionary_encode(split.flatten()), split.offsets.to_numpy()
        # Arrow hashes the second list, so that one is the slice's few words and not all that were seen.
        where = pc.index_in(seen, words.dictionary).fill_null(-1).to_numpy()
        spelt = np.zeros(len(words.dictionary), SPELLING)
        spelt[where[where >= 0]] = distinct[where >= 0]
        new = np.delete(np.arange(len(spelt)), where[where >= 0])
        spelt[new] = spell((added := words.dictionary.take(new)).to_pylist())[0]
        seen, distinct = pa.concat_arrays([seen, added]), np.append(distinct, spelt[new])

        spelt = spelt[words.indices.to_numpy()]
        keys.append(np.diff(np.append(np.uint64(0), np.cumsum(spelt["key"]))[starts]))
        counting = np.flatnonzero(spelt["key"])
        leads.append(np.append(spelt["lead"][counting], np.uint16(0))[np.searchsorted(counting, starts[:-1])])
    return Keys(np.concatenate(keys), np.concatenate(leads), distinct["lead"])


def _slices(strings: pa.Array | pa.ChunkedArray) -> Iterator[pa.Array]:
    """At least one."""
    for start in range(0, max(len(strings), 1), _AT_ONCE):
        part = strings.slice(start, _AT_ONCE)
        yield part.combine_chunks() if isinstance(part, pa.ChunkedArray) else part


def names_a_site(name: str) -> bool:
    return any(has_role(SAME.get(word, word), Role.SITE) for word in name.lower().split())
