"""Where sentences start, in text with hard wraps, lists and missing spaces."""

import numpy as np

from clintemp.core.arrays import Array, first_at_or_after, last_at_or_before, place_in_run, shift
from clintemp.text.tokens import Gap, Tokens
from clintemp.text.words import Shape

MAX_SENTENCE_TOKENS = 120
"""Longer runs are cut, which keeps the work on a sentence bounded."""

_WRAP_WIDTHS = (54, 135)
BULLETS = "- -- * ** • · – — # ## > + ▪ ◦ ● --- === ___ ***"
_TITLES = "dr. drs. mr. mrs. ms. prof. st. vs. approx. e.g. i.e. fig. q."
_CONTINUING = (
    ", / ( & and or nor of the a an with without for to in on at by from as is was were are has had have "
    "no not any denies denied his her their that than but since after before including"
)
_OPENERS = "the he she it they we i this there his her patient no on in at after if"


def sentence_starts(tokens: Tokens) -> Array:
    """True at each sentence's first token. A run of padding is a sentence of its own."""
    shape, gap = tokens.shape, tokens.gap
    line_start = gap >= Gap.LINE
    stop = tokens.among(". ! ? ... .. !! ??")
    capital = (shape == Shape.TITLE) | (shape == Shape.UPPER)
    length = tokens.end - tokens.start

    # The "2." of a list, and the "E." of "E. coli".
    numbered = (shape == Shape.NUMBER) & (length <= 2) & shift(tokens.among(". )") & (gap == Gap.NONE), 1)
    glued = (gap == Gap.NONE) & shift((shape >= Shape.LOWER) & (shape <= Shape.UPPER) & (length >= 3), -1)
    numbered &= line_start | shift(stop | tokens.among(":"), -1) | (glued & shift(length >= 5, -1))
    numbered &= shift(gap, 2) < Gap.LINE
    initial = (
        (shape == Shape.UPPER) & (length == 1) & (shift(shape, 2) == Shape.LOWER) & ~shift(line_start, 2)
    )
    query = tokens.among("?") & (gap != Gap.NONE)
    ends = stop & ~shift(numbered | initial, -1) & ~query
    closing = tokens.among(") ] \" ' ” ’") & (gap == Gap.NONE) & shift(ends, -1)
    starts = shift((ends & ~shift(closing, 1)) | closing, -1) & ~tokens.among(", ;")

    abbreviation = tokens.field("is_dotted") & ~tokens.among(_TITLES)
    starts |= shift(abbreviation, -1) & (
        (capital & tokens.among(_OPENERS)) | (line_start & (shape != Shape.LOWER))
    )
    item = numbered | (tokens.among(BULLETS) & (gap >= Gap.SPACES))
    starts |= item | (glued & capital) | (line_start & ~_wrapped(tokens, capital))
    starts &= ~(tokens.is_pad & shift(tokens.is_pad, -1) & (tokens.note == shift(tokens.note, -1, -1)))
    return starts | (place_in_run(starts) % MAX_SENTENCE_TOKENS == 0)


def _wrapped(tokens: Tokens, capital: Array) -> Array:
    """True where a new line carries on the sentence of the line before."""
    line_start = tokens.gap >= Gap.LINE
    previous_line = tokens.start[shift(last_at_or_before(line_start), -1)]
    width = shift(tokens.end, -1) - previous_line + 1 + tokens.end - tokens.start
    was_full = (width >= _WRAP_WIDTHS[0]) & (width <= _WRAP_WIDTHS[1])

    position = np.arange(len(tokens))
    colon = first_at_or_after(tokens.among(":"))
    labelled = capital & (colon - position <= 3) & (colon < shift(first_at_or_after(line_start), 1))
    continuing = shift(tokens.among(_CONTINUING + " " + _TITLES), -1)
    # A one-word answer ("Smoker: no") ends its line, though the word would carry on a sentence.
    continuing &= ~shift(tokens.among(":"), -2) & (was_full | (tokens.shape == Shape.LOWER))
    continuing |= tokens.among("or nor and of") & (tokens.shape == Shape.LOWER)
    fresh = (tokens.shape == Shape.TITLE) | labelled | shift(tokens.among(":"), -1)
    return (tokens.gap == Gap.LINE) & ((continuing & ~labelled) | (was_full & ~fresh))
