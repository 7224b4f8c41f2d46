"""Tells drugs from other treatments: a drug that is taken today may be old, and an operation is not."""

from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array
from clintemp.vocabulary.lists import read_terms_file

_ENDINGS = (
    "mab nib lisib ciclib parib zomib cept mycin micin cillin cycline floxacin penem azole vir pril sartan "
    "olol dipine statin gliptin gliflozin glutide parin xaban gatran grel azepam azolam apine oxetine "
    "triptan gepant setron platin taxel rubicin citabine lutamide olone asone caine dronate thiazide"
)
"""The stems of international drug names."""
_LOOKS_LIKE_ONE = rf"\w\w(?:{'|'.join(_ENDINGS.split())})$|(?:^|\|)(?:study )?(?:drug|medication)(?:$|\|| \d)"


@cache
def _names() -> pa.Array:
    return pa.array([row["concept"].lower() for row in read_terms_file("drugs")])


def _names_a_drug(names: pa.Array) -> Array:
    coded = names.fill_null("").dictionary_encode()
    lower = pc.utf8_lower(coded.dictionary)
    nearest = pc.list_element(pc.split_pattern(lower, "|", max_splits=1), 0)
    found = pc.or_(pc.is_in(nearest, _names()), pc.match_substring_regex(lower, _LOOKS_LIKE_ONE))
    return found.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()]


def is_drug(concept: pa.Array, broader: pa.Array | None = None) -> Array:
    """A site's own drug is known by its name's ending, or by a drug or "drug" as its broader concept."""
    named = _names_a_drug(concept)
    return named if broader is None else named | _names_a_drug(broader)
