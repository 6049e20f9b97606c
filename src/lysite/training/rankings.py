"""Ways to rank features by how well they tell modified lysines from others."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from lysite.arrays import Flags, Floats, Indices, Matrix
from lysite.training import learners
from lysite.training.learners import Parameters
from lysite.training.recipes.types import Ranking


def f_scores(features: Matrix, modified: Flags, parameters: Parameters, seed: int) -> Floats:
    """The squared distances of the class means from the overall mean, over the class variances."""
    mean = features.mean(axis=0, dtype=np.float64)
    classes = features[modified], features[~modified]
    between = sum((part.mean(axis=0, dtype=np.float64) - mean) ** 2 for part in classes)
    within = sum(part.var(axis=0, ddof=1, dtype=np.float64) for part in classes)
    return np.asarray(between / np.maximum(within, 1e-12))


def gain_ratios(features: Matrix, modified: Flags, parameters: Parameters, seed: int) -> Floats:
    """Information gain over the feature's own entropy, with its values in bins of equal frequency."""
    bins = parameters.get("bins", 10)
    ratios = np.zeros(features.shape[1])
    for place, values in enumerate(features.T):
        edges = np.sort(values)[np.arange(1, bins) * len(values) // bins]
        # The lowest value has a bin of its own, so that a feature which is nearly always 0 keeps its signal.
        binned = np.searchsorted(np.unique(np.append(edges, values.min())), values)
        joint = np.bincount(2 * binned + modified, minlength=2 * (bins + 1)).reshape(-1, 2) / len(values)
        own_entropy = entr(joint.sum(axis=1)).sum()
        gain = own_entropy + entr(joint.sum(axis=0)).sum() - entr(joint).sum()
        # Chance alone gives this much gain (Miller and Madow). Left in, it puts the rarest features on top.
        by_chance = (np.count_nonzero(joint.sum(axis=1)) - 1) / (2 * len(values))
        ratios[place] = (gain - by_chance) / own_entropy if own_entropy > 1e-12 else -np.inf
    return ratios


def forest_importances(features: Matrix, modified: Flags, parameters: Parameters, seed: int) -> Floats:
    forest = learners.fit_model("random-forest", features, modified, parameters, seed)
    return np.asarray(forest.feature_importances_)


def xgboost_importances(features: Matrix, modified: Flags, parameters: Parameters, seed: int) -> Floats:
    """A feature that no tree uses is not ranked."""
    settings = {**parameters, "importance_type": "total_gain"}
    importances = learners.fit_model("xgboost", features, modified, settings, seed).feature_importances_
    return np.where(importances > 0, importances, -np.inf)


_SCORES: dict[str, Callable[[Matrix, Flags, Parameters, int], Floats]] = {
    "f-score": f_scores,
    "gain-ratio": gain_ratios,
    "random-forest": forest_importances,
    "xgboost": xgboost_importances,
}


def rank(ranking: Ranking, features: Matrix, modified: Flags, seed: int) -> Indices:
    """The columns that the ranking has a use for, best first; never none."""
    scores = _SCORES[ranking.name](features, modified, ranking.parameters, seed)
    return np.argsort(-scores, kind="stable")[: max(1, np.isfinite(scores).sum())]
