import numpy as np
import polars as pl
import pytest

from lysite.formats.fasta import pad_window
from lysite.models.store import BUILT_IN, ModelStore
from lysite.pipeline.aggregator import LocalAggregator
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task
from lysite.training.evaluation.metrics import mcc
from lysite.training.reproduce.papers import STALLION
from tests.support import ROOT


@pytest.fixture(scope="module")
def store():
    return ModelStore()


def test_six_small_models_calibrated_on_whole_proteins(store):
    predictors = store.get("stallion").info.predictors
    assert [(p.species, p.calibrated_on) for p in predictors] == [(s, "proteins") for s in STALLION.species]
    assert (BUILT_IN / "stallion.lysite").stat().st_size < 30e6


@pytest.mark.parametrize("species", STALLION.species)
def test_it_scores_the_independent_tests_as_the_docs_say(store, species, data_dir):
    """This also fails if an encoding or a classifier drifts from what the bundle was trained with."""
    rows = pl.read_csv(data_dir / "benchmarks" / "stallion" / f"{species}.test.tsv", separator="\t")
    sites, modified = (
        SiteBatch.centres([pad_window(w) for w in rows["window"]]),
        rows["label"].to_numpy() == 1,
    )
    scores = LocalAggregator.in_process(store).score("stallion", [Task("acetylation", species)], sites)
    figure = mcc(modified, scores.raw[:, 0] >= 0.5)
    assert f"| {species} | {modified.sum()} | {figure:.3f} (" in (ROOT / "docs" / "papers.md").read_text(
        "utf-8"
    )
    assert 0.08 <= np.mean(scores.fpr[~modified] <= 0.1) <= 0.12
