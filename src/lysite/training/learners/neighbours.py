"""K nearest neighbours."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from lysite.arrays import Arrays, Flags, Floats, Matrix
from lysite.training.learners import Parameters


class NearestRows:
    """The training rows, in an order of their own, so that the order they came in changes nothing."""

    def __init__(self, features: Matrix, labels: Flags, n_neighbors: int = 5) -> None:
        table = np.ascontiguousarray(np.column_stack([features, labels]), np.float32)
        order = np.argsort(table.view(f"V{table[0].nbytes}").ravel())
        self.rows = table[order, :-1]
        self.labels = table[order, -1] > 0
        self.k = min(n_neighbors, len(table))

    def predict_proba(self, features: Matrix) -> Floats:
        """By scikit-learn, which picks among tied neighbours where the exported model shares their weight."""
        model = KNeighborsClassifier(self.k, algorithm="brute").fit(self.rows.astype(np.float64), self.labels)
        probabilities: Floats = model.predict_proba(np.asarray(features, np.float64))
        return probabilities


def fit_model(kind: str, features: Matrix, labels: Flags, parameters: Parameters, seed: int) -> NearestRows:
    return NearestRows(features, labels, **parameters)


def export(kind: str, model: NearestRows) -> Arrays:
    return {"rows": model.rows, "labels": model.labels, "k": np.array(model.k, np.int64)}
