"""Every release must open the bundles that earlier ones wrote. Add files to `stored/`; never remake one.

`format-1` was trained on random sequences. Its three real modifications are small versions of the three
recipes, which between them have every combiner, scaling, each fitted encoding, profiles and a companion for
windows. Each kind of classifier is also a "modification" of its own, uncalibrated, so that its scores show.
"""

from pathlib import Path
from typing import get_args

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lysite
from lysite.evolution.pssm import without_homologue
from lysite.features.registry import ENCODINGS
from lysite.models.bundle import Bundle
from lysite.models.classifiers import KINDS
from lysite.models.manifest import FORMAT_VERSION, StackInputs

STORED = Path(__file__).with_name("stored")
BUNDLES = sorted(STORED.glob("*.lysite"))


def score(bundle, scratch):
    """A protein that it was trained on and one that it was not, then their windows alone."""
    proteins = STORED / "proteins.fasta"
    for number, sequence in enumerate(proteins.read_text().split()[1::2]):
        (scratch / f"{number}.pssm").write_bytes(without_homologue(sequence).ascii_pssm)
    options = {"species": "ecoli", "model": bundle, "profiles": scratch}
    whole = lysite.predict(proteins, **options)
    windows = whole["window"].unique(maintain_order=True).to_list()
    alone = lysite.predict(windows, windows=True, modification="acetylation", **options)
    return pl.concat([whole, alone])


@pytest.mark.parametrize("bundle", BUNDLES, ids=lambda path: path.stem)
def test_it_gives_the_scores_that_it_gave_when_written(bundle, tmp_path):
    expected = pl.read_csv(bundle.with_suffix(".tsv"), separator="\t")
    assert_frame_equal(score(bundle, tmp_path).select(expected.columns), expected, abs_tol=1e-5, rel_tol=0)


def test_all_that_a_bundle_can_hold_today_is_in_a_stored_one():
    manifests = [Bundle.open(path).manifest for path in BUNDLES]
    predictors = [predictor for manifest in manifests for predictor in manifest.predictors]
    blocks = [block for manifest in manifests for each in manifest.feature_sets for block in each.blocks]
    assert FORMAT_VERSION in {manifest.format for manifest in manifests}
    assert {member.kind for predictor in predictors for member in predictor.members} == set(KINDS)
    assert {each.stacker and each.stacker.inputs for each in predictors} == {None, *get_args(StackInputs)}
    assert {block.encoding for block in blocks if block.state} == {
        name for name, encoding in ENCODINGS.items() if encoding.fit
    }
    assert any(block.scaling for block in blocks)
