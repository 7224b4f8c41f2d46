"""Each table's schema, declared once for the writer, the docs and the tests."""

import pyarrow as pa

from clintemp.core import labels

FORMAT_VERSION = 2
"""Of an output folder. `run.json` records it."""

_TEXT, _DATE, _INT, _FLAG, _SCORE = pa.string(), pa.date32(), pa.int32(), pa.bool_(), pa.float32()
_REAL = pa.float64()


def _column(name: str, type_: pa.DataType, description: str) -> pa.Field:
    return pa.field(name, type_, metadata={"description": description})


def _label(name: str, values: type[labels.Label], description: str) -> pa.Field:
    return _column(name, _TEXT, f"{description} One of: {', '.join(values.names())}.")


def _probability(name: str, claim: str) -> pa.Field:
    return _column(f"{name}_probability", _SCORE, f"That {claim}.")


def _stated(bound: str, meaning: str) -> tuple[pa.Field, pa.Field]:
    return (
        _column(
            f"stated_{bound}", _DATE, f"By the likeliest of the note's times, its fact {meaning} this day."
        ),
        _probability(bound, "this is so"),
    )


def _table(description: str, *columns: pa.Field) -> pa.Schema:
    return pa.schema(columns, metadata={"description": description})


_PATIENT = _column("patient_id", _TEXT, "The patient's id, exactly as in the input.")
_NOTE = _column("note_id", _TEXT, "The note's id, exactly as in the input. With patient_id, the note's key.")
_NOTE_DATE = _column("note_date", _DATE, "The note's date, from the input or else from its header.")
_KIND = _label("kind", labels.Kind, "What sort of thing it is.")
_FACT_KIND = _label("fact_kind", labels.FactKind, "What sort of fact it is, if it is one.")
_SIDE = _label("side", labels.Side, "The side of the body, where the text names one.")
_CONCEPT = (
    _column("concept", _TEXT, "The vocabulary's name for it, or else its normalised phrase."),
    _column("code_system", _TEXT, "The system that code belongs to, such as MeSH."),
    _column("code", _TEXT, "The concept's code; null when it has none."),
    _column(
        "broader",
        _TEXT,
        "The concepts that it is a kind of, nearest first, joined by |. For an entry, also its mentions' concepts.",
    ),
    _label("course", labels.Course, "Whether it goes on, can recur or happens once."),
)
_CODES = (
    _column("icd10cm", _TEXT, "A problem's ICD-10-CM code, with its dot. It may be a category, such as I21."),
    _column("rxnorm", _TEXT, "The RXCUI of a drug's ingredient; several are joined by |."),
    _column("loinc", _TEXT, "A test's LOINC code."),
)
CODE_COLUMNS = tuple(column.name for column in _CODES)
_BOUNDS = (
    _column("start_earliest", _DATE, "It began on or after this day. Null is unbounded."),
    _column("start_latest", _DATE, "It began on or before this day. Null is unbounded."),
    _column("end_earliest", _DATE, "It ended on or after this day. Null is unbounded."),
    _column("end_latest", _DATE, "It ended on or before this day. Null is unbounded."),
    _label("date_basis", labels.DateBasis, "The strongest evidence behind the bounds."),
)

NOTES = _table(
    "One row for each input record, used or not.",
    _NOTE,
    _PATIENT,
    _column("encounter_id", _TEXT, "The stay's or visit's id."),
    _column("note_type", _TEXT, "The note's type, as in the input."),
    _NOTE_DATE,
    _column("admission_date", _DATE, "The day that time-bins are counted from."),
    _column("discharge_date", _DATE, "The stay's last day."),
    _label("admission_source", labels.AdmissionSource, "Where admission_date came from."),
    _column("status", _TEXT, "ok, skipped (left out on purpose) or rejected (could not be used)."),
    _column("reason", _TEXT, "Why it was skipped or rejected, or what was flagged in a note that is ok."),
    _column("source", _TEXT, "The file that the record came from."),
    _column("source_row", pa.int64(), "The record's number in that file, from 1."),
    _column("text_hash", _TEXT, "SHA-256 of the text in UTF-8, in hexadecimal."),
    _column("event_count", _INT, "The note's rows in events."),
    _column("input_hash", _TEXT, "Of an ok note's text, fields and stay. --incremental compares it."),
)

TEXTS = _table(
    "One row for each note that is ok. Apart, so that access to it can differ.",
    _NOTE,
    _PATIENT,
    _column("text", _TEXT, "The note's text. Offsets count its code points from 0; an end is exclusive."),
)

