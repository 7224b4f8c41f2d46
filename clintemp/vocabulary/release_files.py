"""The files of a UMLS release or an OMOP Athena download, in blocks of Arrow rows."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from clintemp.core.errors import InputError

_MRCONSO = "CUI LAT TS LUI STT SUI ISPREF AUI SAUI SCUI SDUI SAB TTY CODE STR SRL SUPPRESS CVF END"
_MRSTY = "CUI TUI STN STY ATUI CVF END"
_BLOCK_BYTES = 4 << 20


def umls_types(folder: Path) -> Iterator[pa.RecordBatch]:
    return read_blocks(folder / "MRSTY.RRF", as_text("CUI TUI"), _MRSTY)


def umls_names(folder: Path) -> Iterator[pa.RecordBatch]:
    """Those that are English and not suppressed."""
    for block in read_blocks(folder / "MRCONSO.RRF", as_text("CUI LAT TS STT ISPREF STR SUPPRESS"), _MRCONSO):
        yield block.filter(pc.and_(pc.equal(block["LAT"], "ENG"), pc.equal(block["SUPPRESS"], "N")))


def read_blocks(file: Path, wanted: dict[str, pa.DataType], columns: str = "") -> Iterator[pa.RecordBatch]:
    """UMLS's files have no header, and so come with their `columns`. Neither format quotes its cells."""
    try:
        with pa.OSFile(str(file)) as source:
            yield from csv.open_csv(
                source,
                csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=columns.split()),
                csv.ParseOptions(delimiter="|" if columns else "\t", quote_char=False),
                csv.ConvertOptions(column_types=wanted, include_columns=list(wanted), null_values=[]),
            )
    except OSError:
        raise InputError(f"Can't read {file}: it must be there, as in the download, and readable.") from None
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        raise InputError(f"{file} is cut short or was changed: unpack it again from the download.") from None


def as_text(names: str) -> dict[str, pa.DataType]:
    return dict.fromkeys(names.split(), pa.string())
