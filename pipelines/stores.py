"""Sets up Beam's object stores, and refuses at once a URL that they would wait on or misread."""

import logging
import os
from collections.abc import Iterable

from apache_beam.io.aws import s3io
from apache_beam.io.aws.clients.s3 import messages
from apache_beam.io.azure import blobstorageio
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import AzureOptions, PipelineOptions

from clintemp import InputError
from transforms import object_store

_QUOTES_A_PATH = ("HTTP error while", "Error in _start_upload", "Retry with exponential backoff")
_LOGGERS = ("", "apache_beam.io.azure.blobstorageio", "apache_beam.utils.retry")


def use_stores(options: PipelineOptions) -> None:
    """In each process that opens a URL."""
    FileSystems.set_options(options)
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_names_no_file)


def _names_no_file(record: logging.LogRecord) -> bool:
    """A text file's path is its patient's id."""
    return not str(record.msg).startswith(_QUOTES_A_PATH)


def check_stores(options: PipelineOptions, paths: Iterable[str | None]) -> None:
    urls = [path for path in paths if path and path.startswith(("s3://", "azfs://"))]
    for url in {url.split("/")[2]: url for url in urls}.values():
        object_store.check_url(url)
        (_check_s3 if url.startswith("s3") else _check_azure)(url.split("/")[2], options)


def _check_s3(bucket: str, options: PipelineOptions) -> None:
    """With no credentials or no connection, Beam would try again for ten minutes."""
    try:
        s3io.S3IO(options=options).client.get_object_metadata(messages.GetRequest(bucket, "run.json"))
    except Exception as error:
        # Any answer will do.
        if getattr(error, "code", None) is None:
            raise InputError(
                f"Can't reach s3://{bucket} ({type(error.__context__ or error).__name__}): check the AWS "
                "credentials, profile, region and endpoint."
            ) from None


def _check_azure(account: str, options: PipelineOptions) -> None:
    """Beam has one account for all URLs, whichever they name."""
    azure = options.view_as(AzureOptions)
    if not (azure.azure_connection_string or os.environ.get("AZURE_STORAGE_CONNECTION_STRING")):
        azure.blob_service_endpoint = (
            azure.blob_service_endpoint or f"https://{account}.blob.core.windows.net"
        )
    try:
        known = blobstorageio.BlobStorageIO(pipeline_options=options).client.account_name
    except ValueError:
        raise InputError("The Azure connection string or endpoint can't be read: copy it again.") from None
    if known not in (None, account):
        raise InputError(
            f"azfs://{account} is not the connection's account, {known}: a run can use only one."
        )
