"""The styles that decide whether an element's text is seen, and how it is spaced."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import cssselect2
import tinycss2
from lxml import etree
from tinycss2.ast import Declaration, Node, QualifiedRule

from clintemp.reading.documents.limits import MAX_MARKUP, check_limit

_PROPERTIES = {
    *("display", "visibility", "opacity", "font-size", "mso-hide"),
    *("text-decoration", "text-decoration-line", "white-space"),
}
_MAX_CHARACTERS = 2**20
_ZERO = re.compile(r"0+(?:\.0+)?(?:[a-z]+|%)?")
_INLINE = (1000, 0, 0)
"""The specificity of a style attribute: above any selector's."""


@dataclass(frozen=True)
class Style:
    display: str
    is_hidden: bool
    keeps_spaces: bool


class Styles:
    def __init__(self, root: etree._Element) -> None:
        attributes = {element.get("style") for element in root.iterfind(".//*[@style]")} | {
            root.get("style"),
            None,
        }
        sheets = [sheet.text for sheet in root.iter("style")]
        check_limit(sum(len(css or "") for css in (*attributes, *sheets)), _MAX_CHARACTERS)
        self._inline = {css: [(_INLINE, each) for each in _declarations(css)] for css in attributes}
        matcher, selectors = cssselect2.Matcher(), 0
        for sheet in root.iter("style"):
            if not _is_for_screens(sheet.get("media", "")):
                continue
            for rule in _rules(tinycss2.parse_stylesheet(sheet.text or "")):
                if declarations := _declarations(rule.content):
                    for selector in _selectors(rule):
                        matcher.add_selector(selector, declarations)
                        selectors += 1
        self._matches: dict[etree._Element, list] = defaultdict(list)
        if selectors:
            check_limit(selectors * sum(1 for _ in root.iter()), 20 * MAX_MARKUP)
            for element in cssselect2.ElementWrapper.from_html_root(root).iter_subtree():
                for specificity, _, pseudo_element, declarations in matcher.match(element):
                    if pseudo_element is None:
                        self._matches[element.etree_element] += [(specificity, d) for d in declarations]

    def of(self, element: etree._Element) -> Style:
        inline = self._inline[element.get("style")]
        cascade = sorted(self._matches.get(element, []) + inline, key=lambda m: (m[1].important, m[0]))
        values = defaultdict(str)
        for _, declaration in cascade:
            name = declaration.lower_name.removesuffix("-line")
            values[name] = tinycss2.serialize(declaration.value).strip().lower()
        is_hidden = (
            values["display"] == "none"
            or values["visibility"] in ("hidden", "collapse")
            or values["mso-hide"] == "all"
            or "line-through" in values["text-decoration"]
            or bool(_ZERO.fullmatch(values["opacity"]))
            # A parent of size 0 is a way to close gaps between children that have their own size.
            or (bool(_ZERO.fullmatch(values["font-size"])) and len(element) == 0)
        )
        return Style(values["display"], is_hidden, values["white-space"].startswith(("pre", "break-spaces")))


def _rules(nodes: list[Node]) -> Iterator[QualifiedRule]:
    for node in nodes:
        if node.type == "qualified-rule":
            yield node
        elif node.type == "at-rule" and node.lower_at_keyword == "media":
            media = tinycss2.serialize(node.prelude)
            yield from _rules(tinycss2.parse_rule_list(node.content or [])) if _is_for_screens(media) else ()


def _is_for_screens(media: str) -> bool:
    return any(each.strip() in ("", "all", "screen", "only screen") for each in media.lower().split(","))


def _selectors(rule: QualifiedRule) -> list:
    try:
        return cssselect2.compile_selector_list(rule.prelude)
    except cssselect2.SelectorError:
        # A browser ignores such a rule too.
        return []


def _declarations(block: str | list[Node] | None) -> list[Declaration]:
    nodes = tinycss2.parse_blocks_contents(block) if block else []
    return [node for node in nodes if node.type == "declaration" and node.lower_name in _PROPERTIES]
