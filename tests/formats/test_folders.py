import pytest

from clintemp import InputError
from clintemp.training.formats import read_corpora

NOTE = "### n1\nA [cough|p O a].\n"


def test_passes_over_hidden_and_other_files(read):
    assert len(read({"a/NOTES.TXT": NOTE, "a/._NOTES.TXT": b"\0\xff", "p01.json": "{}", "LICENSE": "x"})) == 1


def test_a_file_named_twice_is_read_once(read, tmp_path):
    read({"a.txt": NOTE})
    assert len(read_corpora([tmp_path, tmp_path / "a.txt"])) == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "No labelled notes"),
        ({"a.txt": "A cough."}, "must start with"),
        ({"a.txt": NOTE.encode("utf-16")}, "not UTF-8"),
        ({"a.xml": "<data>\n<annotations>"}, "not well formed at line 2"),
        ({"a.xml": "<html/>"}, "not Anafora's"),
        ({"a.xml": "<?xml version='1.0' encoding='unheard'?><data/>"}, "encoding"),
        ({"a.xml": "<!DOCTYPE d [<!ENTITY a 'b'>]><data>&a;</data>"}, "entities are not read"),
        ({"a.xml": "<!DOCTYPE d [<!ENTITY a SYSTEM 'b.txt'>]><data>&a;</data>"}, "entities are not read"),
    ],
)
def test_refusals(refusal, files, cause):
    assert cause in refusal(files)


def test_a_named_path_is_never_passed_over(read, tmp_path):
    read({"a.txt": NOTE, "b.csv": "x"})
    with pytest.raises(InputError, match="is not a labelled file"):
        read_corpora([tmp_path / "a.txt", tmp_path / "b.csv"])
    with pytest.raises(InputError, match="No such file"):
        read_corpora([tmp_path / "a.txt", tmp_path / "c"])
