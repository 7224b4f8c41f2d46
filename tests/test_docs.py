import re
from pathlib import Path

import pytest

from clintemp.store.describe import tables_page

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These pages' examples need a finished run or a pipeline, and run beside the tests of those.
RUN_ELSEWHERE = {"pipelines.md", "queries.md", "viewing.md"}
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    if page.name not in RUN_ELSEWHERE
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_and_prints_what_it_says(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    said = re.findall(r"^ *print\(.*\n# (.*)", code, re.MULTILINE)
    assert set(said) <= set(capsys.readouterr().out.splitlines())


def test_the_tables_page_is_current():
    assert (ROOT / "docs" / "tables.md").read_text("utf-8") == tables_page(), "run: make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
