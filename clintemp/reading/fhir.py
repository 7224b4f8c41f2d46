"""FHIR R4 resources, as a bulk export holds them."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from clintemp.core.errors import InputError
from clintemp.reading.attachments import read_attachments
from clintemp.reading.cleaning import label
from clintemp.reading.columns import Row
from clintemp.reading.reasons import Reason

NOTE_TYPES = {"DocumentReference", "DiagnosticReport"}
ENCOUNTER_TYPES = {"Encounter", "Patient"}

_NEVER_HAPPENED = ("entered-in-error", "cancelled")
_DISCHARGE_SUMMARIES = ("18842-5", "11490-0", "28655-9", "29761-4", "34745-0", "34105-7", "34106-5")
"""HL7's value set DischargeSummaryDocumentTypeCode."""
_NO_DOCUMENT = (Reason.NO_ATTACHMENT, Reason.ATTACHMENT_URL_ONLY, Reason.UNSUPPORTED_ATTACHMENT)
_MAX_BINARY_BYTES = 256 * 2**20
_REFERENCE = re.compile(r"(?:urn:uuid:|(?:.*/)?(?P<type>[A-Z][A-Za-z]+)/)?(?P<id>[^/]+)(?:/_history/[^/]+)?")

Resource = dict[str, Any]


@dataclass(repr=False)
class References:
    """What resources say of others, which may be in any file. It is patient data."""

    withdrawn: dict[str, bool] = field(default_factory=dict)
    """By type and id, the notes whose withdrawal names no patient."""
    merged: dict[str, str] = field(default_factory=dict)
    binaries: dict[str, Resource] = field(default_factory=dict)
    size: int = 0

    def add(self, resources: Iterable[Resource | None]) -> None:
        for resource in filter(None, _unbundled(resources)):
            kind, name = resource.get("resourceType"), str(resource.get("id"))
            if _never_happened(resource) and not resource.get("subject"):
                self.withdrawn[f"{kind}/{name}"] = True
            for link in _all(resource, "link") if kind == "Patient" else []:
                other = _id(_at(link, "other"), "Patient")
                if other and _at(link, "type") in ("replaced-by", "replaces"):
                    self.merged |= {name: other} if link["type"] == "replaced-by" else {other: name}
            if kind == "Binary" and not str(resource.get("contentType")).startswith("image/"):
                self.binaries[name] = resource
                self.size += len(str(resource.get("data")))
                if self.size > _MAX_BINARY_BYTES:
                    raise InputError("The Binary resources exceed 256 MiB: export with attachments inline.")

    def patient(self, resource: Resource) -> str | None:
        """The record that a patient's others were merged into. Of a loop of merges, its least id."""
        chain = [_id(resource.get("subject"), "Patient") or ""]
        while (kept := self.merged.get(chain[-1])) and kept not in chain:
            chain.append(kept)
        return min(chain[chain.index(kept) :]) if kept else chain[-1] or None

    def text(self, resource: Resource, path: str) -> Row:
        contained = {f"#{_at(each, 'id')}": each for each in _all(resource, "contained")}
        attachments = []
        for each in _all(resource, path):
            url = "" if _at(each, "data") else str(_at(each, "url"))
            binary = contained.get(url) or self.binaries.get(_id({"reference": url}, "Binary") or "")
            attachments.append(each | binary if isinstance(binary, dict) else each)
        return read_attachments(attachments)


def notes(resources: Iterable[Resource | None], references: References) -> Iterator[Row]:
    for resource in _unbundled(resources):
        kind = _at(resource, "resourceType")
        if resource is None or not isinstance(kind, str):
            yield {"reason": Reason.MALFORMED}
        elif kind in NOTE_TYPES and not resource.get("deleted"):
            row = (_document if kind == "DocumentReference" else _report)(resource, references)
            if _never_happened(resource) or f"{kind}/{resource.get('id')}" in references.withdrawn:
                row |= {"withdrawn": True, "text": None}
            names = {"resource": kind, "note_id": resource.get("id"), "version": _version(resource)}
            yield row | names | {"patient_id": references.patient(resource)}


