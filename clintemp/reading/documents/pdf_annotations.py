"""What is laid over a PDF's page: filled-in fields, typed text and strokes through words."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pypdf import PageObject
from pypdf.generic import StreamObject

_HIDDEN = 2 | 32
"""The flags Hidden and NoView."""
_PUSH_BUTTON = 1 << 16


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top


@dataclass(repr=False)
class Annotations:
    entries: list[tuple[Box, str]] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)


def read_annotations(page: PageObject) -> Annotations:
    found = Annotations()
    for annotation in (each.get_object() for each in page.annotations or ()):
        if not isinstance(annotation, dict) or (_setting(annotation, "/F") or 0) & _HIDDEN:
            continue
        kind = annotation.get("/Subtype")
        if kind in ("/StrikeOut", "/Redact"):
            corners = _setting(annotation, "/QuadPoints") or annotation["/Rect"]
            found.struck += [_around(corners[start : start + 8]) for start in range(0, len(corners), 8)]
        elif kind in ("/FreeText", "/Widget") and (text := _entry(annotation)):
            found.entries.append((_around(annotation["/Rect"]), "\n".join(text.splitlines())))
    return found


def _entry(annotation: Any) -> str:
    if annotation["/Subtype"] == "/FreeText":
        return str(_setting(annotation, "/Contents") or "")
    kind, value = _setting(annotation, "/FT"), _setting(annotation, "/V")
    if kind == "/Btn" and not (_setting(annotation, "/Ff") or 0) & _PUSH_BUTTON:
        return "☐" if (_setting(annotation, "/AS") or value) in (None, "/Off") else "☑"
    if kind not in ("/Tx", "/Ch") or not value:
        return ""
    if isinstance(value, StreamObject):
        content = value.get_data()
        return content.decode("utf-16" if content.startswith(b"\xfe\xff") else "latin-1")
    choices = (each.get_object() for each in _setting(annotation, "/Opt") or ())
    shown = {each[0]: each[1] for each in choices if isinstance(each, list)}
    return ", ".join(str(shown.get(each, each)) for each in (value if isinstance(value, list) else [value]))


def _setting(annotation: Any, key: str) -> Any:
    value = annotation.get_inherited(key)
    return None if value is None else value.get_object()


def _around(points: list[Any]) -> Box:
    xs, ys = [float(x) for x in points[::2]], [float(y) for y in points[1::2]]
    return Box(min(xs), min(ys), max(xs), max(ys))
