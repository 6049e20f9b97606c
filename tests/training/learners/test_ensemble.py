import lightgbm
import numpy as np
import pytest
import xgboost

from lysite.models.classifiers import load_classifier
from lysite.training.learners import lightgbm as lightgbm_learner
from lysite.training.learners import xgboost as xgboost_learner
from lysite.training.learners.ensemble import concatenate
from tests.training.learners.samples import COLUMNS, sample

FEATURES, LABELS = sample(600, np.uint8)
LIGHTGBM = {"objective": "binary", "verbose": -1, "num_threads": 1}


def margins(ensemble, features):
    scores = load_classifier("lightgbm", ensemble.arrays(), features.shape[1])(features).astype(np.float64)
    return np.log(scores / (1 - scores))


@pytest.fixture(scope="module")
def booster():
    return lightgbm.train(LIGHTGBM, lightgbm.Dataset(FEATURES, LABELS), 15)


def test_a_booster_continued_by_another_library_joins_its_start(booster):
    start = booster.predict(FEATURES, raw_score=True)
    rows = xgboost.DMatrix(FEATURES, LABELS, base_margin=start, nthread=1)
    continued = xgboost.train({"objective": "binary:logistic", "base_score": 0.5, "nthread": 1}, rows, 5)
    joined = concatenate([lightgbm_learner.from_booster(booster), xgboost_learner.from_booster(continued)])
    expected = continued.predict(rows, output_margin=True)
    np.testing.assert_allclose(margins(joined, FEATURES), expected, atol=1e-5)
    np.testing.assert_allclose(margins(joined.scaled(-0.5), FEATURES), -0.5 * expected, atol=1e-5)


@pytest.mark.parametrize("constants", [{}, {5: 100, 0: 128}, dict.fromkeys(range(COLUMNS - 1), 130)])
def test_a_specialised_ensemble_scores_as_if_the_columns_held_those_values(booster, constants):
    whole = lightgbm_learner.from_booster(booster)
    fixed = FEATURES.copy()
    fixed[:, list(constants)] = list(constants.values())
    special = whole.specialised(constants)
    assert (len(special.columns) < len(whole.columns)) == bool(constants)
    remaining = np.delete(FEATURES, list(constants), axis=1)
    np.testing.assert_allclose(margins(special, remaining), booster.predict(fixed, raw_score=True), atol=1e-5)


@pytest.mark.parametrize(
    ("parameters", "categorical"),
    [
        ({}, [0]),
        ({"objective": "regression"}, []),
        ({"zero_as_missing": True}, []),
        ({"linear_tree": True}, []),
    ],
)
def test_boosters_that_would_score_differently_are_refused(parameters, categorical):
    rows = lightgbm.Dataset(FEATURES, LABELS, categorical_feature=categorical)
    with pytest.raises(ValueError, match="can be exported"):
        lightgbm_learner.from_booster(lightgbm.train(LIGHTGBM | parameters, rows, 5))