def encounters(resources: Iterable[Resource | None], references: References) -> Iterator[Row]:
    for resource in _unbundled(resources):
        kind = _at(resource, "resourceType")
        if resource is None or not isinstance(kind, str):
            yield {"reason": Reason.MALFORMED}
        elif _never_happened(resource) or f"{kind}/{resource.get('id')}" in references.withdrawn:
            continue
        elif kind == "Patient":
            yield {"patient_id": _at(resource, "id"), "birth_date": _at(resource, "birthDate")}
        elif kind == "Encounter":
            yield {
                "patient_id": references.patient(resource),
                "encounter_id": _at(resource, "id"),
                "encounter_class": _at(resource, "class.code") or _at(resource, "class.coding.code"),
                "admission_date": _at(resource, "period.start") or _at(resource, "actualPeriod.start"),
                "discharge_date": _at(resource, "period.end") or _at(resource, "actualPeriod.end"),
            }


def _unbundled(resources: Iterable[Resource | None]) -> Iterator[Resource | None]:
    for resource in resources:
        yield from _entries(resource) if _at(resource, "resourceType") == "Bundle" else [resource]


def _entries(bundle: Any) -> Iterator[Resource | None]:
    """Within a bundle, an entry's fullUrl stands for its resource."""
    named = [entry for entry in _all(bundle, "entry") if _at(entry, "fullUrl") and _at(entry, "resource.id")]
    ids = {str(entry["fullUrl"]): _at(entry, "resource.id") for entry in named}

    def resolve(element: Resource) -> Resource:
        return element | {
            key: ids[url] for key in ("reference", "url") if (url := str(element.get(key))) in ids
        }

    for entry in _all(bundle, "entry"):
        target = _REFERENCE.fullmatch(str(_at(entry, "request.url")))
        if target and _at(entry, "request.method") == "DELETE":
            yield {"resourceType": str(target["type"]), "id": target["id"], "deleted": True}
        elif isinstance(resource := _at(entry, "resource"), dict):
            name = {"id": _id({"reference": entry.get("fullUrl")}, str(resource.get("resourceType")))}
            yield from _unbundled([name | json.loads(json.dumps(resource), object_hook=resolve)])


def _never_happened(resource: Resource) -> bool:
    return "deleted" in resource or any(
        resource.get(key) in _NEVER_HAPPENED for key in ("status", "docStatus")
    )


def _version(resource: Resource) -> str | None:
    """A versionId need not be a serial number, and then only the time of the update orders versions."""
    if (number := label(_at(resource, "meta.versionId")) or "").isdecimal():
        return number
    try:
        updated = datetime.fromisoformat(str(_at(resource, "meta.lastUpdated")))
        return (
            updated.replace(tzinfo=updated.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")
        )
    except (ValueError, OverflowError):
        return None


def _document(resource: Resource, references: References) -> Row:
    start, end = _at(resource, "context.period.start"), _at(resource, "context.period.end")
    # A summary's period is the whole stay, and it is written at the end.
    is_summary = any(code in _DISCHARGE_SUMMARIES for code in _all(resource, "type.coding.code"))
    cared = (end or start) if is_summary else (start or end)
    replaced = [
        _at(each, "target") for each in _all(resource, "relatesTo") if _at(each, "code") == "replaces"
    ]
    return references.text(resource, "content.attachment") | {
        "note_date": cared or _at(resource, "content.attachment.creation") or resource.get("date"),
        "encounter_id": _id(_at(resource, "context.encounter"), "Encounter"),
        "note_type": _name(resource.get("type")),
        "replaces": [old for target in replaced if (old := _id(target, "DocumentReference"))],
    }


def _report(resource: Resource, references: References) -> Row:
    days = ("effectiveDateTime", "effectivePeriod.start", "effectivePeriod.end", "issued")
    row = references.text(resource, "presentedForm")
    if row.get("reason") in _NO_DOCUMENT and resource.get("conclusion"):
        row = {"text": resource["conclusion"]}
    return row | {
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
