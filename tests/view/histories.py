"""Timelines written out row by row, so that no test of the display hangs on a model."""

import random
from dataclasses import replace
from datetime import date, timedelta

import pyarrow as pa

from clintemp.core.schemas import TABLES
from clintemp.store.timeline import Timeline

MARKUP = "</script><!--<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> $style &amp;"
BOUNDS = ("start_earliest", "start_latest", "end_earliest", "end_latest")


def day(text):
    return date.fromisoformat(text) if text and text != "-" else None


class History:
    def __init__(self, patient_id="p1"):
        self.patient_id, self.rows = patient_id, {name: [] for name in TABLES}

    def note(self, written, text, admitted=None, discharged=None, **columns):
        self.now = {"note_id": f"n{len(self.rows['notes'])}", "note_date": day(written)}
        self.text = text
        stay = {"admission_date": day(admitted or written), "discharge_date": day(discharged)}
        source = "input" if admitted else "visit"
        self.rows["notes"].append({**self.now, **stay, "admission_source": source, "status": "ok", **columns})
        self.rows["texts"].append({**self.now, "text": text})

    def span(self, words, prefix=""):
        start = self.text.index(words)
        return {f"{prefix}start_char": start, f"{prefix}end_char": start + len(words)}

    def mention(self, words, entry_id=None, cue=None, **columns):
        """Of the last note, whose lines are its sentences."""
        sentence = next(line for line in self.text.splitlines() if words in line)
        row = {
            **self.now,
            **self.span(words),
            **self.span(words, "phrase_"),
            **self.span(sentence, "sentence_"),
            **(self.span(cue, "cue_") if cue else {}),
            "event_id": f"e{len(self.rows['events'])}",
            "text": words,
            "concept": words,
            "course": "episodic",
            "cue": cue,
            "entry_id": entry_id,
            "affirmed": bool(entry_id),
        }
        self.rows["events"].append(row | columns)
        return row["event_id"]

    def entry(self, words, bounds, kind="problem", **columns):
        """Its id is `words`, and `bounds` is four dates, with - for an open one."""
        dates = dict(zip(BOUNDS, map(day, bounds.split()), strict=True))
        row = {"entry_id": words, "concept": words, "kind": kind, "course": "episodic", "conflict": False}
        self.rows["timeline"].append({**row, **dates, "date_basis": "date", **columns})
        return self.mention(words, words)

    def link(self, source, relation, target):
        self.rows["links"].append({"source_id": source, "relation": relation, "target_id": target})

    def time(self, words, earliest, latest):
        row = {"time_id": words, "text": words, "earliest": day(earliest), "latest": day(latest)}
        self.rows["times"].append({**self.now, **self.span(words), **row})
        return words

    def timeline(self):
        tables = {name: pa.Table.from_pylist(rows, TABLES[name]) for name, rows in self.rows.items()}
        return Timeline(self.patient_id, entries=tables.pop("timeline"), **tables)


def short():
    history = History()
    history.note(
        "2020-01-10",
        "🙂 An appendectomy in 1998.\nHas hypertension.\nHad measles, then mumps, then rubella.\n"
        "Denies fever.\nHer mother had cancer.\nTakes metformin.\nChecked blood pressure.",
    )
    operation = history.entry("appendectomy", "1998-01-01 1998-12-31 1998-01-01 1998-12-31", "treatment")
    history.link(history.time("1998", "1998-01-01", "1998-12-31"), "CONTAINS", operation)
    history.entry("hypertension", "- 2020-01-10 2021-06-20 -", course="chronic", date_basis="note_date")
    for illness in ("measles", "mumps", "rubella"):
        history.entry(illness, "- 2020-01-10 - 2020-01-10", date_basis="note_date")
    for before, after in (("measles", "mumps"), ("mumps", "rubella")):
        history.rows["precedence"].append({"before_id": before, "after_id": after})
    history.mention("fever", cue="Denies", polarity="NEG")
    history.mention("cancer", cue="mother", experiencer="FAMILY")
    history.entry(
        "metformin",
        "2020-03-01 2020-05-31 2021-01-01 2021-03-31",
        "treatment",
        conflict=True,
        fact_kind="drug",
    )
    history.entry("blood pressure", "2020-01-10 " * 4, "test", broader="vital signs")
    history.entry("Checked", "2020-01-10 " * 4, "test", concept="electrocardiogram")
    text = "🙂 On 6/12 a heart attack led to a stent.\nKnown HTN.\nThen a second ECG."
    history.note("2021-06-20", text, "2021-06-12", "2021-06-20", note_type="discharge summary")
    attack = history.entry("heart attack", "2021-06-12 " * 4, concept="myocardial infarction")
    history.link(history.time("6/12", "2021-06-12", "2021-06-12"), "CONTAINS", attack)
    history.link(attack, "BEFORE", history.entry("stent", "2021-06-14 " * 4, "treatment"))
    history.mention("HTN", "hypertension")
    history.entry("ECG", "2021-06-15 " * 4, "test", concept="electrocardiogram")
    return history.timeline()


def without_text():
    return replace(short(), texts=None)


def with_markup():
    history = History(MARKUP)
    history.note("2020-01-10", f"Has {MARKUP} today.", note_type=MARKUP)
    history.entry(MARKUP, "2020-01-10 " * 4, code=MARKUP)
    return history.timeline()


def long():
    """5,000 entries of 1,500 concepts, in 250 notes over ten years."""
    history, choose = History(), random.Random(0)
    for number in range(250):
        today = date(2012, 1, 1) + timedelta(15 * number)
        admitted = str(today - timedelta(6)) if number % 20 == 0 else None
        phrases = [f"item {number}.{at};" for at in range(20)]
        history.note(str(today), "\n".join(phrases), admitted, admitted and str(today))
        for phrase in phrases:
            concept, began = choose.randrange(1500), today - timedelta(choose.choice([0, 0, 7, 90]))
            bounds = f"{choose.choice([began, began, '-'])} {today} {today} {choose.choice([today, '-'])}"
            kind = ("problem", "treatment", "test")[concept % 3]
            history.entry(phrase, bounds, kind, concept=f"concept {concept:04}")
    return history.timeline()
