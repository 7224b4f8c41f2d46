"""HTML and RTF as plain text, with the line breaks that headings and lists depend on."""

import re
from html import unescape
from html.parser import HTMLParser

from striprtf.striprtf import rtf_to_text

_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "ul", "ol", "dl", "pre", "blockquote", "hr"}
_LINES = {"div", "li", "tr", "dt", "dd", "caption", "section", "article", "header", "footer", "address"}
_UNSEEN = {"script", "style", "title", "template"}
_SPACES = re.compile(r"[ \t\r\n\f]+")


def html_text(html: str) -> str:
    page = _Page()
    # Not close(), which takes quadratic time over unfinished tags. What is left of those stays as text.
    page.feed(html + "\n")
    if not page.unseen:
        page.handle_data(unescape(page.rawdata))
    return "".join(page.parts).strip()


def rtf_text(rtf: str) -> str:
    if not rtf.lstrip().startswith("{\\rtf"):
        raise ValueError("not RTF")
    # The space means nothing in RTF, but it spares us striprtf's quadratic search for links' addresses.
    text = rtf_to_text(rtf.replace("{\\field{", "{\\field {"))
    # RTF spells a character beyond 16 bits as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.unseen = self._preformatted = False
        self._breaks, self._gap = 0, ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._breaks += tag == "br"
        self._pass(tag, opens=True)

    def handle_endtag(self, tag: str) -> None:
        self._pass(tag, opens=False)

    def handle_data(self, data: str) -> None:
        if self.unseen:
            return
        text = data if self._preformatted else _SPACES.sub(" ", data)
        words = text if self._preformatted else text.strip(" ")
        if text.startswith(" ") and not self._preformatted:
            self._gap = self._gap or " "
        if words:
            self.parts += ["\n" * self._breaks or self._gap, words]
            self._breaks, self._gap = 0, "" if text.endswith(words) else " "

    def _pass(self, tag: str, opens: bool) -> None:
        self._breaks = max(self._breaks, 2 if tag in _PARAGRAPHS else int(tag in _LINES))
        if tag in ("td", "th"):
            self._gap = "\t"
        elif tag in _UNSEEN:
            self.unseen = opens
        elif tag == "pre":
            self._preformatted = opens
