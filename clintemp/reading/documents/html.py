"""The text that a browser shows of an HTML page."""

import re
from contextlib import AbstractContextManager, nullcontext
from html import escape

from lxml import etree

from clintemp.reading.documents.css import Styles
from clintemp.reading.documents.document import UnreadableError
from clintemp.reading.documents.layout import LINE, PARAGRAPH, Layout
from clintemp.reading.documents.limits import MAX_MARKUP, check_limit, count_markup
from clintemp.reading.reasons import Reason

_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "dl", "pre", "blockquote", "hr"}
_LINES = {
    *(
        "div",
        "dt",
        "dd",
        "caption",
        "section",
        "article",
        "header",
        "footer",
        "address",
        "main",
        "aside",
        "nav",
    ),
    *("center", "figure", "figcaption", "form", "fieldset", "legend", "details", "summary", "textarea"),
}
_APART = {"label", "button", "option", "input", "img", "text"}
_UNSEEN = {"script", "style", "title", "template", "iframe", "datalist", "del", "s", "strike"}
_UNFINISHED_TAG = re.compile(r"""<(?=[A-Za-z][^<>"=]*(?:<|\Z))""")
"""As in "troponin <normal", after which a parser drops the words up to the next tag's end."""
_END_OF_PAGE = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_DECLARED_CHARSET = re.compile(rb"""<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w-]+)""", re.I)
_CROWDED_TAG = re.compile(r"""<[A-Za-z](?:(?:[^<>\s"]|"[^"<]*+")*+\s++){2000}""")
"""The parser takes quadratic time over the attributes of one tag."""
_MAX_DEPTH = 600


def declared_charset(page: bytes) -> str | None:
    match = _DECLARED_CHARSET.search(page[:4096])
    if match is None:
        return None
    name = match[1].decode().lower()
    # The HTML standard's own readings of these labels.
    return {"iso-8859-1": "cp1252", "us-ascii": "cp1252", "utf-16": "utf-8"}.get(name, name)


def html_text(html: str) -> str:
    check_limit(count_markup(html.encode()), MAX_MARKUP)
    html = _CDATA.sub(lambda match: escape(match[1], quote=False), html)
    html = _UNFINISHED_TAG.sub("&lt;", _END_OF_PAGE.sub("<div></div>", html))
    if _CROWDED_TAG.search(html):
        raise UnreadableError(Reason.TOO_LARGE)
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True, remove_comments=True)
    root = etree.fromstring(html.encode(), parser) if html.strip() else None
    if parser.error_log.filter_from_fatals():
        raise UnreadableError(Reason.DAMAGED_DOCUMENT)
    if root is None:
        return ""
    layout = Layout()
    _write(root, Styles(root), layout, keeps_spaces=False, depth=0)
    return layout.text()


def _write(element: etree._Element, styles: Styles, layout: Layout, keeps_spaces: bool, depth: int) -> None:
    check_limit(depth, _MAX_DEPTH)
    tag, style = element.tag, styles.of(element)
    if not isinstance(tag, str) or tag in _UNSEEN or "hidden" in element.attrib or style.is_hidden:
        return
    if tag == "option" and "selected" not in element.attrib:
        return
    keeps_spaces |= tag in ("pre", "textarea") or style.keeps_spaces
    write = layout.write if keeps_spaces else layout.flow
    with _box(element, style.display, layout):
        if tag == "br":
            layout.line_break()
        elif tag == "input":
            layout.flow(_entry(element))
        write(element.text or "")
        for child in element:
            _write(child, styles, layout, keeps_spaces, depth + 1)
            write(child.tail or "")


def _box(element: etree._Element, display: str, layout: Layout) -> AbstractContextManager[None]:
    tag = element.tag
    if tag == "tr" or display == "table-row":
        return layout.row()
    if tag in ("td", "th") or display == "table-cell":
        return layout.cell()
    if tag == "li":
        return layout.item()
    if tag in ("ul", "ol"):
        start = element.get("start", "1")
        return layout.items(None if tag == "ul" else int(start) if start.isdecimal() else 1)
    if tag in _PARAGRAPHS:
        return layout.block(PARAGRAPH)
    if tag in _LINES or display in ("block", "list-item", "flex", "grid"):
        return layout.block(LINE)
    if tag in _APART or display == "inline-block":
        return layout.apart()
    return layout.superscript() if tag == "sup" else nullcontext()


def _entry(field: etree._Element) -> str:
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "☑" if "checked" in field.attrib else "☐"
    return field.get("value", "") if kind in ("text", "number", "date") else ""
