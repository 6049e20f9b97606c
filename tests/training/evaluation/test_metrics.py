import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as reference

from lysite.training.evaluation import metrics
from lysite.training.evaluation.bootstrap import calibration_interval, interval

ROWS = st.lists(st.tuples(st.booleans(), st.integers(0, 8), st.integers(0, 3)), min_size=2, max_size=40)


def columns(rows):
    labels, levels, protein = map(np.array, zip(*rows, strict=True))
    assume(0 < labels.sum() < len(labels))
    return labels, levels / 8, protein


@given(ROWS)
def test_metrics_agree_with_scikit_learn_despite_ties(rows):
    labels, scores, _ = columns(rows)
    calls = scores > 0.4
    pairs = [
        (metrics.auc(labels, scores), reference.roc_auc_score(labels, scores)),
        (np.trapezoid(*metrics.roc_curve(labels, scores)[::-1]), reference.roc_auc_score(labels, scores)),
        (metrics.average_precision(labels, scores), reference.average_precision_score(labels, scores)),
        (metrics.brier(labels, scores), reference.brier_score_loss(labels, scores)),
        (metrics.mcc(labels, calls), reference.matthews_corrcoef(labels, calls)),
        (metrics.sensitivity(labels, calls), calls[labels].mean()),
        (metrics.specificity(labels, calls), 1 - calls[~labels].mean()),
        (metrics.accuracy(labels, calls), (labels == calls).mean()),
        (metrics.precision(labels, calls), labels[calls].mean() if calls.any() else np.nan),
    ]
    np.testing.assert_allclose(*zip(*pairs, strict=True), atol=1e-12)
    recall, precision = metrics.precision_recall_curve(labels, scores)
    assert np.diff(recall, prepend=0) @ precision == pytest.approx(metrics.average_precision(labels, scores))


@given(ROWS)
def test_within_protein_auc_is_the_mean_over_proteins_with_both_classes(rows):
    labels, scores, protein = columns(rows)
    each = [metrics.auc(labels[protein == one], scores[protein == one]) for one in set(protein)]
    assume(not np.isnan(each).all())
    assert metrics.within_protein_auc(labels, scores, protein) == pytest.approx(np.nanmean(each))


@given(ROWS)
def test_no_site_score_is_a_better_cutoff_than_the_best(rows):
    labels, scores, _ = columns(rows)
    best = metrics.mcc(labels, scores >= metrics.best_mcc_cutoff(labels, scores))
    assert best == pytest.approx(max(metrics.mcc(labels, scores >= cutoff) for cutoff in scores[labels]))


def test_calibration_compares_predicted_and_observed_shares():
    labels, probabilities = [1, 0, 0, 0, 1, 1, 1, 0], [0.25] * 4 + [0.95] * 4
    assert metrics.calibration_error(labels, probabilities) == pytest.approx(0.1)
    np.testing.assert_allclose(metrics.calibration_curve(labels, probabilities), [[0.25, 0.95], [0.25, 0.75]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("labels", [[], [True, True], [False, False]])
def test_without_both_classes_there_is_no_figure(labels):
    scores = np.linspace(0, 1, len(labels))
    assert np.isnan(metrics.mcc(labels, scores > 0.5))
    assert np.isnan(metrics.within_protein_auc(labels, scores, np.zeros(len(labels), int)))
    assert np.isnan(interval(metrics.auc, labels, scores)).all()


@pytest.fixture(scope="module")
def scored():
    random = np.random.default_rng(0)
    labels = random.random(600) < 0.3
    return labels, 1 / (1 + np.exp(1 - labels - random.normal(size=600))), random.integers(50, size=600)


@pytest.mark.parametrize("metric", [metrics.auc, metrics.average_precision, metrics.brier])
def test_intervals_equal_those_of_copying_whole_groups(scored, metric):
    labels, scores, groups = scored
    draws = np.random.default_rng(3).integers(50, size=(50, 50))
    samples = [np.concatenate([np.flatnonzero(groups == group) for group in drawn]) for drawn in draws]
    expected = np.percentile([metric(labels[rows], scores[rows]) for rows in samples], [2.5, 97.5])
    found = interval(metric, labels, scores, groups, resamples=50, seed=3)
    np.testing.assert_allclose(found, [metric(labels, scores), *expected])


@pytest.mark.parametrize("true_error", [0, 0.1])
def test_the_calibration_interval_holds_the_true_error(true_error):
    random = np.random.default_rng(1)
    probabilities = random.uniform(0, 0.8, 20_000)
    labels = random.random(20_000) < probabilities + true_error
    _, low, high = calibration_interval(labels, probabilities, np.arange(20_000) // 20)
    assert true_error - 0.03 < low <= true_error < high < true_error + 0.03


def test_copies_within_a_group_do_not_narrow_an_interval(scored):
    labels, scores, _ = scored
    rows = np.repeat(np.arange(len(labels)), 5)
    grouped = interval(metrics.auc, labels[rows], scores[rows], rows)
    assert grouped == pytest.approx(interval(metrics.auc, labels, scores))
    ungrouped = interval(metrics.auc, labels[rows], scores[rows])
    assert grouped.low < ungrouped.low < ungrouped.high < grouped.high
