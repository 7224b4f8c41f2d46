"""An answer in the terminal, or in a file."""

import codecs
from pathlib import Path

from pyarrow import csv
from rich.console import Console
from rich.table import Column, Table

from clintemp.core.wording import describe_bounds
from clintemp.export.files import create, inert, whole, write_parquet
from clintemp.query.answer import Answer
from clintemp.view.terminal import plain

_SHOWN = 20


def print_answer(answer: Answer) -> None:
    end = answer.criterion.end_in_question
    headings = ("patient", "verdict", "concept", end, "note", "sentence")
    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None)
    for row in answer.table(_SHOWN).to_pylist():
        cells = [row["patient_id"], row["verdict"] + (f" ({row['reason']})" if row["reason"] else "")]
        if row["concept"]:
            sentence = row["sentence"] or "characters {sentence_start_char}-{sentence_end_char}".format(**row)
            bounds = describe_bounds(row[f"{end}_earliest"], row[f"{end}_latest"])
            found = " ".join(filter(None, (row["concept"], row["value"], row["unit"])))
            cells += [found, bounds, row["note_id"], " ".join(sentence.split())]
        table.add_row(*map(plain, cells))
    Console().print(table)
    if len(answer.verdicts) > _SHOWN:
        print(f"The first {_SHOWN} of {len(answer.verdicts):,} patients. --output writes them all.")


def write_answer(answer: Answer, path: Path) -> None:
    """As Parquet if the name ends in .parquet, and else as CSV."""
    with whole(path) as draft:
        if path.suffix.lower() == ".parquet":
            write_parquet(draft, answer.table())
        else:
            with create(draft) as file:
                # Without the mark, Excel reads UTF-8 as another encoding.
                file.write(codecs.BOM_UTF8)
                csv.write_csv(inert(answer.table()), file)
