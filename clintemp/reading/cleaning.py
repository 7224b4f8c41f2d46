"""From the values that a file holds to typed fields, and the reason when a record can't be used."""

import re
from decimal import Decimal

from clintemp.core.note import MAX_NOTE_BYTES
from clintemp.reading.columns import Row
from clintemp.reading.dates import DateReader, names_a_day
from clintemp.reading.reasons import Reason, Status

MAX_ID_CHARACTERS = 1000

_LABELS = ("note_id", "patient_id", "patient_id_issuer", "encounter_id", "note_type", "version", "resource")
_TRUE = {"1", "1.0", "-1", "true", "t", "yes", "y"}
_DELETED = {"4", "4.0", "deleted"}
"""Epic's NOTE_STATUS_C."""
_INPATIENT = re.compile(r"0?|imp?|i|acute|nonac|ss|.*inpatient.*|9201|262|8717|32037|581379", re.I)
"""No class, or FHIR's, HL7 v2's or OMOP's for a stay in hospital."""
_NO_ID = re.compile(r"#[A-Z/0_]+[!?]|#N/A|#NV|#GETTING_DATA|#+|Err:\d+|NULL|\\N|NaN|nan|None|<NA>")
"""A spreadsheet's error values, and what programs print for a missing one."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_ROUNDED = re.compile(r"[1-9](?:[.,][0-9]+)?[Ee]\+[0-9]{2}")
"""Excel saves a number of 12 digits or more as 1.23457E+11, which would make many patients one."""
_LINE_NUMBER = re.compile(r"([0-9]{1,9})(?:\.0+)?")


def clean_record(row: Row, dates: DateReader, encoding: str) -> Row:
    record: Row = {field: label(row.get(field)) for field in _LABELS}
    record["replaces"] = row.get("replaces")
    flag = _add_stay_and_birth(record, row, dates)
    record["text"], fault = _text(row.get("text"), encoding)
    date_fault = None
    try:
        record["note_date"] = dates.read(row.get("note_date"))
    except ValueError:
        date_fault = Reason.INVALID_DATE
    if line := label(row.get("line")):
        number = _LINE_NUMBER.fullmatch(line)
        # An unreadable number still ties the row to its note, which must not be used without it.
        record["line"] = int(number[1]) if number else -1
        if number is None:
            fault = Reason.MALFORMED
        elif fault == Reason.MISSING_TEXT:
            # One row of a note may be blank; the whole is judged once it is joined.
            record["text"], fault = record["text"] or "", None
    reason = (
        (Reason.WITHDRAWN if _is_withdrawn(row) else None)
        or row.get("reason")
        or _id_fault(record["note_id"], Reason.MISSING_NOTE_ID)
        or _id_fault(record["patient_id"], Reason.MISSING_PATIENT_ID)
        or fault
        or date_fault
        or flag
    )
    if reason == Reason.MISSING_PATIENT_ID:
        record["patient_id"] = None
    record["status"], record["reason"] = reason.status if reason else Status.OK, reason
    return record


def clean_encounter(row: Row, dates: DateReader) -> Row:
    """A row that can't be used keeps only its reason, to be counted."""
    encounter: Row = {field: label(row.get(field)) for field in ("patient_id", "encounter_id")}
    if fault := row.get("reason") or _id_fault(encounter["patient_id"], Reason.MISSING_PATIENT_ID):
        return {"reason": fault}
    if not _INPATIENT.fullmatch((label(row.get("encounter_class")) or "").removesuffix(".0")):
        row = row | {"admission_date": None, "discharge_date": None}
    encounter["reason"] = _add_stay_and_birth(encounter, row, dates)
    return encounter


def label(value: object) -> str | None:
    """An id or a name as text; None for what can't be one."""
    if value is None:
        return None
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    elif isinstance(value, float | Decimal):
        # pandas stores whole numbers as floats once one of them is missing.
        value = str(value).removesuffix(".0") if value == value else ""
    elif isinstance(value, list | dict):
        return None
    text = str(value).strip()
    if len(text) > MAX_ID_CHARACTERS:
        return None
    return (text if text.isascii() else text.encode(errors="backslashreplace").decode()) or None


def text_fault(text: str) -> Reason | None:
    if (len(text) if text.isascii() else len(text.encode())) > MAX_NOTE_BYTES:
        return Reason.TOO_LARGE
    if "\0" in text:
        return Reason.BAD_ENCODING
    return Reason.MISSING_TEXT if not text or text.isspace() else None


def _is_withdrawn(row: Row) -> bool:
    flag, status, deleted = (
        label(row.get(name)) or "" for name in ("withdrawn", "note_status", "deleted_at")
    )
    return flag.lower() in _TRUE or status.lower() in _DELETED or names_a_day(deleted)


def _id_fault(written: str | None, missing: Reason) -> Reason | None:
    if not written or _NO_ID.fullmatch(written):
        return missing
    return Reason.ROUNDED_ID if _ROUNDED.fullmatch(written) else None


def _text(value: object, encoding: str) -> tuple[str | None, Reason | None]:
    if value is None:
        return None, Reason.MISSING_TEXT
    if isinstance(value, bytes):
        try:
            value = value.decode(encoding)
        except UnicodeError:
            return None, Reason.BAD_ENCODING
    if not isinstance(value, str):
        return None, Reason.MALFORMED
    # Fixed-width exports pad with NULs.
    value = value.rstrip("\0")
    try:
        fault = text_fault(value)
    except UnicodeEncodeError:
        # JSON can spell half of an emoji, which UTF-8 can't store. One mark for another keeps the offsets.
        return _text(_SURROGATE.sub("\ufffd", value), encoding)
    return None if fault == Reason.TOO_LARGE else value, fault


def _add_stay_and_birth(record: Row, row: Row, dates: DateReader) -> Reason | None:
    """A bad date here costs the note only that date, so it gives a flag."""
    flag = None
    parts = [(label(row.get(f"birth_{part}")) or "").removesuffix(".0") for part in ("year", "month", "day")]
    born = row.get("birth_date") or ("-".join(parts) if all(parts) else None)
    try:
        record["birth_date"] = dates.read(born, needs_century=True)
    except ValueError:
        flag = Reason.INVALID_BIRTH_DATE
    try:
        stay = dates.read(row.get("admission_date")), dates.read(row.get("discharge_date"))
    except ValueError:
        return Reason.INVALID_STAY_DATE
    record["admission_date"], record["discharge_date"] = stay
    return flag
