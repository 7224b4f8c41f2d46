"""The three-valued logic: certain for every day that the bounds allow, possible for some."""

import pyarrow as pa

from clintemp.query.criterion import NO_LIMIT, Criterion, Limits
from clintemp.store.database import select

VERDICTS = ("certain", "possible", "no evidence")
_UNBOUNDED = NO_LIMIT // 100


def _day(column: str, sign: str) -> str:
    return f"coalesce({column} - DATE '1970-01-01', {sign}{_UNBOUNDED})"


# Nothing ends before it starts, which may narrow either end.
_DAYS = f"""
    {_day("start_earliest", "-")} AS s0, least({_day("start_latest", "+")}, {_day("end_latest", "+")}) AS s1,
    greatest({_day("end_earliest", "-")}, {_day("start_earliest", "-")}) AS e0, {_day("end_latest", "+")} AS e1
"""

_PAIRS = f"""
WITH RECURSIVE
entry AS (SELECT *, {_DAYS} FROM entries),
anchor AS (SELECT *, {_DAYS} FROM anchors),
reach(patient_id, earlier, later) AS (
    SELECT patient_id, position, position FROM (FROM entries UNION ALL BY NAME FROM anchors)
    SEMI JOIN steps USING (patient_id)
    UNION
    SELECT patient_id, reach.earlier, steps.later
    FROM reach JOIN steps USING (patient_id) WHERE steps.earlier = reach.later
),
pair AS (
    SELECT entry.*, anchor.s0 AS a0, anchor.s1 AS a1, anchor.position AS anchor_position,
        anchor.start_earliest AS index_earliest, anchor.start_latest AS index_latest,
        entry.conflict OR anchor.conflict AS disputed,
        leads.later IS NOT NULL AS leads, follows.later IS NOT NULL AS follows
    FROM entry
    JOIN anchor ON entry.patient_id = anchor.patient_id AND entry.position IS DISTINCT FROM anchor.position
    LEFT JOIN reach leads ON leads.patient_id = entry.patient_id
        AND leads.earlier = entry.position AND leads.later = anchor.position
    LEFT JOIN reach follows ON follows.patient_id = entry.patient_id
        AND follows.earlier = anchor.position AND follows.later = entry.position
)
"""


def _grade(limits: Limits) -> str:
    """2, 1 or 0, for a start in s0..s1, an end in e0..e1 and an index date in a0..a1.

    A stated order adds that the entry starts by the index date (`leads`), or on or after it (`follows`).
    """
    start_from, start_by, end_from, end_by = (f"({limit})" for limit in limits)
    certain = f"""
        (s0 >= a1 + {start_from} OR follows AND {start_from} <= 0)
        AND (s1 <= a0 + {start_by} OR leads AND {start_by} >= 0)
        AND (e0 >= a1 + {end_from} OR follows AND {end_from} <= 0)
        AND e1 <= a0 + {end_by}
        AND doubt IS NULL AND NOT (disputed AND {limits != Limits()})
    """
    start_from = f"if(follows, greatest({start_from}, 0), {start_from})"
    start_by = f"if(leads, least({start_by}, 0), {start_by})"
    # One index date must suit all the limits at once.
    possible = f"""
        greatest(a0, s0 - {start_by}, e0 - {end_by}) <= least(a1, s1 - {start_from}, e1 - {end_from})
        AND {start_from} <= least({start_by}, {end_by})
    """
    return f"CASE WHEN {certain} THEN 2 WHEN {possible} THEN 1 ELSE 0 END"


def judge(
    criterion: Criterion, patients: pa.Table, entries: pa.Table, anchors: pa.Table, steps: pa.Table
) -> pa.Table:
    """A row for each patient, with the entry that decides. The tables are those of `Candidates`."""
    against = _grade(criterion.forbidden) if criterion.forbidden else "0"
    return select(
        f"""{_PAIRS},
        graded AS (
            SELECT *, least({_grade(criterion.limits)}, 2 - max({against}) OVER same_index) AS grade
            FROM pair WINDOW same_index AS (PARTITION BY patient_id, anchor_position, a0)
        ),
        best AS (
            FROM graded WHERE grade > 0
            QUALIFY 1 = row_number() OVER (
                PARTITION BY patient_id ORDER BY grade DESC, doubt IS NOT NULL, s1 - s0, s1 DESC, position, a0, a1
            )
        )
        SELECT patient_id, {list(VERDICTS)}[3 - coalesce(grade, 0)] AS verdict,
            CASE
                WHEN grade = 2 THEN NULL
                WHEN doubt IS NOT NULL THEN doubt
                WHEN disputed THEN 'notes disagree'
                WHEN grade = 1 THEN 'dates uncertain'
                WHEN patient_id NOT IN (SELECT patient_id FROM entries) THEN lack
                WHEN patient_id NOT IN (SELECT patient_id FROM pair) THEN 'no index date'
                ELSE 'dates do not fit'
            END AS reason,
            concept, start_earliest, start_latest, end_earliest, end_latest,
            index_earliest, index_latest, position
        FROM patients LEFT JOIN best USING (patient_id)
        ORDER BY grade DESC NULLS LAST, patient_id
        """,
        patients=patients,
        entries=entries,
        anchors=anchors,
        steps=steps,
    )
