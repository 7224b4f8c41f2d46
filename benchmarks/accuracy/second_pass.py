"""How one labelling of some charts scores against another, as if it were a timeline."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from clintemp.evaluation.charts import Share, f1_of
from clintemp.evaluation.details import marked_details
from clintemp.labelled.charts import Chart
from clintemp.labelled.judging import Truth, Verdict, is_tight, judge, mark_events


def chart_agreement(first: Sequence[Chart], second: Sequence[Chart]) -> dict[str, Share]:
    """Each fact of `second` is an entry with its known bounds, and each of its marks an event."""
    again = {chart.patient_id for chart in second}
    first = [chart for chart in first if chart.patient_id in again]
    events, entries, facts_before = [], [], 0
    for chart in second:
        for mark in chart.marks:
            events.append(
                {"patient_id": chart.patient_id, "note_id": chart.notes[mark.note].note_id}
                | dict.fromkeys(("start_char", "phrase_start_char"), mark.start)
                | dict.fromkeys(("end_char", "phrase_end_char"), mark.end)
            )
            entries.append(facts_before + mark.fact if mark.fact >= 0 else -1)
        facts_before += len(chart.facts)
    truth, told = Truth.of(first), Truth.of(second)
    marked = mark_events(first, pa.Table.from_pylist(events))
    fact, verdict = judge(truth, marked, np.array(entries), told.known_start, told.known_end)
    is_right = verdict == Verdict.RIGHT
    recalled = is_right & is_tight(told.known_start, truth.at(fact).known_start)
    same_mark = np.where(marked.mark >= 0, marked.mark, -1 - np.arange(len(events)))
    again_said = Counter((name, same_mark[mark], *said) for name, mark, *said in marked_details(second))
    first_said = Counter(marked_details(first))
    return {
        **{name: f1_of(name, first_said, again_said) for name in ("values", "doses", "actions")},
        "precision": Share.true_in(is_right[verdict != Verdict.LEFT_OUT]),
        "recall": Share(int(recalled.sum()), len(truth.names)),
        "key_recall": Share(int((recalled & truth.at(fact).is_key).sum()), int(truth.is_key.sum())),
    }
