"""What `run.json` says. It holds no note text, id or input file name."""

import hashlib
import json
import platform
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.core.errors import InputError
from clintemp.core.schemas import FORMAT_VERSION, TABLES
from clintemp.core.version import __version__
from clintemp.store.layout import Run

Counts = Counter[str]
"""Flat, so that partitions add up. A key is a name, or `group/name`."""

_STATUSES = ("ok", "skipped", "rejected")
_MENDS = {
    "conflicting_issuers": "run each issuer's files apart, or give --column patient_id_issuer= if they are one",
    "bad_encoding": "save all files in one encoding and give it as --encoding",
    "malformed": "export again with every text in quotes, or as Parquet",
    "rounded_id": "export again without a spreadsheet, which rounds long ids",
    "invalid_date": "write the dates as YYYY-MM-DD",
}
_USUAL_PERCENT, _FEW = 1, 10


@dataclass(frozen=True)
class Tolerance:
    """What a run may lose and still be written."""

    max_rejected: float | None = None
    """A percentage of the records."""
    allow_removal: bool = False
    incremental: bool = False


def _is_too_many(lost: int, total: int) -> bool:
    """A few are allowed in a small archive too, but never most."""
    return 2 * lost > total or (lost > _FEW and 100 * lost > _USUAL_PERCENT * total)


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def describe_job(model_hash: str, settings: Mapping[str, Any], inputs: Mapping[str, Any]) -> dict[str, Any]:
    """The part of the manifest that is known before the job runs."""
    libraries = {name: version(name) for name in ("apache-beam", "pyarrow", "spacy")}
    job = {
        "format_version": FORMAT_VERSION,
        "versions": {"clintemp": __version__, "python": platform.python_version(), **libraries},
        "model_hash": model_hash,
        "settings": dict(settings),
        "inputs": dict(inputs),
        "tables": [name for name in TABLES if name != "texts" or settings["text"]],
    }
    return job | {"fingerprint": digest([_what_shapes_rows(job), job["inputs"]])}


def _what_shapes_rows(job: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "clintemp version": job["versions"]["clintemp"],
        "format version": job["format_version"],
        "model": job["model_hash"],
        **job["settings"],
    }


def check_same_settings(previous: Run, job: Mapping[str, Any]) -> None:
    before, now = _what_shapes_rows(previous.manifest), _what_shapes_rows(job)
    if changed := sorted(name for name in before | now if before.get(name) != now.get(name)):
        raise InputError(
            f"{previous.folder} was made with other settings ({', '.join(changed)}), so --incremental can't "
            "reuse it: give the same ones, or --overwrite."
        )


def count_notes(notes: pa.Table) -> Counts:
    """Of the `notes` rows of whole patients."""
    counts = Counter({"rows/notes": len(notes)})
    for row in notes.group_by(["status", "reason"]).aggregate([([], "count_all")]).to_pylist():
        counts[row["status"]] += row["count_all"]
        if row["reason"]:
            counts[f"{row['status']}/{row['reason']}"] += row["count_all"]
    counts["patients"] = len(notes.filter(pc.field("status") == "ok")["patient_id"].unique())
    return counts


def add_counts(many: Iterable[Mapping[str, int]]) -> dict[str, int]:
    total: Counts = Counter()
    for counts in many:
        total.update(counts)
    return dict(total)


def finish_manifest(
    job: Mapping[str, Any],
    totals: Mapping[str, int],
    previous: Mapping[str, Any] | None,
    tolerance: Tolerance,
) -> dict[str, Any]:
    """Refuses a run that lost many records: that is a misread archive or a failed export, not a result."""
    counts = Counter(totals)

    def group(name: str) -> dict[str, int]:
        found = {key.partition("/")[2]: count for key, count in counts.items() if key.startswith(f"{name}/")}
        return dict(sorted(found.items(), key=lambda pair: (-pair[1], pair[0])))

    records = counts["rows/notes"]
    rejected, limit = counts["rejected"], tolerance.max_rejected
    if _is_too_many(rejected, records) if limit is None else 100 * rejected > limit * records:
        mend = _MENDS.get(next(iter(group("rejected"))), "check --column and the input's form")
        raise InputError(
            f"{counts['rejected']:,} of {records:,} records were rejected ({list_reasons(group('rejected'))}), "
            f"so no output was written: {mend}. With --max-rejected 100, the notes table names each one's file."
        )
    before = previous["counts"]["ok"] if previous else 0
    # A run that replaces another may be of other notes, so it has lost them only if it has none.
    removed = before - counts["still_ok"] if tolerance.incremental or not counts["ok"] else 0
    gone = removed - counts["now_skipped"]
    if _is_too_many(gone, before) and not tolerance.allow_removal:
        raise InputError(
            f"{gone:,} of the run's {before:,} notes are absent from the input or rejected, so the run was left "
            "as it was: check the export, or give --allow-removal if they should go."
        )
    summary = {
        "records": records,
        **{
            name: counts[name] for name in (*_STATUSES, "annotated", "reused", "patients", "patients_rebuilt")
        },
        "removed": removed,
        "encounters_rejected": counts["encounters_rejected"],
        "without_encounter": counts["ok"] - min(counts["with_stay"], counts["ok"]) if counts["stays"] else 0,
        "reasons": {status: group(status) for status in _STATUSES},
        "rows": {table: counts[f"rows/{table}"] for table in job["tables"]},
    }
    return {**job, "partitions": counts["partitions"], "counts": summary}


def list_reasons(reasons: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