EVENTS = _table(
    "One row for each mention of an event, denied and hypothetical ones too.",
    _column("event_id", _TEXT, "Derived from the note's key and the offsets."),
    _PATIENT,
    _NOTE,
    _NOTE_DATE,
    _column("start_char", _INT, "Where the head word starts."),
    _column("end_char", _INT, "Where the head word ends."),
    _column("phrase_start_char", _INT, "Where the phrase starts."),
    _column("phrase_end_char", _INT, "Where the phrase ends."),
    _column("sentence_start_char", _INT, "Where the sentence starts."),
    _column("sentence_end_char", _INT, "Where the sentence ends."),
    _column("text", _TEXT, "The phrase, as written."),
    _KIND,
    *_CONCEPT,
    _label("section", labels.Section, "The section that it stands in."),
    _label("polarity", labels.Polarity, "NEG when it did not happen or is absent."),
    _label("modality", labels.Modality, "How certain it is."),
    _label("degree", labels.Degree, "Whether it is slight or nearly complete."),
    _label("event_type", labels.EventType, "Marks phase verbs and reporting verbs."),
    _label("experiencer", labels.Experiencer, "Whose event it is."),
    _column("cue", _TEXT, "The words that negate, hedge or reassign it."),
    _column("cue_start_char", _INT, "Where the cue starts."),
    _column("cue_end_char", _INT, "Where the cue ends."),
    _column("affirmed", _FLAG, "Positive, actual, the patient's, and not merely planned."),
    _label("doc_time_rel", labels.DocTimeRel, "Its place against the note's date."),
    _label("time_bin", labels.TimeBin, "When the mention held, against the admission."),
    *_BOUNDS,
    _SIDE,
    _column("is_repeat", _FLAG, "The text calls it new, recurrent, a repeat or a second one."),
    _column(
        "sentence_hash", _INT, "Of the sentence's words, to spot copied text. Null for a short sentence."
    ),
    _column("time_hash", _INT, "The same for the words around its date, if that is counted from the note's."),
    _column(
        "confidence",
        _SCORE,
        "The model's probability that the head word is an event, up to 0.99. A site's own term has 1.",
    ),
    _column("entry_id", _TEXT, "The timeline entry that it is a mention of; null when it makes none."),
    _label(
        "standing", labels.Standing, "What it likeliest is to the history. A finding is true, but slight."
    ),
    _FACT_KIND,
    _probability("fact", "it is a mention of a fact of the patient's history"),
    _probability("minor", "it is a finding or a measurement of the patient"),
    _probability("key", "its fact belongs in a one-page summary"),
    _probability("alias", "it names the same fact as the event before it"),
    _probability("brief", "its fact ends on the day that it begins, as a test or an operation does"),
    _probability("new", "its fact began on the note's day"),
    _probability(
        "recent", "its fact is part of the present illness, or of what has happened since the last visit"
    ),
    _probability("current", "its fact held on the note's day"),
    _probability("ended", "its fact had ended by the note's day"),
    _probability("started", "its sentence or list says that the drug was started"),
    _probability("stopped", "its sentence or list says that the drug was stopped"),
    _probability("held", "it says that the drug was held"),
    _probability("changed", "it says that the dose was changed"),
    _column("admission_date", _DATE, "The first day of the note's stay; null outside a known stay."),
    _probability("since_admission", "its fact began on or after that day"),
    _probability("by_admission", "its fact began on or before that day"),
    _probability("current_on_admission", "the drug's course ended on or after that day"),
    _probability("ended_by_admission", "the drug's course ended on or before that day"),
    *_stated("start_earliest", "began on or after"),
    *_stated("start_latest", "began on or before"),
    _label("stated_start_basis", labels.DateBasis, "What sort of time gives the start."),
    *_stated("end_earliest", "ended on or after"),
    *_stated("end_latest", "ended on or before"),
    _column("region", _TEXT, "The part of the body that its phrase or the next words name."),
    *_CODES,
    _label("action", labels.Action, "What the mention says was done with a drug."),
    _column(
        "dose", _TEXT, "The amount given at a time, as written: 12.5, 49/51. After a change, the new one."
    ),
    _column("dose_unit", _TEXT, "The dose's unit, such as mg or mg/m2."),
    _label("route", labels.Route, "How the drug is given."),
    _column("frequency", _TEXT, "How often it is given, such as twice daily, or every 6 hours as needed."),
    _column(
        "regimen", _TEXT, "For a drug that the text names only by its regimen, such as FOLFOX: that regimen."
    ),
    _column("course_days", _INT, "How long the course is or was to be: 7 for a week."),
    _column("planned_end", _DATE, "A day after the note on which the course is to end."),
    _column("indication_id", _TEXT, "The event_id of the problem that the note says a drug is for."),
    _column(
        "stop_reason_id", _TEXT, "The event_id of the problem that the note says it was stopped or held for."
    ),
)

