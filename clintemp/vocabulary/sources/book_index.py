"""The alphabetical indexes of ICD-10-CM and ICD-9-CM, whose entries are paths: "Pain > abdominal > lower"."""

import re
from itertools import product

from clintemp.vocabulary.sources.corpus import is_medical
from clintemp.vocabulary.sources.drafts import alternatives, is_phrase, key_of
from clintemp.vocabulary.spelling import has_role
from clintemp.vocabulary.word_lists import Role

_NOISE = re.compile(r",? \b(?:NEC|NOS)\b|(?<=Fracture), traumatic| ?\[[^\]]*\]| ?\([^)]*\)")
_LINK = re.compile(r"^(?:due to|caused by|of)(?: |$)")
_ADJECTIVE = re.compile(r"(?:[^e]ed|ous|ky|ful|ive)$")
_STEM_LETTERS = 4
_MAX_WORDINGS = 12


def _forms(step: str) -> list[str]:
    """ "Stenosis, stenotic" lists forms of one word. In "Impression, basilar" both words count."""
    groups: list[list[str]] = []
    for part in _LINK.sub("", _NOISE.sub("", step)).split(","):
        part = part.strip()
        stem = part[:_STEM_LETTERS].lower()
        if groups and (groups[-1][0].lower().startswith(stem) or key_of(part) == key_of(groups[-1][0])):
            groups[-1].append(part)
        else:
            groups.append(alternatives(part))
    return [" ".join(reversed(parts)) for parts in product(*groups)]


def wordings(path: str) -> list[str]:
    """An entry as a note would have it, the likeliest first: "lower abdominal pain"."""
    heads, *steps = map(_forms, path.split(" > "))
    if steps and not steps[-1][0]:
        # It ends in "due to" or the like, and its code is that of some case below it.
        return [path]
    names = [" ".join(reversed(parts)) for parts in product(heads[:1], *steps)]
    if steps and steps[0][0] and _is_disorder(steps[0][0].split()[-1]):
        # "Hypertension, hypertensive > encephalopathy" is hypertensive encephalopathy.
        names = [
            " ".join([*reversed(rest), head, noun]) for head, noun, *rest in product(heads[1:], *steps)
        ] + names
    elif len(steps) == 1 and _ADJECTIVE.search(heads[0]):
        names = [" ".join(parts) for parts in product(heads[:1], *steps)]
    elif not steps:
        names = heads
    return [" ".join(name.split()) for name in names[:_MAX_WORDINGS]]


def _is_disorder(word: str) -> bool:
    return is_medical(word) or has_role(word, Role.GENERAL) or word in ("disease", "syndrome", "disorder")


def with_optional_words(name: str, nonessential: str) -> list[str]:
    """The name with each of the bracketed words that leave its code as it is."""
    names = []
    for words in re.findall(r"\(([a-z ]{4,})\)", nonessential):
        if is_phrase(words) and len(words.split()) <= 2 and not has_role(words.split()[0], Role.GRADE):
            names.append(f"{name} {words}" if _is_disorder(words) else f"{words} {name}")
    return names


def entries_above(path: str) -> list[str]:
    """The paths that hold this one, nearest first."""
    steps = path.split(" > ")
    return [" > ".join(steps[:count]) for count in range(len(steps) - 1, 0, -1)]
