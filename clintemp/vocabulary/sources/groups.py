"""The curated concepts that ranges of a classification's codes fall under."""

from clintemp.vocabulary.lists import read_terms_file


class Groups:
    """The rows of `code_groups.csv` for one system. A range takes in every code that starts with its last."""

    def __init__(self, system: str) -> None:
        self._ranges = [
            (codes.split("-")[0], codes.split("-")[-1], row["concept"])
            for row in read_terms_file("code_groups")
            if row["system"] == system
            for codes in row["codes"].split("|")
        ]

    def of(self, code: str) -> list[str]:
        return [name for first, last, name in self._ranges if first <= code and code[: len(last)] <= last]
