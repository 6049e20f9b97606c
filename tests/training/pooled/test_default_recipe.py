"""The recipe as a whole, and the model that ships."""

from dataclasses import replace

import numpy as np
import pytest

from lysite.models.store import BUILT_IN, ModelStore
from lysite.training.engine import cross_validate, train
from lysite.training.recipes import find_recipe
from lysite.training.run import Run
from tests.training.tiny import shrunk_default

# AUCs on the corpus's folds of a simpler model: one pooled LightGBM and one net, averaged and untuned.
FLOORS = {
    "acetylation": {
        "bsubtilis": 0.865, "cglutamicum": 0.846, "ecoli": 0.836,
        "gkaustophilus": 0.734, "mtuberculosis": 0.869, "styphimurium": 0.678,
    },
    "malonylation": {"ecoli": 0.797, "human": 0.854, "mouse": 0.854},
    "succinylation": {
        "cglutamicum": 0.819, "ecoli": 0.849, "human": 0.836, "mouse": 0.818, "mtuberculosis": 0.792,
    },
}  # fmt: skip


def test_the_same_seed_gives_the_same_model(two_motifs):
    first, again = (train(two_motifs, shrunk_default(), Run(seed=3, threads=threads)) for threads in (1, 2))
    assert first.bundle.data == again.bundle.data
    assert min(task.metrics()["auc"] for task in first.held_out) > 0.9


def test_shuffled_labels_cannot_be_learned(two_motifs):
    shuffled = replace(two_motifs, labels=np.random.default_rng(0).permutation(two_motifs.labels))
    held_out = cross_validate(shuffled, shrunk_default(trees=40), Run(threads=1))
    assert [task.metrics()["auc"] for task in held_out] == pytest.approx([0.5, 0.5], abs=0.06)


@pytest.fixture(scope="module")
def shipped():
    return ModelStore().get("default").manifest


def test_the_shipped_model_is_this_recipe(shipped):
    assert (BUILT_IN / "default.lysite").stat().st_size <= 20_000_000
    main = find_recipe("default")
    for predictor in shipped.predictors:
        recipe, features = main.windows if predictor.windows_only else main, shipped.feature_sets
        assert tuple(block.encoding for block in features[predictor.feature_set].blocks) == recipe.encodings
        assert [member.parameters for member in predictor.members] == [m.parameters for m in recipe.members]


def test_the_shipped_model_beats_the_simpler_one_in_every_task(shipped):
    figures = {found.task: found.metrics for found in shipped.predictors if not found.windows_only}
    for modification, floors in FLOORS.items():
        for species, floor in floors.items():
            assert figures[modification, species]["auc"] >= floor
    of_papers = [metrics for task, metrics in figures.items() if task.modification != "succinylation"]
    for name in ("auc", "within_protein_auc"):
        assert np.mean([metrics[name] for metrics in of_papers]) >= 0.845
