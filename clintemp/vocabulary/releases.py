"""A UMLS release or an OMOP Athena download, read in blocks so that only what can match is kept."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.arrays import Array, run_starts, take
from clintemp.core.errors import InputError
from clintemp.core.labels import Kind
from clintemp.vocabulary.index import Entries
from clintemp.vocabulary.release_files import as_text, read_blocks, umls_names, umls_types
from clintemp.vocabulary.spelling import without_marks

KINDS = (Kind.PROBLEM, Kind.TEST, Kind.TREATMENT)
_PROBLEM, _TEST, _TREATMENT = (1 << kind for kind in KINDS)

_SEMANTIC_TYPES = (
    {f"T{number:03}": _PROBLEM for number in (19, 20, 33, 37, 46, 47, 48, 184, 190, 191)}
    | {f"T{number:03}": _TEST for number in (34, 59, 60, 201)}
    | {f"T{number:03}": _TREATMENT for number in (61, 74, 121, 125, 127, 195, 200)}
)
_DOMAINS = {
    "Condition": _PROBLEM,
    "Observation": _PROBLEM | _TEST,
    "Measurement": _TEST,
    "Procedure": _TEST | _TREATMENT,
    "Drug": _TREATMENT,
    "Device": _TREATMENT,
}
_MAIN_VOCABULARIES = ("SNOMED", "RxNorm", "LOINC")
_ENGLISH = 4180186

_LONGEST_NAME = 100
_TAG = r"(?:,? NOS| \([a-z/ ]+\))$"
_NO_PHRASE = (
    r"(?i)^(?:no|not|without|denies|negative|absent|possible|probable|suspected|previous|past|recent|fh|h/o)\b"
    r"|\bhistory of\b|\bfamily history\b|\d ?(?:mg|mcg|ml|meq|unt|units?|hours?|days?|weeks?|months?|years?)\b"
)
"""Names that hold a cue, a dose or a time. Each of those has a column of its own, and no place in a phrase."""


class Release(NamedTuple):
    concepts: pa.Table
    """`concept`, `code_system` and `code`."""
    entries: dict[Kind, Entries]


def find_release(path: Path) -> Release | None:
    """The release in a folder, or the one that a file belongs to; None for any other file."""
    folder = path if path.is_dir() else path.parent
    for name, read in (("MRCONSO.RRF", _read_umls), ("CONCEPT.csv", _read_athena)):
        for file in (folder / name, folder / "META" / name):
            if file.is_file() and (path.is_dir() or path == file):
                return read(file)
    if path.is_dir():
        raise InputError(
            f"{path} holds neither MRCONSO.RRF nor CONCEPT.csv: give an unpacked UMLS release's META folder, "
            "an unpacked Athena download, or a CSV file of terms."
        )
    return None


def _numpy(values: pa.Array) -> Array:
    return values.to_numpy(zero_copy_only=False)


def _kinds(values: pa.Array, kinds: dict[str, int]) -> Array:
    at = pc.index_in(values, pa.array(list(kinds))).fill_null(-1)
    return take(np.array(list(kinds.values()), dtype=np.uint8), _numpy(at))


def _row(ids: Array, wanted: Array) -> Array:
    """The position of each wanted id among the sorted ids; -1 where it is missing."""
    at = np.searchsorted(ids, wanted)
    at[at == len(ids)] = -1
    return np.where(ids[at] == wanted, at, -1) if len(ids) else at


def _names(names: pa.Array, ids: Array, rank: Array) -> pa.Table:
    """The names that may match. Where two concepts have the same one, the lower `rank` wins."""
    kept = _numpy(pc.binary_length(names)) <= _LONGEST_NAME
    kept &= ~_numpy(pc.match_substring_regex(names, _NO_PHRASE))
    plain = without_marks(pc.replace_substring_regex(names.filter(kept), _TAG, ""))
    return pa.table({"name": plain, "id": ids[kept], "rank": rank[kept].astype(np.uint8)})


def _cui_numbers(cuis: pa.Array, file: Path) -> Array:
    if not pc.all(pc.match_substring_regex(cuis, r"^C\d{7}$"), min_count=0).as_py():
        raise InputError(
            f"{file} has a row that does not start with a CUI: unpack it again from the download."
        )
    return _numpy(pc.utf8_slice_codeunits(cuis, 1).cast(pa.int32()))


def _read_umls(file: Path) -> Release:
    kinds = np.zeros(10**7, dtype=np.uint8)
    types = file.with_name("MRSTY.RRF")
    for block in umls_types(file.parent):
        np.bitwise_or.at(kinds, _cui_numbers(block["CUI"], types), _kinds(block["TUI"], _SEMANTIC_TYPES))
    names, concepts = [], []
    for block in umls_names(file.parent):
        cui = _cui_numbers(block["CUI"], file)
        kept = kinds[cui] > 0
        block, cui = block.filter(kept), cui[kept]
        lesser_term, *lesser_form = (
            _numpy(pc.not_equal(block[name], best))
            for name, best in (("TS", "P"), ("STT", "PF"), ("ISPREF", "Y"))
        )
        names.append(_names(block["STR"], cui, lesser_term))
        rank = 2 * lesser_term + np.any(lesser_form, axis=0)
        best = _best(cui, rank)
        concepts.append(
            pa.table(
                {
                    "concept": block["STR"].take(best),
                    "code_system": pa.repeat("UMLS", len(best)),
                    "code": block["CUI"].take(best),
                    "id": cui[best],
                    "rank": rank[best].astype(np.uint8),
                    "kinds": kinds[cui[best]],
                }
            )
        )
    return _release(file, concepts, names)


def _read_athena(file: Path) -> Release:
    columns = as_text("concept_name domain_id vocabulary_id standard_concept concept_code invalid_reason")
    names, concepts = [], []
    for block in read_blocks(file, columns | {"concept_id": pa.int32()}):
        kinds = _kinds(block["domain_id"], _DOMAINS)
        standard = pc.and_(pc.equal(block["standard_concept"], "S"), pc.equal(block["invalid_reason"], ""))
        kept = (kinds > 0) & _numpy(standard)
        block = block.filter(kept)
        rank = (~_numpy(pc.is_in(block["vocabulary_id"], pa.array(_MAIN_VOCABULARIES)))).astype(np.uint8)
        names.append(_names(block["concept_name"], _numpy(block["concept_id"]), rank))
        table = pa.table(block).select(["concept_name", "vocabulary_id", "concept_code", "concept_id"])
        table = table.rename_columns(["concept", "code_system", "code", "id"])
        concepts.append(table.append_column("rank", [rank]).append_column("kinds", [kinds[kept]]))
    synonyms = file.with_name("CONCEPT_SYNONYM.csv")
    if concepts and synonyms.exists():
        ids = np.sort(np.concatenate([table["id"] for table in concepts]))
        columns = as_text("concept_synonym_name") | dict.fromkeys(
            ["concept_id", "language_concept_id"], pa.int32()
        )
        for block in read_blocks(synonyms, columns):
            owner = _numpy(block["concept_id"])
            kept = (_numpy(block["language_concept_id"]) == _ENGLISH) & (_row(ids, owner) >= 0)
            names.append(
                _names(block["concept_synonym_name"].filter(kept), owner[kept], np.full(kept.sum(), 2))
            )
    return _release(file, concepts, names)


def _best(ids: Array, rank: Array) -> Array:
    """The row of lowest rank for each id, in order of id."""
    order = np.lexsort((rank, ids))
    return order[run_starts(ids[order])]


def _drain(parts: list[pa.Table]) -> pa.Table:
    """Empties the list, so that the parts are freed with the table."""
    table = pa.concat_tables(parts)
    parts.clear()
    pa.default_memory_pool().release_unused()
    return table


def _entries(names: pa.Table) -> tuple[Entries, Array]:
    """With ids for concepts, and their ranks."""
    return Entries.of(names["name"], names["id"].to_numpy()), names["rank"].to_numpy()


def _release(file: Path, concepts: list[pa.Table], names: list[pa.Table]) -> Release:
    if not sum(map(len, names)):
        raise InputError(f"{file} has no English names of clinical concepts: give a whole release.")
    entries, rank = _entries(_drain(names))
    table = _drain(concepts)
    ids = table["id"].to_numpy()
    rows = _best(ids, table["rank"].to_numpy())
    rows = rows[_row(np.sort(entries.concept), ids[rows]) >= 0]
    # The table stays in the file's order, as sorting it would copy it twice.
    kept = np.zeros(len(ids), dtype=bool)
    kept[rows] = True
    table = table.filter(kept)
    position = (np.cumsum(kept, dtype=np.int32) - 1)[rows]
    entries = entries._replace(concept=position[_row(ids[rows], entries.concept)])
    kinds = table["kinds"].to_numpy()[entries.concept]
    of_kind = {kind: np.flatnonzero(kinds & 1 << kind) for kind in KINDS}
    return Release(
        table.select(["concept", "code_system", "code"]),
        {kind: _unambiguous(entries.where(at), rank[at]) for kind, at in of_kind.items()},
    )


def _unambiguous(entries: Entries, rank: Array) -> Entries:
    """Each name once, best first, for the concept that has the best claim to it; none where two have."""
    wording = entries.wording
    order = np.lexsort((entries.is_acronym, rank, wording))
    starts = run_starts(wording[order])
    name, best = np.cumsum(starts) - 1, order[starts]
    rivals = (rank[order] == rank[best][name]) & (entries.concept[order] != entries.concept[best][name])
    best = np.delete(best, name[rivals])
    return entries.where(best[np.argsort(rank[best], kind="stable")])
