"""The job on a file system with no folders and no atomic rename."""

import io
import time

import pytest
from apache_beam.io.filesystem import BeamIOError, FileMetadata, FileSystem

from clintemp.store.layout import Run
from transforms import storage

OBJECTS = {}


class Upload(io.BytesIO):
    def __init__(self, path):
        super().__init__()
        self.path = path

    def close(self):
        if not self.closed:
            OBJECTS[self.path] = self.getvalue(), time.time()
        super().close()


class Store(FileSystem):
    join = split = mkdirs = copy = checksum = size = last_updated = None

    @classmethod
    def scheme(cls):
        return "store"

    def has_dirs(self):
        return False

    def _list(self, prefix):
        return [self.metadata(path) for path in OBJECTS if path.startswith(prefix)]

    def metadata(self, path):
        return FileMetadata(path, len(OBJECTS[path][0]), OBJECTS[path][1])

    def exists(self, path):
        return path in OBJECTS

    def create(self, path, *_):
        return Upload(path)

    def open(self, path, *_):
        return io.BytesIO(OBJECTS[path][0])

    def rename(self, sources, targets):
        if sources[0] not in OBJECTS:
            raise BeamIOError("No such object")
        OBJECTS[targets[0]] = OBJECTS.pop(sources[0])

    def delete(self, paths):
        for path in paths:
            for file in self._list(path) if path.endswith("/") else self.match([path])[0].metadata_list:
                del OBJECTS[file.path]


@pytest.fixture(autouse=True)
def _empty():
    OBJECTS.clear()


def test_a_run_and_its_update_need_only_beams_file_system(job, small_partitions, annotated):
    where = {"inputs": ["store://bucket/in"], "output": "store://bucket/out/"}
    for options in ([], ["--incremental", "--direct_runner_bundle_repeat=1"]):
        job.records[5]["text"] += " He has gout."
        job.save()
        OBJECTS["store://bucket/in/notes.csv"] = job.input.read_bytes(), time.time()
        annotated.clear()
        assert job.run(*options, **where) == 0
    assert annotated == ["005"]
    run = Run.open("store://bucket/out", storage.open_file)
    assert len(OBJECTS) == len(run.tables) * run.partitions + 2
    expected = [row for row in job.afresh()["events"] if row["patient_id"] == "mrn-5"]
    assert run.read_patients("events", ["mrn-5"]).to_pylist() == expected
