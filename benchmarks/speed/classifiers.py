"""The scoring runtimes alone, on made-up features, against the libraries that train them."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Bench, Figure, seconds
from lysite.models.classifiers import load_classifier
from lysite.pipeline.stages import BATCH_SITES
from lysite.training import learners

TRAINING_ROWS = 3000

# The kind, its parameters, and the number and type of its columns: `default`'s, then `kmal-sp`'s.
CASES = {
    "1,000 trees of 15 leaves": ("lightgbm", {"n_estimators": 1000, "num_leaves": 15}, 250, np.uint8),
    "1,000 full trees": ("random-forest", {"n_estimators": 1000, "max_features": 4}, 350, np.float32),
    "SVM": ("svm", {}, 350, np.float32),
    "KNN": ("knn", {"n_neighbors": 50}, 350, np.float32),
}


def measure(bench: Bench) -> Iterator[Figure]:
    random = np.random.default_rng(0)
    for name, (kind, parameters, column_count, dtype) in CASES.items():
        features = random.integers(16, size=(TRAINING_ROWS + BATCH_SITES, column_count)).astype(dtype)
        training, batch = features[:TRAINING_ROWS], np.asfortranarray(features[TRAINING_ROWS:])
        labels = training[:, :8].sum(axis=1) + random.normal(0, 10, TRAINING_ROWS) > 60
        model = learners.fit_model(kind, training, labels, parameters, seed=0)
        classifier = load_classifier(kind, learners.export(kind, model), column_count)
        with threadpool_limits(1):
            ours, theirs = (
                seconds(partial(classifier, batch)),
                seconds(partial(model.predict_proba, batch), 1),
            )
        yield Figure(f"{name}, one thread", 1e6 * ours / BATCH_SITES, "us a site")
        yield Figure(f"{name}, against its training library", theirs / ours, "times as fast")
        yield Figure(f"{name}, 25 sites", seconds(partial(classifier, batch[:25])) / bench.f, "F")
