import pytest

from pipelines.cli import main


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "COMMAND"),
        ("view out", "--patient"),
        ("view out --patient Ann Secret", "quotes"),
        ("view out --patient p1 --outptu=Secret.html", "--outptu"),
        ("query out asthma --index-date 1/2/2020", "YYYY-MM-DD"),
        ("evaluate notes.csv absent", "there is no absent"),
        ("train notes.csv absent --output model", "there is no absent"),
        ("run notes.csv --output out --runner", "--runner"),
        ("run notes.csv --output notes.csv", "is a file"),
    ],
)
def test_a_slip_gets_one_line(command, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.csv").write_text("note_id,patient_id,text\n1,p,Cough.\n")
    try:
        status = main(command.split())
    except SystemExit as stopped:
        status = stopped.code
    [line] = capsys.readouterr().err.splitlines()
    assert status == 2
    assert line.startswith("clintemp: ")
    assert cause in line
    assert "Secret" not in line
