"""HL7 v2's encoding: messages, segments, fields and escapes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from clintemp.reading.documents.document import UnreadableError
from clintemp.reading.documents.limits import MAX_MARKUP, check_limit
from clintemp.reading.reasons import Reason

_MESSAGE_START = re.compile(rb"(?:\A|(?<=[\r\n\x0b\x1c])|(?<=\xef\xbb\xbf))(?=MSH[^\w\s]{4})")
_FRAME = b"\x0b\x1c\x1a\r\n\xef\xbb\xbf "
_BATCH = ("FHS", "BHS", "BTS", "FTS")
_NAME = re.compile(r"[A-Z][A-Z0-9]{2}")
_CHARSETS = {"UNICODE UTF-8": "utf-8", "UTF-8": "utf-8", "8859/1": "cp1252", "ASCII": "", "UNICODE": ""}
_FORMATTING = re.compile(r"\.(br|ce|sp|sk|in|ti|fi|nf) ?([+-]?\d*)|[HN]")
_HEXADECIMAL = re.compile(r"X(?:[0-9A-Fa-f]{2})+")


@dataclass(repr=False)
class Segment:
    fields: list[str]
    """Numbered as the standard numbers them, with the name at 0."""
    delimiters: str
    """Of fields, components, repetitions, escapes and subcomponents."""
    charset: str
    _repetitions: dict[int, list[str]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.fields[0]

    def repetitions(self, number: int) -> list[str]:
        """Still escaped."""
        if number not in self._repetitions:
            written = self.fields[number] if number < len(self.fields) else ""
            self._repetitions[number] = ("" if written == '""' else written).split(self.delimiters[2])
        return self._repetitions[number]

    def get(self, number: int, component: int = 1, repetition: int = 0) -> str:
        components = self.repetitions(number)[repetition].split(self.delimiters[1])
        written = components[component - 1] if component <= len(components) else ""
        return self.unescape(written).strip()

    def text(self, number: int) -> str:
        """Each repetition is a line. A bare ^ or & stays, since senders often fail to escape them."""
        return "\n".join(map(self.unescape, self.repetitions(number)))

    def unescape(self, written: str) -> str:
        mark = re.escape(self.delimiters[3])
        known = rf"[FSRET]|{_FORMATTING.pattern}|{_HEXADECIMAL.pattern}"
        text = re.sub(f"{mark}({known}){mark}", lambda match: self._escaped(match[1]), written)
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def _escaped(self, code: str) -> str:
        if formatting := _FORMATTING.fullmatch(code):
            command, count = formatting.groups()
            if command == "sp":
                return "\n" * (1 if count in ("", "0", "1") else 2)
            return {"br": "\n", "ce": "\n", "sk": " ", "in": " ", "ti": " "}.get(command, "")
        if _HEXADECIMAL.fullmatch(code):
            return bytes.fromhex(code[1:]).decode(self.charset)
        return self.delimiters["FSRET".index(code)]


def split_messages(data: bytes) -> Iterator[bytes]:
    """Of a file with or without batch segments and MLLP's framing. What precedes the first is given too."""
    for message in _MESSAGE_START.split(data):
        lines = message.strip(_FRAME).splitlines()
        if any(line[:3].decode("latin-1") not in _BATCH for line in lines if line):
            yield message.removesuffix(b"\xef\xbb\xbf").rstrip(b"\x0b\x1c\x1a\r\n")


def read_segments(message: bytes, encoding: str) -> list[Segment]:
    if not message.startswith(b"MSH"):
        raise UnreadableError(Reason.DAMAGED_DOCUMENT)
    delimiters = message[3:8].decode("ascii")
    check_limit(sum(map(message.count, (delimiters + "\r\n").encode())), MAX_MARKUP)
    header = message.splitlines()[0].decode("latin-1").split(delimiters[0])
    declared = "".join(header[17:18]).upper()
    charset = _CHARSETS.get(declared, declared.replace("8859/", "iso8859-")) or encoding
    segments: list[Segment] = []
    for line in re.split(r"[\r\n\x1c]+", message.decode(charset)):
        fields = line.split(delimiters[0])
        if not line.strip() or fields[0] in _BATCH:
            continue
        if not _NAME.fullmatch(fields[0]) or (len(fields) == 1 and segments[-1].name in ("OBX", "NTE")):
            # A raw line break in a field: where that field ends can't be told.
            raise UnreadableError(Reason.DAMAGED_DOCUMENT)
        if fields[0] == "MSH":
            fields.insert(1, delimiters[0])
        if fields[0] == "ADD":
            segments[-1].fields[-1] += fields[1]
            segments[-1].fields += fields[2:]
        else:
            segments.append(Segment(fields, delimiters, charset))
    return segments
