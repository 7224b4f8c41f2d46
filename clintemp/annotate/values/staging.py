"""A tumor's stage, TNM, receptor status and size, whose forms are fixed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.values.written import Written, read_value

STAGE, SIZE = "stage", "size"
"""Of whatever disease the sentence speaks of."""

_STAGE = re.compile(
    r"(?i:stage)(?: group(?:ing)?)?(?: ?[:=-] ?| is | was | )((?:IV|I{1,3}|[0-4])(?:[A-Ca-c][12]?)?)(?![\w/]|\.\d)"
)
_T, _N, _M = r"T(?:[0-4](?:mi|[a-d]\d?)?|is|[Xxa])", r"N(?:[0-3](?:mi|[a-c])?|[Xx])", r"M(?:[01][a-d]?|[Xx])"
_BASIS = r"(?:[yr]?[cp])?"
_NOTE = r"(?: ?\((?:sn|m|i[-+])\))?"
_TNM = re.compile(
    rf"(?<![\w-])(?:{_BASIS}{_T}{_NOTE},? ?{_BASIS}{_N}{_NOTE}(?:,? ?{_BASIS}{_M})?|[yr]?[cp]{_T})(?!\w)"
)
_RECEPTORS = {
    "estrogen receptor": r"ER|(?i:o?estrogen(?: receptors?)?)",
    "progesterone receptor": r"Pg?R|(?i:progesterone(?: receptors?)?)",
    "HER2": r"(?i:her-? ?2(?:[/ -]?neu)?)",
}
STAGED = ("cancer stage", "tumor size", "TNM stage", *_RECEPTORS)
_RECEPTOR = re.compile(r"\b(?:" + "|".join(f"({names})" for names in _RECEPTORS.values()) + r")(?!\w)")
_ANY_RECEPTOR = "(?:" + "|".join(_RECEPTORS.values()) + ")"
_STATUS = re.compile(
    rf"(?:(?:/|, | and |, and ){_ANY_RECEPTOR})*(?: ?\({_ANY_RECEPTOR}\))?"
    r"(?i:(?: status| by (?:ihc|fish)| \((?:ihc|fish)\)| ihc| fish)?(?: is| are| was| were)?(?: both| all)?[ :=-]*"
    r"(?:(?:strongly|weakly) )?\(?(?P<word>pos(?:itive)?|neg(?:ative)?|equivocal|(?:non-?|not )?amplified|low)\b)"
    rf"|(?:/{_ANY_RECEPTOR})*(?: ?\()?(?P<sign> ?\+| ?[-−](?=[\s,;./)]|$|{_ANY_RECEPTOR})(?! ?\w*[a-z]{{3}}(?<!and)))"
)
_TRIPLE = re.compile(r"(?i)triple[ -](negative|positive)")
_TUMOR = r"(?:mass(?:es)?|tumou?rs?|nodules?|cancers?|metastas[ie]s|\w*(?:carcin|sarc|melan|lymph|gli|blast)omas?)\b"
_SIDES = r"(?P<sides>(?:\d+(?:\.\d+)?(?: ?[cm]m)? ?[x×] ?){0,2}\d+(?:\.\d+)?)[ -]?$"
_MEASURING = re.compile(
    rf"\b(?:measur\w+|size|dimension|diameter)(?:[\s:]+(?:approximately|about|up to|of|is|was))*[\s:]+{_SIDES}",
    re.I,
)
_BEFORE_UNIT = re.compile(rf"(?<![\w.]){_SIDES}", re.IGNORECASE)
_TUMOR_FOLLOWS = re.compile(
    rf" (?:(?!(?:from|of|to|in|and|with|over|margins?)\b)[\w-]+,? ){{0,4}}{_TUMOR}", re.IGNORECASE
)
_TUMOR_PRECEDES = re.compile(rf"{_TUMOR}(?:[^.]|\.\d)*$", re.IGNORECASE)
_LENGTH_UNIT = re.compile(r"[cm]m\b(?! ?[x×/²2]| ?Hg)")
_MAY_HOLD = re.compile(
    r"[Ss]tage|STAGE|T[0-4iXxa]|ER\b|Pg?R\b|[Hh](?:er|ER)-? ?2|[Rr]eceptor|RECEPTOR|[Tt]riple|TRIPLE"
)


class Stage(NamedTuple):
    token: int
    name: int
    written: Written
    concept: str


def find_stages(batch: Batch) -> Iterator[Stage]:
    for note, text in enumerate(batch.tokens.texts):
        found = [one for cue in _MAY_HOLD.finditer(text) for one in _read(text, cue)]
        found += [one for unit in _LENGTH_UNIT.finditer(text) for one in _read_size(text, unit)]
        if found:
            offsets = np.array([(written.start, name) for name, written, _ in found]).T
            tokens, names = (
                batch.tokens.covering(np.full(len(found), note), at, at + 1)[0] for at in offsets
            )
            for token, name, (_, written, concept) in zip(
                tokens.tolist(), names.tolist(), found, strict=True
            ):
                yield Stage(token, name, written, concept)


def _read(text: str, cue: re.Match[str]) -> Iterator[tuple[int, Written, str]]:
    """Where the name stands, the value and the concept."""
    at = cue.start()
    if stage := _STAGE.match(text, at):
        yield at, Written(*stage.span(1), read_value(text, *stage.span(1)).number), STAGE
    elif triple := _TRIPLE.match(text, at):
        for concept in _RECEPTORS:
            yield at, Written(*triple.span(1)), concept
    elif (tnm := _TNM.search(text, max(0, at - 2), at + 40)) and tnm.start() <= at:
        yield tnm.start(), Written(*tnm.span()), "TNM stage"
    else:
        for name in _RECEPTOR.finditer(text, max(0, at - 14), at + 30):
            if name.start() <= at < name.end() and (status := _STATUS.match(text, name.end(), at + 90)):
                span = status.span("word") if status["word"] else (status.end() - 1, status.end())
                yield name.start(), Written(*span), list(_RECEPTORS)[(name.lastindex or 1) - 1]


def _read_size(text: str, unit: re.Match[str]) -> Iterator[tuple[int, Written, str]]:
    """ "A 2.3 cm mass" has no name but its unit."""
    at = unit.start()
    if not (sides := _BEFORE_UNIT.search(text, max(0, at - 30), at)):
        return
    measuring = _MEASURING.search(text, max(0, sides.start() - 40), at)
    if measuring and _TUMOR_PRECEDES.search(text, max(0, at - 160), measuring.start()):
        yield measuring.start(), read_value(text, *sides.span("sides")), SIZE
    elif _TUMOR_FOLLOWS.match(text, unit.end()):
        yield at, read_value(text, *sides.span("sides"))._replace(unit=unit[0]), SIZE
