"""The documents of HL7 v2 MDM messages, and the reports of ORU messages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from clintemp.reading.documents.document import (
    Document,
    ReadEmbedded,
    UnreadableError,
    iso_day,
    recording_faults,
)
from clintemp.reading.documents.hl7_observations import is_retracted, observations_text
from clintemp.reading.documents.hl7_segments import Segment, read_segments, split_messages
from clintemp.reading.documents.limits import checked_text
from clintemp.reading.reasons import Reason

_ADDENDUM, _REPLACEMENT, _CANCELLATION = ("T05", "T06"), ("T09", "T10"), "T11"
_NO_STAY = ("O", "E", "R", "P")
"""Patient classes: outpatient, emergency, recurring and not yet admitted."""


@dataclass(repr=False)
class _Report:
    """A TXA or OBR segment, with what comes before and after it."""

    context: dict[str, Segment]
    observations: list[Segment] = field(default_factory=list)

    def get(self, segment: str, number: int, component: int = 1) -> str | None:
        return (self.context[segment].get(number, component) or None) if segment in self.context else None


def hl7_documents(data: bytes, encoding: str, read_embedded: ReadEmbedded) -> list[Document]:
    documents = []
    for message in split_messages(data):
        failed = Document()
        with recording_faults(failed):
            reports = _reports(read_segments(message, encoding))
            documents += [_document(report, read_embedded) for report in reports]
        if failed.reason:
            documents.append(failed)
    _keep_latest(documents)
    return documents or [Document(reason=Reason.MISSING_TEXT)]


def _reports(segments: list[Segment]) -> list[_Report]:
    header = segments[0]
    opener = {"MDM": "TXA", "ORU": "OBR"}.get(header.get(9))
    if opener is None:
        raise UnreadableError(Reason.NO_ATTACHMENT if header.get(9) else Reason.DAMAGED_DOCUMENT)
    context: dict[str, Segment] = {}
    reports, report = [], None
    for segment in segments:
        if segment.name == "PID":
            context, report = {"MSH": header}, None
        context[segment.name] = segment
        if segment.name == opener:
            # A study may go on under a second OBR with the same numbers.
            if report is None or opener == "TXA" or report.context[opener].fields[2:5] != segment.fields[2:5]:
                report = _Report(dict(context))
                reports.append(report)
            context.pop("ORC", None)
        elif segment.name in ("OBX", "NTE") and report is not None:
            report.observations.append(segment)
    # DSC and MSH-14 tie together the pieces of a message that was sent as several.
    if not reports or "DSC" in context or header.get(14):
        raise UnreadableError(Reason.DAMAGED_DOCUMENT)
    return reports


def _document(report: _Report, read_embedded: ReadEmbedded) -> Document:
    document = _transcription(report) if "TXA" in report.context else _result(report)
    if "PID" in report.context:
        document.patient_id, document.patient_id_issuer = _patient(report.context["PID"])
    document.birth_date = iso_day(report.get("PID", 7))
    document.encounter_id = report.get("PV1", 19)
    if report.get("PV1", 2) not in _NO_STAY:
        document.admission_date = iso_day(report.get("PV1", 44))
        document.discharge_date = iso_day(report.get("PV1", 45))
    sent = re.match(r"\d{0,14}", report.get("MSH", 7) or "")
    document.version = sent[0].ljust(14, "0") if sent and sent[0] else None
    results = [each for each in report.observations if each.name == "OBX"]
    if results and all(map(is_retracted, results)):
        document.reason = Reason.WITHDRAWN
    with recording_faults(document):
        document.text = checked_text(observations_text(report.observations, read_embedded))
    return document


def _transcription(report: _Report) -> Document:
    event, availability = report.get("MSH", 9, 2) or report.get("EVN", 1), report.get("TXA", 19)
    note_id, parent = (report.get("TXA", number) or report.get("TXA", number, 3) for number in (12, 13))
    if event in _ADDENDUM and parent in (None, note_id):
        # Under the id of the note that it adds to, it would replace that note.
        note_id = f"{note_id}^{report.get('MSH', 10)}" if note_id else None
    reason = Reason.SUPERSEDED if availability == "OB" else None
    return Document(
        reason=Reason.WITHDRAWN if event == _CANCELLATION or availability == "CA" else reason,
        note_id=note_id,
        note_type=report.get("TXA", 2, 2) or report.get("TXA", 2),
        note_date=iso_day(report.get("TXA", 4) or report.get("TXA", 6) or report.get("TXA", 7)),
        replaces=(parent,) if event in _REPLACEMENT and parent and parent != note_id else (),
    )


def _result(report: _Report) -> Document:
    order = report.get("OBR", 3) or report.get("ORC", 3) or report.get("OBR", 2)
    is_cancelled = report.get("OBR", 25) == "X" or report.get("ORC", 1) in ("CA", "OC", "CR")
    return Document(
        reason=Reason.WITHDRAWN if is_cancelled else None,
        # The studies of one order may share its number.
        note_id="^".join(filter(None, (order, report.get("OBR", 4)))) if order else None,
        note_type=report.get("OBR", 4, 2) or report.get("OBR", 4),
        note_date=iso_day(report.get("OBR", 7) or report.get("OBR", 22)),
    )


def _patient(segment: Segment) -> tuple[str | None, str | None]:
    """The medical record number, or else the first id that is no social security number, and its issuer."""
    kinds = [segment.get(3, 5, index) for index in range(len(segment.repetitions(3)[:20]))]
    for index in sorted(range(len(kinds)), key=lambda index: kinds[index] not in ("MR", "MRN")):
        if kinds[index] != "SS" and (written := segment.get(3, 1, index)):
            return written, segment.get(3, 4, index) or None
    return segment.get(2) or None, segment.get(2, 4) or None


def _keep_latest(documents: list[Document]) -> None:
    """Each message about a document gives all of it, as of the time at which it was sent."""
    for *earlier, latest in _histories(documents):
        reason = Reason.WITHDRAWN if latest.reason == Reason.WITHDRAWN else Reason.SUPERSEDED
        for document in earlier:
            latest.replaces = tuple(dict.fromkeys(latest.replaces + document.replaces))
            document.reason = reason


def _histories(documents: list[Document]) -> Iterator[list[Document]]:
    by_key = defaultdict(list)
    for document in documents:
        # A change of status with no content leaves the text as it was.
        if document.note_id and document.reason != Reason.NO_ATTACHMENT:
            by_key[document.patient_id, document.patient_id_issuer, document.note_id].append(document)
    for history in by_key.values():
        yield sorted(history, key=lambda document: document.version or "")
