"""Every kind of classifier scores as its library does, after a trip through a bundle file."""

from functools import cache

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from lysite.models.bundle import Bundle, BundleBuilder
from lysite.models.classifiers import load_classifier
from lysite.models.manifest import MemberSpec, PredictorSpec, Provenance
from lysite.training import learners
from lysite.training.learners import svm
from tests.training.learners.samples import COLUMNS, on_thresholds, sample

CASES = {
    "shallow forest": ("random-forest", {"n_estimators": 20, "max_depth": 5}),
    "deep forest": ("random-forest", {"n_estimators": 8, "max_features": 1}),
    "extra trees": ("extra-trees", {"n_estimators": 8}),
    "gradient boosting": ("gradient-boosting", {"n_estimators": 20, "subsample": 0.7}),
    "adaboost": ("adaboost", {"n_estimators": 20, "max_depth": 2, "max_features": 0.5, "learning_rate": 0.5}),
    "xgboost": ("xgboost", {"n_estimators": 30, "subsample": 0.8, "colsample_bytree": 0.7, "gamma": 0.5}),
    "lightgbm": ("lightgbm", {"n_estimators": 30, "num_leaves": 15, "colsample_bytree": 0.7}),
    "svm": ("svm", {"C": 8}),
    "knn": ("knn", {"n_neighbors": 15}),
    "logistic": ("logistic", {"C": 0.5}),
}
every_case = pytest.mark.parametrize("case", CASES)
both_types = pytest.mark.parametrize("dtype", [np.uint8, np.float32])


@cache
def fitted(case, dtype):
    kind, parameters = CASES[case]
    model = learners.fit_model(kind, *sample(1200, dtype), parameters, seed=1)
    return kind, model, learners.export(kind, model)


def through_a_file(kind, arrays, folder):
    builder = BundleBuilder()
    part = builder.add_arrays(arrays)
    spec = PredictorSpec("acetylation", "ecoli", 0, [MemberSpec(kind, part)], None, part, "sample", part)
    builder.build("test", Provenance("test", 0, "quick", {}, {}), [spec]).save(folder / "test.lysite")
    return Bundle.open(folder / "test.lysite").arrays(part)


@every_case
@both_types
def test_scores_equal_the_librarys_after_save_and_load(case, dtype, tmp_path):
    kind, model, arrays = fitted(case, dtype)
    classifier = load_classifier(kind, through_a_file(kind, arrays, tmp_path), COLUMNS)
    features, _ = sample(300, dtype, seed=2)
    probes = [features, on_thresholds(features, arrays)] if "thresholds" in arrays else [features]
    for rows in probes:
        scores = classifier(rows)
        assert scores.dtype == np.float32
        assert scores.std() > 0.02
        np.testing.assert_allclose(scores, model.predict_proba(rows)[:, 1], rtol=0, atol=1e-5)


@every_case
@both_types
def test_a_score_depends_on_its_row_alone(case, dtype):
    kind, _, arrays = fitted(case, dtype)
    classifier = load_classifier(kind, arrays, COLUMNS)
    features, _ = sample(300, dtype, seed=3)
    whole = classifier(features)
    for size in (1, 25, 128, 129):
        parts = [classifier(features[start : start + size]) for start in range(0, len(features), size)]
        np.testing.assert_array_equal(np.concatenate(parts), whole)
    np.testing.assert_array_equal(classifier(features[::-1])[::-1], whole)
    np.testing.assert_array_equal(classifier(features.astype(np.float32)), whole)
    assert classifier(features[:0]).shape == (0,)


@every_case
def test_a_seed_gives_one_model(case):
    kind, _, arrays = fitted(case, np.float32)
    again = learners.fit(kind, *sample(1200, np.float32), CASES[case][1], seed=1)
    assert BundleBuilder().add_arrays(again) == BundleBuilder().add_arrays(arrays)


@pytest.mark.parametrize("case", ["deep forest", "extra trees"])
def test_the_deep_cases_are_too_deep_to_sweep(case):
    assert max(tree.get_n_leaves() for tree in fitted(case, np.float32)[1].estimators_) > 256


@every_case
def test_columns_that_say_nothing_still_give_a_model(case):
    kind, parameters = CASES[case]
    features, labels = np.ones((40, 2), np.float32), np.arange(40) % 4 == 0
    scores = load_classifier(kind, learners.fit(kind, features, labels, parameters, seed=0), 2)(features)
    assert np.ptp(scores) == 0
    assert 0 < scores[0] < 0.5


@pytest.mark.parametrize("most_rows", [0, 1000])
def test_the_svm_is_scikit_learns_with_or_without_a_precomputed_kernel(most_rows, monkeypatch):
    monkeypatch.setattr(svm, "_MOST_ROWS_FOR_A_PRODUCT", most_rows)
    features, labels = sample(300, np.float32)
    parameters = {"C": 2, "tol": 1e-8}
    machine = SVC(
        gamma=1 / (COLUMNS * features.var()), **parameters
    )  # "scale", of all rows and not of each fold
    folds = StratifiedKFold(5, shuffle=True, random_state=4)
    plain = CalibratedClassifierCV(machine, cv=folds, ensemble=False).fit(features, labels)
    classifier = load_classifier("svm", learners.fit("svm", features, labels, parameters, seed=4), COLUMNS)
    rows, _ = sample(100, np.float32, seed=5)
    np.testing.assert_allclose(classifier(rows), plain.predict_proba(rows)[:, 1], rtol=0, atol=1e-5)


def test_the_order_of_training_rows_changes_nothing_for_knn():
    features, labels = sample(200, np.float32)
    features, order = features[:, :2], np.argsort(labels)  # few values, so many ties
    first, second = (
        learners.fit("knn", features[rows], labels[rows], {}, 0) for rows in (order, order[::-1])
    )
    assert BundleBuilder().add_arrays(first) == BundleBuilder().add_arrays(second)
