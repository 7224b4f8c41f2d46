import numpy as np
import pytest

from clintemp import InputError
from clintemp.text.words import WORD_TYPE, describe_word
from clintemp.training.formats.umls import with_umls

TYPES = "C1|T047|B2|Disease or Syndrome|AT1||\nC2|T121|A1|Pharmacologic Substance|AT2||\n"


def name(concept, words, language="ENG", suppressed="N"):
    return f"{concept}|{language}|P|L1|PF|S1|Y|A1||||MSH|MH|D1|{words}|0|{suppressed}||\n"


def look_up(lexicon, *words):
    return lexicon.look_up(np.array([describe_word(word) for word in words], dtype=WORD_TYPE))


@pytest.fixture
def release(tmp_path):
    (tmp_path / "META").mkdir()
    (tmp_path / "META" / "MRSTY.RRF").write_text(TYPES)
    names = [name("C1", "Zorblic Quopathy"), name("C2", "zibimab"), name("C1", "allergy to zibimab")]
    names += [name("C1", "qqz-fever"), name("C1", "maladiq", "FRE"), name("C1", "obsoleq", suppressed="O")]
    (tmp_path / "META" / "MRCONSO.RRF").write_text("".join(names))
    return tmp_path


def test_words_take_their_commonest_type(annotator, release):
    lexicon = with_umls(annotator.model.lexicon, release)
    found = look_up(lexicon, "quopathy", "Zibimab", "zorblic", "maladiq", "obsoleq")
    assert found["umls_type"].tolist() == [47, 121, 1047, 0, 0]


def test_words_keep_all_else_that_was_known(annotator, release):
    old, words = annotator.model.lexicon, ("allergy", "qqz-fever", "cough", "zibimab")
    fields = [field for field in old.entries.dtype.names if field != "umls_type"]
    assert look_up(with_umls(old, release), *words)[fields].tolist() == look_up(old, *words)[fields].tolist()


def test_refuses_a_cut_or_missing_file(annotator, release):
    (release / "META" / "MRCONSO.RRF").write_text(name("C1", "gout") + "C1|ENG|P")
    with pytest.raises(InputError, match="cut short"):
        with_umls(annotator.model.lexicon, release)
    with pytest.raises(InputError, match=r"MRSTY\.RRF"):
        with_umls(annotator.model.lexicon, release / "elsewhere")
