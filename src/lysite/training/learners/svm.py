"""A support vector machine with the RBF kernel, and Platt's probabilities from cross-validated margins."""

from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from lysite.arrays import Arrays, Flags, Floats, Matrix
from lysite.training.learners import Parameters

_PLATT_FOLDS = 5
# libsvm computes kernels one pair at a time. A matrix product is far faster, but holds every pair at once.
_MOST_ROWS_FOR_A_PRODUCT = 8000


class RbfSvm:
    def __init__(
        self, features: Matrix, labels: Flags, seed: int, gamma: float | str = "scale", **parameters: Any
    ) -> None:
        self.rows = np.ascontiguousarray(features, np.float64)
        spread = {"scale": self.rows.var() or 1.0, "auto": 1.0}
        self.gamma = 1 / (self.rows.shape[1] * spread[gamma]) if isinstance(gamma, str) else gamma
        self._precomputed = len(self.rows) <= _MOST_ROWS_FOR_A_PRODUCT
        machine = SVC(kernel="precomputed" if self._precomputed else "rbf", gamma=self.gamma, **parameters)
        folds = StratifiedKFold(min(_PLATT_FOLDS, *np.bincount(labels)), shuffle=True, random_state=seed)
        self.calibrated = CalibratedClassifierCV(machine, cv=folds, ensemble=False)
        self.calibrated.fit(self._inputs(self.rows), labels)

    def predict_proba(self, features: Matrix) -> Floats:
        probabilities: Floats = self.calibrated.predict_proba(self._inputs(np.asarray(features, np.float64)))
        return probabilities

    def _inputs(self, rows: Floats) -> Floats:
        return rbf_kernel(rows, self.rows, gamma=self.gamma) if self._precomputed else rows


def fit_model(kind: str, features: Matrix, labels: Flags, parameters: Parameters, seed: int) -> RbfSvm:
    with threadpool_limits(1, "blas"):  # its threads change the order of sums
        return RbfSvm(features, labels, seed, **parameters)


def export(kind: str, model: RbfSvm) -> Arrays:
    """Platt's log-odds, -(a * margin + b), are folded into the weights and the bias."""
    (fitted,) = model.calibrated.calibrated_classifiers_
    machine, (platt,) = fitted.estimator, fitted.calibrators
    return {
        "vectors": model.rows[machine.support_].astype(np.float32),
        "weights": -platt.a_ * machine.dual_coef_[0],
        "bias": np.array(-(platt.a_ * machine.intercept_[0] + platt.b_)),
        "gamma": np.array(model.gamma, np.float64),
    }
