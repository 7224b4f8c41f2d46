"""Fonts that draw a letter as a symbol. In Symbol, "mg" is micrograms."""

_FONTS = {
    "symbol": dict(zip("abgdkmD\xa3\xb3\xad\xaf\xac\xae\xb4\xb7\xb9\xbb", "αβγδκµΔ≤≥↑↓←→×•≠≈", strict=True)),
    "wingdings": dict(zip("\xfe\xfd\xfc\xfbx\xa8oq\xa7\xd8\xdf\xe0\xe1\xe2", "☑☒✓✗☒☐☐☐••←→↑↓", strict=True)),
}
_PRIVATE_USE = range(0xF020, 0xF100)
"""Word also stores a symbol font's characters here."""


def is_symbol_font(font: str) -> bool:
    return font.lower() in _FONTS


def as_drawn(text: str, font: str) -> str:
    if not is_symbol_font(font):
        return text
    letters = (chr(ord(each) & 0xFF) if ord(each) in _PRIVATE_USE else each for each in text)
    return "".join(_FONTS[font.lower()].get(each, each) for each in letters)
