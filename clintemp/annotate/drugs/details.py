"""The columns of `events` that only drugs have."""

from typing import Any, NamedTuple

import numpy as np

from clintemp.annotate.drugs.reasons import find_reasons, pair_with_problems
from clintemp.annotate.drugs.sig import read_sigs
from clintemp.annotate.facts.reading import Reading
from clintemp.core.arrays import Array
from clintemp.core.claims import ACTIONS, Claims
from clintemp.core.hashing import code
from clintemp.core.labels import Action, FactKind, Kind
from clintemp.core.tables import label_column
from clintemp.models.model import Model

_MAY_BE_FACT = 0.15
_DONE = 0.38
"""The probability that an action needs: that the mention is of a fact, and that it says so."""


class DrugDetails(NamedTuple):
    """One entry an event."""

    columns: dict[str, Any]
    reasons: dict[str, Array]
    """For each of `REASON_TASKS`, the problem's event; -1 with none."""


def find_drugs(reading: Reading, claims: Claims) -> Array:
    """Denied and planned ones too."""
    may_be = (reading.events.kind == Kind.TREATMENT) | (claims.fact >= _MAY_BE_FACT)
    return np.flatnonzero(reading.names.is_drug | (may_be & (claims.fact_kind == FactKind.DRUG)))


def find_problems(claims: Claims) -> Array:
    return np.flatnonzero((claims.fact_kind == FactKind.PROBLEM) & (claims.fact >= _MAY_BE_FACT))


def read_drugs(reading: Reading, claims: Claims, model: Model) -> DrugDetails:
    drugs = find_drugs(reading, claims)
    columns = read_sigs(reading, drugs, model) | {"action": label_column(Action, _actions(reading, claims))}
    pairs = pair_with_problems(reading, drugs, find_problems(claims), claims)
    return DrugDetails(columns, find_reasons(pairs, model))


def _actions(reading: Reading, claims: Claims) -> Array:
    said = np.array([getattr(claims, name) for name in ACTIONS])
    is_true = np.minimum(claims.fact + claims.minor, 1)
    action = np.array([Action[name.upper()] for name in ACTIONS])[said.argmax(axis=0)]
    # Charts mark no "continued", so its words decide.
    goes_on = reading.governing_phase == code("continuation")
    goes_on &= (claims.fact_kind == FactKind.DRUG) & (is_true >= 0.5)
    return np.select([said.max(axis=0) * is_true >= _DONE, goes_on], [action, Action.CONTINUED], Action.NONE)
