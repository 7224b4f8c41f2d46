"""The shorter names under which a note's phrase is filed, for a searcher who types that phrase."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clintemp.vocabulary.spelling import has_role
from clintemp.vocabulary.word_lists import DRUG_FORMS, SALTS, Role

_ROUTES = "oral topical inhaled rectal intranasal subcutaneous intramuscular transdermal extended-release"
_ADDS_NOTHING = frozenset([*_ROUTES.split(), *DRUG_FORMS])
_LIGHT = frozenset([*SALTS.split(), "stay", "rinse", "fitting"])
_DOSE_FORM = re.compile(
    r"(?: (?:eye|ear|nose|nasal|ophthalmic|otic|vaginal|rectal|oral|topical|transdermal|sublingual|chewable"
    r"|drops?|sprays?|rinse|irrigation|mouthwash|enemas?|suppository|suppositories|foam|lotion|shampoo|powder"
    r"|cream|ointment|gel|solution|suspension|syrup|elixir|liquid|lozenges?|tablets?|tabs?|capsules?|patch"
    r"|patches|inhalers?|inhalation|nebulizers?|nebs?|auto-?injector|pen|supplements?))+$",
    re.IGNORECASE,
)
_PREPOSITIONS = frozenset({"of", "in", "on", "to", "with", "for"})
_MAX_WORDS = 10


class Shorter(NamedTuple):
    name: str
    may_be_problem: bool = True
    """A "heparin drip" is heparin, but "cancer treatment" is no cancer."""
    general: str = ""
    """The term that it is a kind of, if a note gives its event this name although no list holds it."""


def without_dose_form(text: str) -> str:
    """What may be a drug's name: "fluticasone" of "fluticasone nasal spray"."""
    words = text.split()
    return _DOSE_FORM.sub("", " ".join(words)) if len(words) <= _MAX_WORDS else text


def shorter_names(text: str) -> Iterator[Shorter]:
    """The fullest first. None for a list, or a phrase with a cue: "no fever" is not a name of fever."""
    words = [word for word in text.split() if word.lower() not in ("the", "a", "an")]
    if len(words) > _MAX_WORDS or any(has_role(word, Role.OUTSIDE) or word == "or" for word in words):
        return
    for shorter in _shortened(words):
        # "Incision and drainage of abscess" is no list, since a listed term holds its "and".
        if shorter.name.split().count("and") == words.count("and"):
            yield shorter._replace(general="") if "and" in words else shorter


def _shortened(words: list[str]) -> Iterator[Shorter]:
    words = [word for word in words if not has_role(word, Role.GRADE) and word.lower() not in _ADDS_NOTHING]
    yield Shorter(" ".join(words))
    end = next((at for at, word in enumerate(words) if word.lower() in _PREPOSITIONS), len(words))
    words, rest = words[:end], words[end + 1 :]
    if not words:
        return
    site = rest if rest and has_role(rest[-1], Role.SITE) else []
    is_light = has_role(words[-1], Role.LIGHT) or words[-1].lower() in _LIGHT
    for first in range(len(words) - 1):
        yield Shorter(" ".join(site + words[first:]))
        yield Shorter(" ".join(words[first:]))
        if is_light:
            yield Shorter(" ".join(words[first:-1]), False)
    if has_role(words[-1], Role.GENERAL):
        yield Shorter(" ".join(site + words), general=words[-1])
    elif not has_role(words[-1], Role.LOOSE | Role.LIGHT | Role.ABOUT):
        yield Shorter(words[-1])
