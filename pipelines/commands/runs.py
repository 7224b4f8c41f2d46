"""Opens the run that a command is given."""

from typing import TYPE_CHECKING

import clintemp

if TYPE_CHECKING:
    from clintemp.run import Run


def open_run(folder: str) -> "Run":
    """Only a URL pays for importing Beam."""
    if "://" not in folder:
        return clintemp.open_run(folder)
    from apache_beam.options.pipeline_options import PipelineOptions

    from pipelines.stores import check_stores, use_stores
    from transforms import object_store, storage

    options = PipelineOptions([])
    use_stores(options)
    object_store.check_url(folder)
    check_stores(options, [folder])
    return clintemp.open_run(folder, storage.open_file)
