"""A diagnostic: what the KNN encoding does to a score when a site may be its own nearest neighbour.

Only figures leave this module. The engine has no way to fit an encoding like this.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from lysite.arrays import Flags, Floats
from lysite.features.feature_set import Block, FeatureSet
from lysite.features.registry import find_encoding
from lysite.models.classifiers import load_classifier
from lysite.sequences.sites import SiteBatch
from lysite.training import learners

LEAK_FREE = "leak-free"
LEAK_IN_TRAINING = "leak: training sites are their own neighbours"
LEAK_EVERYWHERE = "leak: test sites are too"

_TREES = {"n_estimators": 150, "learning_rate": 0.04, "num_leaves": 15, "colsample_bytree": 0.5}


def leak_scores(
    windows: SiteBatch, modified: Flags, training: Flags, fitted: Flags, beside: Sequence[str], seed: int
) -> Iterator[tuple[str, Floats]]:
    """For each variant, every row's score from LightGBM on the `fitted` rows, a part of `training`."""
    knn = find_encoding("KNN")
    assert knn.fit
    others = [FeatureSet.of(beside, windows.width).compute(windows)] if beside else []
    neighbours = {LEAK_FREE: fitted, LEAK_IN_TRAINING: training, LEAK_EVERYWHERE: np.ones_like(training)}
    for variant, known in neighbours.items():
        state, without_own_label = knn.fit(windows.take(known), modified[known])
        block = Block(knn, np.arange(without_own_label.shape[1]), state)
        encoder = FeatureSet(windows.width, (block,))
        shares = encoder.compute(windows)
        if variant == LEAK_FREE:
            shares[fitted] = encoder.assemble([without_own_label])
        features = np.hstack([shares, *others])
        arrays = learners.fit("lightgbm", features[fitted], modified[fitted], _TREES, seed)
        classifier = load_classifier("lightgbm", arrays, features.shape[1])
        yield variant, classifier(np.asfortranarray(features))
