"""The standard concepts of some codes, from an Athena download. Only the rows of those codes are kept."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.errors import InputError
from clintemp.export.omop.cdm import NO_MATCH
from clintemp.vocabulary.release_files import as_text, read_blocks

PROCEDURE_NAME = "procedure name"
"""Stands for a vocabulary whose codes are the names of SNOMED's standard procedures, in lower case."""

_CONCEPTS, _RELATIONSHIPS = "CONCEPT.csv", "CONCEPT_RELATIONSHIP.csv"
_IS_VALID = pc.field("invalid_reason") == ""
_IS_STANDARD = (pc.field("standard_concept") == "S") & _IS_VALID
_CONCEPT_COLUMNS = as_text("domain_id standard_concept invalid_reason") | {"concept_id": pa.int64()}


class Key(NamedTuple):
    vocabulary: str
    code: str

    @classmethod
    def of(cls, system: str, code: str) -> "Key":
        """ICD-10-CM is Athena's ICD10CM."""
        return cls(system.lower().replace("-", ""), code)


class Match(NamedTuple):
    source_id: int = NO_MATCH
    concept_id: int = NO_MATCH
    domain: str | None = None


def read_matches(folder: Path, keys: Collection[Key]) -> dict[Key, list[Match]]:
    """For each key that the download holds. One that maps to no standard concept has its `source_id` alone."""
    for name in (_CONCEPTS, _RELATIONSHIPS):
        if not (folder / name).is_file():
            raise InputError(
                f"{folder} has no {name}: give --athena the unpacked folder of an Athena download."
            )
    sources = _sources(folder, keys)
    maps_to = _maps_to(folder, sources.values())
    domains = _standard_domains(folder, set(sources.values()).union(*maps_to.values()))
    matches = {}
    for key, source in sources.items():
        targets = [source] if source in domains else sorted(maps_to[source] & domains.keys())
        source_id = NO_MATCH if key.vocabulary == PROCEDURE_NAME else source
        matches[key] = [Match(source_id, target, domains[target]) for target in targets] or [Match(source_id)]
    return matches


def _sources(folder: Path, keys: Collection[Key]) -> dict[Key, int]:
    codes = _among([key.code for key in keys if key.vocabulary != PROCEDURE_NAME], pa.string())
    names = _among([key.code for key in keys if key.vocabulary == PROCEDURE_NAME], pa.string())
    is_procedure = (
        (pc.field("domain_id") == "Procedure") & (pc.field("vocabulary_id") == "SNOMED") & _IS_STANDARD
    )
    found: dict[Key, int] = {}
    for block in read_blocks(
        folder / _CONCEPTS, _CONCEPT_COLUMNS | as_text("concept_name vocabulary_id concept_code")
    ):
        for row in block.filter(pc.is_in(block["concept_code"], options=codes)).to_pylist():
            key = Key.of(row["vocabulary_id"], row["concept_code"])
            if key in keys and (key not in found or not row["invalid_reason"]):
                found[key] = row["concept_id"]
        procedures = pa.table(block).filter(is_procedure)
        is_named = pc.is_in(pc.utf8_lower(procedures["concept_name"]), options=names)
        for row in procedures.filter(is_named).to_pylist():
            found.setdefault(Key(PROCEDURE_NAME, row["concept_name"].lower()), row["concept_id"])
    return found


def _maps_to(folder: Path, sources: Collection[int]) -> dict[int, set[int]]:
    columns = as_text("relationship_id invalid_reason") | dict.fromkeys(
        ("concept_id_1", "concept_id_2"), pa.int64()
    )
    where = (pc.field("relationship_id") == "Maps to") & _IS_VALID
    targets = defaultdict(set)
    for row in _rows(folder / _RELATIONSHIPS, columns, "concept_id_1", sources, where):
        targets[row["concept_id_1"]].add(row["concept_id_2"])
    return targets


def _standard_domains(folder: Path, ids: Collection[int]) -> dict[int, str]:
    rows = _rows(folder / _CONCEPTS, _CONCEPT_COLUMNS, "concept_id", ids, _IS_STANDARD)
    return {row["concept_id"]: row["domain_id"] for row in rows}


def _rows(
    file: Path, columns: dict[str, pa.DataType], key: str, ids: Collection[int], where: pc.Expression
) -> Iterator[dict[str, Any]]:
    wanted = _among(ids, pa.int64())
    for block in read_blocks(file, columns):
        yield from pa.table(block.filter(pc.is_in(block[key], options=wanted))).filter(where).to_pylist()


def _among(values: Collection[object], type_: pa.DataType) -> pc.SetLookupOptions:
    return pc.SetLookupOptions(pa.array(list(values), type_))
