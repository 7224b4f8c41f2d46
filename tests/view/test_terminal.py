import pytest

from clintemp.core.wording import describe_bounds, describe_status
from clintemp.view.summary import stays_of
from clintemp.view.terminal import print_timeline
from tests.view.histories import History, day, short


@pytest.mark.parametrize(
    ("earliest", "latest", "words"),
    [
        ("2020-02-03", "2020-02-03", "2020-02-03"),
        ("2020-02-01", "2020-02-29", "2020-02"),
        ("2020-02-01", "2020-02-28", "2020-02-01 to 2020-02-28"),
        ("2020-01-01", "2020-12-31", "2020"),
        ("1990-01-01", "1999-12-31", "1990 to 1999"),
        ("2019-12-01", "2020-12-31", "2019-12 to 2020-12"),
        (None, "2020-12-31", "by 2020-12-31"),
        ("2020-01-01", None, "from 2020-01-01"),
        (None, None, "unknown"),
    ],
)
def test_bounds_are_as_exact_as_what_is_known(earliest, latest, words):
    assert describe_bounds(day(earliest), day(latest)) == words


def test_status_says_why_a_mention_makes_no_entry():
    plain = dict.fromkeys(["affirmed", "polarity", "modality", "experiencer", "section", "kind"])
    allergy = {"section": "allergies", "kind": "treatment", "polarity": "POS", "modality": "HYPOTHETICAL"}
    assert describe_status(plain) == "planned"
    assert describe_status(plain | {"polarity": "NEG", "experiencer": "FAMILY"}) == "relative's, denied"
    assert describe_status(plain | allergy) == "in allergy list"


def test_a_stay_is_counted_once_and_a_visit_not_at_all():
    history = History()
    history.note("2020-01-02", "", "2020-01-01")
    history.note("2020-01-20", "", "2020-01-01", "2020-01-05")
    history.note("2020-02-01", "")
    history.note("2020-03-01", "", "2020-03-01", "2020-03-01")
    history.note("2020-04-03", "", "2020-04-01")
    history.note("2020-05-03", "", "2020-05-01", status="rejected")
    assert stays_of(history.timeline()) == [
        (day("2020-01-01"), day("2020-01-05"), True),
        (day("2020-04-01"), day("2020-04-03"), False),
    ]


def printed(timeline, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    print_timeline(timeline)
    return capsys.readouterr().out


def test_a_history_reads_as_a_table(capsys, monkeypatch):
    out = printed(short(), capsys, monkeypatch)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert lines[0] == "Patient p1: 11 entries from 2 notes dated 2020-01-10 to 2021-06-20"
    assert "1998 treatment appendectomy" in lines
    assert "by 2020-01-10 problem hypertension present 2021-06-20" in lines
    assert "2020-03 to 2020-05 treatment metformin (!) ended 2021-01 to 2021-03" in lines
    assert "fever" not in out and "cancer" not in out


def test_long_and_odd_names_stay_text_within_80_columns(capsys, monkeypatch):
    name = "[bold]a\x1b[2J" + " very long name" * 6
    history = History("\x1b[2J")
    history.note("2020-01-01", name + " rash")
    history.entry("rash", "- - - -")
    history.entry(name, "2019-01-02 2019-01-03 2019-02-02 2019-02-03", side="left")
    history.note("2020-01-01", "", status="rejected")
    out = printed(history.timeline(), capsys, monkeypatch)
    assert max(map(len, out.splitlines())) <= 80
    assert "\x1b" not in out and "left [bold]a" in out and "1 record skipped" in out
    assert "ended 2019-02-02 to 2019-02-03" in out
    assert out.split()[-3:] == ["unknown", "problem", "rash"]
