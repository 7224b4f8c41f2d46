"""The ICD-10-CM codes that are only for an acute illness, or only for a chronic one."""

from clintemp.vocabulary.built import read_built

_WORDS = {"acute": {"acute", "acutely"}, "chronic": {"chronic", "longstanding", "long-standing"}}
PHASE_WORDS = " ".join(sorted(set().union(*_WORDS.values())))


class Phases:
    def __init__(self) -> None:
        rows = read_built("phases").to_pylist()
        self._phase = {row["icd10cm"]: row["phase"] for row in rows}
        self._of_any_phase = {row["icd10cm"]: row["of_any_phase"] for row in rows}

    def __contains__(self, code: str) -> bool:
        return code in self._phase

    def code_for(self, phrase: str, code: str | None) -> str | None:
        """The code or, if the phrase gives the other phase, the nearest above it that gives none."""
        words = set(phrase.lower().split())
        said = {phase for phase, its_words in _WORDS.items() if words & its_words}
        if code in self._phase and said and self._phase[code] not in said:
            return self._of_any_phase[code]
        return code
