import json
import re
import stat
import subprocess
import sys
from datetime import date
from html import unescape
from pathlib import Path

import pytest

from clintemp.view.content import content_of
from clintemp.view.page import render_page
from pipelines.cli import main
from tests.view.histories import MARKUP, short, with_markup

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("view") / "out"
    assert main(["run", str(ROOT / "examples/notes.csv"), "--output", str(folder)]) == 0
    return folder


def view(run, output, patient="p1"):
    return main(["view", str(run), "--patient", patient, "--output", str(output)])


def content_in(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def test_the_page_is_its_owners_alone_even_over_an_open_file(run, tmp_path):
    page = tmp_path / "page.html"
    page.touch()
    page.chmod(0o666)
    assert view(run, page) == 0
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [page]
    notes = content_in(page.read_text(encoding="utf-8"))["notes"]
    assert [note["id"] for note in notes] == ["n101", "n102", "n103", "n104", "n105"]


def test_a_run_without_text_gives_a_page_without_text(tmp_path):
    run, page = tmp_path / "out", tmp_path / "page.html"
    assert main(["run", str(ROOT / "examples/notes.csv"), "--output", str(run), "--no-text"]) == 0
    assert view(run, page) == 0
    content = content_in(page.read_text(encoding="utf-8"))
    assert content["entries"] and {note["text"] for note in content["notes"]} == {None}


@pytest.mark.parametrize(
    ("output", "patient", "words"),
    [
        ("notes.csv", "p1", "must end in .html"),
        ("missing/mrn-7.html", "p1", "Can't write"),
        ("folder.html", "p1", "Can't write"),
        ("mrn-7.html", "mrn-7", "no such patient"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(run, tmp_path, capsys, output, patient, words):
    (tmp_path / "notes.csv").write_text("kept")
    (tmp_path / "folder.html").mkdir()
    assert view(run, tmp_path / output, patient) == 2
    error = capsys.readouterr().err
    assert words in error and "mrn-7" not in error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder.html", "notes.csv"]
    assert (tmp_path / "notes.csv").read_text() == "kept"


def test_the_terminal_form_loads_no_heavy_library(run):
    script = "import sys; from pipelines.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "view", run, "--patient", "p1"]
    out = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert out.startswith("Patient p1")
    assert not {"spacy", "apache_beam", "pandas", "duckdb", "plotly"} & set(out.split())


def test_no_text_can_end_its_element():
    page = render_page(with_markup())
    assert page.count("</script>") == 3
    assert content_in(page)["notes"][0]["text"] == f"Has {MARKUP} today."


def test_drugs_and_routine_measurements_have_lanes_of_their_own():
    lanes = {entry["name"]: entry["lane"] for entry in content_of(short())["entries"]}
    names = ("metformin", "stent", "electrocardiogram", "blood pressure")
    assert [lanes[name] for name in names] == ["drug", "procedure", "test", "measurement"]


def test_a_note_displays_its_whole_text_as_text(annotator):
    text = f"She denies fever.\n{MARKUP}\nAppendectomy in 1998."
    shown = annotator.annotate(text, note_date=date(2020, 1, 1))._repr_html_()
    assert set(re.findall(r"<(\w+)", shown)) == {"div", "mark", "sub"}
    assert unescape(re.sub(r"<sub.*?</sub>|<.*?>", "", shown)) == text
    assert re.search(r"fever</mark><sub[^>]*> denied", shown)


def test_the_manuals_example_runs(run, monkeypatch):
    monkeypatch.chdir(run.parent)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/viewing.md").read_text("utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["timeline"]._repr_html_().startswith("<iframe")
    assert "<mark" in names["note"]._repr_html_()
