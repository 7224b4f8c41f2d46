"""A file that gives each patient an index date."""

from datetime import date
from os import PathLike

from clintemp.core.errors import InputError
from clintemp.core.small_tables import read_small_table
from clintemp.reading import DateReader

_COLUMNS = ("patient_id|subject_id|person_id|patient|mrn", "index_date|cohort_start_date|date|index")


def read_index_dates(
    path: str | PathLike[str], day_first: bool = False, month_first: bool = False
) -> dict[str, date]:
    """A patient whose date is left empty has none."""
    reader = DateReader(str(path), day_first, month_first)
    found: dict[str, date] = {}
    faults = []
    for line, cells in read_small_table(path, _COLUMNS):
        patient, written = cells["patient_id"], cells["index_date"]
        try:
            day = reader.read(written)
            # A year or a month alone is read as no date.
            unreal = day is None and any(map(str.isdigit, written))
        except ValueError:
            day, unreal = None, True
        if unreal:
            faults.append(f"line {line}: its date names no real day. Write it as YYYY-MM-DD.")
        elif day and not patient:
            faults.append(f"line {line}: it has no patient_id. Fill that in, or remove the row.")
        elif day and found.setdefault(patient, day) != day:
            faults.append(f"line {line}: an earlier row gives this patient another date. Keep one.")
    # A wrong order of day and month is the likelier cause of an unreal date, so it is told first.
    reader.check_order(finished=not faults)
    if faults:
        raise InputError(f"{path}, {faults[0]}")
    if not found:
        raise InputError(f"{path} holds no dates: give a patient_id and an index_date on each row.")
    return found
