"""A concept as one source gives it, and what all sources share in wording its names."""

import re
from dataclasses import dataclass, field
from functools import cache

from clintemp.vocabulary.spelling import has_role, spell
from clintemp.vocabulary.word_lists import Role

MAX_WORDS = 7
_PLAIN = re.compile(r"[^\W_][\w' /-]*")
_NO_PHRASE = re.compile(
    r"\b(?:and|or|with|without|due|by|for|from|as|than|following|complicating|involving|affecting|classified"
    r"|specified|unspecified|elsewhere|nec|nos|site|sites|code|see|condition|conditions|part|parts|meaning"
    r"|bilateral|unilateral)\b"
    r"|\b(?:left|right)\b(?! (?:ventric|atri|heart|bundle))",
    re.IGNORECASE,
)
_IN_NAMES = frozenset(
    {"non", "multiple", "first", "second", "third", "post", "male", "female", "a", "x", "g"}
)
"""Words that are outside a note's phrase, but may be inside a term."""


@dataclass
class Draft:
    names: list[str]
    """The first is the concept's name. Drafts of one kind with the same name become one concept."""
    kind: str
    parents: list[str] = field(default_factory=list)
    """By any of their names. One that no list holds is passed over."""
    course: str = ""
    mesh: str = ""
    icd10cm: str = ""
    rxnorm: str = ""
    loinc: str = ""
    title: str = ""
    """What its source calls its code, unchanged."""
    is_drug: bool = False
    is_sure: bool = False
    """See `Built.is_sure`."""


@cache
def _word_key(word: str) -> int:
    return int(spell([word])[0]["key"][0])


def key_of(name: str) -> int:
    """As `name_keys` gives it, for one name."""
    return sum(_word_key(word) for word in re.split(r"[\s/-]+", name) if word) % 2**64


def is_phrase(name: str) -> bool:
    """Whether a note could name one thing so: no list, cue, side or instruction to coders."""
    words = name.split()
    if not 0 < len(words) <= MAX_WORDS or not _PLAIN.fullmatch(name) or _NO_PHRASE.search(name):
        return False
    return not any(has_role(word, Role.OUTSIDE) and word.lower() not in _IN_NAMES for word in words)


def alternatives(text: str) -> list[str]:
    """ "Quincke's disease or edema" is two names."""
    if match := re.fullmatch(r"(.*?)(\S+) or (\S+)(.*)", text):
        before, one, other, after = match.groups()
        return [before + one + after, before + other + after]
    return [text]
