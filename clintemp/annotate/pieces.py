"""A very long note is annotated a piece at a time, which bounds memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.note import Note, text_hash
from clintemp.core.tables import Annotations, with_columns

LONGEST_PIECE = 300_000
"""In characters: some 50,000 words, which few real notes reach."""
_BREAKS = ("\n\n", "\r\n\r\n", "\n", ". ", " ")
"""Best first."""
_STATED_STAYS = ("input", "encounters", "header")


def annotate_in_pieces(note: Note, annotate: Callable[[Sequence[Note]], Annotations]) -> Annotations:
    texts = _pieces(note.text)
    parts = [annotate([replace(note, text=next(texts))])]
    # Only the first piece has the note's header.
    (row,) = parts[0].notes.to_pylist()
    dates = ["note_date"] + ["admission_date", "discharge_date"] * (row["admission_source"] in _STATED_STAYS)
    parts += [annotate([replace(note, text=text, **{name: row[name] for name in dates})]) for text in texts]
    whole = Annotations.joined(parts)
    count = pc.sum(whole.notes["event_count"]).as_py()
    columns = {"text_hash": pa.array([text_hash(note.text)]), "event_count": pa.array([count], pa.int32())}
    return replace(whole, notes=with_columns(parts[0].notes, columns))


def _pieces(text: str) -> Iterator[str]:
    """Each has spaces in place of the text before it, so that its offsets and ids are the note's."""
    start = 0
    while start < len(text):
        stop = start + LONGEST_PIECE
        if stop < len(text):
            found = ((text.rfind(mark, start + LONGEST_PIECE // 2, stop), mark) for mark in _BREAKS)
            stop = next((at + len(mark) for at, mark in found if at >= 0), stop)
        yield " " * start + text[start:stop]
        start = stop
