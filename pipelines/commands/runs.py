"""Opens the run that a command is given."""

from typing import TYPE_CHECKING

import clintemp

if TYPE_CHECKING:
    from clintemp.run import Run


def open_run(folder: str) -> "Run":
    """Only a URL pays for importing Beam."""
    if "://" not in folder:
        return clintemp.open_run(folder)
    from transforms import storage

    return clintemp.open_run(folder, storage.open_file)
