"""Finds the mentions that make no entry by themselves: steps of operations and examinations, and vague words."""

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.annotate.facts.drugs import is_drug
from clintemp.core.arrays import Array
from clintemp.core.labels import Kind, Section

_UNSURE = 0.6
"""Below this confidence, most words that no vocabulary lists are no event."""
_GENERAL = """
    abnormal abnormality absent access act administration affect alternative analysis anatomy ap appearance
    appetite application assessment attempt attention balance behavior blood breakfast bulk calculation case
    cause close closure color combination comorbidity complaint complication comprehension concentration
    concern contrast control coordination count cut decline decrease defect deficit diagnosis diet differential
    difficult difficulty disease dissection dose drink drop effect elevation entry episode event exploration
    exposure extension failure flexion flow fluid function gait general history hit hole idea illness image
    impairment improvement inability induction insertion insight inspection instrument intensity interpretation
    intervention interview involvement irregular irrigation iv judgment lack large left length local loss
    margin mark measure measurement med memory mixture monitor mood motor movement observation op open option
    picture place placement poor prep preparation pressure procedure process program protection protocol pupil
    quality range rate recall reduction release removal report response review rhythm right risk rotation s1 s2
    sample scale scan score sensation sensitivity sensory series set severe shape signal solution sound speech
    status strength study task test therapy thickness thought tone trouble use variation view vision voice
    volume worse band bacteria contour dry film frequency hard ill protein red sense small thick thin treat
"""
_APPARATUS = (
    "suture staple needle wire guidewire trocar retractor speculum clamp sponge gauze drape prep pack pad tape "
    "syringe sheath dilator instrument technique visualization hemostasis dissection time-out"
)
_NAMES_A_THING = (
    r"(?:itis|osis|iasis|oma|emia|pathy|algia|cele|ectomy|[aeiou]s?tomy|plasty|pexy|desis|scopy|rrhaphy|centesis)"
    r"\b| (?:repair|release|fusion|replacement|removal|reduction|fixation|decompression|bypass|block)$"
)
_VERB = r"^[\w-]*(?:\w\wed|\w\wing|ate|ize|ect|ose|ise|ove|ert)$|^(?:taken|brought|held|drawn|sewn|laid|put)$"


def find_fillers(events: pa.Table) -> Array:
    """For each row, supposing that no vocabulary names it."""
    coded = events["concept"].combine_chunks().dictionary_encode()
    names, which = coded.dictionary, coded.indices.to_numpy()

    def named(pattern: str) -> Array:
        return pc.match_substring_regex(names, pattern).to_numpy(zero_copy_only=False)[which]

    def labelled(column: str, name: str) -> Array:
        return pc.equal(events[column], name.lower()).fill_null(False).to_numpy()

    unsure = events["confidence"].to_numpy() < _UNSURE
    problem = labelled("kind", Kind.PROBLEM.name)
    step = labelled("section", Section.PROCEDURE.name) & ~problem
    step |= labelled("section", Section.EXAM.name) & labelled("kind", Kind.TEST.name)
    general = pc.is_in(names, pa.array(_GENERAL.split())).to_numpy(zero_copy_only=False)[which]
    doing = named(_VERB) & ~labelled("kind", Kind.OTHER.name) & (~problem | named("ed$"))
    apparatus = named(rf"(?:^| )(?:{'|'.join(_APPARATUS.split())})(?: count)?$") & ~problem
    medical = named(_NAMES_A_THING) | is_drug(names)[which]
    return general | ~medical & (doing | apparatus | step | unsure)
