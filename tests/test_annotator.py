import json
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clintemp
from clintemp import InputError, Note
from clintemp.annotate import annotator as annotator_module
from clintemp.annotate.pieces import LONGEST_PIECE
from clintemp.core import schemas
from clintemp.core.note import MAX_NOTE_BYTES, text_hash
from clintemp.training.formats import read_corpora
from pipelines.cli import main

LABELS = Path(__file__).parent.parent / "data" / "labels"
PIECES = [
    "fever",
    "No",
    "CT",
    "showed",
    "since",
    "3/11/2023",
    "2 days ago",
    "FH:",
    "PLAN:",
    "POD 2",
    "for 3 weeks",
]
PIECES += [
    " ",
    " ",
    " ",
    ". ",
    "\n",
    "\r\n",
    "\u2028",
    "\xa0",
    "😢",
    "é",
    "e\u0301",
    "İ",
    "\0",
    "[**",
    "___",
    "-",
]
TEXTS = st.one_of(st.text(max_size=60), st.lists(st.sampled_from(PIECES), max_size=40).map("".join))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS, st.none() | st.dates())
def test_offsets_slice_the_text_and_bounds_are_ordered(annotator, text, day):
    note = annotator.annotate(text, day)
    for event in note.events:
        assert text[event.phrase_start_char : event.phrase_end_char] == event.text
        assert event.phrase_start_char <= event.start_char < event.end_char <= event.phrase_end_char
        assert event.cue is None or text[event.cue_start_char : event.cue_end_char] == event.cue
        for early, late in (
            ("start_earliest", "start_latest"),
            ("end_earliest", "end_latest"),
            ("start_earliest", "end_latest"),
        ):
            assert (getattr(event, early) or date.min) <= (getattr(event, late) or date.max)
    for time in note.times:
        assert text[time.start_char : time.end_char] == time.text
        assert (time.earliest or date.min) <= (time.latest or date.max)
    ids = [event.event_id for event in note.events] + [time.time_id for time in note.times]
    assert len(set(ids)) == len(ids)
    assert {end for link in note.links for end in (link.source_id, link.target_id)} <= set(ids)


def test_offsets_count_code_points_and_leave_line_ends_alone(annotator):
    note = annotator.annotate("Portal message 😢\r\nFever since yesterday.", "2024-03-12")
    assert (18, 23) in [(event.start_char, event.end_char) for event in note.events]
    assert note.text[note.times[0].start_char : note.times[0].end_char] == "yesterday"


def test_batch_size_and_order_change_nothing(annotator, monkeypatch):
    notes = [one.note for one in read_corpora(sorted((LABELS / "patients").glob("p0[1245].txt")))]
    together = annotator.annotate_batch(notes)
    monkeypatch.setattr(annotator_module, "BATCH_CHARACTERS", 1)
    apart = annotator.annotate_batch(notes[::-1])
    assert together.events.num_rows > 500
    for name, table in vars(together).items():
        assert table.sort_by("note_id").equals(getattr(apart, name).sort_by("note_id")), name


@pytest.mark.parametrize("notes", [[], [Note("")], [Note(" \n"), Note("...")]])
def test_nothing_to_find_gives_empty_tables(annotator, notes):
    found = annotator.annotate_batch(notes)
    assert (found.notes.num_rows, found.events.num_rows) == (len(notes), 0)
    assert all(table.schema == schemas.TABLES[name] for name, table in vars(found).items())


def test_a_note_of_two_megabytes_on_one_line_is_annotated_to_its_end(annotator):
    text = "3/11 Na 139 K 4.0 no edema " * 80_000
    events = annotator.annotate_batch([Note(text, date(2024, 3, 12))]).events
    assert events["end_char"][-1].as_py() == len(text) - 1


@pytest.mark.parametrize(
    ("text", "cause"), [("é" * (MAX_NOTE_BYTES // 2 + 1), "limit"), ("a\ud800", "surrogate")], ids=[1, 2]
)
def test_text_that_cannot_be_stored_is_refused(annotator, text, cause):
    with pytest.raises(InputError, match=cause):
        annotator.annotate(text)


def test_dates_may_be_strings_or_datetimes(annotator):
    for day in ("2024-03-12", datetime(2024, 3, 12, 23, 59)):
        assert annotator.annotate("Cough.", day).note.note_date == date(2024, 3, 12)
    with pytest.raises(InputError, match="note_date"):
        annotator.annotate("Cough.", "2024-02-30")


def test_reprs_hold_no_patient_data(annotator):
    shown = repr(
        [
            Note("secret", patient_id="secret"),
            annotator.annotate("secret"),
            annotator.annotate_batch([Note("secret")]),
        ]
    )
    assert "secret" not in shown


def test_the_library_never_imports_beam():
    code = "import sys, clintemp; clintemp.load().annotate('Cough.'); sys.exit('apache_beam' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_command_prints_json_with_the_files_own_offsets(tmp_path, capsys):
    file = tmp_path / "note.txt"
    file.write_bytes("\ufeffSeen.\r\nNo fever.".encode())
    assert main(["annotate", str(file), "--date", "2024-03-12", "--json"]) == 0
    fever = json.loads(capsys.readouterr().out)["events"][-1]
    assert (fever["start_char"], fever["polarity"], fever["note_date"]) == (10, "NEG", "2024-03-12")


def test_the_command_shows_markup_and_control_codes_as_text(tmp_path, capsys):
    file = tmp_path / "note.txt"
    file.write_text("[bold]Cough[/bold] \x1b[2J since yesterday")
    assert main(["annotate", str(file), "--date", "2024-03-12"]) == 0
    shown = capsys.readouterr().out
    assert "[bold]Cough[/bold]" in shown
    assert "2024-03-11" in shown
    assert "\x1b[2J" not in shown


@pytest.mark.parametrize(
    ("content", "mend"),
    [(b"caf\xe9", "--encoding"), ("a".encode("utf-16-le"), "utf-16"), (None, "No such file")],
)
def test_the_command_names_the_cause(tmp_path, capsys, content, mend):
    file = tmp_path / "note.txt"
    if content:
        file.write_bytes(content)
    assert main(["annotate", str(file)]) == 2
    assert mend in capsys.readouterr().err


def test_a_very_long_note_is_read_in_pieces_with_its_own_offsets_and_date(annotator):
    paragraph = "She had a stroke 3 days ago. No fever. Sodium 131.\n\n" + "- " * 2000 + "\n\n"
    text = "Date of service: 03/12/2024\n\n" + paragraph * 170
    found = annotator.annotate_batch(
        [clintemp.Note(text, None, "n", "p"), clintemp.Note("Cough.", None, "m", "p")]
    )
    assert len(text) > 2 * LONGEST_PIECE
    long, short = found.notes.to_pylist()
    assert (long["text_hash"], long["event_count"] + short["event_count"]) == (
        text_hash(text),
        len(found.events),
    )
    strokes = [row for row in found.events.to_pylist() if row["concept"] == "stroke"]
    assert len({row["event_id"] for row in strokes}) == 170
    assert {(text[row["start_char"] : row["end_char"]], str(row["note_date"])) for row in strokes} == {
        ("stroke", "2024-03-12")
    }
    assert found.measurements["text"].to_pylist() == ["131"] * 170
