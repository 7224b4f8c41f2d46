"""What is learned without our labels: the lexicon, the tagger and chunker, and the guesser of sections."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, hstack
from spacy.strings import StringStore

from clintemp.annotate.annotator import in_batches
from clintemp.annotate.batch import Batch
from clintemp.annotate.context.parse import parse
from clintemp.annotate.layout.structure import split_notes
from clintemp.annotate.spans.features import SECTION_FEATURES, TAG_FEATURES
from clintemp.core.labels import Section, Tag
from clintemp.core.note import Note
from clintemp.labelled.gold import UNLABELLED
from clintemp.models.lexicon import ENTRY, VECTOR_SCALE, Lexicon
from clintemp.models.model import Model
from clintemp.text.sections import Headings
from clintemp.text.tokens import Tokenizer
from clintemp.training import clusters, semantics
from clintemp.training.recipes import RECIPES
from clintemp.training.train import Rows, learn

_MIN_COUNT = 2
_PENN_TAGS = {
    Tag.NOUN: "NN NNS NNP NNPS FW",
    Tag.ADJECTIVE: "JJ JJR JJS AFX",
    Tag.ADVERB: "RB RBR RBS RP",
    Tag.DETERMINER: "DT PDT PRP$ POS",
    Tag.PREPOSITION: "IN",
    Tag.PRONOUN: "PRP EX",
    Tag.CONJUNCTION: "CC",
    Tag.NUMBER: "CD LS",
    Tag.PUNCTUATION: ". , : -LRB- -RRB- HYPH SYM NFP `` ''",
    Tag.TO: "TO",
    Tag.SUBORDINATOR: "WDT WP WP$ WRB",
    Tag.GERUND: "VBG",
    Tag.PARTICIPLE: "VBN",
    Tag.BASE: "VB",
    Tag.MODAL: "MD",
    Tag.PRESENT: "VBZ VBP",
    Tag.PAST: "VBD",
}
_GUESSED_SECTIONS = {
    Section.SURGICAL_HISTORY: Section.PAST_HISTORY,
    Section.DISCHARGE_INSTRUCTIONS: Section.PLAN,
    Section.HOSPITAL_COURSE: Section.NONE,
    Section.INDICATION: Section.PRESENT_ILLNESS,
} | {
    section: section
    for section in (
        *(Section.PRESENT_ILLNESS, Section.PAST_HISTORY, Section.FAMILY_HISTORY, Section.SOCIAL_HISTORY),
        *(Section.MEDICATIONS, Section.ALLERGIES, Section.REVIEW_OF_SYSTEMS, Section.VITALS, Section.EXAM),
        *(Section.RESULTS, Section.FINDINGS, Section.ASSESSMENT, Section.PLAN, Section.PROCEDURE),
    )
}
"""The sections that wording can tell apart. Without its heading, a hospital course is only narrative."""


def build_lexicon(texts: Sequence[str], corpora: Path) -> Lexicon:
    tokens = Tokenizer()([*texts, " ".join(row[0] for row in semantics.medmentions_rows(corpora))])
    forms, first, form, counts = np.unique(
        tokens.field("form")[~tokens.is_pad], return_index=True, return_inverse=True, return_counts=True
    )
    common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= _MIN_COUNT)]
    number = np.zeros(len(forms), dtype=np.int64)
    number[common] = np.arange(1, len(common) + 1)
    words, size = number[form], len(common) + 1

    types = tokens.types[tokens.type[~tokens.is_pad][first[common]]]
    affixes = [
        np.unique(types[name], return_inverse=True)[1] for name in ("suffix3", "suffix4", "prefix", "lemma")
    ]
    spellings = hstack([csr_array((np.ones(size - 1), (np.arange(1, size), affix))) for affix in affixes])
    vectors = clusters.word_vectors(words, size, spellings)
    brown, brown_coarse = clusters.brown_clusters(words, clusters.k_means(vectors, 200), 50)
    of_words = {"brown": brown, "brown_coarse": brown_coarse}
    of_words |= {"cluster_coarse": clusters.k_means(vectors, 100), "cluster": clusters.k_means(vectors, 800)}

    meanings = {field: semantics.majority(source(corpora)) for field, source in semantics.SOURCES.items()}
    keys = np.unique(np.concatenate([[0], forms[common], *map(list, meanings.values())])).astype(np.uint32)
    entries = np.zeros(len(keys), dtype=ENTRY)
    rows = np.searchsorted(keys, forms[common])
    entries["vector"][rows] = np.arange(1, size)
    for field, classes in of_words.items():
        entries[field][rows] = classes[1:] + 1
    for field, meaning in meanings.items():
        entries[field][np.searchsorted(keys, list(meaning))] = list(meaning.values())
    vectors[0] = 0
    return Lexicon(keys, entries, np.round(vectors * VECTOR_SCALE).astype(np.int8))


def _batches(texts: Sequence[str], lexicon: Lexicon) -> Iterator[Batch]:
    tokenizer, headings = Tokenizer(), Headings.load()
    for notes in in_batches(map(Note, texts)):
        yield split_notes(notes, tokenizer, headings, lexicon, day_first=False)


def _taught_rows(task: str, batch: Batch) -> Rows:
    taught = parse(batch)
    labels = taught.in_chunk.astype(np.int64)
    if task == "tag":
        labels = np.zeros_like(labels)
        for tag, names in _PENN_TAGS.items():
            labels[
                np.isin(
                    taught.tag, np.array([StringStore()[name] for name in names.split()], dtype=np.uint64)
                )
            ] = tag
    return Rows(TAG_FEATURES, batch, np.where(batch.tokens.is_pad, UNLABELLED, labels), batch.sentence)


def _section_rows(batch: Batch) -> Rows:
    first = batch.sentence_bounds[:-1]
    guessed = np.array([_GUESSED_SECTIONS.get(section, UNLABELLED) for section in Section])
    usable = ~batch.tokens.is_pad[first] & ~batch.sections.is_heading[first]
    return Rows(
        SECTION_FEATURES, batch, np.where(usable, guessed[batch.sections.section[first]], UNLABELLED), first
    )


def pretrain(texts: Sequence[str], taught: Sequence[str], corpora: Path) -> Model:
    """spaCy's pipeline teaches the tagger and chunker on `taught`; headings teach sections on all `texts`."""
    lexicon = build_lexicon(texts, corpora)
    batches = list(_batches(taught, lexicon))
    tasks = {
        task: learn((_taught_rows(task, batch) for batch in batches), RECIPES[task])
        for task in ("tag", "chunk")
    }
    tasks["section"] = learn(map(_section_rows, _batches(texts, lexicon)), RECIPES["section"])
    return Model(lexicon, {task: weights for task, weights in tasks.items() if weights})
