"""Which column holds which field."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from clintemp.core.delimited import plain
from clintemp.core.errors import InputError

Row = dict[str, Any]
"""One record's values by field. A reader that knows the record to be unusable adds a `reason`."""

USUAL_NAMES = {
    "note_id": "note_id document_id doc_id report_id row_id id",
    "patient_id": "patient_id subject_id person_id pat_id pat_mrn_id mrn patient",
    "patient_id_issuer": "patient_id_issuer",
    "text": "text note_text report_text document_text",
    "note_date": "note_date chartdate charttime note_datetime contact_date service_date date_of_service date",
    "encounter_id": "encounter_id hadm_id visit_occurrence_id pat_enc_csn_id visit_id",
    "note_type": "note_type category note_title",
    "admission_date": "admission_date admit_date admittime visit_start_date visit_start_datetime "
    "hosp_admsn_time",
    "discharge_date": "discharge_date dischtime visit_end_date visit_end_datetime hosp_disch_time "
    "hosp_dischrg_time",
    "encounter_class": "encounter_class visit_concept_id",
    "birth_date": "birth_date date_of_birth dob birth_datetime",
    "birth_year": "year_of_birth",
    "birth_month": "month_of_birth",
    "birth_day": "day_of_birth",
    "withdrawn": "withdrawn iserror is_deleted deleted_yn",
    "deleted_at": "deleted_at delete_instant_dttm",
    "note_status": "note_status_c note_status_c_name",
    "line": "line",
    "version": "note_csn_id",
    "file": "file file_name path file_path",
}
"""Best first."""

# These name the same thing twice, so the second may stand in where the first is empty.
_STAND_INS = {
    "chartdate": "charttime",
    "notedate": "notedatetime",
    "visitstartdate": "visitstartdatetime",
    "visitenddate": "visitenddatetime",
}
_LOOKS_LIKE_A_NAME = re.compile(r"(?!.*\d{3})[^\W\d][\w .()-]{0,39}")


class Columns:
    def __init__(self, chosen: Mapping[str, str]) -> None:
        self.chosen = chosen
        taken = {plain(name) for name in chosen.values()}
        self._names = {
            field: [name for name in map(plain, usual.split()) if name not in taken]
            for field, usual in USUAL_NAMES.items()
        }
        for field, name in chosen.items():
            # The usual names stay, since the notes and the encounters may name a field differently.
            self._names[field] = [plain(name), *self._names[field]] if name else []
        self.known = {name for names in self._names.values() for name in names}

    def locate(self, header: Sequence[str]) -> list[tuple[str, int]]:
        """Each field that the header has, with its position. A stand-in follows the column it is for."""
        names = [plain(name) for name in header]
        found = []
        for field, candidates in self._names.items():
            best = next((name for name in candidates if name in names), None)
            found += [
                (field, names.index(name)) for name in (best, _STAND_INS.get(best or "")) if name in names
            ]
        return found

    def fields(self, header: Sequence[str]) -> set[str]:
        return {field for field, _ in self.locate(header)}

    def require(self, header: Sequence[str], fields: Sequence[str], source: str) -> None:
        located = self.locate(header)
        names = [plain(name) for name in header]
        for field, position in located:
            if names.count(names[position]) > 1:
                raise InputError(f"{source} has two columns named {names[position]}: rename one ({field}).")
        present = {field for field, _ in located}
        for field in fields:
            if field not in present:
                raise self.missing(header, field, source)

    def missing(self, header: Sequence[str], field: str, source: str) -> InputError:
        wanted = f"named {self.chosen[field]}" if self.chosen.get(field) else f"for {field}"
        mend = f"name one with --column {field}=NAME"
        if field == "note_date":
            mend += ", or give --column note_date= if the notes are undated"
        return InputError(f"{source} has no column {wanted}: {mend}. {self._describe(header)}")

    def _describe(self, header: Sequence[str]) -> str:
        # In a file with no header the first row is a patient's record, which must not be shown.
        names = [" ".join(name.split()) for name in header if name.strip()]
        if self.fields(header) & {"note_id", "text"} and all(map(_LOOKS_LIKE_A_NAME.fullmatch, names)):
            return f"Its columns are {', '.join(names[:40])}."
        return "Its first row should name the columns."


def lists_births(fields: set[str]) -> bool:
    return bool(fields & {"birth_date", "birth_year"}) and not fields & {"encounter_id", "admission_date"}


def pick(located: Sequence[tuple[str, int]], values: Sequence[Any]) -> Row:
    row: Row = {}
    for field, position in located:
        if row.get(field) in (None, "", "NULL"):
            row[field] = values[position]
    return row
