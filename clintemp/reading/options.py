"""What a user says about the input's form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from clintemp.core.errors import InputError
from clintemp.reading.columns import USUAL_NAMES


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column that holds each field, where its name is not a usual one. "" says that there is none."""
    encoding: str = "utf-8"
    day_first: bool = False
    month_first: bool = False
    """Needed only for a file in which every date could be read either way."""

    def __post_init__(self) -> None:
        for name in self.columns:
            if name not in USUAL_NAMES:
                raise InputError(f"--column {name}=…: the field must be one of {', '.join(USUAL_NAMES)}.")
        if self.day_first and self.month_first:
            raise InputError("Give --day-first or --month-first, not both.")

    @classmethod
    def from_arguments(
        cls,
        columns: Iterable[str] = (),
        encoding: str | None = None,
        day_first: bool = False,
        month_first: bool = False,
    ) -> Self:
        """`columns` holds the FIELD=NAME of each --column."""
        names = {}
        for argument in columns:
            name, equals, column = argument.partition("=")
            if not equals:
                raise InputError(f"--column {argument}: write FIELD=NAME, such as --column text=NOTE_BODY.")
            names[name.strip().lower()] = column.strip()
        return cls(names, encoding or "utf-8", day_first, month_first)
