import math
from collections import Counter

import numpy as np
import pytest

from lysite.training.rankings import f_scores, gain_ratios, rank
from lysite.training.recipes.types import Ranking

RANDOM = np.random.default_rng(0)
MODIFIED = RANDOM.random(600) < 0.5
NOISE, STRONG, CONSTANT, WEAK, RARE = range(5)
FEATURES = np.column_stack(
    [
        RANDOM.normal(size=600),
        RANDOM.normal(size=600) + 3 * MODIFIED,
        np.ones(600),
        RANDOM.random(600) < 0.01 + 0.12 * MODIFIED,
        np.arange(600) == 0,
    ]
).astype(np.float32)


@pytest.mark.parametrize("name", ["f-score", "gain-ratio", "random-forest", "xgboost"])
def test_the_strong_feature_comes_first_and_the_weak_one_before_the_useless(name):
    parameters = {"n_estimators": 20, "max_depth": 3} if name in ("random-forest", "xgboost") else {}
    order = rank(Ranking(name, (), parameters), FEATURES, MODIFIED, seed=0).tolist()
    assert order[0] == STRONG
    assert all(order.index(WEAK) < order.index(column) for column in (CONSTANT, RARE) if column in order)
    assert (CONSTANT in order) == (name in ("f-score", "random-forest"))


def test_f_score_by_hand():
    values, modified = np.array([[1.0], [3], [6], [10]]), np.array([True, True, False, False])
    assert f_scores(values, modified, {}, 0) == pytest.approx([(3**2 + 3**2) / (2 + 8)])


def test_gain_ratio_of_a_binary_feature_by_its_definition():
    def entropy(values):
        return -sum(count / 600 * math.log(count / 600) for count in Counter(values).values())

    feature = FEATURES[:, WEAK]
    gain = entropy(feature) + entropy(MODIFIED) - entropy(zip(feature, MODIFIED, strict=True))
    assert gain_ratios(FEATURES, MODIFIED, {}, 0)[WEAK] == pytest.approx((gain - 1 / 1200) / entropy(feature))
