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


def read_inline(content: str, source: str) -> Iterator[LabelledNote]:
    headers = list(_HEADER.finditer(content))
    if not headers or content[: headers[0].start()].strip():
        raise InputError(f"{source} must start with a line such as `### note-1 note=2024-03-12`.")
    for header, stop in zip(headers, [*(h.start() for h in headers[1:]), len(content)], strict=True):
        fields = {key: value for key, _, value in (word.partition("=") for word in header[2].split())}
        try:
            yield labelled_note(header[1], fields, *strip_marks(content[header.end() : stop].rstrip("\r\n")))
        except InputError as error:
            line = content.count("\n", 0, header.start()) + 1
            raise InputError(f"{source}, the note at line {line}: {error}") from None
