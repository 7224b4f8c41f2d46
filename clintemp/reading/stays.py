"""Gives each note its stay and its patient's birth date."""

from collections import defaultdict
from datetime import date

import pyarrow as pa

from clintemp.core.labels import AdmissionSource
from clintemp.reading.columns import Row
from clintemp.reading.reasons import Reason

_OLDEST_AGE = 125

Stay = tuple[date | None, date | None]


class Stays:
    def __init__(self, encounters: pa.Table | None) -> None:
        self._stays: dict[tuple[str, str], set[Stay]] = defaultdict(set)
        self._invalid: set[tuple[str, str]] = set()
        self._births: dict[str, set[date]] = defaultdict(set)
        for row in [] if encounters is None else encounters.to_pylist():
            if row["birth_date"]:
                self._births[row["patient_id"]].add(row["birth_date"])
            if row["encounter_id"] and row["reason"] == Reason.INVALID_STAY_DATE:
                self._invalid.add(_key(row))
            elif row["encounter_id"]:
                self._stays[_key(row)].add(_stay(row))

    def lists(self, record: Row) -> bool:
        return bool(record["encounter_id"] and (self._stays[_key(record)] or _key(record) in self._invalid))

    def attach(self, record: Row) -> Row:
        """The record with its dates completed, its `admission_source`, and a flag for an unusable one."""
        (admission, discharge), origin, flag = _stay(record), AdmissionSource.INPUT, None
        if record["encounter_id"] and not (admission and discharge):
            (began, ended), flag = self._listed(_key(record))
            if admission is None and began:
                admission, origin = began, AdmissionSource.ENCOUNTERS
            discharge = discharge or ended
        if admission and discharge and discharge < admission:
            admission, discharge, flag = None, None, Reason.STAY_ENDS_BEFORE_START
        births = {record["birth_date"]} if record["birth_date"] else self._births[record["patient_id"]]
        birth, day = min(births, default=None), record["note_date"]
        # MIMIC-III hides ages over 89 by moving the birth back 300 years.
        if len(births) > 1 or (birth and day and (birth > day or day.year - birth.year > _OLDEST_AGE)):
            birth, flag = None, flag or Reason.INVALID_BIRTH_DATE
        return record | {
            "admission_date": admission,
            "discharge_date": discharge,
            "birth_date": birth,
            "admission_source": origin,
            "reason": flag or record["reason"],
        }

    def _listed(self, key: tuple[str, str]) -> tuple[Stay, Reason | None]:
        stays = self._stays[key]
        # An earlier export may list the stay while it was still open.
        began, ended = ({stay[end] for stay in stays if stay[end]} for end in range(2))
        if len(began) > 1 or len(ended) > 1:
            return (None, None), Reason.CONFLICTING_STAYS
        flag = Reason.INVALID_STAY_DATE if key in self._invalid and not stays else None
        return (next(iter(began), None), next(iter(ended), None)), flag


def _stay(row: Row) -> Stay:
    return row["admission_date"], row["discharge_date"]


def _key(row: Row) -> tuple[str, str]:
    # A column with gaps that passed through pandas has 123.0 for 123.
    return row["patient_id"], row["encounter_id"].removesuffix(".0")
