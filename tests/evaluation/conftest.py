import pytest

from clintemp.training.formats.inline import read_inline

NOTES = """### n1 note=2020-03-10
She has a [cough|p O a] but no [fever|p O a NEG]. A [CT|x B ba e1 in:t1] on {March 3, 2020|DATE t1 2020-03-03}
[showed|o B ba EVIDENTIAL in:e1] a [nodule|p B ba in:e1].
### n2 note=2020-04-01
He denies [nausea|p O a NEG]. [Pain|p BO ba for:t1] for {two weeks|DURATION t1 P2W}. We will start [aspirin|t A ad].
### n3 note=2020-05-02
No [rash|p O a NEG]. She had [surgery|t B wa in:t1] in {2011|DATE t1 2011} and has a [cough|p O a].
### n4 note=2020-06-03
He has [fever|p O a] and no [cough|p O a NEG]. [Biopsy|x A ad in:t1] {tomorrow|DATE t1 2020-06-04}.
### n5 note=2020-07-04
She denies [pain|p O a NEG]. A [fall|p B ba in:t1] {yesterday|DATE t1 2020-07-03} left a [bruise|p O a].
"""


@pytest.fixture
def notes():
    return list(read_inline(NOTES, "notes"))


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "notes.txt").write_text(NOTES)
    return tmp_path / "notes.txt"
