from datetime import date

import pytest

from clintemp.core.labels import Kind, Modality, Polarity, TimeClass

TEXT = "\nAdmission Date :\n2014-02-03\nAn I&D on 2/4 eased the pain . Keflex bid if fever .\n"


def tag(name, key, words, **fields):
    start = TEXT.index(words)
    rest = " ".join(f'{field}="{value}"' for field, value in fields.items())
    return f'<{name} id="{key}" start="{start}" end="{start + len(words)}" text="{words}" {rest} />'


XML = f"""<?xml version="1.0" encoding="UTF-8" ?>
<ClinicalNarrativeTemporalAnnotation>
<TEXT><![CDATA[{TEXT}]]></TEXT>
<TAGS>
{tag("EVENT", "E0", "Admission", modality="FACTUAL", polarity="POS", type="OCCURRENCE")}
{tag("EVENT", "E1", "An I&D", modality="FACTUAL", polarity="POS", type="TREATMENT")}
{tag("EVENT", "E2", "the pain", modality="POSSIBLE", polarity="NEG", type="PROBLEM")}
{tag("EVENT", "E3", "fever", modality="CONDITIONAL", polarity="POS", type="")}
{tag("TIMEX3", "T0", "2014-02-03", type="DATE", val="2014-02-03", mod="NA")}
{tag("TIMEX3", "T1", "2/4", type="TIME", val="2014-02-04T09:00", mod="NA")}
{tag("TIMEX3", "T2", "bid", type="FREQUENCY", val="RPT12H", mod="NA")}
<TLINK id="TL0" fromID="E1" fromText="An I&D" toID="T1" type="DURING" />
<TLINK id="TL1" fromID="E1" toID="E0" type="AFTER" />
<TLINK id="TL2" fromID="E2" toID="E1" type="ENDED_BY" />
<TLINK id="TL3" fromID="E0" toID="T0" type="SIMULTANEOUS" />
<TLINK id="TL4" fromID="E0" toID="E3" type="" />
<TLINK id="SECTIME0" fromID="E3" toID="T0" type="AFTER" />
{tag("SECTIME", "S0", "2014-02-03", type="ADMISSION", dvalue="2014-02-03")}
<SECTIME id="S1" type="DISCHARGE" dvalue="2014-02-06" />
</TAGS>
</ClinicalNarrativeTemporalAnnotation>
"""


@pytest.mark.parametrize("content", [XML, XML.replace("\n", "\r\n"), "\ufeff" + XML])
def test_reads_spans_and_links_despite_bare_ampersands(read, spelled, content):
    [note] = read({"12.xml": content})
    assert note.note.text == TEXT
    assert spelled(note) == (
        ["Admission", "An I&D", "the pain", "fever"],
        ["2014-02-03", "2/4", "bid"],
        {
            ("2/4", "CONTAINS", "An I&D"),
            ("Admission", "BEFORE", "An I&D"),
            ("the pain", "ENDS_ON", "An I&D"),
            ("Admission", "OVERLAP", "2014-02-03"),
        },
    )


def test_maps_labels_and_dates(read):
    [note] = read({"12.xml": XML, "12.xml.txt": TEXT, "12.xml.tlink": "other files of the release"})
    assert note.events[0].attributes["kind"] == Kind.OTHER
    assert [event.attributes for event in note.events[2:]] == [
        {"kind": Kind.PROBLEM, "polarity": Polarity.NEG, "modality": Modality.HEDGED},
        {"polarity": Polarity.POS, "modality": Modality.HYPOTHETICAL},
    ]
    assert [time[2:] for time in note.times[1:]] == [(TimeClass.TIME, "2014-02-04"), (TimeClass.SET, None)]
    assert (note.note.admission_date, note.note.note_date) == (date(2014, 2, 3), date(2014, 2, 6))
    assert note.tasks.isdisjoint({"doc_time_rel", "time_bin", "degree", "event_type", "experiencer"})


def test_refuses_an_impossible_stay(refusal):
    assert "12.xml: note_date is not a real date" in refusal({"12.xml": XML.replace("02-06", "02-30")})
