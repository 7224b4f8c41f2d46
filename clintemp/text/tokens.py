"""Tokens of a batch of notes, as flat arrays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from spacy.attrs import IDX, ORTH
from spacy.tokenizer import Tokenizer as SpacyTokenizer
from spacy.vocab import Vocab

from clintemp.core.arrays import Array, run_starts, shift
from clintemp.core.hashing import codes
from clintemp.text.words import PAD_WORD, WORD_TYPE, Shape, describe_word

PAD = 8
"""Empty tokens before and after each note, so that no window of features reaches another note."""

MAX_WORD_TYPES = 150_000
"""Past this many distinct words the caches start afresh, which bounds memory."""

_ABBREVIATIONS = "Dr|Drs|DR|Mr|Mrs|Ms|Prof|St|vs|approx|e\\.g|i\\.e|Fig|Jan|Feb|Aug|Sept?|Oct|Nov|Dec"
_SLASHED = "s/p|h/o|c/o|f/u|w/o|r/o|y/o|d/c(?:'?e?d)?|n/a|b/l|c/w|d/t|p/w|w/u|u/s|u/a|o/e|o/n|r/v|a/p|s/s|d/w"
# Only these capitals come apart from a word before them, as others may be Tall Man lettering: "metFORMIN".
_HEADING_STARTS = (
    "ABDOM|ADMI[ST]|ALLERG|ANESTH|ASSESS|CARDI[AO]|CHEST|CHIEF|CLINICAL|COMPARISON|COMPLICATION|CONCLUSION"
    "|CONDITION|CONSULT|COURSE|CURRENT|DATE|DESCRIPTION|DIAGNOS|DISCHARGE|DISPOSITION|ESTIMATED|EXAM|EXTREMIT"
    "|FAMILY|FINDING|FOLLOW|GENERAL|HEART|HEENT|HISTORY|HOME|HOSPITAL|IMAGING|IMMUNI|IMPRESSION|INDICATION"
    "|INSTRUCTION|LABS|LABORATOR|LUNG|MEDIC|MEDS|MUSCULO|NECK|NEURO|OBJECTIVE|OPERAT|PAST|PATIENT|PHYSICAL|PLAN"
    "|POSTOP|PREOP|PRESENT|PROBLEM|PROCEDURE|PSYCH|REASON|RECOMMEND|RESPIRAT|RESULT|REVIEW|SKIN|SOCIAL|SPECIMEN"
    "|SUBJECTIVE|SUMMARY|SURG|TECHNIQUE|TREATMENT|VITAL"
)
_ANALYTES = (
    "Na|K|Cl|HCO3|CO2|BUN|Cr|Ca|Mg|Glu|Phos|WBC|RBC|Hg?b|HGB|Hct|HCT|Plt|PLT|Ct|MCV|MCHC?|RDW|PT|PTT|INR|ALT|AST|ALP|GGT"
    "|CK|CPK|LDH|LDL|HDL|TSH|CRP|ESR|BNP|GFR|eGFR|Eos|Baso|Iron|pO2|pCO2|BP|HR|RR|Temp|UreaN"
)
_GLUED = "HR|RR|Na|Cl|BUN|Cr|WBC|Hg?b|Hct|Plt|INR|Temp|Wt|Ht|EF|BMI"
_BEFORE_NUMBERS = "Covid|Omega|Factor|January|February|March|April|August|September|October|November|December"
# One pass with no backtracking to speak of, in place of spaCy's affix stripping, which is quadratic on
# runs of punctuation. Hyphenated words stay whole, because an event's head is one such word. Words that
# lost the line break between them ("catheter3.", "2016.4.", "rashFAMILY", "examinationPlan") come apart.
# So do a result and its name ("Creat-2.0", "Na-139"), though "COVID-19" and "PHQ-9" don't.
TOKEN = re.compile(
    rf"""(?:{_ABBREVIATIONS})\.
    | [A-Za-z](?:\.[A-Za-z]){{1,4}}(?![A-Za-z])\.?
    | [qQ]\.(?:\d{{1,2}}(?:-\d{{1,2}})?\.?(?:hr?s?\b\.?)?)?
    | (?<!\b[nvfNVF]/)(?i:{_SLASHED})(?![\w/])
    | (?i:x|pod|hd|bp)(?=\d)
    | \d{{4}}-\d\d?-\d\d?(?!\d) | \d\d?-\d\d?-\d{{2,4}}(?!\d)
    | (?:(?:\d\d?/){{0,2}}(?:19|20)\d\d|\d\d?/\d\d?/\d\d)(?=\.\d\d?\.$) | \d+(?:[./:]\d+|,\d{{3}}(?!\d))*
    | [A-Za-z]{{5,30}}(?=\d\.$) | [A-Za-z][a-z]{{2,30}}(?=[A-Z]{{4}})(?={_HEADING_STARTS})
    | [A-Za-z][a-z]{{5,30}}(?=[A-Z][a-z]{{2}})
    | [A-Za-z][A-Za-z\d]{{0,15}}(?:-[A-Z]{{2}})?(?=-\d{{1,5}}(?:\.\d+(?![\w.])|[*\#]))
    | (?:{_ANALYTES})(?=-\d+(?![\w-])) | (?:{_GLUED})(?=\d\d|\d\.\d) | K(?=\d\.\d) | T(?=9[5-9]|10\d)
    | (?!{_BEFORE_NUMBERS})[A-Z][A-Za-z]{{3,14}}[a-z](?=-\d{{2,3}}(?![\w-]))
    | [^\W\d_][^\W_]*(?:-[^\W_]+)*(?:(?<=n)['’]t\b)?
    | ['’]s\b
    | \[\*\* | \*\*\]
    | (\S)\1*""",
    re.VERBOSE,
)


class Gap(IntEnum):
    """What stands between a token and the one before it."""

    NONE, SPACE, SPACES, LINE, PARAGRAPH = range(5)


@dataclass(frozen=True)
class Tokens:
    """Every array has one entry a token, padding included. White space makes no tokens."""

    texts: Sequence[str]
    note: Array
    start: Array
    end: Array
    gap: Array
    is_pad: Array
    type: Array
    """The token's row in `types`."""
    types: Array
    """The distinct words of the batch, with the fields of `WORD_TYPE`."""

    def __len__(self) -> int:
        return len(self.note)

    def field(self, name: str) -> Array:
        """A field of `WORD_TYPE`, for each token."""
        return np.ascontiguousarray(self.types[name])[self.type]

    @cached_property
    def word(self) -> Array:
        """The code of each token in lower case."""
        return self.field("word")

    @cached_property
    def shape(self) -> Array:
        return self.field("shape")

    def among(self, words: str, field: str = "word") -> Array:
        """Which tokens are among these space-separated lower-case words."""
        if field not in self._distinct:
            distinct, of_types = np.unique(self.types[field], return_inverse=True)
            self._distinct[field] = distinct, of_types[self.type]
        distinct, of_tokens = self._distinct[field]
        wanted = codes(words)
        at = distinct.searchsorted(wanted)
        found = np.zeros(len(distinct), dtype=bool)
        if len(distinct):
            found[at[distinct.take(at, mode="clip") == wanted]] = True
        return found.take(of_tokens, mode="wrap")

    @cached_property
    def _distinct(self) -> dict[str, tuple[Array, Array]]:
        """For a field: its distinct codes, ascending, and each token's place among them."""
        return {}

    def text(self, first: Array, last: Array) -> list[str]:
        """The original text of each span, from its first token to its last, inclusive."""
        spans = zip(
            self.note[first].tolist(), self.start[first].tolist(), self.end[last].tolist(), strict=True
        )
        return [self.texts[note][start:end] for note, start, end in spans]

    def covering(self, note: Array, start: Array, end: Array) -> tuple[Array, Array]:
        """The first and last token that each span of characters touches."""
        starts, ends = self._positions
        base = note.astype(np.int64) << 32
        first = np.searchsorted(ends, base + start, side="right")
        return first, np.maximum(first, np.searchsorted(starts, base + end) - 1)

    @cached_property
    def _positions(self) -> tuple[Array, Array]:
        base = self.note.astype(np.int64) << 32
        return base + self.start, base + self.end


class Tokenizer:
    """spaCy's tokenizer, with a table of what is known of each distinct word. Not safe across threads."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._spacy = SpacyTokenizer(Vocab(), infix_finditer=TOKEN.finditer, max_cache_size=MAX_WORD_TYPES)
        self._rows = {0: 0}
        self._types = np.zeros(4096, dtype=WORD_TYPE)
        self._types[0] = PAD_WORD

    def __call__(self, texts: Sequence[str]) -> Tokens:
        if len(self._rows) > MAX_WORD_TYPES:
            self._reset()
        padding = np.zeros((PAD, 2), dtype=np.uint64)
        parts = [padding[:0]]
        for text in texts:
            trailing = padding + np.array([0, len(text)], dtype=np.uint64)
            parts += [padding, self._spacy(text).to_array([ORTH, IDX]).reshape(-1, 2), trailing]
        found = np.concatenate(parts)
        note = np.repeat(np.arange(len(texts)), [len(part) + 2 * PAD for part in parts[2::3]])
        keys, type_ = np.unique(found[:, 0], return_inverse=True)
        types = self._describe(keys.tolist())

        start = found[:, 1].astype(np.int64)
        end = start + types["length"][type_]
        kept = (types["shape"] != Shape.SPACE)[type_]
        line_breaks = shift(types["line_breaks"][type_], -1)[kept]
        tabbed = shift(types["has_tab"][type_], -1)[kept]
        note, start, end, type_ = note[kept], start[kept], end[kept], type_[kept]
        is_pad = start == end
        gap = np.clip(start - shift(end, -1), Gap.NONE, Gap.SPACES)
        gap = np.where((line_breaks > 0) | tabbed, Gap.SPACES + line_breaks, gap)
        gap[run_starts(is_pad) | is_pad] = Gap.PARAGRAPH
        return Tokens(texts, note, start, end, gap.astype(np.uint8), is_pad, type_, types)

    def _describe(self, keys: list[int]) -> Array:
        rows = self._rows
        if new := [key for key in keys if key not in rows]:
            used, strings = len(rows), self._spacy.vocab.strings
            if used + len(new) > len(self._types):
                self._types = np.resize(self._types, 2 * (used + len(new)))
            self._types[used : used + len(new)] = [describe_word(strings[key]) for key in new]
            rows.update(zip(new, range(used, used + len(new)), strict=True))
        return self._types[[rows[key] for key in keys]]
