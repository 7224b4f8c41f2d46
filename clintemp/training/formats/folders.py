"""Finds the labelled files under some paths, and tells their formats apart."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from clintemp.core.errors import InputError
from clintemp.labelled.charts import Chart
from clintemp.labelled.notes import LabelledNote
from clintemp.training.formats import anafora
from clintemp.training.formats.brat import read_brat, without_unused_defaults
from clintemp.training.formats.charts import holds_charts, read_charts
from clintemp.training.formats.draft import share_tasks
from clintemp.training.formats.e3c import read_e3c
from clintemp.training.formats.i2b2 import escape_ampersands, read_i2b2
from clintemp.training.formats.inline import has_header, read_inline
from clintemp.training.formats.offsets import read_offsets

_FORMATS = "inline .txt, charts, Anafora XML, i2b2 2012 XML, brat .ann or E3C's XMI"
_SCHEMA_ROOTS = ("schema", "typeSystemDescription")
"""Files that Anafora and UIMA keep beside the labels."""


class Labels(NamedTuple):
    notes: list[LabelledNote]
    charts: list[Chart]

    def having(self, field: str, values: Collection[str]) -> "Labels":
        """Those whose `split` or `corpus` is among the values."""
        return Labels._make([one for one in part if getattr(one, field) in values] for part in self)


def read_corpora(paths: Iterable[Path]) -> list[LabelledNote]:
    """The notes with labelled events and times in these files and folders."""
    return read_labels(paths).notes


def read_labels(paths: Iterable[Path]) -> Labels:
    """Every labelled note and chart in these files and folders. There is at least one."""
    paths = list(paths)
    files = _Files(paths)
    found: list[LabelledNote | Chart] = [*_xml_notes(files), *_brat_notes(files)]
    stand_off = bool(found)
    for file in files.ending(".jsonl", ".txt"):
        content = _text(file)
        if file.suffix.lower() == ".jsonl":
            found += read_offsets(content, str(file))
        elif holds_charts(content) and has_header(content):
            found += read_charts(content, str(file))
        # Beside stand-off labels lie texts that nobody has labelled yet.
        elif has_header(content) or not stand_off:
            found += read_inline(content, str(file))
    if unread := [path for path in paths if path in files.unread]:
        raise InputError(f"{unread[0]} is not a labelled file: give {_FORMATS}.")
    if not found:
        raise InputError(f"No labelled notes are in {', '.join(map(str, paths))}: give {_FORMATS}.")
    charts = [one for one in found if isinstance(one, Chart)]
    if len({chart.patient_id for chart in charts}) < len(charts):
        raise InputError("Two charts have the same id: give each patient an id of their own.")
    return Labels([one for one in found if isinstance(one, LabelledNote)], charts)


class _Files:
    """Hands out each file once."""

    def __init__(self, paths: list[Path]) -> None:
        found: dict[Path, Path] = {}
        for path in paths:
            with _naming(path):
                path.stat()
                for file in _under(path) if path.is_dir() else [path]:
                    found.setdefault(file.resolve(), file)
        self.unread = dict.fromkeys(found.values())
        self._by_name = defaultdict(list)
        for file in self.unread:
            self._by_name[file.name].append(file)

    def ending(self, *suffixes: str) -> list[Path]:
        taken = [file for file in self.unread if file.suffix.lower() in suffixes]
        for file in taken:
            del self.unread[file]
        return taken

    def text_for(self, labels: Path, name: str, encoding: str = "utf-8-sig") -> str:
        """Beside the labels or, as THYME hands out its texts apart, anywhere under the paths."""
        names = (f"{name}.txt", name)
        beside = [file for file in (labels.parent / name for name in names) if file.is_file()]
        texts = beside[:1] or [file for name in names for file in self._by_name[name]]
        if len(texts) != 1:
            raise InputError(f"{labels} needs its one text, {names[0]}: put it in the same folder.")
        self.unread.pop(texts[0], None)
        return _text(texts[0], encoding)


def _under(folder: Path) -> Iterator[Path]:
    """Unlike rglob, this fails on a folder that it can't list."""
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith("."):
            yield from _under(entry) if entry.is_dir() else [entry]


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Can't read {error.filename or file}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{file} is not UTF-8: save it as that.") from None
    except InputError as error:
        raise InputError(f"{file}: {str(error).rstrip('.')}.") from None


def _text(file: Path, encoding: str = "utf-8-sig") -> str:
    with _naming(file):
        return file.read_bytes().decode(encoding)


def _root(file: Path) -> Element:
    with _naming(file):
        content = escape_ampersands(file.read_bytes())
        try:
            return fromstring(content)
        except DefusedXmlException:
            raise InputError("XML entities are not read, for safety; remove its DOCTYPE") from None
        except ParseError as error:
            raise InputError(f"the XML is not well formed at line {error.position[0]}") from None
        except (LookupError, ValueError):
            raise InputError("its encoding is not known; save it as UTF-8") from None


def _xml_notes(files: _Files) -> list[LabelledNote]:
    e3c, i2b2, thyme = [], [], []
    passes: dict[str, dict[Path, Element]] = defaultdict(dict)
    for file in files.ending(".xml", ".xmi"):
        root = _root(file)
        tag = root.tag.rpartition("}")[2]
        with _naming(file):
            if tag == "XMI":
                e3c.append(read_e3c(root, file.stem))
            elif root.find("TAGS") is not None:
                i2b2.append(read_i2b2(root, file.stem))
            elif tag == "data":
                if anafora.is_temporal(root):
                    passes[anafora.document_name(file)][file] = root
            elif tag not in _SCHEMA_ROOTS:
                raise InputError("this XML is not Anafora's, i2b2's or E3C's; move it out of the corpus")
    for name, roots in passes.items():
        file = anafora.final_pass(list(roots))
        text = files.text_for(file, name)
        with _naming(file):
            thyme.append(anafora.read_anafora(roots[file], text, name))
    return [note for notes in (e3c, i2b2, thyme) for note in _labelled(notes)]


def _brat_notes(files: _Files) -> list[LabelledNote]:
    notes = []
    for file in files.ending(".ann"):
        # brat counts a byte-order mark in its offsets.
        content, text = _text(file), files.text_for(file, file.stem, "utf-8")
        with _naming(file):
            notes.append(read_brat(content, text, file.stem))
    return without_unused_defaults(_labelled(notes))


def _labelled(notes: list[LabelledNote]) -> list[LabelledNote]:
    """These tools make a file for each text, so one without a mark has not been labelled yet."""
    return share_tasks([note for note in notes if note.tasks])
