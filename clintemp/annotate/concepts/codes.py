"""Takes back an ICD-10-CM code that a phrase's own words deny."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.concepts.matching import Words
from clintemp.annotate.concepts.meaning import Meanings
from clintemp.annotate.concepts.phrases import Phrases
from clintemp.core.arrays import ranges
from clintemp.vocabulary.hierarchy import holds_at_any_site
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.phases import PHASE_WORDS
from clintemp.vocabulary.spelling import names_a_site
from clintemp.vocabulary.vocabulary import Vocabulary
from clintemp.vocabulary.word_lists import Role

_DENIED_BY = {
    "degenerative spontaneous atraumatic nontraumatic non-traumatic pathologic pathological": ("S", "T14"),
    "traumatic post-traumatic posttraumatic": ("I60", "I61", "I62"),
    "congenital": ("S", "T14", "M20", "M21", "I77.0", "N28.1"),
}
"""Words of a phrase, and the starts of the codes that assume another cause."""


def true_codes(
    codes: pa.Array, words: Words, phrases: Phrases, meanings: Meanings, vocabulary: Vocabulary
) -> pa.Array:
    """An "acute gastric ulcer" is no chronic one, and an "osteosarcoma of the breast" no cancer of bone."""
    tokens, mended = words.batch.tokens, codes.to_pylist()
    is_coded = pc.is_valid(codes).to_numpy(zero_copy_only=False) & ~meanings.is_sites
    owner, token = ranges(phrases.first, phrases.last + 1)

    phased = np.unique(owner[tokens.among(PHASE_WORDS)[token] & is_coded[owner]])
    for at, phrase in zip(phased, tokens.text(phrases.first[phased], phrases.last[phased]), strict=True):
        mended[at] = vocabulary.phases.code_for(phrase, mended[at])

    for denials, starts in _DENIED_BY.items():
        for at in np.unique(owner[tokens.among(denials)[token] & is_coded[owner]]):
            if (mended[at] or "").startswith(starts):
                mended[at] = None

    inherits = is_coded & (meanings.concept == NO_CONCEPT)
    for at in np.unique(owner[words.has(Role.SITE, token) & inherits[owner]]):
        names = vocabulary.names_of(int(meanings.parent[at]))
        if mended[at] and not any(map(names_a_site, names)) and not holds_at_any_site(mended[at]):
            mended[at] = None
    return pa.array(mended, pa.string())
