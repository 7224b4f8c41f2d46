import sqlite3
from contextlib import closing
from datetime import date
from urllib.parse import quote

import pytest

from clintemp.reading import ReadOptions
from clintemp.reading.database import PASSWORD_VARIABLE, Database
from clintemp.reading.records import table_records
from pipelines.cli import main
from tests.postgres import postgres
from transforms.build import BuildPartition

PASSWORD = "hunter2@/:%hunter2"
NOTES = "SELECT * FROM notes"


@pytest.fixture(scope="module")
def server():
    with postgres() as psql:
        psql(f"""
            CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}';
            CREATE TABLE notes (note_id numeric, mrn char(9), note_date timestamp, visit_id int, text text);
            INSERT INTO notes VALUES (1, 'mrn-1', '2024-03-25 23:30', 5, 'Zebulon has gout: 100%.'),
                (2, NULL, NULL, NULL, 'Gout.'), (3, 'mrn-1', NULL, NULL, 'Café.');
            GRANT ALL ON notes TO reader;
        """)
        yield psql


def url(server, password=PASSWORD):
    return f"postgresql://reader:{quote(password, safe='')}@/postgres?host={server.folder}"


def sqlite(job):
    with closing(sqlite3.connect(job.folder / "notes.db")) as database, database:
        database.execute("DROP TABLE IF EXISTS notes")
        database.execute(f"CREATE TABLE notes ({', '.join(job.records[0])})")
        database.executemany(
            "INSERT INTO notes VALUES (?, ?, ?, ?, ?)", [[*row.values()] for row in job.records]
        )
    return {"inputs": [f"sqlite:///{job.folder}/notes.db"]}


def interrupt(monkeypatch, partition):
    build = BuildPartition._build

    def failing(self, part):
        if part.number == partition:
            raise OSError(28, "No space left on device")
        return build(self, part)

    monkeypatch.setattr(BuildPartition, "_build", failing)


def test_a_query_gives_a_files_tables_and_is_kept_up_to_date(job, finished, annotated, refusal, capfd):
    assert job.run("--sql", NOTES, **sqlite(job)) == 0
    tables, expected = job.tables(), finished.tables()
    assert {row["source"] for row in tables["notes"]} == {f"sqlite:///{job.folder}/notes.db"}
    assert tables | {"notes": None} == expected | {"notes": None}
    assert job.run("--sql", f"{NOTES} ORDER BY note_id DESC", **sqlite(job)) == 0
    assert "already holds" in capfd.readouterr().out
    job.records[5]["text"] += " He has gout."
    assert "--incremental" in refusal(job.run("--sql", NOTES, **sqlite(job)))
    annotated.clear()
    assert job.run("--sql", NOTES, "--incremental", **sqlite(job)) == 0
    assert annotated == ["005"]
    capfd.readouterr()
    assert "--allow-removal" in refusal(job.run("--sql", f"{NOTES} WHERE 0", "--incremental", **sqlite(job)))
    assert not list(job.output.glob(".*"))


@pytest.mark.parametrize("has_changed", [False, True])
def test_a_job_resumes_only_on_the_same_rows(job, small_partitions, annotated, has_changed):
    with pytest.MonkeyPatch.context() as patch:
        interrupt(patch, partition=2)
        assert job.run("--sql", NOTES, "--workers=1", **sqlite(job)) == 2
    done = len(annotated)
    job.records[0]["text"] += " Gout." * has_changed
    left_by_a_kill = job.output / ".clintemp-staging-rows/spills"
    left_by_a_kill.mkdir(parents=True)
    assert done and job.run("--sql", NOTES, "--workers=1", **sqlite(job)) == 0
    assert len(annotated) == len(job.records) + done * has_changed and not left_by_a_kill.exists()
    assert {row["text"] for row in job.tables()["texts"]} == {row["text"] for row in job.records}


