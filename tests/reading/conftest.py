import io
from pathlib import Path

import pyarrow as pa
import pytest

from clintemp.reading import (
    ENCOUNTERS,
    RECORDS,
    Containers,
    ReadOptions,
    find_inputs,
    read_encounters,
    read_records,
    settle,
)


def _file(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


@pytest.fixture(scope="session")
def records():
    def records(content, source="notes", **options):
        return pa.Table.from_batches(read_records(_file(content), source, ReadOptions(**options)), RECORDS)

    return records


@pytest.fixture(scope="session")
def encounters():
    def encounters(content, **options):
        batches = read_encounters(_file(content), "stays", ReadOptions(**options))
        return pa.Table.from_batches(batches, ENCOUNTERS)

    return encounters


@pytest.fixture(scope="session")
def read(records):
    """The named fields of each record of a file."""

    def read(content, fields="note_id text reason", **options):
        return [tuple(row.values()) for row in records(content, **options).select(fields.split()).to_pylist()]

    return read


@pytest.fixture
def archive(tmp_path):
    """Writes files, and gives the inputs that are found and the settled records."""

    def archive(contents, given=("",), stays=(), **options):
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(_file(content).read())
        paths = [tmp_path / name for name in given]
        chosen = ReadOptions(**options)
        containers = Containers(lambda path: _file(Path(path).read_bytes()))
        files, folders = containers.unpack(
            [str(path) for path in paths if path.is_file()],
            {str(path): [str(f) for f in path.rglob("*") if f.is_file()] for path in paths if path.is_dir()},
        )
        inputs = find_inputs(
            files, folders, containers.open, chosen, [str(tmp_path / name) for name in stays]
        )
        batches = [
            batch
            for path, fields in inputs.notes.items()
            for batch in read_records(containers.open(path), path, chosen, fields, inputs.references)
        ]
        listed = [
            pa.Table.from_batches(
                read_encounters(containers.open(path), path, chosen, inputs.references), ENCOUNTERS
            )
            for path in inputs.encounters
        ]
        table = pa.Table.from_batches(batches, RECORDS)
        return inputs, settle(table, pa.concat_tables(listed) if listed else None)

    return archive
