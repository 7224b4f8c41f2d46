"""From an archive's files to the notes to annotate, with a reason for every record that is left out.

    files, folders = containers.unpack(files, folders)                               # zips and workbooks
    inputs = find_inputs(files, folders, containers.open, options, encounter_files)  # once, at launch
    read_records(file, source, options, given, inputs.references)  # for each of inputs.notes
    read_encounters(file, source, options, inputs.references)      # for each of inputs.encounters
    settled = settle(records, encounters)                          # for each group of whole patients

`forms.open_form` chooses a file's reader, and `inputs.classify` says what the file is for.
Every `file` is binary, seekable and opened as it is stored: compression is undone here. The caller closes it.
A fault in a whole file raises `InputError`, possibly after some batches. A fault in one record never does.
"""

from clintemp.reading.containers import Containers
from clintemp.reading.dates import DateReader
from clintemp.reading.fhir import References
from clintemp.reading.inputs import Inputs, Role, UnknownTableError, classify, find_inputs
from clintemp.reading.options import ReadOptions
from clintemp.reading.reasons import Reason, Status
from clintemp.reading.records import ENCOUNTERS, RECORDS, read_encounters, read_records
from clintemp.reading.settling import Settled, Usable, settle, unused_rows

__all__ = [
    "ENCOUNTERS",
    "RECORDS",
    "Containers",
    "DateReader",
    "Inputs",
    "ReadOptions",
    "Reason",
    "References",
    "Role",
    "Settled",
    "Status",
    "UnknownTableError",
    "Usable",
    "classify",
    "find_inputs",
    "read_encounters",
    "read_records",
    "settle",
    "unused_rows",
]