MEASUREMENTS = _table(
    "One row for each value of the patient's that a note gives: results, vital signs, scores, sizes and stages.",
    _PATIENT,
    _NOTE,
    _column("event_id", _TEXT, "The mention that names what was measured. It may have several values."),
    _column("start_char", _INT, "Where the value starts."),
    _column("end_char", _INT, "Where the value ends."),
    _column("concept", _TEXT, "What was measured, as in events."),
    _column("loinc", _TEXT, "Its LOINC code, for the value's unit where that decides."),
    _column("text", _TEXT, "The value alone, as written: 1.8, <0.01, 158/92, IIIA."),
    _column(
        "number",
        _REAL,
        "The value as a number: a blood pressure's first, a size's largest, 3 for stage IIIA.",
    ),
    _column("comparator", _TEXT, "<, <=, > or >=; null for an exact value."),
    _column("unit", _TEXT, "The unit that the note gives, in one spelling; null where it gives none."),
    _label("flag", labels.Flag, "What the note says of the value."),
    _column("earliest", _DATE, "It was measured on or after this day. Null is unbounded."),
    _column("latest", _DATE, "It was measured on or before this day. Null is unbounded."),
    _NOTE_DATE,
    _column("broader", _TEXT, "The concepts that it is a kind of, as in events."),
    _column("second_number", _REAL, "A blood pressure's diastolic, or the top of a range such as 50-55."),
    _column(
        "standard_number",
        _REAL,
        "The number in standard_unit. Null where no unit is given and several are plausible, or none is known.",
    ),
    _column("standard_unit", _TEXT, "The unit in which all values of the concept are compared."),
    _column(
        "is_copy", _FLAG, "An earlier row gives the same measurement. Leave these out to count each once."
    ),
    _column("stated_earliest", _DATE, "earliest, by its own note alone. A copy takes its original's day."),
    _column("stated_latest", _DATE, "latest, by its own note alone."),
    _column("context_hash", _INT, "Of the value with the words around it, to spot copied text."),
    _column("confidence", _SCORE, "The model's probability that this is a value of that mention."),
)

TIMES = _table(
    "One row for each time expression.",
    _column("time_id", _TEXT, "Derived from the note's key and the offsets."),
    _PATIENT,
    _NOTE,
    _column("start_char", _INT, "Where it starts."),
    _column("end_char", _INT, "Where it ends."),
    _column("text", _TEXT, "The expression, as written."),
    _label("time_class", labels.TimeClass, "Its TIMEX3 class."),
    _column("value", _TEXT, "Its TIMEX3 / ISO 8601 value; null when unknown."),
    _column("earliest", _DATE, "The first day that it may mean, inclusive."),
    _column("latest", _DATE, "The last day that it may mean, inclusive."),
    _column("year_inferred", _FLAG, "The text gives no year."),
    _column("approximate", _FLAG, "The text is vague, so the bounds are an estimate."),
    _column("invalid", _FLAG, "No such date exists. It has no bounds."),
    _column("redacted", _FLAG, "De-identification removed it. It has no bounds."),
)

LINKS = _table(
    "One row for each relation within a note, in THYME's directions.",
    _PATIENT,
    _NOTE,
    _column("source_id", _TEXT, "An event_id or time_id."),
    _label("relation", labels.Relation, "Read as: source, relation, target."),
    _column("target_id", _TEXT, "An event_id or time_id."),
    _column("confidence", _SCORE, "The model's probability of this relation."),
)

TIMELINE = _table(
    "One row for each thing that happened to a patient.",
    _column("entry_id", _TEXT, "Derived from the entry's first mention."),
    _PATIENT,
    _column("position", _INT, "Its place in one order that fits the partial order, from 0. For display."),
    *_CONCEPT,
    _KIND,
    _SIDE,
    *_BOUNDS,
    _column("first_note_date", _DATE, "The date of the first note that mentions it."),
    _column("mention_count", _INT, "Its rows in events."),
    _column("conflict", _FLAG, "The notes disagree on its dates or its order."),
    _FACT_KIND,
    _column(
        "confidence",
        _SCORE,
        "The probability that it is a fact of this patient, listed once, with true bounds.",
    ),
    _column("is_key", _FLAG, "It belongs in a one-page summary of the patient."),
    *_CODES,
    _column("indication_id", _TEXT, "The entry of the problem that the notes say a drug is for."),
    _column("stop_reason_id", _TEXT, "The entry of the problem that the notes say it was stopped for."),
)

PRECEDENCE = _table(
    "One row for each stated order that the dates do not already give.",
    _PATIENT,
    _column("before_id", _TEXT, "The entry that started first."),
    _column("after_id", _TEXT, "The entry that started later."),
    _label("basis", labels.OrderBasis, "What states the order."),
)

TABLES: dict[str, pa.Schema] = {
    "notes": NOTES,
    "texts": TEXTS,
    "events": EVENTS,
    "times": TIMES,
    "links": LINKS,
    "measurements": MEASUREMENTS,
    "timeline": TIMELINE,
    "precedence": PRECEDENCE,
}
