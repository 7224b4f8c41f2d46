"""An annotated note as HTML, for a notebook. It has no script, and each label is a word as well as a colour."""

from html import escape

from clintemp.annotate.annotated import AnnotatedNote
from clintemp.core.wording import describe_bounds, describe_status

_COLOURS = {"problem": "#fbdcd7", "test": "#d9e8fa", "treatment": "#d8f0df", "other": "#ebe0f5"}
_TIME_COLOUR = "#fdf0b8"


def render_note(note: AnnotatedNote) -> str:
    spans = []
    for event in note.events:
        style = f"background:{_COLOURS[event.kind]}" + ";text-decoration:line-through" * (
            event.polarity == "NEG"
        )
        label = event.kind if event.affirmed else describe_status(vars(event))
        began = f", began {describe_bounds(event.start_earliest, event.start_latest)}" * event.affirmed
        spans.append((event.phrase_start_char, event.phrase_end_char, style, label, event.concept + began))
    for time in note.times:
        label = describe_bounds(time.earliest, time.latest) if time.earliest else time.value or "time"
        spans.append((time.start_char, time.end_char, f"background:{_TIME_COLOUR}", label, time.time_class))

    parts, done = [], 0
    for start, end, style, label, title in sorted(spans):
        # Of two spans that overlap, the second takes only the text that is left.
        start, end = max(start, done), max(end, done)
        parts += [
            escape(note.text[done:start]),
            f'<mark title="{escape(title)}" style="color:inherit;{style}">{escape(note.text[start:end])}</mark>',
            f'<sub style="color:#555;white-space:nowrap"> {escape(label)}</sub>',
        ]
        done = end
    # The classes stop Jupyter from reading the text between two dollar signs as TeX.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" '
        'style="white-space:pre-wrap;line-height:1.8;padding:8px;background:#fff;color:#111">'
        f"{''.join(parts)}{escape(note.text[done:])}</div>"
    )
