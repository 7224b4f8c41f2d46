"""Where the name of a disease stands for its vaccine."""

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.core.arrays import Array, last_at_or_before, shift
from clintemp.text.tokens import Gap

_CUES = """
    immunization immunizations immunisation immunisations immunized immunised imms
    vaccine vaccines vaccination vaccinations vaccinated
"""
_TITLE_WORDS = "history hx record records status given administered received due"
_HAD_IT = "had has of with developed contracted caught despite but after"


def in_immunization_list(batch: Batch, at: Array) -> Array:
    """Which of these tokens follow "Immunizations:" or "vaccinated against", with no "had" or the like between."""
    tokens = batch.tokens
    is_cue = tokens.among(_CUES)
    if not is_cue.any():
        return np.zeros(len(at), dtype=bool)
    opens_line = tokens.gap >= Gap.LINE
    cue = np.flatnonzero(is_cue)
    leads_in = tokens.among("against for include included")[cue + 1]
    is_title_word, is_colon = tokens.among(_TITLE_WORDS), tokens.among(":")
    end = cue.copy()
    for _ in range(2):
        end += is_title_word[end + 1] & ~opens_line[end + 1]
    is_title = is_colon[end + 1] | opens_line[cue] & opens_line[end + 1]
    first = (end + 1 + is_colon[end + 1])[is_title | leads_in]
    is_title = is_title[is_title | leads_in]
    if not len(first):
        return np.zeros(len(at), dtype=bool)

    nearest = np.searchsorted(first, at, side="right") - 1
    start = first[nearest]
    line = np.cumsum(opens_line)
    # A list under its title fills the paragraph; one beside its title, the line.
    titled = np.where(
        opens_line[start], batch.paragraph[at] == batch.paragraph[start], line[at] == line[start]
    )
    within = np.where(is_title[nearest], titled, batch.sentence[at] == batch.sentence[start])
    had_it = last_at_or_before(shift(tokens.among(_HAD_IT), -1))[at]
    return (nearest >= 0) & within & (had_it <= np.maximum(start, batch.sentence_first[at]))
