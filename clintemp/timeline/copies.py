"""Finds the mentions in text that was copied forward from an earlier note."""

import numpy as np

from clintemp.core.arrays import Array, last_at_or_before, run_starts
from clintemp.timeline.rows import Mentions

_SAME_SENTENCE_DAYS = 30
"""Further apart, the same sentence is as likely a template filled in afresh: a yearly mammogram's report."""
_SAME_PHRASE_DAYS = 60
"""Further apart, "cough for 3 days" is as likely another cough."""


def find_originals(mentions: Mentions) -> Array:
    """For each mention, the one that it is a copy of, or else itself."""
    sentence, time = mentions.sentence_hash.astype(np.int64), mentions.time_hash.astype(np.int64)
    original = np.arange(len(mentions))
    for wording, days in (
        (sentence, _SAME_SENTENCE_DAYS),
        (time, _SAME_PHRASE_DAYS),
        (np.where((sentence > 0) & (time > 0), sentence << 31 | time, 0), np.inf),
    ):
        original = np.minimum(original, _first_told(mentions, wording, days))
    while not np.array_equal(further := original[original], original):
        original = further
    return original


def _first_told(mentions: Mentions, wording: Array, days: float) -> Array:
    at = np.flatnonzero((wording > 0) & np.isfinite(mentions.note_date))
    thing = (mentions.patient << 32 | mentions.concept << 2 | mentions.side)[at]
    order = np.lexsort((wording[at], thing))
    at, thing = at[order], thing[order]
    day = mentions.note_date[at]
    story = run_starts(thing) | run_starts(wording[at]) | (np.diff(day, prepend=-np.inf) > days)
    # The nth such mention in a note is a copy of the nth in the first note.
    note = story | run_starts(mentions.note[at])
    place = np.arange(len(at))
    first = last_at_or_before(story)
    source = first + place - last_at_or_before(note)
    copied = (day > day[first]) & (day[source] == day[first])
    found = np.arange(len(mentions))
    found[at[copied]] = at[source[copied]]
    return found
