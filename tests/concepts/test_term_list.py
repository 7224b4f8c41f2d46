"""The shipped term list is well formed. Reads the files directly, so a loader cannot hide a fault."""

import csv
import os
import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

TERMS = Path(__file__).parents[2] / "clintemp" / "vocabulary" / "terms"
KINDS = {"problems": "problem", "tests": "test", "procedures": "treatment", "drugs": "treatment"}
MILESTONES = {"death", "emergency visit", "hospitalization", "inpatient rehabilitation", "pregnancy"}
COLUMNS = ["concept", "kind", "course", "broader", "code_system", "code"]
OWN_CODE = {"problems": ["icd10cm"], "tests": ["loinc"], "drugs": ["rxnorm"]}
SENSE_COLUMNS = ["abbreviation", "concept", "sections", "context", "default"]
COURSES = {"chronic", "episodic", "once"}
SECTIONS = {
    "chief_complaint",
    "present_illness",
    "past_history",
    "surgical_history",
    "family_history",
    "social_history",
    "medications",
    "allergies",
    "review_of_systems",
    "vitals",
    "exam",
    "results",
    "findings",
    "assessment",
    "plan",
    "hospital_course",
    "procedure",
    "discharge_diagnosis",
    "discharge_medications",
}


def read(name):
    with (TERMS / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def split(cell):
    return cell.split("|") if cell else []


def folded(term):
    """The term without what matching ignores: case, hyphens and a plural -s."""
    return " ".join(re.sub(r"(?<=\w[^\Ws])s$", "", word) for word in term.replace("-", " ").split()).lower()


def repeated(values):
    return [value for value, count in Counter(values).items() if count > 1]


@pytest.fixture(scope="module")
def rows():
    return [row for name in KINDS for row in read(name)]


@pytest.fixture(scope="module")
def senses():
    return read("ambiguous")


@pytest.mark.parametrize("name", [*KINDS, "ambiguous"])
def test_file_layout(name):
    assert b"\r" not in (TERMS / f"{name}.csv").read_bytes()
    columns = [*COLUMNS, *OWN_CODE.get(name, []), "synonyms"] if name in KINDS else SENSE_COLUMNS
    table = read(name)
    for row in table:
        assert list(row) == columns, row
        for cell in row.values():
            assert cell is not None, row
            assert all(part and part == part.strip() for part in split(cell)), row
    keys = [row[columns[0]].lower() for row in table]
    assert all(keys)
    assert keys == sorted(keys)


@pytest.mark.parametrize("name", KINDS)
def test_closed_values(name):
    for row in read(name):
        assert row["kind"] == ("other" if row["concept"] in MILESTONES else KINDS[name]), row
        assert row["course"] in COURSES, row
        assert row["code_system"] == ("MeSH" if row["code"] else ""), row
        assert re.fullmatch(r"(D\d{6})?", row["code"]), row


def test_each_name_and_synonym_occurs_once(rows):
    assert not repeated(folded(term) for row in rows for term in [row["concept"], *split(row["synonyms"])])


def test_each_problem_and_drug_has_a_mesh_id_of_its_own():
    """A test or a procedure may have that of a broader heading."""
    assert not repeated(row["code"] for row in read("problems") + read("drugs") if row["code"])


def test_broader_is_a_concept_of_the_same_kind(rows):
    kinds = {row["concept"]: row["kind"] for row in rows}
    assert not [
        row
        for row in rows
        for parent in split(row["broader"])
        if kinds.get(parent) not in (row["kind"], "other")
    ]


def test_broader_has_no_cycle(rows):
    TopologicalSorter({row["concept"]: split(row["broader"]) for row in rows}).prepare()


def test_stand_ins_are_of_listed_concepts(rows):
    concepts = [row["concept"] for row in read("stand_ins")]
    assert not repeated(concepts)
    assert not set(concepts) - {row["concept"] for row in rows}


def test_senses_have_closed_values(rows, senses):
    concepts = {row["concept"] for row in rows}
    for sense in senses:
        assert not sense["concept"] or sense["concept"] in concepts, sense
        assert set(split(sense["sections"])) <= SECTIONS, sense
        assert all(re.fullmatch(r"[a-z0-9]+", word) for word in split(sense["context"])), sense
        assert sense["default"] in {"", "1"}, sense


def test_senses_are_distinct_with_at_most_one_default(senses):
    assert not repeated((sense["abbreviation"], sense["concept"]) for sense in senses)
    assert not repeated(sense["abbreviation"] for sense in senses if sense["default"])


def test_ambiguous_abbreviations_are_not_also_terms(rows, senses):
    owners = defaultdict(list)
    for row in rows:
        for term in [row["concept"], *split(row["synonyms"])]:
            owners[term.lower()].append(row["concept"])
    assert not {key: owners[key] for sense in senses if (key := sense["abbreviation"].lower()) in owners}


@pytest.mark.skipif(not os.environ.get("CLINTEMP_CORPORA"), reason="CLINTEMP_CORPORA is not set")
def test_every_code_is_in_mesh(rows):
    path = Path(os.environ["CLINTEMP_CORPORA"]) / "vocab" / "mesh-tree-numbers.tsv"
    with path.open(encoding="utf-8", newline="") as file:
        known = {row["mesh_id"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)}
    assert not {row["code"] for row in rows if row["code"]} - known
