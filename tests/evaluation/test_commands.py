import json
import re

import numpy as np
import pytest

import clintemp
from clintemp.models.model import Model
from pipelines.cli import main


@pytest.fixture
def run(capsys):
    def command(*words, status=0):
        assert main([str(word) for word in words]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command


def same_weights(one, other, task):
    return np.array_equal(one.tasks[task].matrix, other.tasks[task].matrix)


def test_evaluate_prints_both_phases(run, corpus):
    raw, given = run("evaluate", corpus).split("## Phase 2")
    assert re.search(r"\| ES EVENT span +(\| \d\.\d{3} ){3}\| 17 ", raw)
    assert "CONTAINS, with closure" in given
    assert "EVENT span" not in given


def test_evaluate_selects_a_split(run, corpus):
    corpus.write_text(corpus.read_text().replace("### n2", "### n2 split=dev"))
    scores = json.loads(run("evaluate", corpus, "--split", "dev", "--json"))
    assert (scores["notes"], scores["raw_text"]["tempeval"]["event_span"]["reference"]) == (1, 3)
    assert "These notes name: dev." in run("evaluate", corpus, "--split", "test", status=2)


def test_five_notes_give_a_working_model_that_keeps_what_they_do_not_teach(run, corpus, tmp_path, annotator):
    output = tmp_path / "new" / "model"
    printed = run("train", corpus, "--output", output, "--window", 5, "--without", "brown")
    trained = clintemp.load(output)
    assert "cough" in [event.text for event in trained.annotate("She has a cough.").events]
    assert re.search(r"Kept from the shipped model.*modality, degree, experiencer", printed)
    assert same_weights(trained.model, annotator.model, "modality")
    assert not same_weights(trained.model, annotator.model, "polarity")
    assert trained.model.tasks["event_span"].window == 5
    assert "brown" not in trained.model.tasks["event_span"].groups
    assert output.stat().st_mode & 0o077 == 0
    assert json.loads(run("evaluate", corpus, "--model", output, "--json"))["notes"] == 5


def test_test_notes_and_single_labels_teach_nothing(run, tmp_path, annotator):
    corpus = tmp_path / "notes.txt"
    corpus.write_text("### a\nA [cough|p O a] and a [rash|p O a].\n### b split=test\nNo [rash|p O a NEG].")
    assert "Trained: event_span." in run("train", corpus, "--output", tmp_path / "model")
    model = Model.load(tmp_path / "model")
    assert all(same_weights(model, annotator.model, task) for task in model.tasks if task != "event_span")


def test_umls_is_kept_through_a_base_model(run, tmp_path):
    corpus, output = tmp_path / "notes.txt", tmp_path / "model"
    corpus.write_text("### a\nA [cough|p O a] and a [rash|p O a].")
    (tmp_path / "MRSTY.RRF").write_text("C1|T184|A2|Sign or Symptom|AT1||\n")
    (tmp_path / "MRCONSO.RRF").write_text("C1|ENG|P|L1|PF|S1|Y|A1||||MSH|MH|D1|Cough|0|N||\n")
    run("train", corpus, "--output", output, "--umls", tmp_path)
    assert "umls" in Model.load(output).tasks["event_span"].groups
    run("train", corpus, "--output", output, "--base", output, "--with", "umls")
    assert Model.load(output).lexicon.entries["umls_type"].max() == 184


@pytest.mark.parametrize("name", ["thesis.tex", "model.json"])
def test_never_writes_among_other_files(run, corpus, tmp_path, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text("{}")
    assert "not a model" in run("train", corpus, "--output", tmp_path / "mine", status=2)
    assert [(file.name, file.read_text()) for file in (tmp_path / "mine").iterdir()] == [(name, "{}")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--with", "browne"], "not a feature group"),
        (["--with", "brown", "--without", "brown"], "both on and off"),
        (["--without", "base"], "needs the base group"),
        (["--with", "patient_frequency"], "experiments"),
        (["--with", "umls"], "--umls DIR"),
        (["--window", "9"], "from 1 to 8"),
    ],
)
def test_bad_settings_are_refused(run, corpus, tmp_path, options, cause):
    assert cause in run("train", corpus, "--output", tmp_path / "model", *options, status=2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("### a split=test\nA [cough|p O a].", "split=test"), ("### a\nWell.", "too few labels")],
)
def test_nothing_to_learn_from(run, tmp_path, content, cause):
    (tmp_path / "notes.txt").write_text(content)
    assert cause in run("train", tmp_path / "notes.txt", "--output", tmp_path / "model", status=2)
