"""`make vocabulary`: the same sources and term files always give the same files."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from clintemp.vocabulary.built import BUILT_FOLDER
from clintemp.vocabulary.lists import read_shipped
from clintemp.vocabulary.sources import icd9cm, loinc, neoplasms, ontologies, writing
from clintemp.vocabulary.sources.corpus import Corpus
from clintemp.vocabulary.sources.drafts import key_of
from clintemp.vocabulary.sources.icd10cm import Icd10cm
from clintemp.vocabulary.sources.merging import Merged
from clintemp.vocabulary.sources.mesh import Mesh
from clintemp.vocabulary.sources.rxnorm import RxNorm

_WORD_SOURCES = {
    "icd10cm.tsv.gz": ("title", "inclusion_terms"),
    "icd10cm-index.tsv.gz": ("path", "nonessential"),
    "icd9cm-procedure-index.tsv.gz": ("path", "nonessential"),
    "loinc.tsv.gz": ("LONG_COMMON_NAME",),
    "mesh-tree-numbers.tsv": ("mesh_name",),
    "mondo-mappings.tsv.gz": ("label",),
    "disease-ontology.tsv": ("label",),
    "rxnorm-ingredients.tsv.gz": ("name", "salt_forms", "other_names"),
    "rxnorm-brands.tsv.gz": ("brand",),
}


def merge_sources(corpus: Corpus) -> Merged:
    """In order of trust."""
    curated = read_shipped()
    mesh, icd = Mesh(corpus, curated), Icd10cm(corpus, curated)
    rxnorm, merged = RxNorm(corpus, mesh, curated), Merged(corpus, curated)
    merged.add(rxnorm.ingredients())
    merged.add(rxnorm.brands())
    merged.add(loinc.tests(corpus, set(map(key_of, merged.sure_names))))
    merged.add(neoplasms.neoplasms(corpus, icd))
    merged.add(ontologies.diseases(corpus, mesh))
    merged.add(mesh.drafts())
    merged.add(icd.titles())
    merged.add(icd.index(neoplasms.references(corpus, icd)))
    merged.add(icd.inclusion_terms())
    merged.add(ontologies.coded_diseases(corpus, icd))
    merged.add(icd9cm.procedures(corpus))
    return merged


def _edited_texts(corpus: Corpus) -> Iterator[str]:
    yield from corpus.abstract_words
    for name, columns in _WORD_SOURCES.items():
        yield from (row[column] for row in corpus.rows(name) for column in columns)


def build(corpora: Path, folder: Path) -> int:
    """Returns the number of concepts."""
    corpus = Corpus(corpora)
    merged = merge_sources(corpus)
    writing.write_concepts(folder, merged)
    writing.write_names(folder, merged)
    writing.write_loinc_names(folder, corpus)
    writing.write_phases(folder, Icd10cm(corpus, []).phases())
    writing.write_words(folder, merged, _edited_texts(corpus))
    return len(merged.concepts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that CLINTEMP_CORPORA names")
    corpora = parser.parse_args().corpora
    if not (corpora / "vocab").is_dir() or not (corpora / "text").is_dir():
        parser.error("this needs the outside corpora: set CLINTEMP_CORPORA to their folder")
    print(f"Built {build(corpora, BUILT_FOLDER):,} concepts.")
