"""Prints the manual's page on the tables, from their schemas: `make docs`."""

import pyarrow as pa

from clintemp.core.schemas import FORMAT_VERSION, TABLES

_INTRODUCTION = f"""# Tables

A run is `DIR/<table>/*.parquet` and `DIR/run.json`, in format version {FORMAT_VERSION}. `run.json` is written last, so
a folder with one is whole. This page is made from the schemas by `make docs`, and each Parquet file carries the same
descriptions in its field metadata.

- Ids are text. The same input gives the same rows and ids on every runner and with any number of workers.
- Offsets count code points in the note's text as stored in `texts`, and an end is exclusive.
- Date bounds are inclusive, and null is unbounded. [Timelines](timelines.md) says how they are derived.
- Every table holds patient data. A patient's rows are together, in the file of the same number in each table.
- [Inputs](inputs.md) lists the values of `reason`.
"""
_TYPE_NAMES = {"date32[day]": "date32", "float": "float32"}


def _describe(name: str, schema: pa.Schema) -> str:
    rows = [
        (
            f"`{field.name}`",
            _TYPE_NAMES.get(str(field.type), str(field.type)),
            field.metadata[b"description"].decode(),
        )
        for field in schema
    ]
    lines = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)
    header = "| Column | Type | Meaning |\n|---|---|---|"
    return f"## {name}\n\n{schema.metadata[b'description'].decode()}\n\n{header}\n" + "\n".join(lines) + "\n"


def tables_page() -> str:
    return "\n".join([_INTRODUCTION, *(_describe(name, schema) for name, schema in TABLES.items())])


if __name__ == "__main__":
    print(tables_page(), end="")
