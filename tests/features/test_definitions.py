"""Each encoding against its plain definition."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lysite.errors import SetupError, UsageError
from lysite.features.feature_set import FeatureSet
from lysite.features.registry import find_encoding
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from tests.features import plain
from tests.support import random_protein

STALLION = "NRF BINA AAC DPC CTF AAI GDPC GTPC CKSAAGP Zscale BLOS"
KMAL_SP = "1-gram 2-gram BINA NUM QSO LOGO EBGW AAINDEX KNN PSSM S-FPSSM"

_flank = st.text(plain.ACIDS + "XU", max_size=30)
_proteins = st.lists(st.builds("{}K{}".format, _flank, _flank), min_size=1, max_size=2)


@pytest.mark.parametrize(("names", "width", "count"), [(STALLION, 21, 2616), (KMAL_SP, 25, 2275)])
def test_the_papers_feature_counts(names, width, count):
    features = FeatureSet.of(names.split(), width)
    assert len(features) == len(set(features.column_names())) == count


@pytest.mark.parametrize("name", plain.OF_WINDOW)
@settings(max_examples=10)
@given(proteins=_proteins, width=st.sampled_from([3, 7, 21, 25, 51]))
@example(proteins=[random_protein(120), "K", "KKKK", "AKXC"], width=21)
@example(proteins=[random_protein(120, seed=1), "KW"], width=25)
def test_window_encodings(name, proteins, width):
    sites = SiteBatch.lysines(Proteins.pack(proteins))
    windows = [plain.window(text, i, width) for text in proteins for i in range(len(text)) if text[i] == "K"]
    expected = np.array([plain.OF_WINDOW[name](window) for window in windows], float)
    np.testing.assert_allclose(FeatureSet.of([name], width).compute(sites), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "keep"), [("PSSM", lambda _: True), ("S-FPSSM", lambda score: 0 <= score <= 7)]
)
def test_profile_encodings(name, keep):
    proteins = ["KAXAK", random_protein(90), "K", "MKUK"]
    profiles = [np.random.default_rng(len(text)).integers(-9, 14, (len(text), 20)) for text in proteins]
    sites = replace(SiteBatch.lysines(Proteins.pack(proteins)), profiles=np.vstack(profiles).astype(np.int8))
    expected = [
        plain.summed_profile(proteins[index], position, 25, profiles[index], keep)
        for index, position in zip(sites.protein, sites.position, strict=True)
    ]
    features = FeatureSet.of([name], 25)
    assert features.compute(sites).tolist() == expected
    assert np.vstack([features.compute(part) for part in sites.split(2)]).tolist() == expected
    with pytest.raises(SetupError, match="--database"):
        features.compute(replace(sites, profiles=None))


def test_columns_say_what_they_hold():
    features = FeatureSet.of(["BINA", "DPC", "CKSAAGP", "BLOS"], 5)
    row = dict(zip(features.column_names(), features.compute(SiteBatch.centres(["WDKC_"]))[0], strict=True))
    assert row["BINA.-2.W"] == row["BINA.+2._"] == 1
    assert (row["DPC.WD"], row["DPC.DW"]) == (0.25, 0)
    assert row["CKSAAGP.gap3.aromatic-uncharged"] == 1
    assert row["BLOS.+1.C"] == 9


def test_no_sites_give_no_rows():
    features = FeatureSet.of(list(plain.OF_WINDOW), 21)
    assert features.compute(SiteBatch.lysines(Proteins.pack(["MAA"]))).shape == (0, len(features))


def test_names():
    assert find_encoding("2-GRAM") is find_encoding("dpc")
    with pytest.raises(UsageError, match="S-FPSSM"):
        find_encoding("3-gram")


def test_a_window_has_a_centre():
    with pytest.raises(ValueError, match="odd"):
        FeatureSet.of(["BINA"], 20)
