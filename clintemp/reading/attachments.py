"""The text of a FHIR resource's attachments."""

from collections.abc import Sequence
from typing import Any

from clintemp.reading.columns import Row
from clintemp.reading.documents import Format, format_of, read_documents
from clintemp.reading.documents.document import UnreadableError, decode_base64
from clintemp.reading.documents.formats import joined_text
from clintemp.reading.reasons import Reason


def read_attachments(attachments: Sequence[Any]) -> Row:
    """The `text` in the best format that can be read, or else a `reason`. Nothing is ever fetched."""
    described = [each for each in attachments if isinstance(each, dict)]
    inline = [(_media_type(each), str(each["data"])) for each in described if each.get("data")]
    fault = None
    for wanted in Format:
        # Several attachments of one format are the note's pages.
        if pages := [(kind, data) for kind, data in inline if format_of(kind) is wanted]:
            try:
                documents = [
                    each for kind, data in pages for each in read_documents(decode_base64(data), kind)
                ]
                return {"text": joined_text(documents)}
            except UnreadableError as error:
                if error.reason == Reason.WITHDRAWN:
                    return {"reason": error.reason}
                fault = error.reason if fault in (None, Reason.MISSING_TEXT) else fault
    if fault or inline:
        return {"reason": fault or Reason.UNSUPPORTED_ATTACHMENT}
    has_url = any(each.get("url") for each in described)
    return {"reason": Reason.ATTACHMENT_URL_ONLY if has_url else Reason.NO_ATTACHMENT}


def _media_type(attachment: dict[str, Any]) -> str:
    return str(attachment.get("contentType") or "text/plain")
