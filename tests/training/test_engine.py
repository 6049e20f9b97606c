import threading
from dataclasses import replace

import numpy as np
import pytest

from lysite.concurrency import Cancellation
from lysite.errors import CancelledError, InputError, SetupError
from lysite.evolution.source import SearchSetup
from lysite.models.model import Model
from lysite.models.store import ModelStore
from lysite.pipeline.aggregator import LocalAggregator
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.training.dataset import ABSENT
from lysite.training.engine import cross_validate, fit_ensembles, train
from lysite.training.evaluation.metrics import auc
from lysite.training.examples import fit_each_task
from lysite.training.labelling import LabelledWindow, label_windows
from lysite.training.profiles import with_profiles
from lysite.training.recipes.types import BestSubsetMean, Member, Recipe, Stacking
from lysite.training.run import Run
from lysite.training.shrinkage import shrunk_logistic
from tests.training import tiny
from tests.training.tiny import ACETYLATION, MALONYLATION, BlosumProfiles, motif_dataset, shrunk_recipe

TREES = Member("lightgbm", {"n_estimators": 10, "num_leaves": 4, "min_child_samples": 3})
LINEAR = Member("logistic", encodings=("BINA",))
PLAIN = Recipe("plain", 7, ("AAC", "BINA"), (TREES, LINEAR), BestSubsetMean())
POOLED = replace(
    PLAIN,
    pooled=True,
    combiner=Stacking("logits", (Member("logistic", {"shrinkage": 50}, trainer=shrunk_logistic),)),
)


def scores_of(bundle, task, sites, tmp_path):
    store = ModelStore(tmp_path)
    store.add(bundle)
    return LocalAggregator.in_process(store, BlosumProfiles()).score(bundle.hash, [task], sites)


def new_lysines():
    """With the motif's labels."""
    sites = SiteBatch.lysines(Proteins.pack(list(tiny.made_up_proteins(10, seed=1).values())))
    return sites, np.isin(sites.window_letters[:, 9], list(b"ADEGS"))


@pytest.mark.parametrize(
    ("bundle", "task"), [(tiny.tiny_stallion, ACETYLATION), (tiny.tiny_kmal_sp, MALONYLATION)]
)
def test_a_papers_recipe_finds_the_motif_in_new_proteins(bundle, task, tmp_path):
    sites, modified = new_lysines()
    scores = scores_of(bundle(), task, sites, tmp_path)
    assert auc(modified, scores.probability[:, 0]) > 0.85
    assert not scores.in_training.any()
    assert bundle().manifest.predictors[0].calibrated_on == "proteins"


def test_a_balanced_recipe_is_calibrated_to_the_real_share_of_sites(tmp_path):
    dataset = tiny.shuffled(motif_dataset())
    bundle = train(dataset, replace(PLAIN, balanced=True)).bundle
    scores = scores_of(bundle, ACETYLATION, new_lysines()[0], tmp_path)
    assert scores.raw.mean() == pytest.approx(0.5, abs=0.07)
    assert scores.probability.mean() == pytest.approx(dataset.labels.mean(), abs=0.03)


@pytest.mark.parametrize("name", ["stallion", "kmal-sp"])
def test_shuffled_labels_give_a_held_out_auc_near_a_half(name):
    dataset = tiny.shuffled(motif_dataset(count=60))
    recipe = shrunk_recipe(name, sizes=(10, 60), trees=5, grid_values=2)
    (held_out,) = cross_validate(dataset, recipe, profiles=BlosumProfiles())
    sample = held_out.dataset.trainable
    assert auc(held_out.modified[sample], held_out.raw[sample]) == pytest.approx(0.5, abs=0.07)
    assert held_out.metrics()["auc"] == pytest.approx(0.5, abs=0.07)


def test_a_folds_own_labels_have_no_effect_on_its_members_scores():
    """Fitted encodings, scaling, ranking, selection and tuning are all covered by this."""
    recipe = replace(shrunk_recipe("kmal-sp", sizes=(10, 200), trees=5, grid_values=2), balanced=False)
    dataset = motif_dataset(count=24)
    held = dataset.fold == 1
    flipped = replace(dataset, labels=np.where(held[:, None], 1 - dataset.labels, dataset.labels))
    first, second = (cross_validate(d, recipe, profiles=BlosumProfiles())[0] for d in (dataset, flipped))
    assert np.array_equal(first.member_scores[held], second.member_scores[held])
    assert not np.allclose(first.member_scores[~held], second.member_scores[~held])


def test_a_bundle_scores_as_its_ensemble_did_in_training(tmp_path):
    recipe = replace(shrunk_recipe("kmal-sp", sizes=(900,)), combiner=POOLED.combiner)
    dataset, run = motif_dataset(count=24), Run(checkpoints=tmp_path / "checkpoints")
    (ensemble,) = fit_ensembles(dataset, recipe, run, BlosumProfiles())
    sites = with_profiles(dataset, ensemble.members.features, BlosumProfiles()).sites
    bundle = train(dataset, recipe, run, BlosumProfiles()).bundle
    scores = scores_of(bundle, ACETYLATION, dataset.sites, tmp_path)
    assert np.array_equal(scores.raw[:, 0], ensemble.combiners[0](ensemble.members.score(sites, 0)))
    assert scores.in_training.all()


def test_the_seed_alone_decides_the_bundles_bytes():
    dataset, recipe = motif_dataset(), shrunk_recipe("stallion")
    assert train(dataset, recipe, Run(threads=3)).bundle.data == tiny.tiny_stallion().data
    balanced = replace(PLAIN, balanced=True)
    first, second = (train(dataset, balanced, Run(seed)).bundle.manifest.parts for seed in (1, 2))
    assert first != second


