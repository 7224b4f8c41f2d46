"""The episodic problems that are still there long after they began."""

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array

_SLOW = "mass|nodule|tumor|lesion|cyst|polyp|hernia|stenosis|aneurysm|gallstones|scar|calcification"
_LASTING = (
    "fracture|ulcer|aphasia|dysarthria|hemiparesis|numbness|paresthesia|tremor|tinnitus|anemia|memory loss|"
    "stridor|neuritis|endocarditis|osteomyelitis"
)


def _among(spelt: pa.Array, concepts: str) -> Array:
    coded = spelt.dictionary_encode()
    found = pc.match_substring_regex(coded.dictionary, rf"(?:^|[ |])(?:{concepts})(?:$|\|)")
    return found.to_numpy(zero_copy_only=False)[coded.indices.to_numpy()]


def grows_slowly(concept: pa.Array) -> Array:
    """It may be of any age when it is found."""
    return _among(concept, _SLOW)


def lingers(spelt: pa.Array) -> Array:
    """Named at a clinic, it is the one already known. `spelt` may hold the broader concepts too, after |."""
    return _among(spelt, f"{_SLOW}|{_LASTING}")
