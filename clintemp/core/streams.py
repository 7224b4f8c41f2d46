"""From a stored file to its bytes and lines, within the limits on size."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO

from clintemp.core.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSED_SUFFIX = r"(?:\.(?:gz|bz2|xz|zstd?))"

MAX_RECORD_CHARACTERS = 32 * 1024 * 1024
"""Far above the longest note, so that a long note is rejected alone and only a broken file is refused."""

MAX_INFLATION = 500
"""Notes shrink 3 to 10 times, and gzip's utmost is about 1,000."""

_FREE_INFLATION_BYTES = 2 * MAX_RECORD_CHARACTERS
_BLOCK_BYTES = 256 * 1024
_COMPRESSIONS: dict[str, tuple[bytes, Callable[[BinaryIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](?:1AY|\x17rE)", bz2.open),
    "xz": (rb"\xfd7zXZ", lzma.open),
    # Parallel zstd starts with a frame that is to be skipped.
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
}
"""Each one's first bytes, and its reader."""
_OTHER_FORMS = {
    b"PK\x03\x04": "a zip or Excel file: unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel or Word file: save it as CSV or as text",
    b"PAR1\x15": "a Parquet file, where text is expected: unpack it if it is compressed, or save it as CSV",
    b"%PDF-": "a PDF file: extract its text first",
}


class _Content(io.RawIOBase):
    """The file's bytes from its start, inflated if need be. Closing this leaves the file open."""

    def __init__(self, file: BinaryIO, source: str) -> None:
        self._file, self._source, self._size = file, source, 0
        self._compression = _compression(file)
        self._stream = _COMPRESSIONS[self._compression][1](file) if self._compression else file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            block = self._stream.read(len(buffer))
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            # Damage is an OSError with no number. The storage's own errors may pass.
            if getattr(error, "errno", None) or not self._compression:
                raise
            raise InputError(
                f"{self._source} is a truncated or damaged {self._compression} file: copy it again."
            ) from None
        self._size += len(block)
        refuse_bomb(self._source, self._file.tell(), self._size)
        buffer[: len(block)] = block
        return len(block)


def refuse_bomb(source: str, stored: int, inflated: int) -> None:
    if inflated > max(_FREE_INFLATION_BYTES, MAX_INFLATION * stored):
        raise InputError(
            f"{source} inflates to over {MAX_INFLATION} times its size, which notes never do: "
            "check the file and, if it is sound, give it uncompressed."
        )


def first_bytes(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return start


def _compression(file: BinaryIO) -> str | None:
    start = first_bytes(file)
    return next((name for name, (mark, _) in _COMPRESSIONS.items() if re.match(mark, start)), None)


def open_content(file: BinaryIO, source: str) -> io.BufferedReader:
    """The file's bytes, inflated if it is compressed."""
    if _compression(file):
        # Inflating is far quicker than parsing, so a bomb of short lines is found before any is parsed.
        ahead = _Content(file, source)
        while file.tell() * MAX_INFLATION < 2 * _FREE_INFLATION_BYTES and ahead.read(_BLOCK_BYTES):
            pass
    return io.BufferedReader(_Content(file, source), _BLOCK_BYTES)


def open_text(file: BinaryIO, source: str, encoding: str, errors: str = "strict") -> io.TextIOWrapper:
    """Line ends stay as they are, since offsets count them."""
    content = open_content(file, source)
    start = content.peek(8)
    for mark, advice in _OTHER_FORMS.items():
        if start.startswith(mark):
            raise InputError(f"{source} is {advice}.")
    return io.TextIOWrapper(
        content, "utf-8-sig" if start.startswith(codecs.BOM_UTF8) else encoding, errors, newline=""
    )


def is_misread(text: str, encoding: str) -> bool:
    """Whether it is UTF-8 that was read in a legacy encoding, which takes any bytes and garbles them."""
    if text.isascii() or codecs.lookup(encoding).name.startswith("utf"):
        return False
    try:
        return text.encode(encoding).decode() != text
    except UnicodeError:
        return False


def read_lines(
    file: BinaryIO, source: str, encoding: str, mend: str = "", errors: str = "strict"
) -> Iterator[str]:
    """`mend` is the advice for a wrong encoding, where the command has no --encoding."""
    text = open_text(file, source, encoding, errors)
    return chain.from_iterable(_blocks_of_lines(text, source, encoding, mend))


def read_blocks(file: BinaryIO, source: str, encoding: str, errors: str = "strict") -> Iterator[str]:
    """The text in pieces, for a form whose lines may be of any length."""
    with _decoding(source, encoding, ""):
        yield from _blocks(open_text(file, source, encoding, errors), source, encoding)


def _blocks(text: io.TextIOWrapper, source: str, encoding: str) -> Iterator[str]:
    block = text.read(_BLOCK_BYTES).removeprefix("\ufeff")
    # UTF-16 with no mark decodes as UTF-8, with a NUL beside every letter.
    if "\0" in block[:4]:
        raise UnicodeError
    while block:
        if is_misread(block, text.encoding):
            raise InputError(
                f"{source} is UTF-8, not {encoding.upper()}: leave out --encoding, and save any other "
                "file as UTF-8."
            )
        yield block
        block = text.read(_BLOCK_BYTES)


def _blocks_of_lines(text: io.TextIOWrapper, source: str, encoding: str, mend: str) -> Iterator[list[str]]:
    with _decoding(source, encoding, mend):
        for block in _blocks(text, source, encoding):
            lines = io.StringIO(block, newline="").readlines()
            if not block.endswith("\n"):
                rest = text.readline(MAX_RECORD_CHARACTERS)
                if len(rest) == MAX_RECORD_CHARACTERS:
                    raise InputError(
                        f"{source} has a line of over {MAX_RECORD_CHARACTERS:,} characters: "
                        "check that it holds one record a line."
                    )
                # A block may end between the two halves of a CRLF, or after a whole line that ends in CR.
                lines[-1:] = (
                    [lines[-1], rest] if block[-1] == "\r" and rest.strip("\n") else [lines[-1] + rest]
                )
            yield lines


@contextmanager
def _decoding(source: str, encoding: str, mend: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        mend = mend or "name its encoding with --encoding, such as cp1252 or utf-16"
        raise InputError(f"{source} is not {encoding.upper()} text: {mend}.") from None
