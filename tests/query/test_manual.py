"""docs/queries.md runs, and its SQL agrees with the command."""

import re
import shlex
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from pipelines.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "queries.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(autouse=True)
def beside_the_run(demo_folder, monkeypatch):
    monkeypatch.chdir(demo_folder.parent)


@pytest.fixture
def database():
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        yield connection


@pytest.mark.parametrize("sql", [block for block in blocks("sql") if block.startswith("-- clintemp")])
def test_the_sql_gives_the_commands_verdicts(database, sql, tmp_path):
    seen = []
    for day in ("2022-09-01", "2019-06-01", "2022-06-13", "2012-06-01") if "--index-date" in sql else ("",):
        database.execute(
            blocks("sql")[0].replace("CREATE", "CREATE OR REPLACE").replace("2022-09-01", day or "2000-01-01")
        )
        command = shlex.split(sql.splitlines()[0].replace("2022-09-01", day))[2:]
        assert main([*command, "--output", str(tmp_path / "a.parquet"), "--overwrite"]) == 0
        rows = pq.read_table(tmp_path / "a.parquet").to_pylist()
        expected = {row["patient_id"]: row["verdict"] for row in rows if row["verdict"] != "no evidence"}
        assert dict(database.execute(sql).fetchall()) == expected
        seen += expected
    assert seen


def test_the_mentions_up_to_a_date(database):
    assert database.execute(blocks("sql")[-1]).fetchall()


def test_the_python_examples(demo, capsys):
    names = {}
    for code in blocks("python"):
        exec(code, names)
        if "out/timeline" in code:
            assert len(names["rows"]) == len(demo.timeline("p1").entries)
    printed = capsys.readouterr().out
    assert printed.startswith("before appendectomy")
    assert set(re.findall(r"^print\(.*\n# (.*)", PAGE, re.MULTILINE)) <= set(printed.splitlines())


@pytest.mark.parametrize("command", re.findall(r"^clintemp (query .*)", PAGE, re.MULTILINE))
def test_a_command_finds_a_patient(command, capsys):
    assert main(shlex.split(command)) == 0
    assert re.search(r": [1-9] certain", capsys.readouterr().out)
