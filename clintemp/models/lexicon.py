"""What unlabelled text and vocabularies say about each word."""

from dataclasses import dataclass

import numpy as np

from clintemp.core.arrays import Array

ENTRY = np.dtype(
    [
        ("brown_coarse", np.uint16),
        ("brown", np.uint16),
        ("cluster_coarse", np.uint16),
        ("cluster", np.uint16),
        ("semantic_type", np.uint16),
        ("mesh_branch", np.uint16),
        ("entity_type", np.uint16),
        ("term_kind", np.uint16),
        ("umls_type", np.uint16),
        ("vector", np.int32),
    ]
)
"""0 is unknown in every field. `vector` is a row of `Lexicon.vectors`; `umls_type` is a site's to fill."""

VECTOR_SCALE = 127


@dataclass(frozen=True)
class Lexicon:
    keys: Array
    """Codes of word forms, ascending. The first is 0, for unknown words."""
    entries: Array
    vectors: Array
    """Unit vectors times `VECTOR_SCALE`, as bytes. The first is all zeros."""

    def look_up(self, types: Array) -> Array:
        """The entry of each word type: by its form, else its singular, else what follows its hyphen."""
        rows = self._rows(types["form"])
        for field in ("lemma", "tail"):
            unknown = np.flatnonzero(rows == 0)
            rows[unknown] = self._rows(types[field][unknown])
        return self.entries[rows]

    def _rows(self, codes: Array) -> Array:
        at = np.minimum(np.searchsorted(self.keys, codes), len(self.keys) - 1)
        return np.where(self.keys[at] == codes, at, 0)
