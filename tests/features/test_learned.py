"""LOGO and KNN, which learn from labels."""

import random

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from lysite.errors import BundleError
from lysite.features.feature_set import FeatureSet
from lysite.features.registry import find_encoding
from lysite.sequences.sites import SiteBatch
from tests.features import plain

LEARNED = {"LOGO": plain.logo, "KNN": plain.neighbours}


def labelled(count, letters="ADKLW_", width=7, seed=0):
    """Few letters and positions, so that ties and repeated windows are common."""
    chance = random.Random(seed)
    windows = ["K".join("".join(chance.choices(letters, k=width // 2)) for _ in "lr") for _ in range(count)]
    return windows, np.array([chance.random() < 0.4 for _ in windows])


def batch(windows):
    return SiteBatch.centres(windows, len(windows[0]))


@pytest.mark.parametrize("name", LEARNED)
@pytest.mark.parametrize(("count", "width"), [(300, 7), (200, 25), (9, 7)])
def test_new_windows_match_the_definition(name, count, width):
    windows, labels = labelled(count, width=width)
    queries, _ = labelled(12, plain.LETTERS, width, seed=1)
    state, _ = find_encoding(name).fit(batch(windows), labels)
    expected = [LEARNED[name](query, list(zip(windows, labels, strict=True))) for query in queries]
    together = find_encoding(name)(batch(queries), state)
    np.testing.assert_allclose(together, expected, atol=1e-6)
    assert [find_encoding(name)(batch([query]), state)[0].tolist() for query in queries] == together.tolist()


def test_a_training_row_is_not_its_own_neighbour():
    windows, labels = labelled(150, "ADW")
    rows = list(zip(windows, labels, strict=True))
    expected = [plain.neighbours(windows[i], rows[:i] + rows[i + 1 :]) for i in range(len(rows))]
    np.testing.assert_allclose(find_encoding("KNN").fit(batch(windows), labels)[1], expected, atol=1e-6)


@pytest.mark.parametrize("name", LEARNED)
def test_a_rows_label_never_reaches_its_features(name):
    windows, labels = labelled(200)
    _, before = find_encoding(name).fit(batch(windows), labels)
    for row in range(0, 200, 20):
        _, after = find_encoding(name).fit(batch(windows), labels ^ (np.arange(200) == row))
        assert np.array_equal(after[row], before[row])
        assert not np.array_equal(after, before)


@pytest.mark.parametrize("name", LEARNED)
def test_training_order_changes_nothing(name):
    encoding, (windows, labels), (queries, _) = find_encoding(name), labelled(400), labelled(30, seed=1)
    order = np.argsort(~labels, kind="stable")  # positives first, as the published files have them
    state, own = encoding.fit(batch(windows), labels)
    sorted_state, sorted_own = encoding.fit(batch(windows).take(order), labels[order])
    assert np.array_equal(own[order], sorted_own)
    assert np.array_equal(encoding(batch(queries), state), encoding(batch(queries), sorted_state))


def test_trees_cannot_read_random_labels_from_the_logo():
    windows, labels = labelled(1600, plain.ACIDS, width=25)
    sites = batch(windows)
    state, cross_fitted = find_encoding("LOGO").fit(sites, labels)
    own_share = np.where(labels, 1 / labels.sum(), -1 / (~labels).sum())[:, None]
    row_left_out = find_encoding("LOGO")(sites, state) - own_share

    def held_out_auc(logo):
        features = np.hstack([logo, FeatureSet.of(["NUM"], 25).compute(sites)])
        with threadpool_limits(1):
            trees = HistGradientBoostingClassifier(max_iter=30).fit(features[:1000], labels[:1000])
            return roc_auc_score(labels[1000:], trees.predict_proba(features[1000:])[:, 1])

    assert abs(held_out_auc(cross_fitted) - 0.5) < 0.07
    assert held_out_auc(row_left_out) > 0.8  # the leak that folds are there to stop


@pytest.mark.parametrize(
    ("name", "state"),
    [
        ("LOGO", {}),
        ("LOGO", {"differences": np.zeros((6, 20), np.float32)}),
        ("LOGO", {"differences": np.zeros((6, 21), "U1")}),
        ("KNN", {}),
        ("KNN", {"windows": np.zeros((3, 9), np.uint8), "labels": np.zeros(3, bool)}),
        ("KNN", {"windows": np.zeros((3, 7), np.uint8), "labels": np.zeros(2, bool)}),
        ("KNN", {"windows": np.full((3, 7), 21, np.uint8), "labels": np.zeros(3, bool)}),
        ("KNN", {"windows": np.full((3, 7), -1, np.int8), "labels": np.zeros(3, bool)}),
        ("KNN", {"windows": np.zeros((3, 7), np.uint8), "labels": np.array(True)}),
    ],
)
def test_damaged_state_is_refused(name, state):
    with pytest.raises(BundleError, match=name):
        find_encoding(name)(batch(["AAAKAAA"]), state)
