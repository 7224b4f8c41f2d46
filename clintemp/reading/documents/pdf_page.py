"""The text that is seen on one page of a PDF, in the order in which it was drawn."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from clintemp.reading.documents.document import UnreadableError
from clintemp.reading.documents.limits import check_limit
from clintemp.reading.documents.pdf_annotations import Annotations, Box
from clintemp.reading.reasons import Reason

_MAX_CHARACTERS = 100_000
_MAX_SHAPES = 20_000
_MAX_ENTRIES = 1000
_SCAN_AREA = 0.2
"""Pictures that cover this share of a page are a scan, unless a text layer lies over them."""
_TEXT_LAYER = 100
"""Characters: more than a stamp has."""
_MARGIN = 0.1
"""The share of a page's top and bottom in which fax headers and print dates lie."""
_OUTLINES = 300
"""The segments of drawn shapes that, on a page with no text, are taken for writing."""
_LINE_THICKNESS = 3
_GAPS = ("", "^", " ", "\t", "\n", "\n\n")
"""Narrowest first."""
_LINE_END_HYPHENS = "\x02\ufffe"


@dataclass(repr=False, slots=True)
class _Character:
    text: str
    """Empty where it is not shown: its place still tells how far apart its neighbours are."""
    box: Box
    quarter_turns: int = 0
    is_invisible: bool = False
    """As the text that OCR lays over a scan is."""
    is_white: bool = False
    is_unmapped: bool = False

    def upright(self) -> Box:
        """Its box with the page turned so that it reads from left to right."""
        box = self.box
        for _ in range(self.quarter_turns):
            box = Box(box.bottom, -box.right, box.top, -box.left)
        return box


class _Drawing:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self.pictures: list[Box] = []
        self.fills: list[Box] = []
        self.rules: list[Box] = []
        self.segments = 0
        for shape in page.get_objects(
            [raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_SHADING]
        ):
            box = _on_page(shape)
            if shape.type == raw.FPDF_PAGEOBJ_IMAGE:
                self.pictures.append(box)
            elif box.height <= _LINE_THICKNESS < box.width:
                self.rules.append(box)
            elif not _is_white(raw.FPDFPageObj_GetFillColor, shape) and _is_filled(shape):
                self.fills.append(box)
            self.segments += max(raw.FPDFPath_CountSegments(shape), 0)
            check_limit(len(self.pictures) + len(self.fills) + len(self.rules), _MAX_SHAPES)


def page_text(page: pdfium.PdfPage, annotations: Annotations) -> str:
    area, drawing = Box(*page.get_bbox()), _Drawing(page)
    characters = list(_characters(page.get_textpage()))
    letters = [each for each in characters if not each.text.isspace()]
    if _is_scanned(area, drawing, letters):
        raise UnreadableError(Reason.SCANNED_DOCUMENT)
    shown = [each for each in characters if each.text.isspace() or area.holds(*each.box.middle)]
    for character in letters:
        if not _is_shown(character, drawing, annotations):
            character.text = ""
    _blank_struck(letters, drawing.rules)
    if sum(each.is_unmapped for each in shown) > len(letters) / 4:
        # Its fonts don't say which letters they draw, so it needs OCR as a scan does.
        raise UnreadableError(Reason.SCANNED_DOCUMENT)
    check_limit(len(annotations.entries), _MAX_ENTRIES)
    for box, text in annotations.entries:
        _insert(shown, box, text)
    return _lay_out(shown)


def _characters(text: pdfium.PdfTextPage) -> Iterator[_Character]:
    check_limit(text.count_chars(), _MAX_CHARACTERS)
    for index in range(text.count_chars()):
        letter = chr(raw.FPDFText_GetUnicode(text, index))
        box = Box(*text.get_charbox(index, loose=True))
        if letter.isspace():
            yield _Character(letter, box)
            continue
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(text, index, matrix)
        yield _Character(
            letter,
            box,
            quarter_turns=round(math.degrees(math.atan2(matrix.b, matrix.a)) / 90) % 4,
            is_invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
            is_white=mode == raw.FPDF_TEXTRENDERMODE_FILL
            and _is_white(raw.FPDFText_GetFillColor, text, index),
            is_unmapped=raw.FPDFText_HasUnicodeMapError(text, index) == 1,
        )
        if letter in _LINE_END_HYPHENS and raw.FPDFText_IsHyphen(text, index):
            yield _Character("\n", box)


def _is_white(get_colour: Any, *subject: Any) -> bool:
    red, green, blue, alpha = channels = [ctypes.c_uint() for _ in range(4)]
    return bool(get_colour(*subject, *channels)) and (
        alpha.value == 0 or min(red.value, green.value, blue.value) >= 250
    )


def _is_filled(shape: pdfium.PdfObject) -> bool:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    return not raw.FPDFPath_GetDrawMode(shape, fill, stroke) or fill.value != raw.FPDF_FILLMODE_NONE


