import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from clintemp import InputError
from clintemp.models.model import SHIPPED, Model, model_hash
from clintemp.training.formats import read_corpora
from clintemp.training.recipes import RECIPES
from clintemp.training.train import train

PATIENT = Path(__file__).parents[2] / "data" / "labels" / "patients" / "p02.txt"


def test_the_shipped_model_is_small_and_holds_only_arrays_and_json():
    files = list(SHIPPED.iterdir())
    assert {file.suffix for file in files} == {".npz", ".json"}
    assert sum(file.stat().st_size for file in files) < 30_000_000


def test_training_twice_gives_the_same_model(annotator, tmp_path):
    recipes = {task: replace(recipe, iterations=5) for task, recipe in RECIPES.items()}
    for name in "ab":
        train(read_corpora([PATIENT]), annotator.model, recipes).save(tmp_path / name)
    assert model_hash(tmp_path / "a") == model_hash(tmp_path / "b") != model_hash()
    assert Model.load(tmp_path / "a").tasks.keys() == annotator.model.tasks.keys()


def newer(folder):
    manifest = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(manifest | {"format_version": 99}))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (newer, "format version 99"),
        (lambda folder: (folder / "model.json").unlink(), "model.json"),
        (lambda folder: (folder / "kind.npz").write_bytes(b"PK\x03\x04cut"), "damaged"),
    ],
)
def test_a_folder_that_cannot_be_used_says_why(tmp_path, damage, cause):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    damage(folder)
    with pytest.raises(InputError, match=cause):
        Model.load(folder)
