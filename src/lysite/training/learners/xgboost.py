"""XGBoost."""

import json
import math
from typing import Any

import numpy as np
from xgboost import Booster, XGBClassifier

from lysite.arrays import Arrays, Flags, Matrix
from lysite.training.learners import Parameters
from lysite.training.learners.ensemble import LinkedTree, TreeEnsemble


def fit_model(
    kind: str, features: Matrix, labels: Flags, parameters: Parameters, seed: int, threads: int
) -> XGBClassifier:
    return XGBClassifier(random_state=seed, n_jobs=threads, **parameters).fit(features, labels)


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