def _on_page(shape: pdfium.PdfObject) -> Box:
    bounds = shape.get_bounds()
    while (shape := shape.container) is not None:
        bounds = shape.get_matrix().on_rect(*bounds)
    return Box(*bounds)


def _is_scanned(page: Box, drawing: _Drawing, letters: list[_Character]) -> bool:
    margin = page.height * _MARGIN
    body = Box(page.left, page.bottom + margin, page.right, page.top - margin)
    in_body = [each for each in letters if body.holds(*each.box.middle)]
    pictures = drawing.pictures
    if not in_body and (drawing.segments > _OUTLINES or any(body.holds(*each.middle) for each in pictures)):
        return not any(each.is_invisible for each in letters)
    if sum(each.width * each.height for each in pictures) < _SCAN_AREA * page.width * page.height:
        return False
    overlaid = [each for each in in_body if _lies_in(each, pictures)]
    return len(overlaid) < _TEXT_LAYER and not any(each.is_invisible for each in overlaid)


def _lies_in(character: _Character, boxes: list[Box]) -> bool:
    x, y = character.box.middle
    return any(box.holds(x, y) for box in boxes)


def _is_shown(character: _Character, drawing: _Drawing, annotations: Annotations) -> bool:
    if _lies_in(character, annotations.struck):
        return False
    if character.is_invisible:
        return _lies_in(character, drawing.pictures)
    if character.is_white:
        return _lies_in(character, drawing.fills) or _lies_in(character, drawing.pictures)
    return True


def _blank_struck(letters: list[_Character], rules: list[Box]) -> None:
    """A rule strikes the letters that it runs through, if it ends where they do: a table's border doesn't."""
    by_level = defaultdict(list)
    for letter in letters:
        by_level[round(letter.box.middle[1])].append(letter)
    for rule in rules:
        level = round(rule.middle[1])
        near = (letter for each in range(level - 4, level + 5) for letter in by_level[each])
        if crossed := [letter for letter in near if _runs_through(rule, letter.box)]:
            boxes = [letter.box for letter in crossed]
            reach = max(box.right for box in boxes) - min(box.left for box in boxes)
            if rule.width - reach < 2 * max(box.height for box in boxes):
                for letter in crossed:
                    letter.text = ""


def _runs_through(rule: Box, letter: Box) -> bool:
    x, y = letter.middle
    return rule.left <= x <= rule.right and abs(rule.middle[1] - y) < letter.height / 5


def _insert(characters: list[_Character], box: Box, text: str) -> None:
    """Puts a field's entry beside the label on its line, or else under the text above it."""
    letters = [(index, each.box) for index, each in enumerate(characters) if not each.text.isspace()]
    beside = [(index, other) for index, other in letters if box.bottom <= other.middle[1] <= box.top]
    before = [(other.right, index) for index, other in beside if other.left < box.left]
    above = [(-round(other.bottom), index) for index, other in letters if other.middle[1] > box.top]
    if beside:
        index = max(before)[1] + 1 if before else beside[0][0]
        line, gap = characters[index - 1 if before else index].box, " "
        box = Box(box.left, line.bottom, box.right, line.top)
    else:
        index, gap = max(above)[1] + 1 if above else 0, "\n"
    characters[index:index] = [_Character(gap, box), _Character(text, box), _Character(gap, box)]


def _lay_out(characters: list[_Character]) -> str:
    parts: list[str] = []
    gap, spacing, previous = "", "", None
    for character in characters:
        if character.text.isspace():
            spacing += character.text
            continue
        if previous is not None:
            gap = max(gap, _gap(previous, character, spacing), key=_GAPS.index)
        if character.text:
            parts += [gap if parts else "", "-" if character.text in _LINE_END_HYPHENS else character.text]
            gap = ""
        spacing, previous = "", character
    # A character beyond 16 bits comes as two halves.
    text = "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "").replace("\xad", "-")


def _gap(previous: _Character, character: _Character, spacing: str) -> str:
    before, after = previous.upright(), character.upright()
    if previous.quarter_turns != character.quarter_turns:
        return "\n"
    size, drop = max(before.height, after.height), before.middle[1] - after.middle[1]
    distance = after.left - before.right
    if abs(drop) > size * 0.6 and ("\n" in spacing or abs(distance) > size):
        return "\n\n" if drop > 1.9 * size else "\n"
    if "\t" in spacing or (
        abs(distance) > size * 0.9 and abs(drop) <= size * 0.6 and after.left != before.left
    ):
        return "\t"
    is_raised = -drop > size / 10 and after.height < before.height * 0.9
    if is_raised and previous.text.isdigit() and character.text.isdigit() and " " not in spacing:
        return "^"
    return "\n" if "\n" in spacing and not is_raised and abs(distance) > size / 4 else " " * bool(spacing)
