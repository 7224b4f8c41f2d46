from clintemp.core.labels import Modality, Polarity
from clintemp.training.formats import read_corpora

XMI = """<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore"
  xmlns:custom="http:///webanno/custom.ecore">
<custom:EVENT xmi:id="1" begin="6" end="11" polarity="NEG" docTimeRel="BEFORE" TLINK="10 11"/>
<custom:EVENT xmi:id="2" begin="15" end="21" contextualModality="HYPOTHETICAL-IF" TLINK=""/>
<custom:TIMEX3 xmi:id="3" begin="22" end="27" timex3Class="DATE" timexLink="12"/>
<custom:BODYPART xmi:id="4" begin="3" end="5"/>
<custom:EVENTTLINKLink xmi:id="10" role="SIMULTANEOUS" target="2"/>
<custom:EVENTTLINKLink xmi:id="11" role="CONTAINS" target="4"/>
<custom:TIMEX3TimexLinkLink xmi:id="12" role="CONTAINS" target="1"/>
<cas:Sofa xmi:id="20" sofaString="\U0001d6fc No fever or rigors today"/>
</xmi:XMI>"""


def test_offsets_count_utf16_units(read, spelled):
    [note] = read({"EN1.xml": XMI})
    links = {("fever", "OVERLAP", "rigors"), ("today", "CONTAINS", "fever")}
    assert spelled(note) == (["fever", "rigors"], ["today"], links)


def test_leaves_out_what_is_set_against_the_publication_date(read):
    [note] = read({"EN1.xmi": XMI, "TypeSystem.xml": "<typeSystemDescription xmlns='urn:uima'/>"})
    expected = [{"polarity": Polarity.NEG}, {"modality": Modality.HYPOTHETICAL}]
    assert [event.attributes for event in note.events] == expected
    assert "doc_time_rel" not in note.tasks


def test_refuses_a_missing_text_or_link(refusal):
    assert "no Sofa" in refusal({"EN1.xml": XMI.replace("sofaString", "other")})
    assert "an id that nothing has" in refusal({"EN1.xml": XMI.replace("10 11", "99")})


def test_the_training_documents(corpora):
    notes = read_corpora([corpora / "e3c" / "train"])
    assert [sum(len(getattr(note, sort)) for note in notes) for sort in ("events", "times")] == [2042, 177]
