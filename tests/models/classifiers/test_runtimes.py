"""The runtimes against plain definitions, and against arrays that a stranger might have written."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lysite.models.classifiers import load_classifier

LEAF = -1


def tree_arrays(columns, thresholds, leaves, bias=0.0, logistic=True):
    return {
        "columns": np.array(columns, np.int16),
        "thresholds": np.array(thresholds, np.float32),
        "leaves": np.array(leaves, np.float32),
        "bias": np.array(bias),
        "logistic": np.array(logistic),
    }


def random_tree(leaf_count, random, lopsided):
    if leaf_count == 1:
        return random.normal()
    left = random.choice([1, leaf_count - 1]) if lopsided else random.integers(1, leaf_count)
    children = random_tree(left, random, lopsided), random_tree(leaf_count - left, random, lopsided)
    return random.integers(3), random.choice([-7, -0.5, 0, 0.5, 1, 127.5, 128, 254, 255, 300]), *children


def preorder(tree):
    if isinstance(tree, float):
        return [(LEAF, tree)]
    return [tree[:2], *preorder(tree[2]), *preorder(tree[3])]


def leaf_of(tree, row):
    while not isinstance(tree, float):
        tree = tree[3] if row[tree[0]] > tree[1] else tree[2]
    return tree


@given(
    st.lists(st.sampled_from([1, 2, 15, 255, 256, 257]), min_size=1, max_size=3),
    st.booleans(),
    st.sampled_from([np.uint8, np.float32]),
    st.sampled_from([1, 130, 1100]),
)
def test_trees_of_any_shape_agree_with_a_plain_walk(leaf_counts, lopsided, dtype, row_count):
    random = np.random.default_rng(sum(leaf_counts))
    trees = [random_tree(count, random, lopsided) for count in leaf_counts]
    columns, values = map(np.array, zip(*(node for tree in trees for node in preorder(tree)), strict=True))
    arrays = tree_arrays(columns, values[columns != LEAF], values[columns == LEAF], bias=0.25)
    rows = random.choice([0, 1, 2, 127, 128, 129, 254, 255], (row_count, 3)).astype(dtype)
    margins = np.array([0.25 + sum(leaf_of(tree, row) for tree in trees) for row in rows.tolist()])
    scores = load_classifier("lightgbm", arrays, 3)(rows)
    np.testing.assert_allclose(scores, 1 / (1 + np.exp(-margins)), atol=1e-6)


@given(st.lists(st.sampled_from([LEAF, LEAF, LEAF, 0, 1]), min_size=1, max_size=12))
def test_a_list_of_nodes_loads_only_if_it_is_whole_trees(columns):
    missing_children = trees = 0
    for column in columns:
        trees += not missing_children
        missing_children = max(missing_children, 1) + (-1 if column == LEAF else 1)
    leaf_count = columns.count(LEAF)
    arrays = tree_arrays(
        columns, np.zeros(len(columns) - leaf_count), np.full(leaf_count, 1 / 16), logistic=False
    )
    if missing_children:
        with pytest.raises(ValueError, match="cut short"):
            load_classifier("random-forest", arrays, 2)
    else:
        assert load_classifier("random-forest", arrays, 2)(np.ones((1, 2), np.float32)) == trees / 16


def neighbour_arrays(rows, labels, k):
    return {"rows": np.array(rows, np.float32), "labels": np.array(labels, bool), "k": np.array(k)}


@given(st.integers(1, 60), st.sampled_from([0, 1000]))
def test_tied_neighbours_share_the_remaining_weight(k, offset):
    random = np.random.default_rng(k)
    rows, queries = (random.integers(3, size=(count, 4)) for count in (60, 20))
    rows[::2] += offset  # far from the centre, where float32 products cannot tell ties
    labels = random.random(60) < 0.5
    distances = ((queries[:, None] - rows) ** 2).sum(axis=2)
    last = np.sort(distances)[:, [k - 1]]
    nearer, tied = distances < last, distances == last
    weights = nearer + tied * (k - nearer.sum(1, keepdims=True)) / tied.sum(1, keepdims=True)
    scores = load_classifier("knn", neighbour_arrays(rows, labels, k), 4)(queries.astype(np.float32))
    np.testing.assert_allclose(scores, weights @ labels / k, atol=1e-6)


SOUND = {
    "xgboost": tree_arrays([1, LEAF, LEAF], [0.5], [-1, 1]),
    "extra-trees": tree_arrays([1, LEAF] * 300 + [LEAF], range(300), np.ones(301), logistic=False),
    "logistic": {"weights": np.ones(2), "bias": np.array(0.0)},
    "svm": {
        "vectors": np.eye(3, 2, dtype=np.float32),
        "weights": np.ones(3),
        "gamma": np.array(1.0),
        "bias": np.array(0.0),
    },
    "knn": neighbour_arrays(np.eye(3, 2), [True, False, True], 2),
}
DAMAGE = {
    "longer": lambda array: np.concatenate([np.atleast_1d(array)] * 2),
    "empty": lambda array: np.atleast_1d(array)[:0],
    "another axis": lambda array: array[..., None],
    "text": lambda array: array.astype(str),
    "not a number": lambda array: np.full(array.shape, np.nan, np.float32),
}


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in SOUND for name in SOUND[kind]])
def test_a_damaged_or_missing_array_is_refused(kind, name):
    sound = SOUND[kind]
    for damage in DAMAGE.values():
        with pytest.raises(ValueError, match="classifier's"):
            load_classifier(kind, sound | {name: damage(sound[name])}, 2)
    with pytest.raises(ValueError, match=f"lacks its {name}"):
        load_classifier(kind, {other: sound[other] for other in sound if other != name}, 2)


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("xgboost", {"columns": np.array([2, LEAF, LEAF], np.int16)}),
        ("xgboost", {"columns": np.array([-2, LEAF, LEAF], np.int16)}),
        ("xgboost", {"columns": np.array([2**32, LEAF, LEAF])}),
        ("knn", {"k": np.array(0)}),
        ("knn", {"k": np.array(4)}),
        ("svm", {"gamma": np.array(-1.0)}),
    ],
)
def test_values_out_of_range_are_refused(kind, change):
    with pytest.raises(ValueError, match=r"classifier|does not exist"):
        load_classifier(kind, SOUND[kind] | change, 2)


@pytest.mark.parametrize("kind", SOUND)
def test_features_of_another_width_are_refused(kind):
    with pytest.raises(ValueError, match="expected 2 columns"):
        load_classifier(kind, SOUND[kind], 2)(np.zeros((4, 1), np.float32))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", SOUND)
def test_features_that_are_not_finite_neither_hang_nor_spoil_other_rows(kind):
    classifier = load_classifier(kind, SOUND[kind], 2)
    rows = np.array([[np.nan] * 2, [np.inf] * 2, [-np.inf] * 2, [3e38] * 2, [0, 1]], np.float32)
    assert classifier(rows)[-1] == classifier(rows[-1:])[0]
