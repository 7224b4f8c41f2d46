import pytest

from clintemp import InputError
from clintemp.training.formats import read_corpora


@pytest.fixture
def read(tmp_path):
    """Writes files, given as name and content, and reads their folder."""

    def write_and_read(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpora([tmp_path])

    return write_and_read


@pytest.fixture
def refusal(read):
    def message(files):
        with pytest.raises(InputError) as caught:
            read(files)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return message


@pytest.fixture
def spelled():
    """A note's events, times and links by their words."""

    def spell(note):
        words = [note.note.text[mark.start : mark.end] for mark in note.events + note.times]
        links = {(words[source], relation.name, words[target]) for source, relation, target in note.links}
        return words[: len(note.events)], words[len(note.events) :], links

    return spell
