"""The learning curve as an SVG picture."""

from collections.abc import Mapping
from math import floor, log

_LINES = {
    "EVENT": "#0072b2",
    "TIMEX3": "#d55e00",
    "Negation": "#009e73",
    "DocTimeRel": "#cc79a7",
    "Bins R": "#e69f00",
    "CONTAINS": "#555555",
}
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 520, 20, 320
_LINE_HEIGHT = 14


def draw_curve(points: Mapping[int, Mapping[str, float]]) -> str:
    """`points` holds the figures by the number of training words, which is drawn on a log scale."""
    sizes = sorted(points)
    lowest = floor(10 * min(row[name] for row in points.values() for name in _LINES if name in row))

    def x(words: int) -> int:
        return round(_LEFT + (_RIGHT - _LEFT) * log(words / sizes[0]) / (log(sizes[-1] / sizes[0]) or 1))

    def y(figure: float) -> int:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (10 * figure - lowest) / max(10 - lowest, 1))

    def text(at_x: float, at_y: float, words: str, anchor: str = "middle", colour: str = "#222") -> str:
        return f'<text x="{at_x}" y="{at_y + 4}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    parts = [
        '<title>Accuracy on the dev notes by training words</title><rect width="620" height="370" fill="#fff"/>'
    ]
    for tenth in range(lowest, 11):
        parts.append(f'<path d="M{_LEFT} {y(tenth / 10)}H{_RIGHT}" stroke="#ddd"/>')
        parts.append(text(_LEFT - 10, y(tenth / 10), f"{tenth / 10:.1f}", "end"))
    parts += [text(x(words), _BOTTOM + 16, f"{words:,}") for words in sizes]
    parts.append(text((_LEFT + _RIGHT) / 2, _BOTTOM + 36, "Training words"))
    last, label_y = points[sizes[-1]], 0
    for name in sorted(_LINES.keys() & last.keys(), key=lambda name: (-last[name], name)):
        colour, line = _LINES[name], [(x(n), y(points[n][name])) for n in sizes if name in points[n]]
        corners = " ".join(f"{at_x},{at_y}" for at_x, at_y in line)
        parts.append(f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{at_x}" cy="{at_y}" r="3" fill="{colour}"/>' for at_x, at_y in line]
        label_y = max(line[-1][1], label_y + _LINE_HEIGHT)
        parts.append(text(_RIGHT + 10, label_y, name, "start", colour))
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 370" font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *parts, "</svg>\n"])
