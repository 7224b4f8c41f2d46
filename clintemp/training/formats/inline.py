"""Our inline form: a `### id key=value…` line, then the text with [event|…] and {time|…} marks."""

import re
from collections.abc import Iterator

from clintemp.core.errors import InputError
from clintemp.labelled.notes import LabelledNote
from clintemp.training.formats.marks import Mark, labelled_note

_HEADER = re.compile(r"^### +(\S+)(.*)\n?", re.MULTILINE)
_BODY = r"((?:\\.|[^\\\[\]{}|])+)\|([^\[\]{}]*)"
_PIECE = re.compile(rf"\\(.)|\[{_BODY}\]|\{{{_BODY}\}}|([\[\]{{}}])", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def strip_marks(marked: str) -> tuple[str, list[Mark]]:
    """The plain text, and its marks."""
    parts, marks = [], []
    length = position = 0
    for piece in _PIECE.finditer(marked):
        length += piece.start() - position
        if piece[6]:
            raise InputError(f"a bracket at character {length} opens no mark: close it, or escape it with \\")
        words = piece[1] or _ESCAPE.sub(r"\1", piece[2] or piece[4])
        if not piece[1]:
            marks.append(Mark(length, length + len(words), piece[3] or piece[5] or ""))
        parts += [marked[position : piece.start()], words]
        length, position = length + len(words), piece.end()
    return "".join(parts) + marked[position:], marks


def has_header(content: str) -> bool:
    return bool(_HEADER.search(content))


def header_fields(words: str) -> dict[str, str]:
    return {key: value for key, _, value in (word.partition("=") for word in words.split())}


def split_notes(content: str) -> Iterator[tuple[str, dict[str, str], str, int]]:
    """Each note's id, header and marked text, and where its header starts."""
    headers = list(_HEADER.finditer(content))
    stops = [*(header.start() for header in headers[1:]), len(content)]
    for header, stop in zip(headers, stops, strict=False):
        yield header[1], header_fields(header[2]), content[header.end() : stop].rstrip("\r\n"), header.start()


def read_inline(content: str, source: str) -> Iterator[LabelledNote]:
    first = _HEADER.search(content)
    if not first or content[: first.start()].strip():
        raise InputError(f"{source} must start with a line such as `### note-1 note=2024-03-12`.")
    for note_id, fields, marked, start in split_notes(content):
        try:
            yield labelled_note(note_id, fields, *strip_marks(marked))
        except InputError as error:
            line = content.count("\n", 0, start) + 1
            raise InputError(f"{source}, the note at line {line}: {error}") from None
