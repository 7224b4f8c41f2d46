"""Tells drugs from other treatments: a drug that is taken today may be old, and an operation is not."""

import csv
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from clintemp.arrays import Array
from clintemp.concepts.vocabulary import TERMS_FOLDER


@cache
def _names() -> pa.Array:
    with (TERMS_FOLDER / "drugs.csv").open(encoding="utf-8") as file:
        return pa.array([row["concept"] for row in csv.DictReader(file)])


def is_drug(concept: pa.Array) -> Array:
    return pc.is_in(concept, _names()).to_numpy(zero_copy_only=False)
