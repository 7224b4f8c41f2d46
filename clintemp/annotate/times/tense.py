"""Corrects the model's guess at whether a time is past or future, where grammar settles it."""

import numpy as np

from clintemp.annotate.batch import Batch
from clintemp.annotate.context.clauses import clauses_of
from clintemp.core.arrays import Array
from clintemp.core.labels import Direction, Tag

_ENDS = "until till til through thru"
_ORDERS = "continue cont hold take keep remain stay avoid complete finish wear use"
_PLANS = "scheduled rescheduled planned booked ordered expected anticipated advised recommended"
_RECORDS = "scan ct mri echo film films imaging images labs result results report note notes records biopsy"
_POINTS_AHEAD = f"for by in within {_ENDS}"


def settle_directions(batch: Batch, first: Array, directions: Array) -> Array:
    """`first` is each time's first token."""
    tokens, clauses = batch.tokens, clauses_of(batch)
    before = clauses.verb_before[first]
    verb = np.where(before >= 0, before, clauses.verb_after[first])
    opens_sentence = verb == batch.sentence_first[first]
    is_done = (batch.tag[verb] == Tag.PAST) | ((batch.tag[verb] == Tag.PARTICIPLE) & opens_sentence)
    is_done &= ~tokens.among(_PLANS)[verb] & ~tokens.among(_POINTS_AHEAD)[first - 1]

    # What is ordered or promised "until" a time has not ended yet, unless the order itself is recalled.
    order = clauses.last_before(tokens.among(f"{_ORDERS} will shall should"))[first]
    is_recalled = clauses.last_before(batch.tag == Tag.PAST)[first] >= 0
    ends_ahead = tokens.among(_ENDS)[first - 1] & (order >= 0) & ~is_recalled

    # "The scan from March" has been done, whatever will be done with it.
    looks_back = tokens.among("from")[first - 1] & tokens.among(_RECORDS)[first - 2]
    looks_back |= tokens.among("since dated")[first - 1]

    # Where the model is unsure, the nearest verb decides.
    is_unsure = directions == Direction.UNSURE
    is_promised = tokens.among("will shall")[clauses.finite_verb[first]] & (batch.tag[verb] == Tag.BASE)
    return np.select(
        [looks_back, ends_ahead, is_unsure & is_promised, is_unsure & is_done],
        [Direction.PAST, Direction.FUTURE, Direction.FUTURE, Direction.PAST],
        directions,
    )
