"""XGBoost."""

import json
import math
from typing import Any

import numpy as np
from xgboost import Booster, QuantileDMatrix, XGBClassifier, train

from lysite.arrays import Arrays, Flags, Matrix
from lysite.training.learners import Parameters
from lysite.training.learners.ensemble import BoostingRows, LinkedTree, TreeEnsemble


def fit_model(kind: str, features: Matrix, labels: Flags, parameters: Parameters, seed: int) -> XGBClassifier:
    return XGBClassifier(random_state=seed, n_jobs=1, **parameters).fit(features, labels)


def boost(rows: BoostingRows, trees: int, parameters: Parameters, seed: int) -> TreeEnsemble:
    """Trees that carry on from earlier log-odds, on one thread."""
    settings = {"objective": "binary:logistic", "base_score": 0.5, "seed": seed, "nthread": 1, **parameters}
    binning = {"max_bin": parameters.get("max_bin"), "nthread": 1}
    data = QuantileDMatrix(rows.features, rows.labels, weight=rows.weight, base_margin=rows.start, **binning)
    return from_booster(train(settings, data, trees))


def export(kind: str, model: XGBClassifier) -> Arrays:
    return from_booster(model.get_booster()).arrays()


def from_booster(booster: Booster) -> TreeEnsemble:
    """The trees of a binary classifier, with its `base_score` as the bias. A `base_margin` is left out."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    if (learner["objective"]["name"], learner["gradient_booster"]["name"]) != ("binary:logistic", "gbtree"):
        raise ValueError("only boosted trees with the binary:logistic objective can be exported")
    base = float(learner["learner_model_param"]["base_score"].strip("[]"))
    trees = learner["gradient_booster"]["model"]["trees"]
    return TreeEnsemble.of(map(_linked, trees), bias=math.log(base / (1 - base)))


def _linked(tree: dict[str, Any]) -> LinkedTree:
    if any(tree["split_type"]):
        raise ValueError("only trees with numeric splits can be exported")
    values = np.array(tree["split_conditions"], np.float32)
    return LinkedTree(
        left=np.array(tree["left_children"]),
        right=np.array(tree["right_children"]),
        columns=np.array(tree["split_indices"]),
        thresholds=np.nextafter(values, np.float32(-np.inf)),  # XGBoost goes left only below its threshold
        leaves=values,
    )
