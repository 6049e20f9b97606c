from dataclasses import replace

import numpy as np
import pytest

from lysite.errors import UsageError
from lysite.features.feature_set import FeatureSet
from lysite.training.combining import fit_combiners
from lysite.training.examples import Examples
from lysite.training.recipes import find_recipe
from lysite.training.recipes.types import BestSubsetMean, Member, Ranking, Search, Selection, Stacking
from lysite.training.run import Run
from lysite.training.search import Candidate, Choice, Trial, best_point, grid_points, select_features, tune
from lysite.training.shrinkage import shrunk_logistic
from lysite.training.splits import FINAL, NeighbouringFolds, RepeatedFolds, balanced_sample
from lysite.training.table import Table
from tests.training.tiny import ACETYLATION, MALONYLATION, motif_dataset

ROUNDS = [FINAL, 0, 1, 2, 3]
FAMILY = np.arange(400) // 5
FOLD = FAMILY % 4


def table_of(features, modified):
    columns = [str(column) for column in range(features.shape[1])]
    labels = modified.astype(np.int8)[:, None]
    return Table(Examples(features.astype(np.float32), columns, labels, (ACETYLATION,), FAMILY), FOLD, Run())


@pytest.mark.parametrize(
    ("splitter", "counts"), [(NeighbouringFolds(), (4, 2)), (RepeatedFolds(3, 2), (6, 6))]
)
def test_a_round_never_meets_its_own_fold_and_no_family_is_on_both_sides(splitter, counts):
    splits = splitter(FOLD, FAMILY, np.arange(400) % 3 == 0, ROUNDS, 0)
    assert tuple(sum(round_ in split.scored for split in splits) for round_ in (FINAL, 2)) == counts
    for split in splits:
        for round_, scored in split.scored.items():
            assert round_ not in FOLD[np.concatenate([split.training, scored])]
            assert not set(FAMILY[split.training]) & set(FAMILY[scored])


def test_a_balanced_sample_keeps_every_allowed_site():
    modified, allowed = np.arange(100) < 20, np.arange(100) % 2 == 0
    sample = balanced_sample(modified, allowed, seed=0)
    assert ((sample & modified).sum(), (sample & ~modified).sum(), (sample & ~allowed).sum()) == (10, 10, 0)


@pytest.mark.parametrize("splitter", [NeighbouringFolds(), RepeatedFolds(2, 2)])
def test_forward_search_stops_at_the_useful_features_and_tuning_finds_the_better_value(splitter):
    features = np.random.default_rng(0).normal(size=(400, 60))
    table, search = table_of(features, features[:, [7, 20, 41]].sum(axis=1) > 0), Search(splitter, "mcc")
    member = Member("knn", {"n_neighbors": 5}, grid={"n_neighbors": (7, 500)})
    selection = Selection((Ranking("f-score", (1, 3, 60)),))
    for round_, choice in tune(
        table, select_features(table, member, selection, search, ROUNDS, ""), search, ""
    ).items():
        assert choice.candidate.columns(table.view(np.flatnonzero(round_ != FOLD))).tolist() == [7, 20, 41]
        assert choice.candidate.member.parameters == {"n_neighbors": 7}


def test_a_grid_of_one_point_is_taken_without_a_trial():
    choices = {FINAL: Choice(Candidate(Member("knn", grid={"n_neighbors": (9,)})))}
    assert tune(None, choices, Search(), "")[FINAL].candidate.member.parameters == {"n_neighbors": 9}


def test_median_parameters_are_the_median_of_each_repeats_winner():
    points = grid_points(Candidate(Member("svm", grid={"C": (1, 2, 4)})))
    by_repeat = [(0.9, 0.1, 0.1), (0.1, 0.3, 0.1), (0.1, 0.1, 0.3)]
    trials = [
        Trial(point, np.column_stack([merits, merits]), np.arange(3))
        for point, merits in zip(points, by_repeat, strict=True)
    ]
    assert best_point(trials, Search())[0].member.parameters == {"C": 1}
    median, merit = best_point(trials, Search(median_parameters=True))
    assert (median.member.parameters, merit) == ({"C": 2}, pytest.approx(0.5))


