"""Our labels on outside text: JSON Lines of marks by offset, with the text's hash and none of its words."""

import json
from collections.abc import Iterator

from clintemp.core.errors import InputError
from clintemp.core.note import text_hash
from clintemp.labelled.charts import Chart
from clintemp.labelled.notes import LabelledNote
from clintemp.training.formats.charts import one_note_chart
from clintemp.training.formats.marks import Mark, labelled_note
from clintemp.training.outside import outside_records


def read_offsets(content: str, source: str) -> Iterator[LabelledNote | Chart]:
    for number, line in enumerate(content.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            text = outside_records(record["header"]["corpus"])[record["note_id"]]["text"]
            if text_hash(text) != record["text_hash"]:
                raise InputError("the outside text is not the one that was labelled: check CLINTEMP_CORPORA.")
            header = record["header"]
            if not all(isinstance(value, str) for value in header.values()):
                raise InputError("the header's values must be strings.")
            note = record["note_id"], header, text, map(Mark._make, record["marks"])
            yield one_note_chart(note, record["facts"]) if "facts" in record else labelled_note(*note)
        except InputError as error:
            raise InputError(f"{source}, line {number}: {error}") from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OSError):
            raise InputError(
                f"{source}, line {number}: not a record of labels on a known outside note."
            ) from None
