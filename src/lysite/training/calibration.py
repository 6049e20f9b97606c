"""Fits the curve from a raw score to a probability.

The log-odds are a quadratic spline of the raw score's logit, whose slope is always positive, so the ranking
is kept. A penalty on changes of slope leaves a small task with nearly Platt's straight line, and lets a
large one bend.
"""

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import minimize
from scipy.special import expit

from lysite.arrays import Flags, Floats
from lysite.models.calibration import Calibration
from lysite.models.combiners import logit

_SLOPE_QUANTILES = (0.02, 0.25, 0.5, 0.75, 0.9, 0.99)
_SLOPE_LIMITS = (0.02, 6.0)  # log-odds for each standard deviation of the logit
_BEND_PENALTY = 2.0
_POINTS = 200


def fit_calibration(raw: Floats, modified: Flags) -> Calibration:
    """From held-out scores between 0 and 1."""
    quantiles = np.quantile(raw, np.linspace(0, 1, _POINTS), method="nearest")
    lowest, highest = logit(quantiles[[0, -1]])
    knots = np.union1d(quantiles, expit(np.linspace(lowest, highest, _POINTS))[1:-1])
    basis = _basis(knots, raw)
    design = np.column_stack([np.interp(raw, knots, column) for column in basis.T])
    probability = expit(basis @ _fit_weights(design, modified))
    # Past the scores that were seen, the curve goes half of the way to certainty.
    if knots[0] > 0:
        knots, probability = np.append(0, knots), np.append(probability[0] / 2, probability)
    if knots[-1] < 1:
        knots, probability = np.append(knots, 1), np.append(probability, (1 + probability[-1]) / 2)
    rising = np.diff(probability, prepend=-1) > 0
    return Calibration(knots[rising], probability[rising], np.sort(raw[~modified]))


def _basis(knots: Floats, raw: Floats) -> Floats:
    """A constant, then rising curves whose slopes add up to 1 everywhere."""
    logits = logit(raw)
    spread = max(float(logits.std()), 1e-6)
    x = logit(knots) / spread
    centres = np.unique(np.quantile(logits, _SLOPE_QUANTILES)) / spread
    slopes = np.column_stack([np.interp(x, centres, peak) for peak in np.eye(len(centres))])
    curves = cumulative_trapezoid(slopes, x, axis=0, initial=0)
    return np.column_stack([np.ones(len(knots)), curves - curves[len(knots) // 2]])


def _fit_weights(design: Floats, modified: Flags) -> Floats:
    # Platt's targets stop short of 0 and 1, so that separable scores still give a finite curve.
    targets = np.where(modified, 1 - 1 / (modified.sum() + 2), 1 / ((~modified).sum() + 2))
    bends = np.diff(np.eye(design.shape[1])[1:], axis=0)
    penalty = _BEND_PENALTY * bends.T @ bends

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = design @ weights
        value = np.sum(np.logaddexp(0, odds) - targets * odds) + weights @ penalty @ weights
        return value / len(odds), (design.T @ (expit(odds) - targets) + 2 * penalty @ weights) / len(odds)

    bounds = [(None, None), *[_SLOPE_LIMITS] * (design.shape[1] - 1)]
    start = np.array([0.0, *[1.0] * (design.shape[1] - 1)])
    return np.asarray(minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-11).x)
