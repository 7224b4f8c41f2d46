"""Features of what a value was measured in, by the last word before it that names a specimen."""

from collections.abc import Iterator

import numpy as np

from clintemp.annotate.layout.lines import lines_of
from clintemp.annotate.values.pairs import ValuePairs
from clintemp.core.arrays import last_at_or_before
from clintemp.core.hashing import join
from clintemp.models.blocks import AnyBlock, Block, Features

_CUES = (
    "urine urinalysis ua u/a urinary dipstick dip",
    "csf lp puncture cerebrospinal spinal",
    "synovial joint pleural pericardial ascitic ascites peritoneal aspirate paracentesis thoracentesis arthrocentesis",
    "blood serum plasma peripheral cbc bmp cmp chemistry chemistries labs laboratory abg vbg gas vitals",
    "fluid tap",
)
IN_ANY_FLUID = (
    "wbc wbcs rbc rbcs white red cells count leukocytes protein glucose ph ldh amylase albumin lactate neutrophils "
    "polys pmn pmns lymphocytes lymphs sodium na osmolality osm ketones blood triglycerides tnc totprot prot monos eos"
)


def _specimen(pairs: ValuePairs, window: int) -> Iterator[AnyBlock]:
    batch, name, tokens = pairs.batch, pairs.name.last, pairs.batch.tokens
    form, line = batch.of_tokens("form"), lines_of(batch).line
    sort = np.select([tokens.among(words) for words in _CUES], range(1, len(_CUES) + 1), 0)
    # "White blood cells" names no specimen, and "spinal fluid" only one.
    sort[np.flatnonzero(tokens.among("white red spinal cerebrospinal")) + 1] = 0
    cue = last_at_or_before(sort > 0)[name - 1]
    cue = np.where(batch.paragraph[cue] == batch.paragraph[name], cue, -1)
    said, is_analyte = sort[cue], tokens.among(IN_ANY_FLUID)[name]
    sentences, lines = (np.minimum(unit[name] - unit[cue], 2) * (cue >= 0) for unit in (batch.sentence, line))
    yield Block(
        [
            ("cue", join(form[cue], sentences > 0)),
            ("cue pair", join(form[cue], form[cue + 1] * (cue >= 0))),
            ("specimen+analyte", join(said, is_analyte)),
            ("specimen+sentences", join(said, sentences, is_analyte)),
            ("specimen+lines", join(said, sentences > 0, lines, is_analyte)),
            ("specimen+next", join(said, (name - cue <= 3) & (cue >= 0))),
            ("specimen+name", join(said, form[name])),
            ("after value", join(said, form[pairs.item.last + 1])),
        ]
    )


SPECIMEN_FEATURES = Features[ValuePairs]({"specimen": _specimen})
