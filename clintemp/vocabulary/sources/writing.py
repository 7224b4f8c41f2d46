"""Writes the files that `clintemp.vocabulary.built` reads."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clintemp.vocabulary.index import Entries
from clintemp.vocabulary.sources.corpus import WORD, Corpus
from clintemp.vocabulary.sources.merging import Merged
from clintemp.vocabulary.spelling import name_keys, spell

_MIN_LONG_NAME = 9
"""Shorter names of drugs lie too near each other, and near other words, to be corrected to."""


def _write(folder: Path, name: str, columns: dict[str, object]) -> None:
    path = folder / f"{name}.parquet"
    pq.write_table(pa.table(columns), path, compression="zstd", compression_level=19, use_dictionary=False)


def _strings(cells: Iterable[str]) -> pa.Array:
    return pa.array([cell or None for cell in cells], pa.string())


def write_concepts(folder: Path, merged: Merged) -> None:
    parents, concepts = merged.parents(), merged.concepts
    names = _strings(concept.names[0] for concept in concepts)
    key, lead, _ = name_keys(names)
    columns = {
        name: _strings(getattr(concept, name) for concept in concepts)
        for name in ("kind", "course", "icd10cm", "rxnorm", "loinc", "title")
    }
    columns |= {
        "concept": names,
        "code_system": _strings("MeSH" if concept.mesh else "" for concept in concepts),
        "code": _strings(concept.mesh for concept in concepts),
        "parents": pa.array(parents, pa.list_(pa.int32())),
        "key": key,
        "lead": lead,
        "is_drug": [concept.is_drug for concept in concepts],
        "is_wide": merged.wide(parents),
    }
    _write(folder, "concepts", columns)


def write_names(folder: Path, merged: Merged) -> None:
    """In order of key, which is quickest to load."""
    names = [name for concept in merged.concepts for name in concept.names]
    owner = np.repeat(np.arange(len(merged.concepts)), [len(concept.names) for concept in merged.concepts])
    entries = Entries.of(pa.array(names), owner)
    is_sure = np.array([name in merged.sure_names for name in names])
    is_sure &= np.array([concept.is_drug for concept in merged.concepts])[owner]
    order = np.argsort(entries.key, kind="stable")
    columns = entries.where(order)._asdict()
    leads, sure_leads = columns.pop("leads"), name_keys(pa.array(names).filter(is_sure)).leads
    _write(folder, "leads", {"lead": leads, "is_sure": np.isin(leads, sure_leads)})
    _write(folder, "names", columns | {"is_sure": is_sure[order]})


def write_loinc_names(folder: Path, corpus: Corpus) -> None:
    """LOINC's licence asks that each code be shipped with its name, and the term files may use any of them."""
    rows = corpus.rows("loinc.tsv.gz")
    codes, titles = ([row[name] for row in rows] for name in ("LOINC_NUM", "LONG_COMMON_NAME"))
    _write(folder, "loinc", {"loinc": codes, "title": titles})


def write_phases(folder: Path, phases: Iterable[tuple[str, str, str]]) -> None:
    columns = map(_strings, zip(*phases, strict=True))
    _write(folder, "phases", dict(zip(("icd10cm", "phase", "of_any_phase"), columns, strict=True)))


def write_words(folder: Path, merged: Merged, texts: Iterable[str]) -> None:
    """Every word of `texts`, which must never be corrected, and the drugs' names that a word may be corrected to."""
    words = sorted({word for text in texts for word in WORD.findall(text.lower())})
    long_names = {
        name.lower() for name in merged.sure_names if name.isalpha() and len(name) >= _MIN_LONG_NAME
    }
    generic = {concept.names[0] for concept in merged.concepts}
    words = sorted({*spell(words)[1], *long_names})
    columns: dict[str, object] = {
        "word": words,
        "is_drug": [word in long_names for word in words],
        "is_generic": [word in long_names and word in generic for word in words],
    }
    _write(folder, "words", columns)
