"""Standard codes as users write them, and the values of a code column that each finds."""

import re
from typing import NamedTuple

from clintemp.core.errors import InputError

_SYSTEMS = {"icd10cm": "ICD-10-CM", "rxnorm": "RxNorm", "loinc": "LOINC"}
_PREFIXES = {"icd10": "icd10cm", "rxcui": "rxnorm"} | {column: column for column in _SYSTEMS}
_EXAMPLES = {"icd10cm": "I21.4, or I2* for all that start so", "rxnorm": "83367", "loinc": "4548-4"}

_ICD = re.compile(r"(?:[A-Z][0-9][0-9AB]|QA[0-9])\.?[0-9A-Z]{0,4}\*?|[A-Z][0-9]?\*")
_MESH = re.compile(r"[CD][0-9]{6}")
"""No ICD-10-CM code of those letters is so long."""
_RXCUI = re.compile(r"[1-9][0-9]{0,7}")
_LOINC = re.compile(r"[1-9][0-9]{0,6}-[0-9]")


class Code(NamedTuple):
    column: str
    value: str
    """As the column writes it."""

    def __str__(self) -> str:
        return f"{_SYSTEMS[self.column]} {self.value}{'*' if self.column == 'icd10cm' else ''}"

    @property
    def pattern(self) -> str:
        """An ICD-10-CM code finds all that start with it. Any other finds itself, alone or in a list."""
        end = "" if self.column == "icd10cm" else r"(?:\||$)"
        return rf"(?:^|\|){re.escape(self.value)}{end}"


def prefixed_code(term: str) -> Code | None:
    """The code of a term that names its system, such as rxnorm:83367."""
    prefix, colon, written = term.partition(":")
    column = _PREFIXES.get(prefix.lower().replace("-", "").strip())
    if not (colon and column):
        return None
    written = written.strip()
    code = bare_code(written)
    if not code and column == "icd10cm":
        code = bare_code(f"{written}*")
    if not code or code.column != column:
        raise InputError(f'"{written}" is no {_SYSTEMS[column]} code: write one such as {_EXAMPLES[column]}.')
    return code


def bare_code(term: str) -> Code | None:
    """The code that a term has the form of. It may be a name as well."""
    term = term.upper()
    if _ICD.fullmatch(term) and not _MESH.fullmatch(term):
        letters = term.replace(".", "").removesuffix("*")
        return Code("icd10cm", f"{letters[:3]}.{letters[3:]}".removesuffix("."))
    if _RXCUI.fullmatch(term):
        return Code("rxnorm", term)
    if _LOINC.fullmatch(term) and _check_digit(term[:-2]) == int(term[-1]):
        return Code("loinc", term)
    return None


def _check_digit(digits: str) -> int:
    """Luhn's, as LOINC uses it."""
    total = 0
    for place, digit in enumerate(reversed(digits)):
        weighted = int(digit) * (1 if place % 2 else 2)
        total += weighted // 10 + weighted % 10
    return -total % 10
