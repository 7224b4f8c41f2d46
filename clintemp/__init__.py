"""Clinical notes in, events, times and patient timelines out."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from clintemp.errors import InputError
from clintemp.note import Note

if TYPE_CHECKING:
    from clintemp.annotator import Annotator
    from clintemp.output.layout import Opener
    from clintemp.query.run import Run

__version__ = "0.1.0"
__all__ = ["InputError", "Note", "load", "open_run"]


def load(
    model: str | PathLike[str] | None = None,
    *,
    vocabulary: str | PathLike[str] | None = None,
    headings: str | PathLike[str] | None = None,
    day_first: bool = False,
) -> Annotator:
    """Load the shipped model, or the one in the folder `model`.

    `vocabulary` adds a site's terms, `headings` a CSV file of its section headings, and `day_first`
    reads 03/02/2024 as 3 February.
    """
    # Imported here so that `import clintemp` does not pay for spaCy and Arrow.
    from clintemp.annotator import Annotator
    from clintemp.concepts.vocabulary import Vocabulary
    from clintemp.models.model import Model
    from clintemp.text.sections import Headings

    return Annotator(Model.load(model), Vocabulary.load(vocabulary), Headings.load(headings), day_first)


def open_run(folder: str | PathLike[str], opener: Opener | None = None) -> Run:
    """Open the output of `clintemp run`, to get a patient's timeline or to query all patients.

    A URL needs an `opener` of its files, such as `transforms.storage.open_file`.
    """
    from clintemp.query.run import Run
    from clintemp.query.store import Store

    return Run(Store.open(folder, opener))
