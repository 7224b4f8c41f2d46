"""The text that a word processor shows of RTF.

striprtf reads it. It would keep hidden and deleted text, and drop text boxes, headers and notes,
so the RTF is first rewritten without the former and with the latter as ordinary paragraphs.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from striprtf.striprtf import rtf_to_text

from clintemp.core.note import MAX_NOTE_BYTES
from clintemp.reading.documents.document import UnreadableError
from clintemp.reading.documents.limits import MAX_MARKUP, check_limit
from clintemp.reading.documents.symbols import as_drawn, is_symbol_font
from clintemp.reading.reasons import Reason

_TOKEN = re.compile(
    r"(?P<optional>\\\*\s*)?\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+",
    re.DOTALL,
)
_SYMBOL_FONT = re.compile(r"\\f(\d+)(?:\\[a-z]+\d*\s?|\{\\\*[^{}]{0,80}\}){0,9}\s?(Symbol|Wingdings)[;{]")
_HIGH_BYTE = re.compile(r"[\x80-\xff]")
_HIDING = {"v", "deleted", "strike", "striked"}
_CHARACTERS = {"u", "tab", "emdash", "endash", "bullet", "lquote", "rquote", "ldblquote", "rdblquote"}
_DROPPED = {"pict", "nonshppict", "shprslt", "sp", "nonesttables", "stylesheet", "info"}
_WRAPPERS = {"shp", "shpgrp", "shpinst", "do", "object", "result", "pntext", "upr", "nesttableprops"}
_BOXES = {"shptxt", "dptxbxtext", "header", "headerl", "headerr", "headerf"}
_AT_THE_END = {"footer", "footerl", "footerr", "footerf", "footnote"}
_RESPELLED = {"cell": r"\tab ", "nestcell": r"\tab ", "nestrow": r"\par ", "column": r"\par "}


@dataclass
class _Group:
    output: list[str]
    hidden_by: frozenset[str] = frozenset()
    font: str = ""
    closing: str = "}"


def rtf_text(rtf: str) -> str:
    if not rtf.lstrip().startswith("{\\rtf"):
        raise UnreadableError(Reason.DAMAGED_DOCUMENT)
    check_limit(rtf.count("\\") + rtf.count("{"), 2 * MAX_MARKUP)
    text = rtf_to_text(_as_shown(rtf.strip()))
    # RTF spells a character beyond 16 bits as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    lines = text.replace("\xad", "").replace("\r", "\n").split("\n")
    return "\n".join(line.rstrip("\t") for line in lines).strip()


def _as_shown(rtf: str) -> str:
    symbol_fonts = dict(_SYMBOL_FONT.findall(rtf))
    body: list[str] = []
    ending: list[str] = []
    dropped: list[str] = []
    groups, length, after_digit = [_Group(body)], 0, False
    for token in _tokens(rtf):
        group, written, word, number = groups[-1], token[0], token["word"], token["number"]
        if written == "{":
            groups.append(replace(group, closing="}"))
            group.output.append("{")
        elif written == "}":
            groups.pop()
            # The brace is closed where it was opened.
            if group.output is not groups[-1].output:
                group.output.append(group.closing)
            groups[-1].output.append(group.closing if group.output is groups[-1].output else "}")
            if len(groups) == 1:
                if "\\par" in rtf[token.end() :]:
                    # A stray brace or a second document: the rest would be lost.
                    break
                return "".join(["{", *body, r"\par ", *ending, "}"])
        elif group.output is dropped:
            continue
        elif word is None:
            if not group.hidden_by:
                group.output.append(_spelled(written, group.font))
                length += written[0] != "\\" and len(written)
                check_limit(length, 2 * MAX_NOTE_BYTES)
                after_digit = written[-1].isdigit()
        elif word in _HIDING:
            group.hidden_by = group.hidden_by - {word} if number == "0" else group.hidden_by | {word}
        elif word in _BOXES or word in _AT_THE_END:
            if word in _AT_THE_END and group.output is not ending:
                group.output = ending
                ending.append("{")
            group.output.append(r"\par ")
            group.closing = r"\par }"
        elif word in _WRAPPERS or (group.hidden_by and word in _CHARACTERS):
            continue
        elif word in _DROPPED or token["optional"]:
            group.output = dropped
        elif word == "super" and after_digit and not group.hidden_by:
            group.output.append("^" if rtf[token.end() : token.end() + 1].isdigit() else "")
        else:
            if word == "plain":
                group.hidden_by, group.font = frozenset(), ""
            elif word == "f":
                group.font = symbol_fonts.get(number, "")
            group.output.append(_respelled(word, number or ""))
    raise UnreadableError(Reason.DAMAGED_DOCUMENT)


def _tokens(rtf: str) -> Iterator[re.Match[str]]:
    position = 0
    while token := _TOKEN.match(rtf, position):
        position = token.end()
        if token["word"] == "bin":
            position += max(int(token["number"] or 0), 0)
        else:
            yield token


def _respelled(word: str, number: str) -> str:
    # The line break and the semicolon keep striprtf's search of the font table linear.
    if word == "f":
        return f"\n\\f{number} "
    if word == "fcharset":
        return f"\\fcharset{number} font;"
    return _RESPELLED.get(word, f"\\{word}{number} ")


def _spelled(written: str, font: str) -> str:
    if written[0] != "\\":
        # striprtf applies the document's code page only to escaped bytes.
        escaped = _HIGH_BYTE.sub(lambda byte: f"\\'{ord(byte[0]):x}", written)
        return as_drawn(written, font) if is_symbol_font(font) else escaped
    if written[1] == "'" and is_symbol_font(font):
        return as_drawn(chr(int(written[2:], 16)), font)
    return written
