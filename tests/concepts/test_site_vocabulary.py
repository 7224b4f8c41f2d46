from dataclasses import replace

import pytest

from clintemp import InputError, Note
from clintemp.vocabulary.vocabulary import Vocabulary


def write(folder, files):
    for file, lines in files.items():
        (folder / file).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return folder


def site(folder, *lines):
    return Vocabulary.load(write(folder, {"terms.csv": lines}) / "terms.csv")


def facts(event):
    return event["concept"], event["code"], event["broader"]


def test_a_sites_term_is_always_an_event(annotator, tmp_path):
    own = replace(annotator, vocabulary=site(tmp_path, "term", "blue folder", "ALL", '"form (pink), long"'))
    text = "Her daughter has all the Blue-Folders. It is in the form (pink), long ago. The desk has ALL."
    concepts = own.annotate_batch([Note(text)]).events["concept"].to_pylist()
    assert [concepts.count(name) for name in ("blue folder", "ALL")] == [1, 1]
    assert "form (pink), long" in concepts


def test_a_sites_concept_replaces_the_shipped_one_of_its_name(name, tmp_path):
    vocabulary = site(tmp_path, "concept,code_system,code", "Myocardial Infarction,ICD-10,I21")
    attack, nstemi = name("A heart [attack|p] and an [NSTEMI|p].", vocabulary)
    assert (attack["concept"], attack["code"], attack["course"]) == (
        "Myocardial Infarction",
        "I21",
        "episodic",
    )
    assert nstemi["broader"].startswith("Myocardial Infarction|acute coronary syndrome")
    assert [found.concept for found in vocabulary.look_up("I21")] == ["Myocardial Infarction"]


def test_a_sites_concept_goes_under_the_one_whose_synonym_it_takes(name, tmp_path):
    vocabulary = site(
        tmp_path, "concept,synonyms,code", "Coronary event,heart attack,007", "Pleural fluid,PE,"
    )
    attack, fluid = name("A heart [attack|p] and a [PE|p] on warfarin.", vocabulary)
    assert (attack["code"], attack["broader"].split("|")[0]) == ("007", "myocardial infarction")
    assert fluid["concept"] == "Pleural fluid"


def test_a_sites_concept_that_gathers_several_goes_under_none(tmp_path):
    vocabulary = site(tmp_path, "concept,synonyms", "Vascular event,heart attack|stroke")
    [found] = vocabulary.look_up("stroke")
    assert (found.concept, found.broader) == ("Vascular event", None)


def test_word_order_tells_two_concepts_apart(name, tmp_path):
    vocabulary = site(tmp_path, "concept", "left to right shunt", "right to left shunt")
    assert name("A right to left [shunt|p].", vocabulary)[0]["concept"] == "right to left shunt"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["code", "1"], "no column concept"),
        (["concept"], "no terms"),
        (["concept,code", ",1"], "line 2"),
        (["concept,kind", "gout,illness"], "line 2: kind"),
        (["concept,code", "gout,1", "Gout,2"], "line 3: .* another code"),
        (["concept,synonyms", "gout,podagra", "sore toe,podagra"], "lines 2 and 3"),
        (["concept,broader", "red,blue", "blue,red"], "broader than itself"),
    ],
)
def test_bad_site_files(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        site(tmp_path, *lines)


def atom(cui, text, status="P", language="ENG", suppress="N"):
    return f"C{cui:07}|{language}|{status}|L1|PF|S1|Y|A1||||MSH|PT|D1|{text}|0|{suppress}||"


TYPES = {1: "T047", 2: "T047", 3: "T047", 4: "T083", 5: "T033", 6: "T047", 7: "T047"}
UMLS = {
    "MRSTY.RRF": [f"C{cui:07}|{tui}|B2|Name|AT1||" for cui, tui in TYPES.items()],
    "MRCONSO.RRF": [
        atom(1, "Myocardial Infarction"),
        atom(1, "Cardiac necrosis (disorder)", "S"),
        atom(2, "Infarction, Myocardial, Anterior", "S"),
        atom(2, "Anterior infarct of heart"),
        atom(3, 'Zebra "stripe" fever'),
        atom(3, "Quagga ague", "S"),
        atom(3, "fiebre cebra", language="SPA"),
        atom(3, "horse ague", "S", suppress="O"),
        atom(3, "SAG", "S"),
        atom(4, "Okapi valley"),
        atom(5, "No quagga ague"),
        atom(6, "Twin ague"),
        atom(7, "Twin ague"),
    ],
}
ATHENA = {
    "CONCEPT.csv": [
        line.replace(",", "\t")
        for line in (
            "concept_id,concept_name,domain_id,vocabulary_id,standard_concept,concept_code,invalid_reason",
            "9,Myocardial infarction,Condition,SNOMED,S,22298006,",
            "8,Zebra fever,Condition,SNOMED,S,0042,",
            "7,Okapi ague,Condition,ICD10,,X1,",
            "6,zebramycin,Drug,RxNorm,S,77,",
            "5,zebramycin 5 MG,Drug,RxNorm,S,78,",
        )
    ],
    "CONCEPT_SYNONYM.csv": [
        "concept_id\tconcept_synonym_name\tlanguage_concept_id",
        "8\tQuagga ague\t4180186",
    ],
}


def test_umls(name, tmp_path):
    vocabulary = Vocabulary.load(write(tmp_path, UMLS))
    marked = (
        "A heart [attack|p], cardiac [necrosis|p], an anterior myocardial [infarction|p]. No quagga [ague|p]."
    )
    attack, necrosis, anterior, ague = name(marked, vocabulary)
    assert facts(attack)[:2] == facts(necrosis)[:2] == ("myocardial infarction", "C0000001")
    assert facts(anterior) == (
        "Anterior infarct of heart",
        "C0000002",
        f"{attack['concept']}|{attack['broader']}",
    )
    assert (ague["text"], ague["code_system"], ague["code"]) == ("quagga ague", "UMLS", "C0000003")
    assert [event["code"] for event in name("She has [SAG|p]. It will [sag|p].", vocabulary)] == [
        "C0000003",
        None,
    ]
    for text in ("fiebre cebra", "horse ague", "Okapi valley", "twin ague"):
        assert not vocabulary.look_up(text)


def test_athena(name, tmp_path):
    vocabulary = Vocabulary.load(write(tmp_path, ATHENA) / "CONCEPT.csv")
    events = name("An [MI|p], quagga [ague|p] and okapi [ague|p]. Takes [zebramycin|t] 5 mg.", vocabulary)
    assert [event["code"] for event in events] == ["22298006", "0042", None, "77"]
    assert vocabulary.look_up("0042")[0].concept == "Zebra fever"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "neither MRCONSO.RRF nor CONCEPT.csv"),
        ({"MRCONSO.RRF": UMLS["MRCONSO.RRF"]}, "Can't read .*MRSTY.RRF"),
        (UMLS | {"MRCONSO.RRF": [atom(1, "Gout"), "C0000002|ENG|P"]}, "cut short"),
        (UMLS | {"MRCONSO.RRF": [atom(4, "Okapi valley")]}, "no English names"),
        ({"CONCEPT.csv": ["concept_id,concept_name", "1,Gout"]}, "was changed"),
    ],
)
def test_bad_releases(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        Vocabulary.load(write(tmp_path, files))
