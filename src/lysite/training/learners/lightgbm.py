"""LightGBM."""

import numpy as np
from lightgbm import Booster, Dataset, LGBMClassifier, train

from lysite.arrays import Arrays, Flags, Matrix
from lysite.training.learners import Parameters
from lysite.training.learners.ensemble import BoostingRows, LinkedTree, TreeEnsemble

# Left alone, LightGBM picks its histogram layout by timing, and sums in an order that threads set.
_REPEATABLE = {"verbose": -1, "deterministic": True, "force_col_wise": True}
_ZERO = np.float32(1e-35)  # LightGBM reads anything this close to zero as zero


def fit_model(
    kind: str, features: Matrix, labels: Flags, parameters: Parameters, seed: int
) -> LGBMClassifier:
    settings = {**_REPEATABLE, **parameters}
    return LGBMClassifier(random_state=seed, n_jobs=1, **settings).fit(features, labels)


def boost(rows: BoostingRows, trees: int, parameters: Parameters, seed: int) -> TreeEnsemble:
    """Trees that carry on from earlier log-odds, on one thread."""
    settings = {"objective": "binary", "seed": seed, "num_threads": 1, **_REPEATABLE, **parameters}
    data = Dataset(rows.features, rows.labels, weight=rows.weight, init_score=rows.start)
    return from_booster(train(settings, data, trees))


def export(kind: str, model: LGBMClassifier) -> Arrays:
    return from_booster(model.booster_).arrays()


def from_booster(booster: Booster) -> TreeEnsemble:
    """The trees of a binary classifier. An `init_score` that it was trained from is not among them."""
    header, *trees = booster.model_to_string().partition("\nend of trees")[0].split("\nTree=")
    if "\nobjective=binary sigmoid:1\n" not in header or "\naverage_output" in header:
        raise ValueError("only boosted trees with the binary objective can be exported")
    return TreeEnsemble.of(map(_parse_tree, trees))


def _parse_tree(text: str) -> LinkedTree:
    fields = {name: values.split() for name, _, values in (line.partition("=") for line in text.splitlines())}
    # A decision's first bit marks a categorical split, and its third one that takes zero as missing.
    if fields["is_linear"] != ["0"] or any(int(decision) & 0b101 for decision in fields["decision_type"]):
        raise ValueError("only trees with plain numeric splits and constant leaves can be exported")
    leaves = np.array(fields["leaf_value"], np.float64)
    thresholds = np.array(fields["threshold"], np.float64)
    thresholds[thresholds == -_ZERO] = np.nextafter(-_ZERO, np.float32(-1))

    def children(side: str) -> np.ndarray:
        """Leaves, which LightGBM numbers apart as ~n, are put after the splits."""
        links = np.array(fields[side], np.int64)
        return np.append(np.where(links < 0, len(links) + ~links, links), np.full(len(leaves), -1))

    return LinkedTree(
        left=children("left_child"),
        right=children("right_child"),
        columns=np.append(np.array(fields["split_feature"], np.int64), np.zeros(len(leaves), np.int64)),
        thresholds=np.append(thresholds, np.zeros(len(leaves))),
        leaves=np.append(np.zeros(len(thresholds)), leaves),
    )
