import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import lysite
from lysite.errors import InputError
from lysite.evolution.pssm import without_homologue
from lysite.features.registry import find_encoding
from lysite.sequences.sites import SiteBatch
from tests.support import random_protein

WINDOWS = [f"{text[1:6]}K{text[6:]}" for text in (random_protein(11, seed) for seed in range(400))]


def test_a_pipeline_learns_a_motif_and_not_noise():
    pipeline = make_pipeline(lysite.SiteEncoder("KNN,LOGO,BINA"), LogisticRegression())
    motif = np.array([window[4] in "DEAGL" for window in WINDOWS])
    noise = np.random.default_rng(0).permutation(motif)
    assert cross_val_score(pipeline, WINDOWS, motif, scoring="roc_auc").mean() > 0.95
    assert abs(cross_val_score(pipeline, WINDOWS, noise, scoring="roc_auc").mean() - 0.5) < 0.1


def test_training_rows_leave_their_own_labels_out():
    windows, labels = [*WINDOWS[:50], WINDOWS[0]], np.arange(51) < 20  # one window has both labels
    _, expected = find_encoding("KNN").fit(SiteBatch.centres(windows, 11), labels)
    encoder = lysite.SiteEncoder("KNN")
    assert np.array_equal(encoder.fit_transform(windows, np.where(labels, 1, -1)), expected)
    assert np.array_equal(encoder.transform(windows[1:50]), expected[1:50])


def test_sites_of_proteins_give_what_encode_gives(tmp_path):
    protein = random_protein(200)
    (tmp_path / "any.pssm").write_bytes(without_homologue(protein).ascii_pssm)
    expected = lysite.encode([protein], "PSSM,AAC", profiles=tmp_path)
    encoder = clone(lysite.SiteEncoder(["PSSM", "AAC"], profiles=tmp_path)).set_output(transform="polars")
    rows = [(protein, position) for position in expected["position"]]
    assert encoder.fit_transform(rows).equals(expected.drop("protein", "position", "window"))


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("AAC", ["AKA", "AAA"], "Row 1 of X has no lysine in its middle"),
        ("AAC", ["AKAA"], "in its middle"),
        ("AAC", [("MKA", 1)], "at position 1, counting from 1"),
        ("AAC", ["AKA", None], "Row 1 of X is not a sequence"),
        ("AAC", [], "X must have rows"),
        ("LOGO", ["AKA"], "needs y"),
        ("PSSM", ["AKA"], "whole proteins"),
    ],
)
def test_bad_rows(name, rows, message):
    with pytest.raises(InputError, match=message):
        lysite.SiteEncoder(name).fit_transform(rows)


def test_it_must_be_fitted_on_windows_as_wide():
    with pytest.raises(NotFittedError):
        lysite.SiteEncoder("AAC").transform(WINDOWS)
    with pytest.raises(InputError, match="too narrow"):
        lysite.SiteEncoder("AAC").fit(WINDOWS).transform(["AKA"])
