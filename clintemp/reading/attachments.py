"""The text of a FHIR attachment: plain, HTML or RTF."""

import base64
from collections.abc import Callable, Sequence
from email.message import Message
from functools import lru_cache
from typing import Any

from clintemp.reading.columns import Row
from clintemp.reading.markup import html_text, rtf_text
from clintemp.reading.reasons import Reason

_READERS: dict[str, Callable[[str], str]] = {
    "text/plain": str,
    "text/html": html_text,
    "application/xhtml+xml": html_text,
    "text/rtf": rtf_text,
    "application/rtf": rtf_text,
}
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
        # The HTML parser reports a broken declaration with an assertion.
        except (ValueError, TypeError, LookupError, OverflowError, AssertionError):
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
    kind = message.get_content_type()
    return kind, message.get_content_charset("cp1252" if kind.endswith("/rtf") else "utf-8")


def _decode(data: Any, charset: str) -> str:
    return base64.b64decode("".join(str(data).split()), validate=True).decode(charset).removeprefix("\ufeff")