@pytest.fixture(scope="module")
def scored():
    """Two members with independent errors, and one that is worse than useless."""
    dataset = motif_dataset()
    noise = np.random.default_rng(0).random((len(dataset), 3))
    return dataset, [(0.7 * noise + [0.3, -0.3, 0.3] * dataset.labels + [0, 0.3, 0]).astype(np.float32)]


def test_the_best_subset_leaves_out_a_harmful_member(scored):
    combiners = fit_combiners(BestSubsetMean(), *scored, [FINAL, 0], Run(), "")
    assert [by_task[0].members for by_task in combiners.values()] == [(0, 2), (0, 2)]


def test_the_better_stacker_is_chosen(scored):
    stackers = (Member("knn", {"n_neighbors": 1}), Member("logistic"))
    (combiner,) = fit_combiners(Stacking("probabilities-and-labels", stackers), *scored, [FINAL], Run(), "")[
        FINAL
    ]
    assert (combiner.stacker.member.kind, len(combiner.stacker.arrays["weights"])) == ("logistic", 6)


@pytest.mark.parametrize("plan", [BestSubsetMean(), Stacking("logits", (Member("logistic"),))])
def test_a_folds_combiner_owes_nothing_to_that_folds_labels(scored, plan):
    dataset, (scores,) = scored
    flipped = replace(dataset, labels=np.where(dataset.fold[:, None] < 2, 1 - dataset.labels, dataset.labels))
    just_fold_0 = replace(
        dataset, labels=np.where(dataset.fold[:, None] == 0, flipped.labels, dataset.labels)
    )
    first, same, other = (
        fit_combiners(plan, data, [scores], [0], Run(), "")[0][0](scores)
        for data in (dataset, just_fold_0, flipped)
    )
    assert np.array_equal(first, same)
    assert not np.allclose(first, other)


def test_shrinkage_pulls_a_small_tasks_weights_toward_a_large_ones():
    random = np.random.default_rng(0)
    features, small = random.normal(size=(4000, 1)), np.arange(4000) < 150
    modified = random.logistic(size=4000) < np.where(small, -1, 2) * features[:, 0]
    labels = np.column_stack([np.where(small, -1, modified), np.where(small, modified, -1)])
    examples = Examples(features, ["x"], labels, (ACETYLATION, MALONYLATION), np.arange(4000))
    free, tied = (
        [
            arrays["weights"][0]
            for arrays in shrunk_logistic(Member("logistic", {"shrinkage": value}), examples, 0)
        ]
        for value in (0, 10_000)
    )
    assert free == pytest.approx([2, -1], abs=0.5)
    assert tied == pytest.approx([1.9, 1.9], abs=0.2)


@pytest.mark.parametrize(("name", "count"), [("stallion", 2616), ("kmal-sp", 2275)])
def test_both_searches_of_a_paper_have_its_features_and_classifiers(name, count):
    quick, paper = find_recipe(name), find_recipe(name, "paper")
    assert len(FeatureSet.of(quick.encodings, quick.width)) == count
    assert [member.kind for member in quick.members] == [member.kind for member in paper.members]


@pytest.mark.parametrize("name", ["stallion", "kmal-sp"])
def test_the_libraries_accept_both_ends_of_every_full_grid(name):
    recipe, features = find_recipe(name, "paper"), np.random.default_rng(0).random((400, 4))
    view = table_of(features, features[:, 0] > 0.5).view(np.arange(60))
    for member in (*recipe.members, *getattr(recipe.combiner, "stackers", ())):
        points = grid_points(Candidate(member))
        for point in (points[0].member, points[-1].member):
            few = {"n_estimators": 2} if "n_estimators" in point.parameters else {}
            assert view.fit(point.with_parameters(few), None)[0]


@pytest.mark.parametrize("arguments", [("../os",), ("stallion", "deep")])
def test_an_unknown_recipe_or_search_lists_the_choices(arguments):
    with pytest.raises(UsageError, match="Choose from"):
        find_recipe(*arguments)
