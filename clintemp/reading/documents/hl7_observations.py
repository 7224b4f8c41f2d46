"""The text of a report's OBX and NTE segments."""

import re
from itertools import groupby

from clintemp.reading.documents.document import ReadEmbedded, UnreadableError, decode_base64
from clintemp.reading.documents.hl7_segments import Segment
from clintemp.reading.reasons import Reason

_NARRATIVE = ("TX", "FT", "ST", "")
_CODED = ("CE", "CWE", "CNE")
_MARKUP = {"{\\rtf": ".rtf", "<html": ".html", "<!doctype html": ".html"}
_SUBTYPES = {"plain": "txt", "text": "txt", "x-hl7-cda-level-one": "xml"}


def is_retracted(observation: Segment) -> bool:
    """Deleted, or posted for the wrong patient."""
    return observation.name == "OBX" and observation.get(11) in ("D", "W")


def observations_text(segments: list[Segment], read_embedded: ReadEmbedded) -> str:
    kept, is_dropped = [], False
    for segment in segments:
        # A comment goes with the observation before it.
        is_dropped = is_retracted(segment) if segment.name == "OBX" else is_dropped
        if not is_dropped:
            kept.append(segment)
    groups = [(kind, label, list(group)) for (kind, label), group in groupby(kept, _kind_and_label)]
    kinds = {kind for kind, _, _ in groups}
    if not kinds & {*_NARRATIVE, "ED", "NTE"}:
        raise UnreadableError(Reason.ATTACHMENT_URL_ONLY if "RP" in kinds else Reason.NO_ATTACHMENT)
    has_sections = len({label for kind, label, _ in groups if kind in _NARRATIVE}) > 1
    lines = []
    for kind, label, group in groups:
        if kind == "NTE":
            lines += [each.text(3) for each in group]
        elif kind == "ED":
            lines += [f"\n{text}\n" for text in _embedded_texts(group, read_embedded)]
        elif kind == "ST" and len(group) == 1 and label:
            lines.append(_result_row(label, group[0]))
        elif kind in _NARRATIVE:
            heading = f"\n{label}:\n" if has_sections and label else ""
            lines.append(heading + _narrative(group, read_embedded))
        elif kind != "RP":
            lines += [_result_row(label, each) for each in group]
    return "\n".join(lines).strip()


def _kind_and_label(segment: Segment) -> tuple[str, str]:
    if segment.name == "NTE":
        return "NTE", ""
    return segment.get(2), segment.get(3, 2) or segment.get(3).rpartition(segment.delimiters[4])[2]


def _narrative(group: list[Segment], read_embedded: ReadEmbedded) -> str:
    lines = [each.text(5) for each in group]
    for start, suffix in _MARKUP.items():
        if lines[0].lstrip().lower().startswith(start):
            # Line breaks mean nothing in RTF, and a cut may fall inside a control word.
            markup = ("" if suffix == ".rtf" else "\n").join(lines)
            return read_embedded(markup.encode(), f"text/{suffix[1:]}; charset=utf-8")
    return "\n".join(lines)


def _result_row(label: str, segment: Segment) -> str:
    value = segment.text(5)
    if segment.get(2) in _CODED:
        indexes = range(len(segment.repetitions(5)))
        value = ", ".join(segment.get(5, 2, index) or segment.get(5, 1, index) for index in indexes)
    elif segment.get(2) == "SN":
        value = value.replace(segment.delimiters[1], "")
    return "\t".join((label, value, segment.get(6), segment.get(7), segment.get(8))).rstrip("\t")


def _embedded_texts(group: list[Segment], read_embedded: ReadEmbedded) -> list[str]:
    """A long document is cut over several segments. A new one opens with the same signature as the last."""
    documents: list[tuple[str, str, list[str]]] = []
    for segment in group:
        for index in range(len(segment.repetitions(5))):
            subtype, encoding, content = (segment.get(5, number, index) for number in (3, 4, 5))
            subtype = (subtype or segment.get(5, 2, index)).lower()
            if documents and subtype in ("", documents[-1][0]) and content[:6] != documents[-1][2][0][:6]:
                documents[-1][2].append(content)
            else:
                documents.append((subtype, encoding.lower(), [content]))
    return [
        read_embedded(_decode("".join(pieces), encoding), _media_type(subtype))
        for subtype, encoding, pieces in documents
    ]


def _media_type(subtype: str) -> str:
    if "/" in subtype:
        return subtype
    return f"application/{subtype}" if subtype.startswith("vnd.") else f".{_SUBTYPES.get(subtype, subtype)}"


def _decode(content: str, encoding: str) -> bytes:
    if encoding == "a":
        return content.encode()
    if encoding == "hex":
        return bytes.fromhex(content)
    # Pieces that were encoded one by one each end with their own padding.
    return b"".join(map(decode_base64, re.split(r"(?<==)(?=[^=])", content)))
