"""The text of a FHIR attachment: plain, HTML or RTF."""

import base64
from collections.abc import Callable, Sequence
from email.message import Message
from functools import lru_cache
from typing import Any

from clintemp.reading.columns import Row
from clintemp.reading.reasons import Reason

_READERS: dict[str, Callable[[str], str]] = {"text/plain": str}
"""Best first."""


def read_attachments(attachments: Sequence[Any]) -> Row:
    """The `text` in the best form that can be read, or else a `reason`. Nothing is ever fetched."""
    described = [each for each in attachments if isinstance(each, dict)]
    inline = [
        (*_content_type(str(each.get("contentType"))), each["data"]) for each in described if each.get("data")
    ]
    fault = None
    for form, read in _READERS.items():
        try:
            texts = [read(_decode(data, charset)) for kind, charset, data in inline if kind == form]
        except UnicodeError:
            fault = fault or Reason.BAD_ENCODING
        except (ValueError, TypeError, LookupError):
            fault = fault or Reason.BAD_ATTACHMENT
        else:
            if any(map(str.strip, texts)):
                # Several attachments of one form are the note's pages.
                return {"text": "\n\n".join(dict.fromkeys(texts))}
            if texts:
                fault = fault or Reason.MISSING_TEXT
    if fault or inline:
        return {"reason": fault or Reason.UNSUPPORTED_ATTACHMENT}
    has_url = any(each.get("url") for each in described)
    return {"reason": Reason.ATTACHMENT_URL_ONLY if has_url else Reason.NO_ATTACHMENT}


@lru_cache(maxsize=64)
def _content_type(header: str) -> tuple[str, str]:
    message = Message()
    message["Content-Type"] = header
    return message.get_content_type(), message.get_content_charset("utf-8")


def _decode(data: Any, charset: str) -> str:
    return base64.b64decode("".join(str(data).split()), validate=True).decode(charset).removeprefix("\ufeff")
