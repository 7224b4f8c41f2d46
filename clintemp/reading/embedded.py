"""HTML and RTF where plain text is expected, as a record system's editor stores it."""

import re

from clintemp.reading.cleaning import text_fault
from clintemp.reading.columns import Row
from clintemp.reading.documents.document import UnreadableError
from clintemp.reading.markup import html_text, rtf_text
from clintemp.reading.reasons import is_usable, leave_out

_TAG = (
    r"(?:html|head|title|style|script|body|div|span|font|p|br|"
    r"b|i|u|em|strong|h[1-6]|[uo]l|li|table|tbody|t[rdh]|pre|su[bp]|a)"
)
_HTML = re.compile(rf"</{_TAG}>|<(?:p|br) ?/?>|&(?:nbsp|amp|lt|gt|quot|#\d+|#x[0-9a-f]+);", re.I)
_PAGE = re.compile(r"(?=<).*?<(?:/?p|br|/div|/li|/tr|/pre)\b", re.I | re.DOTALL)
_NO_TAG = re.compile(rf"<(?!/?{_TAG}(?: ?/?>| [\w-]+=))", re.I)


def strip_markup(record: Row) -> Row:
    text = record["text"].lstrip() if is_usable(record) else ""
    try:
        if text.startswith("{\\rtf"):
            record["text"] = rtf_text(text)
        elif _HTML.search(text):
            # Plain text with a few tags keeps its own lines, and its signs for "less than".
            page = text if _PAGE.match(text) else _NO_TAG.sub("&lt;", text).replace("\n", "<br>")
            record["text"] = html_text(page).replace("\xa0", " ")
        else:
            return record
        fault = text_fault(record["text"])
    except UnreadableError as error:
        fault = error.reason
    if fault:
        leave_out([record], fault)
    return record
