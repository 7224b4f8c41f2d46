"""From an archive's files to the notes to annotate, with a reason for every record that is left out.

    inputs = find_inputs(files, folders, open_file, options, encounter_files)  # once, at launch
    read_records(file, note_file.source, options, note_file.given) # for each of inputs.notes
    read_encounters(file, source, options)                         # for each of inputs.encounters
    settled = settle(records, encounters)                          # for each group of whole patients
    place_rows(annotator.annotate_batch(...).notes, settled.usable)

Every `file` is binary, seekable and opened as it is stored: gzip is undone here. The caller closes it.
A fault in a whole file raises `InputError`, possibly after some batches. A fault in one record never does.
"""

from clintemp.reading.dates import DateReader
from clintemp.reading.inputs import Inputs, NoteFile, Role, check, classify, find_inputs
from clintemp.reading.options import ReadOptions
from clintemp.reading.reasons import Reason, Status
from clintemp.reading.records import ENCOUNTERS, RECORDS, read_encounters, read_records
from clintemp.reading.settling import Settled, Usable, failed_rows, place_rows, settle

__all__ = [
    "ENCOUNTERS",
    "RECORDS",
    "DateReader",
    "Inputs",
    "NoteFile",
    "ReadOptions",
    "Reason",
    "Role",
    "Settled",
    "Status",
    "Usable",
    "check",
    "classify",
    "failed_rows",
    "find_inputs",
    "place_rows",
    "read_encounters",
    "read_records",
    "settle",
]
