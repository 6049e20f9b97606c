"""Bundles name encodings and their column numbers, so a released encoding never changes.

`stored/` has each one's values on a made-up protein. Store a new encoding's in a new file; never remake one.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lysite.features.feature_set import FeatureSet
from lysite.features.registry import ENCODINGS
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch

# Every residue and an unknown one; lysines at both ends, in pairs, before P, and in short and long peptides.
PROTEIN = (
    "MKACDEFGHIKLMNPQRSTVWYKKPDERKXGASTLLIVAFWNQHYCEEDGGSAPMTVNLQSDAIEGYTFKRRAKDEEKPSLYWCHMRGK"
    "ILVFAAGLLIVMAGSK"
)
WIDTHS = (21, 25, 33)


@pytest.fixture(scope="module")
def released():
    found = {}
    for path in Path(__file__).with_name("stored").glob("*.npz"):
        with np.load(path) as arrays:
            found |= arrays
    return found


def values(name, width):
    """An encoding that learns is fitted on the protein itself, with every third lysine as a site."""
    profile = (np.arange(len(PROTEIN) * 20).reshape(-1, 20) * 7 % 17 - 6).astype(np.int8)
    sites = replace(SiteBatch.lysines(Proteins.pack([PROTEIN])), profiles=profile).with_width(width)
    features = FeatureSet.of([name], width)
    if fit := ENCODINGS[name].fit:
        state, _ = fit(sites, np.arange(len(sites)) % 3 == 0)
        features = replace(features, blocks=(replace(features.blocks[0], state=state),))
    return features.compute(sites)


def test_no_encoding_is_gone_or_lacks_stored_values(released):
    assert set(released) == {f"{name}@{width}" for name in ENCODINGS for width in WIDTHS}


@pytest.mark.parametrize("name", ENCODINGS)
def test_its_values_are_those_of_its_release(released, name):
    for width in WIDTHS:
        expected = released[f"{name}@{width}"]
        np.testing.assert_allclose(values(name, width), expected, rtol=1e-5, atol=1e-7, strict=True)