def test_notes_in_files_take_stays_from_a_query(job):
    stays = "SELECT patient_id, encounter_id, note_date AS began FROM notes"
    inputs = [job.input, *sqlite(job)["inputs"]]
    assert job.run("--encounters-sql", stays, "--column=admission_date=began", inputs=inputs) == 0
    assert all(row["admission_date"] == row["note_date"] for row in job.tables()["notes"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sql", "SELECT * FROM gone"], "no such table: gone"),
        (["--sql", "DROP TABLE notes"], "failed"),
        (["--sql", "SELECT note_id, text FROM notes"], "--sql has no column for patient_id"),
        (["--sql", NOTES, "--column=note_type=kind"], "no column named kind"),
        (["--sql", "SELECT 1 id, 2 mrn, CAST(text || x'ff' AS TEXT) text FROM notes"], "OperationalError"),
        (["--encounters-sql", NOTES], "either as files or by --sql"),
        ([], "give --sql"),
    ],
)
def test_a_bad_query_is_one_line_and_changes_nothing(job, refusal, options, message):
    where = sqlite(job)
    before = (job.folder / "notes.db").read_bytes()
    assert message in refusal(job.run(*options, **where))
    assert (job.folder / "notes.db").read_bytes() == before and not job.files()


@pytest.mark.parametrize("options", [[], ["--sql", NOTES]])
@pytest.mark.parametrize(
    "written",
    [
        "postgresql://reader:a@hunter2@/notes",
        "postgresql://reader:hunter2/notes",
        "postgresql:/reader:hunter2@/notes",
        "nosuch://reader:hunter2@/notes",
        "jdbc:postgresql:///notes?password=hunter2",
        "dbname=notes password=hunter2",
        "mssql+pyodbc:///notes;PWD=hunter2",
        "sqlite:///absent.db?password=hunter2",
    ],
)
def test_a_mistyped_url_does_not_show_its_password(job, refusal, monkeypatch, written, options):
    # Should one be taken for a URL with no host, it must not lead to the machine's own server.
    monkeypatch.setenv("PGHOST", str(job.folder))
    assert "hunter2" not in refusal(job.run(*options, inputs=[written]))


def test_a_url_in_the_wrong_place_does_not_show_its_password(job, refusal):
    written = "postgresql://reader:hunter2@/notes"
    assert "hunter2" not in refusal(job.run("--encounters", written))
    assert "hunter2" not in refusal(main(["view", written, "--patient=7"]))
    with pytest.raises(SystemExit) as raised:
        main([written])
    assert "hunter2" not in refusal(raised.value.code)


def test_postgresql_gives_notes_and_stays_and_its_password_is_kept_nowhere(job, server, capfd, caplog):
    stays = "SELECT 'mrn-1' AS mrn, 5 AS visit_id, '2024-03-20'::date AS admit_date"
    options = ["--sql", f"{NOTES} WHERE text LIKE '%';", "--encounters-sql", stays, "--workers=1"]
    caplog.set_level("DEBUG")
    with pytest.MonkeyPatch.context() as patch:
        interrupt(patch, partition=0)
        assert job.run(*options, inputs=[url(server)]) == 2
    staged = job.files()
    assert job.run(*options, inputs=[url(server)]) == 0
    tables = job.tables()
    assert [
        (row["note_id"], row["note_date"], row["admission_date"], row["reason"]) for row in tables["notes"]
    ] == [
        ("1", date(2024, 3, 25), date(2024, 3, 20), None),
        ("3", None, None, None),
        ("2", None, None, "missing_patient_id"),
    ]
    assert staged and not any(b"hunter2" in content for content in (staged | job.files()).values())
    assert "hunter2" not in f"{tables} {capfd.readouterr()} {caplog.text}"


@pytest.mark.parametrize(
    ("password", "query", "message"),
    [
        ("hunter2", NOTES, "password authentication failed"),
        (PASSWORD, "SELECT body FROM notes", 'column "body" does not exist'),
        (PASSWORD, "SELECT note_id, mrn, text::int FROM notes", "InvalidTextRepresentation"),
        (PASSWORD, "DELETE FROM notes RETURNING *", "failed"),
        (PASSWORD, "SELECT 1 id, 2 mrn, pg_terminate_backend(pg_backend_pid())::text AS text", "failed"),
    ],
)
def test_postgresqls_errors_quote_no_row_and_no_password(job, server, refusal, password, query, message):
    said = refusal(job.run("--sql", query, inputs=[url(server, password)]))
    assert message in said and "hunter2" not in said
    assert server("SELECT count(*) FROM notes") == ["3"] and not job.files()


def test_postgresqls_rows_stream(server, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    # A driver that fetched every row first would meet the division by zero.
    query = "SELECT n AS id, 1 / (2000 - n) AS mrn, repeat('a', 9000) AS text FROM generate_series(1, 2000) n"
    with Database(url(server, "")).table(query, "--sql", ReadOptions()) as table:
        assert len(next(table_records(table, "notes", "notes", ReadOptions()))) > 100
