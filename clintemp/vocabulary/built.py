"""The concepts that `make vocabulary` builds from public vocabularies, as they are stored."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clintemp.core.arrays import Array
from clintemp.vocabulary.index import NO_CONCEPT, Entries, TermIndex

BUILT_FOLDER = Path(__file__).with_name("data")


def read_built(name: str, columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(BUILT_FOLDER / f"{name}.parquet") as file:
        return file.read(columns, use_threads=False).combine_chunks()


def _numpy(table: pa.Table, name: str) -> Array:
    return table[name].chunk(0).to_numpy(zero_copy_only=False)


class Built(NamedTuple):
    """A concept is a row of `concepts`. The names' keys are stored, since spelling them takes seconds."""

    concepts: pa.Table
    """The columns of `Concept` but `broader`."""
    parents: pa.ListArray
    key: Array
    lead: Array
    """Of each concept's own name."""
    is_drug: Array
    is_wide: Array
    """ICD-10-CM files its narrower concepts in other categories, so its code says nothing of them."""
    entries: Entries
    is_sure: Array
    """For each entry: it is a drug's name and nothing else, so it counts as a curated term does."""
    sure_leads: Array
    """As `Entries.leads`, for those alone."""

    @classmethod
    def read(cls, columns: list[str]) -> Self:
        concepts = read_built("concepts", [*columns, "parents", "key", "lead", "is_drug", "is_wide"])
        names = read_built("names")
        words = read_built("leads")
        leads = _numpy(words, "lead")
        key, lead, concept, is_acronym, is_sure = (
            _numpy(names, name) for name in ("key", "lead", "concept", "is_acronym", "is_sure")
        )
        return cls(
            concepts=concepts.select(columns),
            parents=concepts["parents"].chunk(0),
            key=_numpy(concepts, "key"),
            lead=_numpy(concepts, "lead"),
            is_drug=_numpy(concepts, "is_drug"),
            is_wide=_numpy(concepts, "is_wide"),
            entries=Entries(key, lead, concept, is_acronym, leads),
            is_sure=is_sure,
            sure_leads=leads[_numpy(words, "is_sure")],
        )

    def numbers_after(self, curated: pa.Table, index: TermIndex) -> Array:
        """The concept that each row stands for, and a last entry for `NO_CONCEPT`.

        A row whose name is a curated term of its kind stands for that term's concept, and gives it its synonyms.
        """
        same = index.concept_of(self.key, self.lead)
        kinds = curated["kind"].take(pa.array(same, mask=same == NO_CONCEPT))
        differs = pc.and_(pc.not_equal(kinds, self.concepts["kind"]), pc.not_equal(kinds, "other"))
        is_own = (same == NO_CONCEPT) | differs.fill_null(False).to_numpy()
        numbers = np.where(is_own, np.arange(len(same)) + len(curated), same)
        return np.append(numbers, NO_CONCEPT).astype(np.int32)

    def appended_to(self, curated: pa.Table, numbers: Array) -> pa.Table:
        """A row that stands for a curated concept is blanked, so that a code finds that concept alone.

        It first gives that concept the ICD-10-CM code that it lacks, unless its name is one word: a code for
        "thrombosis" or "rupture" alone rests on the index's guess at the site.
        """
        is_own = numbers[:-1] >= len(curated)
        giving = np.flatnonzero(~is_own)
        giving = giving[pc.match_substring(self.concepts["concept"].take(giving), " ").to_numpy()]
        own_name = pc.equal(self.concepts["concept"].take(giving), curated["concept"].take(numbers[giving]))
        giving = giving[own_name.to_numpy()]
        source = np.full(len(curated), -1)
        source[numbers[giving]] = giving
        given = self.concepts["icd10cm"].take(pa.array(source, mask=source < 0))
        column = curated.schema.get_field_index("icd10cm")
        curated = curated.set_column(column, "icd10cm", pc.coalesce(curated["icd10cm"], given))
        own = self.concepts.take(pa.array(np.arange(len(is_own)), mask=~is_own))
        return pa.concat_tables([curated, own], promote_options="default").combine_chunks()
