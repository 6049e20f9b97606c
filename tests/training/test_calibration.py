import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from lysite.training.calibration import fit_calibration


def sample(count, odds, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=count)
    truth = expit(odds(x))
    return expit(x).astype(np.float32), random.random(count) < truth, truth


@pytest.mark.parametrize(
    ("count", "odds", "tolerance"),
    [(3000, lambda x: x - 3, 0.012), (40_000, lambda x: np.where(x < 0, 2 * x, 0.4 * x) - 1, 0.01)],
    ids=["200 sites", "a bend"],
)
def test_it_recovers_the_true_probabilities(count, odds, tolerance):
    raw, modified, truth = sample(count, odds)
    assert np.abs(fit_calibration(raw, modified).probabilities(raw) - truth).mean() < tolerance


def test_scores_in_a_narrow_band_calibrate_as_well():
    raw, modified, truth = sample(5000, lambda x: 1.5 * x - 2)
    narrow = 0.5 + (raw - 0.5) / 50
    assert np.abs(fit_calibration(narrow, modified).probabilities(narrow) - truth).mean() < 0.015


@given(st.lists(st.tuples(st.floats(0, 1, width=32), st.booleans()), max_size=40))
def test_whatever_the_scores_the_curve_rises_strictly_and_stays_a_probability(rows):
    raw, modified = map(np.array, zip((0.5, True), (0.5, False), *rows, strict=True))
    curve = fit_calibration(raw.astype(np.float32), modified).probabilities(np.linspace(0, 1, 101))
    assert (np.diff(curve) > 0).all()
    assert 0 < curve[0] < curve[-1] < 1


def test_the_false_positive_rate_counts_the_unmodified_rows_alone():
    calibration = fit_calibration(np.array([0.1, 0.2, 0.3, 0.4, 0.9]), np.array([0, 0, 0, 0, 1], bool))
    assert calibration.false_positive_rates(np.array([0.1, 0.3, 0.5])).tolist() == [1, 0.5, 0]
