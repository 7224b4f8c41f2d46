"""What a user says about the input's form."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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
    layout: str | None = None
    """What the end of a text file's path says, such as {patient_id}_{note_id}."""

    def __post_init__(self) -> None:
        for name in self.columns:
            if name not in USUAL_NAMES:
                raise InputError(f"--column {name}=…: the field must be one of {', '.join(USUAL_NAMES)}.")
        if self.layout and (self.layout.count("{patient_id}") != 1 or self.layout.count("{note_id}") > 1):
            raise InputError(
                "--layout needs {patient_id} once, as in '{patient_id}_{note_id}', with no .txt."
            )
        if self.day_first and self.month_first:
            raise InputError("Give --day-first or --month-first, not both.")