def test_an_interrupted_run_resumes_and_gives_the_same_bundle(tmp_path):
    calls = []

    def counted(member, examples, seed):
        calls.append(member.kind)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return fit_each_task(member, examples, seed)

    dataset, recipe = motif_dataset(), replace(PLAIN, members=(replace(LINEAR, trainer=counted),))
    run = Run(threads=1, checkpoints=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        train(dataset, recipe, run)
    resumed = train(dataset, recipe, run).bundle
    assert len(calls) == 4 + 1  # of four fits, only the interrupted one was repeated
    assert resumed.data == train(dataset, recipe).bundle.data

    next(tmp_path.iterdir()).write_bytes(b"PK cut short")
    assert train(dataset, recipe, run).bundle.data == resumed.data
    assert train(tiny.shuffled(dataset), recipe, run).bundle.manifest.parts != resumed.manifest.parts


def test_progress_counts_every_job():
    seen = []
    train(motif_dataset(), PLAIN, Run(progress=lambda *report: seen.append(report)))
    assert [report[1:] for report in seen if report[0] == "acetylation in ecoli: fitting"] == [
        (done, 8) for done in range(9)
    ]


def test_pooled_members_see_every_task_at_once_and_a_companion_scores_windows(tmp_path):
    shapes = set()

    def pooled(member, examples, seed):
        shapes.add((examples.labels.shape[1], len(examples.columns)))
        return fit_each_task(member, examples, seed)

    recipe = replace(POOLED, members=(TREES, replace(LINEAR, trainer=pooled)), windows=POOLED)
    bundle, held_out = train(motif_dataset((ACETYLATION, MALONYLATION)), recipe)
    assert shapes == {(2, 7 * 21)}
    expected = [(task, only) for only in (False, True) for task in (ACETYLATION, MALONYLATION)]
    assert [(spec.task, spec.windows_only) for spec in bundle.manifest.predictors] == expected
    assert [(found.task, found.windows_only) for found in held_out] == expected
    assert len(bundle.manifest.feature_sets) == 1
    assert all(spec.metrics["within_protein_auc"] > 0.95 for spec in bundle.manifest.predictors)


def test_a_protein_of_another_task_is_in_training_only_where_tasks_are_pooled(tmp_path):
    dataset = motif_dataset((ACETYLATION, MALONYLATION))
    first = dataset.sites.protein == 0
    dataset.labels[first, 0] = ABSENT
    for recipe in (PLAIN, POOLED):
        scores = scores_of(train(dataset, recipe).bundle, ACETYLATION, dataset.sites.take(first), tmp_path)
        assert scores.in_training.all() == recipe.pooled


def test_a_cancelled_run_stops_while_a_job_is_still_working():
    cancellation, released = Cancellation(), threading.Event()
    with cancellation.active(), pytest.raises(CancelledError):
        Run().map("waiting", lambda _: (cancellation.cancel(), released.wait(120)), [1])
    released.set()


def test_held_out_calls_keep_to_their_specificity():
    dataset = motif_dataset(count=90)
    noisy = np.where(np.arange(len(dataset))[:, None] % 2, dataset.labels, tiny.shuffled(dataset).labels)
    (held_out,) = cross_validate(replace(dataset, labels=noisy), POOLED)
    assert (held_out.fpr[~held_out.modified] <= 0.1).mean() == pytest.approx(0.1, abs=0.03)


def test_windows_without_proteins_are_calibrated_on_the_sample_and_say_so(tmp_path):
    whole = motif_dataset()
    windows = whole.as_windows(7)
    rows = [
        LabelledWindow(windows.names[row], whole.sites.position[row] + 1, window, whole.labels[row, 0] == 1)
        for row, window in enumerate(windows.sites.proteins.sequences())
    ]
    dataset, _ = label_windows(rows, ACETYLATION)
    bundle = train(dataset, PLAIN).bundle
    assert Model(bundle).info.predictors[0].calibrated_on == "sample"
    for sites in (windows.sites, whole.sites):
        assert scores_of(bundle, ACETYLATION, sites, tmp_path).in_training.all()
    with pytest.raises(InputError, match="needs whole proteins"):
        train(dataset, shrunk_recipe("kmal-sp"), profiles=BlosumProfiles())


def test_a_bundle_names_the_database_of_its_profiles_only_if_it_reads_them():
    source = BlosumProfiles(SearchSetup("small", "ab" * 32, 20, "2.12", "-flags"))
    reading = replace(PLAIN, encodings=("BINA", "PSSM"))
    assert (
        train(motif_dataset(), reading, profiles=source).bundle.manifest.provenance.profiles == source.setup
    )
    assert train(motif_dataset(), PLAIN, profiles=source).bundle.manifest.provenance.profiles is None
    with pytest.raises(SetupError, match="--database"):
        train(motif_dataset(), reading)


@pytest.mark.parametrize("options", [{"count": 3}, {"folds": 2}])
def test_too_little_data_is_refused_by_task(options):
    with pytest.raises(InputError, match="too little data for acetylation in ecoli"):
        train(motif_dataset(**options), PLAIN)


def test_folds_so_uneven_that_a_search_would_fit_on_one_site_are_refused():
    dataset = motif_dataset()
    last = np.flatnonzero(dataset.fold == 2)
    dataset.labels[last] = np.arange(len(last))[:, None] == 0
    with pytest.raises(InputError, match="acetylation in ecoli are spread too unevenly"):
        train(dataset, shrunk_recipe("stallion"))
