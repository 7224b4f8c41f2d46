"""The vocabulary that `make vocabulary` builds, as notes and searchers meet it."""

import numpy as np
import pytest

from clintemp import Note
from clintemp.vocabulary.built import BUILT_FOLDER, read_built
from clintemp.vocabulary.index import NO_CONCEPT
from clintemp.vocabulary.lists import read_shipped, read_terms_file
from clintemp.vocabulary.spelling import name_keys
from clintemp.vocabulary.vocabulary import Vocabulary


def test_the_stored_keys_are_those_of_todays_spelling():
    """If this fails, run `make vocabulary`."""
    concepts = read_built("concepts")
    assert np.array_equal(name_keys(concepts["concept"]).key, concepts["key"].to_numpy())


def test_loinc_codes_ship_with_their_names_and_licence():
    used = {row.loinc for row in read_shipped()} | set(read_built("concepts")["loinc"].to_pylist())
    assert used - {"", None} <= set(read_built("loinc")["loinc"].to_pylist())
    assert "Regenstrief" in (BUILT_FOLDER / "LOINC_short_license.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("marked", "column", "code", "broader"),
    [
        ("She has left groin [pain|p].", "icd10cm", "R10.3", "pain"),
        ("He has yellow nail [syndrome|p].", "icd10cm", "L60.5", ""),
        ("She has [cancer|p] of the ureter.", "icd10cm", "C66", "cancer"),
        ("He has a displaced cuboid [fracture|p].", "icd10cm", "S92", "fracture"),
        ("He has mild [disease|p].", "icd10cm", None, ""),
        ("She takes [Xphozah|t].", "rxnorm", "2199674", ""),
        ("She takes [tenapannor|t].", "rxnorm", "2199674", ""),
        ("She takes [atorva|t].", "rxnorm", "83367", "statin"),
        ("She takes [rituximab-pvvr|t].", "rxnorm", "121191", ""),
        ("She takes [cerivastatin|t].", "rxnorm", "596723", "statin"),
    ],
)
def test_codes_and_groups(name, marked, column, code, broader):
    [event] = name(marked)
    assert event[column] is None if code is None else event[column].startswith(code)
    assert not broader or broader in event["broader"].split("|")


@pytest.mark.parametrize("word", ["Today", "Refresh", "state", "disease", "Escherichia coli"])
def test_ordinary_words_and_germs_are_no_drugs_or_problems(annotator, word):
    vocabulary = annotator.vocabulary
    concept = vocabulary.concept_named(word)
    assert concept < vocabulary.curated_count and not vocabulary.is_drug[concept]


@pytest.mark.parametrize("marked", ["Her [tenapanor|t] level was low.", "Her tenapanor [trough|t] was low."])
def test_any_drugs_level_is_a_test(name, marked):
    [event] = name(marked)
    assert (event["kind"], event["rxnorm"]) == ("test", None)
    assert event["concept"].startswith("tenapanor ")


@pytest.mark.parametrize(
    ("marked", "concept"),
    [
        ("There is [calcification|p] of the LCX.", "calcification of LCX"),
        ("We passed a Fogarty [catheter|t].", "Fogarty catheter"),
        ("THERE IS ZEBRA [PAIN|p].", "zebra pain"),
    ],
)
def test_unlisted_phrases_keep_the_capitals_of_names(name, marked, concept):
    assert name(marked)[0]["concept"] == concept


def test_each_regimen_is_listed_and_gives_coded_drugs(annotator):
    vocabulary = annotator.vocabulary
    for row in read_terms_file("regimens"):
        drugs = np.array(vocabulary.drugs_of(vocabulary.concept_named(row["concept"])))
        columns = vocabulary.describe(drugs, np.full(len(drugs), NO_CONCEPT))
        assert columns["concept"].to_pylist() == row["drugs"].split("|")
        assert not columns["rxnorm"].null_count
    assert vocabulary.drugs_of(vocabulary.concept_named("aspirin")) == vocabulary.drugs_of(NO_CONCEPT) == []


@pytest.mark.parametrize(
    ("shorthand", "drugs"),
    [
        ("carbo/pem", ["carboplatin", "pemetrexed"]),
        ("ipi/nivo", ["ipilimumab", "nivolumab"]),
        ("gem/Taxol", ["gemcitabine", "paclitaxel"]),
        ("cis/trans", []),
    ],
)
def test_slashed_shorthand_is_one_event_a_drug(annotator, shorthand, drugs):
    events = annotator.annotate_batch([Note(f"She had four cycles of {shorthand}.")]).events.to_pylist()
    assert [event["concept"] for event in events if event["rxnorm"]] == drugs


@pytest.mark.parametrize(
    ("text", "same_as"),
    [
        ("CT of the chest", "chest CT"),
        ("left knee replacement", "knee replacement"),
        ("heparin infusion", "heparin"),
        ("inhaled tobramycin", "tobramycin"),
        ("fluticasone nasal spray", "fluticasone"),
        ("hydrocortisone enema", "hydrocortisone"),
        ("elbow corticosteroid injection", "steroid injection"),
        ("incision and drainage of abscess", "incision and drainage"),
        ("carotid arteriogram", "carotid angiography"),
        ("83367", "Lipitor"),
        ("2160-0", "creatinine"),
    ],
)
def test_look_up(annotator, text, same_as):
    assert annotator.vocabulary.look_up(same_as)[0] in annotator.vocabulary.look_up(text)


@pytest.mark.parametrize(
    "text",
    [
        "no fever",
        "family history of asthma",
        "xqzzy asthma",
        "asthma clinic",
        "gout and asthma",
        "asthma spray",
    ],
)
def test_look_up_does_not_drop_what_changes_the_meaning(annotator, text):
    assert annotator.vocabulary.look_up(text) == []


@pytest.mark.parametrize(
    ("marked", "parent"),
    [
        ("He has a closed [fracture|p] of the clavicle.", "clavicle fracture"),
        ("He has a comminuted [fracture|p] of the mandible.", "mandibular fracture"),
    ],
)
def test_a_term_with_a_site_is_a_kind_of_that_sites_term(name, marked, parent):
    [event] = name(marked)
    assert parent in [event["concept"], *event["broader"].split("|")]


@pytest.mark.parametrize(
    ("text", "assumed"),
    [
        ("tricuspid regurgitation", "I07"),
        ("renal artery stenosis", "I70"),
        ("air embolism", "T79"),
        ("carcinoid tumor", "D3A"),
        ("severe abdominal pain", "R10.0"),
        ("persistent vomiting", "R11.15"),
        ("spontaneous delivery", "O80"),
    ],
)
def test_a_code_assumes_no_cause_or_course(annotator, text, assumed):
    [found] = annotator.vocabulary.look_up(text)
    assert not (found.icd10cm or "").startswith(assumed)


def test_a_sites_file_gives_standard_codes_and_several_parents(tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("concept,broader,rxnorm\nZebra pill,Statin | antiplatelet,83367|1191\n")
    [found] = Vocabulary.load(path).look_up("zebra pill")
    assert found.rxnorm == "83367|1191"
    assert found.broader.startswith("statin|antiplatelet")
