"""Names of diseases from Mondo and the Disease Ontology."""

from collections.abc import Iterator

from clintemp.vocabulary.sources.corpus import Corpus
from clintemp.vocabulary.sources.drafts import Draft, is_phrase
from clintemp.vocabulary.sources.icd10cm import Icd10cm
from clintemp.vocabulary.sources.mesh import Mesh

_TOO_WIDE = frozenset({"disease", "syndrome", "disease of anatomical entity", "physical disorder"})


def _is_disease(name: str) -> bool:
    """Numbered genetic subtypes are left out: in a note, a number after a disease is something else."""
    return is_phrase(name) and name not in _TOO_WIDE and not any(map(str.isdigit, name.split()[-1]))


def diseases(corpus: Corpus, mesh: Mesh) -> Iterator[Draft]:
    for row in corpus.rows("mondo-mappings.tsv.gz"):
        if _is_disease(row["label"]):
            yield Draft([row["label"]], "problem", mesh=row["mesh"] if row["mesh"] in mesh else "")
    for row in corpus.rows("disease-ontology.tsv"):
        if _is_disease(row["label"]):
            yield Draft([row["label"]], "problem", row["subClassOf"].split("|"))


def coded_diseases(corpus: Corpus, icd: Icd10cm) -> Iterator[Draft]:
    """Mondo's codes, for the names that ICD-10-CM itself lacks."""
    for row in corpus.rows("mondo-mappings.tsv.gz"):
        if row["icd10cm"] in icd.rows and _is_disease(row["label"]):
            yield from icd.draft([row["label"]], row["icd10cm"], [])
