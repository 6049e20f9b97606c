"""Made-up rows for the classifiers' tests."""

import numpy as np

COLUMNS = 12


def sample(count, dtype, seed=0):
    """Noisy labels, from columns that are continuous, few-valued or constant."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(count, COLUMNS))
    values[:, :3] = np.round(values[:, :3])
    values[:, -1] = 0
    labels = values[:, 0] + values[:, 3] * values[:, 4] - values[:, 5] + 2 * random.normal(size=count) > 0.5
    if dtype == np.uint8:
        values = (128 + 50 * values).clip(0, 255)
    return np.asfortranarray(values, dtype), labels


def on_thresholds(features, arrays):
    """Float rows whose values lie on the trees' thresholds, or one step to either side."""
    random = np.random.default_rng(0)
    rows = features.astype(np.float32)
    split_columns = arrays["columns"][arrays["columns"] >= 0]
    for column in np.unique(split_columns):
        exact = arrays["thresholds"][split_columns == column]
        near = [exact, np.nextafter(exact, np.float32(np.inf)), np.nextafter(exact, np.float32(-np.inf))]
        rows[:, column] = random.choice(np.concatenate(near), len(rows))
    return rows
