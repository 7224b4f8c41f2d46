"""Clinical notes in, events, times and patient timelines out."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from clintemp.core.errors import InputError
from clintemp.core.note import Note
from clintemp.core.version import __version__

if TYPE_CHECKING:
    from clintemp.annotate.annotator import Annotator
    from clintemp.run import Run
    from clintemp.store.layout import Opener

__all__ = ["InputError", "Note", "__version__", "load", "open_run"]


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
    from clintemp.annotate.annotator import Annotator
    from clintemp.models.model import Model, shipped_model
    from clintemp.text.sections import Headings
    from clintemp.vocabulary.vocabulary import Vocabulary

    return Annotator(
        Model.load(model) if model else shipped_model(),
        Vocabulary.load(vocabulary),
        Headings.load(headings),
        day_first,
    )


def open_run(folder: str | PathLike[str], opener: Opener | None = None) -> Run:
    """Open the output of `clintemp run`, to get a patient's timeline or to query all patients.

    A URL needs an `opener` of its files, such as `transforms.storage.open_file`.
    """
    from clintemp.run import Run
    from clintemp.store.reader import Store

    return Run(Store.open(folder, opener))
