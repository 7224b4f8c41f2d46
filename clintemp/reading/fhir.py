"""FHIR R4 resources, as a bulk export holds them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from clintemp.reading.attachments import read_attachments
from clintemp.reading.cleaning import label
from clintemp.reading.columns import Row
from clintemp.reading.reasons import Reason

NOTE_TYPES = {"DocumentReference", "DiagnosticReport"}
ENCOUNTER_TYPES = {"Encounter", "Patient"}

_NEVER_HAPPENED = ("entered-in-error", "cancelled")
_DISCHARGE_SUMMARY = "18842-5"
_REFERENCE = re.compile(r"(?:urn:uuid:|(?:.*/)?(?P<type>[A-Z][A-Za-z]+)/)?(?P<id>[^/]+)(?:/_history/[^/]+)?")

Resource = dict[str, Any]


def notes(resources: Iterable[Resource | None]) -> Iterator[Row]:
    for resource in _unbundled(resources):
        kind = _at(resource, "resourceType")
        if resource is None or not isinstance(kind, str):
            yield {"reason": Reason.MALFORMED}
        elif kind == "DocumentReference":
            yield _note(resource) | _document(resource)
        elif kind == "DiagnosticReport":
            yield _note(resource) | _report(resource)


def encounters(resources: Iterable[Resource | None]) -> Iterator[Row]:
    for resource in _unbundled(resources):
        kind = _at(resource, "resourceType")
        if not isinstance(kind, str):
            yield {"reason": Reason.MALFORMED}
        elif kind == "Patient":
            yield {"patient_id": _at(resource, "id"), "birth_date": _at(resource, "birthDate")}
        elif kind == "Encounter" and _at(resource, "status") not in _NEVER_HAPPENED:
            yield {
                "patient_id": _id(_at(resource, "subject"), "Patient"),
                "encounter_id": _at(resource, "id"),
                "admission_date": _at(resource, "period.start") or _at(resource, "actualPeriod.start"),
                "discharge_date": _at(resource, "period.end") or _at(resource, "actualPeriod.end"),
            }


def _unbundled(resources: Iterable[Resource | None]) -> Iterator[Resource | None]:
    for resource in resources:
        yield from (
            _all(resource, "entry.resource") if _at(resource, "resourceType") == "Bundle" else [resource]
        )


def _note(resource: Resource) -> Row:
    return {
        "note_id": resource.get("id"),
        "patient_id": _id(resource.get("subject"), "Patient"),
        "withdrawn": any(resource.get(field) in _NEVER_HAPPENED for field in ("status", "docStatus")),
    }


def _document(resource: Resource) -> Row:
    start, end = _at(resource, "context.period.start"), _at(resource, "context.period.end")
    # A summary's period is the whole stay, and it is written at the end.
    is_summary = _DISCHARGE_SUMMARY in _all(resource, "type.coding.code")
    cared = (end or start) if is_summary else (start or end)
    return read_attachments(_all(resource, "content.attachment")) | {
        "note_date": cared or _at(resource, "content.attachment.creation") or resource.get("date"),
        "encounter_id": _id(_at(resource, "context.encounter"), "Encounter"),
        "note_type": _name(resource.get("type")),
        "replaces": [
            old
            for relation in _all(resource, "relatesTo")
            if _at(relation, "code") == "replaces"
            and (old := _id(_at(relation, "target"), "DocumentReference"))
        ],
    }


def _report(resource: Resource) -> Row:
    days = ("effectiveDateTime", "effectivePeriod.start", "effectivePeriod.end", "issued")
    return read_attachments(_all(resource, "presentedForm")) | {
        "note_date": next(filter(None, (_at(resource, path) for path in days)), None),
        "encounter_id": _id(resource.get("encounter"), "Encounter"),
        "note_type": _name(resource.get("code")),
    }


def _name(concept: Any) -> Any:
    return _at(concept, "text") or _at(concept, "coding.display") or _at(concept, "coding.code")


def _id(reference: Any, expected: str) -> str | None:
    written = label(_at(reference, "reference"))
    if written is None:
        return label(_at(reference, "identifier.value"))
    if "?" in written:
        # A search, such as Patient?identifier=system|123, names its target only as a whole.
        return written
    match = _REFERENCE.fullmatch(written)
    return match["id"] if match and match["type"] in (None, expected) else None


def _all(resource: Any, path: str) -> list[Any]:
    """Every value at a dotted path, through lists. A resource of the wrong shape has none."""
    values = [resource]
    for key in path.split("."):
        found = [value[key] for value in values if isinstance(value, dict) and key in value]
        values = [item for value in found for item in (value if isinstance(value, list) else [value])]
    return values


def _at(resource: Any, path: str) -> Any:
    return next(iter(_all(resource, path)), None)
