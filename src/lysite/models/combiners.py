"""From the members' scores to one raw score."""

import numpy as np

from lysite.arrays import Floats, Matrix
from lysite.models.manifest import StackInputs

_NEAREST_TO_CERTAIN = 1e-6


def logit(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities.astype(np.float64), _NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)
    return np.log(clipped / (1 - clipped))


def mean_score(scores: Floats) -> Floats:
    """The plain mean of a sites-by-members matrix."""
    return scores.mean(axis=1, dtype=np.float64).astype(np.float32)


def stack_features(scores: Floats, inputs: StackInputs) -> Matrix:
    """What a stacker reads, from a sites-by-members matrix.

    >>> stack_features(np.array([[0.25, 0.75]]), "probabilities-and-labels").tolist()
    [[0.25, 0.75, 0.0, 1.0]]
    """
    features = logit(scores) if inputs == "logits" else np.hstack([scores, scores >= 0.5])
    return np.asfortranarray(features, np.float32)
