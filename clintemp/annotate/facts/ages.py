"""Finds the ages at which things happened: "at age 40", "when she was 12", "as a child"."""

import numpy as np

from clintemp.core.arrays import Array, Days, shift
from clintemp.core.hashing import code
from clintemp.text.tokens import Gap, Tokens
from clintemp.text.words import Shape

_NUMBERS = np.array([code(str(age)) for age in range(111)], dtype=np.uint32)
_LEADS = "at since from around about dx diagnosed"
_STAGES = {
    "infancy infant baby": (0, 2),
    "toddler": (1, 4),
    "childhood child": (0, 18),
    "teen teenager adolescence": (10, 20),
}
"""In years: at least the first, and under the second."""


def find_ages(tokens: Tokens, phrase_ends: Array) -> tuple[Array, Array, Array]:
    """Each age's token, and in months the least that it may be and the least that it is under.

    `phrase_ends` are those of events in the distant past, after which "at 6" is an age.
    """
    at = np.flatnonzero(tokens.shape == Shape.NUMBER)

    def near(words: str, *offsets: int) -> list[Array]:
        among = tokens.among(words)
        return [among[at + offset] for offset in offsets]

    named, named_of = near("age aged", -1, -2)
    led, *leads = near(_LEADS, -1, -2, -3, -4)
    follows = [np.isin(at - offset, phrase_ends) for offset in (2, 3)]
    # With no word leading to it, "age 45" is the patient's age now, unless it follows the event.
    is_age = named & (leads[0] | follows[0] | follows[1])
    is_age |= named_of & near("of", -1)[0] & (leads[1] | leads[2])
    ends = (tokens.shape[at + 1] <= Shape.PAD) | near(", . ; )", 1)[0] | (tokens.gap[at + 1] >= Gap.LINE)
    is_age |= near("at", -1)[0] & ends & (follows[0] | near("dx diagnosed", -2)[0])
    is_age |= near("was", -1)[0] & near("he she i", -2)[0] & near("when since", -3)[0]
    aged = near("old", 2)[0] | near("age", 3)[0]
    in_months = near("month months mo", 1)[0]
    is_age |= led & aged & (in_months | near("year years", 1)[0])
    other_unit = near("week weeks wks day days mg % / - to", 1)[0] | (tokens.gap[at + 1] == Gap.NONE) & (
        tokens.shape[at + 1] != Shape.MARK
    )
    number = tokens.word[at[is_age], None] == _NUMBERS
    kept = number.any(axis=1) & ~other_unit[is_age]
    step = np.where(in_months[is_age], 1, 12)[kept]
    youngest = number.argmax(axis=1)[kept] * step
    found = [(at[is_age][kept], youngest, youngest + step)]

    staged = shift(tokens.among("in since during"), -1, False) | shift(tokens.among("as"), -2, False)
    for words, years in _STAGES.items():
        stage = np.flatnonzero(staged & tokens.among(words))
        found.append((stage, np.full(len(stage), 12 * years[0]), np.full(len(stage), 12 * years[1])))
    token, least, under = map(np.concatenate, zip(*found, strict=True))
    return token, least, under


def at_age(birth: Days, youngest: Array, oldest: Array) -> Array:
    """A row an age in months: the day of reaching the one, and the day before reaching the other."""
    known = ~np.isnan(birth)
    born = np.where(known, birth, 0).astype(np.int64).astype("datetime64[D]")
    month = born.astype("datetime64[M]")
    first, following = (
        np.where(known, (month + age + (born - month)).astype(np.int64), np.nan) for age in (youngest, oldest)
    )
    return np.column_stack([first, following - 1])
