"""A logistic stacker for many tasks, in which a small task leans on the others."""

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit

from lysite.arrays import Arrays, Floats
from lysite.training.examples import Examples
from lysite.training.recipes.types import Member

_RIDGE = 0.1  # keeps the weights finite where the classes are separable


def shrunk_logistic(member: Member, examples: Examples, seed: int) -> list[Arrays]:
    """Each task has its own bias, and weights that are pulled toward the mean of all tasks' weights.

    The parameter `shrinkage` is the prior's precision: at 100, weights are expected within 0.1 of the mean.
    """
    tasks, width = len(examples.tasks), len(examples.columns)
    data = [
        (np.column_stack([features, np.ones(len(features))]), modified)
        for features, modified in map(examples.of_task, range(tasks))
    ]
    between_tasks = member.parameters["shrinkage"] * (np.eye(tasks) - 1 / tasks) + _RIDGE * np.eye(tasks)
    penalty = np.kron(between_tasks, np.diag([1.0] * width + [0.0]))

    def loss(flat: Floats) -> tuple[float, Floats]:
        value, slopes = flat @ penalty @ flat / 2, []
        for (design, modified), weights in zip(data, flat.reshape(tasks, -1), strict=True):
            odds = design @ weights
            value += np.sum(np.logaddexp(0, odds) - modified * odds)
            slopes.append(design.T @ (expit(odds) - modified))
        return float(value), np.concatenate(slopes) + penalty @ flat

    def curvature(flat: Floats) -> Floats:
        blocks = []
        for (design, _), weights in zip(data, flat.reshape(tasks, -1), strict=True):
            probability = expit(design @ weights)
            blocks.append(design.T * (probability * (1 - probability)) @ design)
        return np.asarray(block_diag(*blocks) + penalty)

    start = np.tile([1 / width] * width + [0.0], tasks)
    fitted = minimize(loss, start, jac=True, hess=curvature, method="trust-exact").x.reshape(tasks, -1)
    return [{"weights": weights[:-1], "bias": np.array(weights[-1])} for weights in fitted]
