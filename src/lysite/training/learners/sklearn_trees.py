"""scikit-learn's tree ensembles: random forest, extra trees, gradient boosting and AdaBoost."""

import math
from typing import Any

import numpy as np
from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.tree import DecisionTreeClassifier

from lysite.arrays import Arrays, Flags, Floats, Matrix
from lysite.training.learners import Parameters
from lysite.training.learners.ensemble import LinkedTree, TreeEnsemble

_FORESTS = {"random-forest": RandomForestClassifier, "extra-trees": ExtraTreesClassifier}


def fit_model(kind: str, features: Matrix, labels: Flags, parameters: Parameters, seed: int) -> Any:
    """AdaBoost also takes `max_depth` and `max_features`, for its trees."""
    settings = {**parameters, "random_state": seed}
    if kind in _FORESTS:
        model = _FORESTS[kind](n_jobs=1, **settings)
    elif kind == "adaboost":
        tree = DecisionTreeClassifier(
            max_depth=settings.pop("max_depth", 1), max_features=settings.pop("max_features", None)
        )
        model = AdaBoostClassifier(tree, **settings)
    else:
        model = GradientBoostingClassifier(**settings)
    # Splitters read a column at a time, and each of AdaBoost's trees would convert the matrix again.
    return model.fit(np.asfortranarray(features, np.float32), labels)


def export(kind: str, model: Any) -> Arrays:
    if kind in _FORESTS:
        return _forest(model).arrays()
    return (_adaboost(model) if kind == "adaboost" else _gradient_boosting(model)).arrays()


def _forest(model: RandomForestClassifier | ExtraTreesClassifier) -> TreeEnsemble:
    trees = [estimator.tree_ for estimator in model.estimators_]
    return TreeEnsemble.of(
        (_linked(tree, tree.value[:, 0, 1] / len(trees)) for tree in trees), logistic=False
    )


def _adaboost(model: AdaBoostClassifier) -> TreeEnsemble:
    """SAMME's log-odds are twice the weighted mean of votes of +1 and -1."""
    weights = 2 * model.estimator_weights_ / model.estimator_weights_.sum()
    return TreeEnsemble.of(
        _linked(estimator.tree_, np.where(estimator.tree_.value[:, 0].argmax(axis=1), weight, -weight))
        for estimator, weight in zip(model.estimators_, weights, strict=False)  # it stops at a perfect fit
    )


def _gradient_boosting(model: GradientBoostingClassifier) -> TreeEnsemble:
    if model.loss != "log_loss" or model.init is not None:
        raise ValueError("only gradient boosting on the log loss, from the class prior, can be exported")
    others, sites = model.init_.class_prior_
    trees = [estimator.tree_ for estimator in model.estimators_[:, 0]]
    return TreeEnsemble.of(
        (_linked(tree, tree.value[:, 0, 0] * model.learning_rate) for tree in trees), math.log(sites / others)
    )


def _linked(tree: Any, leaves: Floats) -> LinkedTree:
    return LinkedTree(tree.children_left, tree.children_right, tree.feature, tree.threshold, leaves)
