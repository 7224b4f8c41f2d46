"""A made-up UMLS release, since the real one needs a licence."""

import re
from collections import Counter
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.speed.notes import fresh_texts
from clintemp.core.arrays import Array

_BLOCK = 1_000_000
_NAMES_A_CONCEPT = 5
_ROWS_A_WORD = 14


def write_umls(folder: Path, rows: int) -> None:
    """Names of about five words, drawn by Zipf's law from the notes' words and then from invented ones."""
    chance = np.random.default_rng(0)
    real = [word for word, _ in Counter(re.findall(r"[A-Za-z]{2,}", " ".join(fresh_texts()))).most_common()]
    invented = (real[at % len(real)] + real[at // len(real)][:3] for at in range(rows // _ROWS_A_WORD))
    words = pa.array([*real, *invented])

    def names(size: int) -> pa.Array:
        ends = np.append(0, np.cumsum(1 + chance.poisson(3.8, size))).astype(np.int32)
        ranks = np.exp(chance.uniform(np.log(8), np.log(len(words)), ends[-1])).astype(np.int32)
        return pc.binary_join(pa.ListArray.from_arrays(ends, words.take(ranks)), " ")

    def draw(size: int, **shares: float) -> pa.Array:
        return pa.array(list(shares)).take(chance.choice(len(shares), size, p=list(shares.values())))

    folder.mkdir()
    with (folder / "MRCONSO.RRF").open("wb") as file:
        for first in range(0, rows, _BLOCK):
            size = min(_BLOCK, rows - first)
            _write(
                file,
                np.arange(first, first + size) // _NAMES_A_CONCEPT,
                draw(size, ENG=0.62, SPA=0.38),
                draw(size, P=0.4, S=0.6),
                "L0000005",
                draw(size, PF=0.7, VO=0.3),
                "S0007492",
                draw(size, Y=0.7, N=0.3),
                "A26634265|1234567|M0019694|D012711|SNOMEDCT_US|PEP|D012711",
                names(size),
                "0",
                draw(size, N=0.88, O=0.12),
            )
    with (folder / "MRSTY.RRF").open("wb") as file:
        size = rows // _NAMES_A_CONCEPT + 1
        types = draw(size, T047=0.2, T059=0.08, T061=0.12, T121=0.2, T007=0.4)
        _write(file, np.arange(size), types, "B2.2.1.2.1|Disease or Syndrome|AT17648347")


def _write(file: BinaryIO, concepts: Array, *cells: pa.Array | str) -> None:
    digits = pc.utf8_lpad(pa.array(concepts).cast(pa.string()), 7, "0")
    lines = pc.binary_join_element_wise(
        pc.binary_join_element_wise("C", digits, ""), *cells, "256", "\n", "|"
    )
    file.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
