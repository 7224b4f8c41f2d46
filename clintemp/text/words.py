"""What a word's own letters say about it. Computed once for each distinct word."""

import re
from enum import IntEnum

import numpy as np

from clintemp.core.hashing import code
from clintemp.core.plurals import singular


class Shape(IntEnum):
    PAD, SPACE, LOWER, TITLE, UPPER, MIXED, NUMBER, MARK = range(8)


WORD_TYPE = np.dtype(
    [
        ("word", np.uint32),
        ("lemma", np.uint32),
        ("form", np.uint32),
        ("pattern", np.uint32),
        ("prefix", np.uint32),
        ("suffix2", np.uint32),
        ("suffix3", np.uint32),
        ("suffix4", np.uint32),
        ("tail", np.uint32),
        ("length", np.int32),
        ("shape", np.uint8),
        ("line_breaks", np.uint8),
        ("is_dotted", np.bool_),
        ("has_tab", np.bool_),
    ]
)
"""`word` is the lower-case word, `lemma` its singular, `form` the word with numbers told apart only by
size, `pattern` its letters and digits by class, and `tail` what follows its last hyphen."""

WORD_FIELDS = frozenset(WORD_TYPE.names or ())

PAD_WORD = (0, 0, 0, 0, 0, 0, 0, 0, 0, 0, Shape.PAD, 0, False, False)

_DIGIT = re.compile(r"\d")
_LETTER_RUN = re.compile(r"([Xx])\1\1+")
_CLASSES = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "x" * 26 + "X" * 26 + "d" * 10
)


def _number_form(word: str) -> str:
    if len(word) <= 2 and word.isascii():
        return word if word <= "3" and len(word) == 1 else "0" * len(word) + ("<32" if word < "32" else "")
    if len(word) == 4 and word.isdigit() and "1900" < word < "2210":
        return "<year>"
    month, slash, rest = word.partition("/")
    if slash and len(month) <= 2:
        if rest in ("4", "5", "6", "7", "10", "12", "52") or rest == month:
            return "0/" + (rest if rest != month else "same")
        return ("<month>/" if month.zfill(2) <= "12" else "00/") + _DIGIT.sub("0", rest[:12])
    return _DIGIT.sub("0", word[:12])


def _shape(text: str) -> Shape:
    if text[0].isdigit():
        return Shape.NUMBER
    if not text[0].isalpha():
        return Shape.MARK
    if text.islower():
        return Shape.LOWER
    if text.isupper():
        return Shape.UPPER
    return Shape.TITLE if text[0].isupper() and text[1:].islower() else Shape.MIXED


def describe_word(text: str) -> tuple[int, ...]:
    """The row of `WORD_TYPE` for a token's text."""
    if text.isspace():
        breaks = len((text + ".").splitlines()) - 1
        return (*PAD_WORD[:9], len(text), Shape.SPACE, min(breaks, 2), False, "\t" in text)
    shape = _shape(text)
    word = text.lower().replace("’", "'")
    is_dotted = len(word) > 1 and word[-1] == "." and shape != Shape.MARK
    if shape == Shape.MARK:
        word = word[:3]
    form = _number_form(word) if shape == Shape.NUMBER else word.replace(".", "") if is_dotted else word
    return (
        code(word),
        code(singular(word)),
        code(form),
        code(_LETTER_RUN.sub(r"\1\1", text[:24].translate(_CLASSES))),
        code(form[:4]),
        code(form[-2:]),
        code(form[-3:]),
        code(form[-4:]),
        code(form.rpartition("-")[2]),
        len(text),
        shape,
        0,
        is_dotted,
        False,
    )
