"""Runs written out row by row, so that no test of a reader hangs on a model."""

import json

import pyarrow as pa

import clintemp
from clintemp.core.schemas import TABLES
from clintemp.store import layout, writer
from clintemp.store.manifest import describe_job
from clintemp.vocabulary.quantities import plausible_readings, standard_unit, to_standard
from tests.view.histories import History, day

PARTITIONS = 2


class Chart(History):
    def fact(self, written, concept, bounds, fact_kind="problem", mention=None, **columns):
        """An entry, with a note that mentions it. `columns` go to both."""
        self.note(written, f"Seen today.\nHas {concept}.")
        self.entry(concept, bounds, fact_kind=fact_kind, position=len(self.rows["timeline"]), **columns)
        entry, event = self.rows["timeline"][-1], self.rows["events"][-1]
        entry["entry_id"] = f"{self.patient_id}-entry-{entry['position']}"
        event |= entry | {"standing": "fact"} | (mention or {})
        return self

    def value(self, written, concept, text, number=None, unit=None, days=None, **columns):
        """A note with one value. `days` are its bounds, by default the note's date."""
        self.note(written, f"Seen today.\n{concept} was {text}.")
        today = dict.fromkeys(("start_earliest", "start_latest", "end_earliest", "end_latest"), day(written))
        event = self.mention(concept, affirmed=True, standing="measurement", kind="test", **today)
        bounds = (days or f"{written or '-'} {written or '-'}").split()
        earliest, latest = day(bounds[0]), day(bounds[-1])
        row = {
            **self.now,
            **self.span(text),
            "event_id": event,
            "concept": concept,
            "text": text,
            "number": number,
            "unit": unit,
            "earliest": earliest,
            "latest": latest,
            "stated_earliest": earliest,
            "stated_latest": latest,
            "standard_number": standard_number(concept, number, unit),
            "standard_unit": standard_unit(concept),
            "is_copy": False,
        }
        self.rows["measurements"].append(row | columns)
        return self

    def mention(self, words, entry_id=None, cue=None, **columns):
        super().mention(words, entry_id, cue, **columns)
        event = self.rows["events"][-1]
        event["event_id"] = f"{self.patient_id}-{event['event_id']}"
        return event["event_id"]


def standard_number(concept, number, unit):
    if number is None:
        return None
    readings = [to_standard(concept, number, unit)] if unit else plausible_readings(concept, number)
    return readings[0] if len(readings) == 1 else None


def write_run(folder, charts):
    charts = sorted(charts, key=lambda chart: chart.patient_id)
    for table, schema in TABLES.items():
        (folder / table).mkdir(parents=True)
        for partition in range(PARTITIONS):
            held = [
                chart for chart in charts if layout.partition_of(chart.patient_id, PARTITIONS) == partition
            ]
            rows = [row | {"patient_id": chart.patient_id} for chart in held for row in chart.rows[table]]
            with (
                (folder / layout.part_name(table, partition)).open("wb") as file,
                writer.open_writer(file, schema) as parquet,
            ):
                writer.append(parquet, pa.Table.from_pylist(rows, schema))
    rows = {table: sum(len(chart.rows[table]) for chart in charts) for table in TABLES}
    manifest = describe_job("0" * 64, {"text": True, "vocabulary": None}, {})
    manifest |= {"partitions": PARTITIONS, "counts": {"patients": len(charts), "rows": rows}}
    (folder / layout.MANIFEST).write_text(json.dumps(manifest))
    return clintemp.open_run(folder)


def verdicts(run, *concepts, **options):
    """Each patient's reason, or "certain"."""
    rows = run.query(*concepts, **options).table().to_pylist()
    return {row["patient_id"]: row["reason"] or row["verdict"] for row in rows}
