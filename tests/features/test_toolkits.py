"""The encodings against iFeatureOmegaCLI and pssmpro, on unpadded windows, where the definitions coincide."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lysite.features.families.scales import PHYSICOCHEMICAL_SCALES, REPRESENTATIVE_SCALES
from lysite.features.feature_set import FeatureSet
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from tests.support import ROOT, random_protein

TOOLKITS = ROOT / ".tools" / "references"
BLAST_ORDER = "ARNDCQEGHILKMFPSTWYV"
TO_BLAST_ORDER = [AMINO_ACIDS.index(letter) for letter in BLAST_ORDER]
WIDTH = 25
WINDOWS = [f"{text[1:13]}K{text[13:]}" for text in (random_protein(WIDTH, seed) for seed in range(40))]
PROFILE = np.random.default_rng(0).integers(-8, 12, (WIDTH, 20)).astype(np.int8)

# Our name: their descriptor, its settings, and our columns in their order (None where that is ours).
_OFFSETS = [f"{offset:+d}" for offset in range(-12, 13)]
_LAGS = [f"lag{lag}" for lag in range(1, 13)]
SHARED = {
    "AAC": ("AAC", {}, list(AMINO_ACIDS)),
    "DPC": ("DPC type 1", {}, [a + b for a in AMINO_ACIDS for b in AMINO_ACIDS]),
    "BINA": ("binary", {}, [f"{offset}.{letter}" for offset in _OFFSETS for letter in BLAST_ORDER]),
    "BLOS": ("BLOSUM62", {}, [f"{offset}.{letter}" for offset in _OFFSETS for letter in BLAST_ORDER]),
    "CTF": ("CTriad", {}, None),
    "GDPC": ("GDPC type 1", {}, None),
    "GTPC": ("GTPC type 1", {}, None),
    "CKSAAGP": ("CKSAAGP type 1", {"kspace": 5}, None),
    "AAI": ("AAIndex", {"aaindex": ";".join(REPRESENTATIVE_SCALES)}, None),
    "AAINDEX": ("AAIndex", {"aaindex": ";".join(PHYSICOCHEMICAL_SCALES)}, None),
    "Zscale": ("ZScale", {}, None),
    "QSO": (
        "QSOrder",
        {"nlag": 12, "weight": 0.1},
        [
            f"{table}.{term}"
            for terms in (BLAST_ORDER, _LAGS)
            for table in ("schneider_wrede", "grantham")
            for term in terms
        ],
    ),
}


@pytest.fixture(scope="module")
def toolkits():
    if not (TOOLKITS / "ready").exists():
        pytest.skip("the other toolkits are not installed; `make test` installs them")
    return TOOLKITS


@pytest.fixture(scope="module")
def theirs(toolkits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("toolkits")
    (folder / "windows.fasta").write_text("".join(f">w{i}\n{window}\n" for i, window in enumerate(WINDOWS)))
    (folder / "requests.json").write_text(json.dumps({name: entry[:2] for name, entry in SHARED.items()}))
    rows = (
        f"{i + 1} {letter} {' '.join(map(str, PROFILE[i, TO_BLAST_ORDER]))}{' 0' * 22}\n"
        for i, letter in enumerate(WINDOWS[0])
    )
    (folder / "window.pssm").write_text("\n\n\n" + "".join(rows))
    script = Path(__file__).with_name("run_toolkits.py")
    subprocess.run(
        [sys.executable, script, folder], env=os.environ | {"PYTHONPATH": str(toolkits)}, check=True
    )
    return json.loads((folder / "results.json").read_text())


@pytest.mark.parametrize("name", SHARED)
def test_ifeature_agrees(theirs, name):
    features = FeatureSet.of([name], WIDTH)
    ours, expected = features.compute(SiteBatch.centres(WINDOWS)), np.array(theirs[name])
    if labels := SHARED[name][2]:
        columns = features.column_names()
        ours = ours[:, [columns.index(f"{name}.{label}") for label in labels]]
    if name == "AAINDEX":  # which leaves the centre out
        expected = np.delete(expected.reshape(len(WINDOWS), WIDTH, -1), 12, axis=1).reshape(len(WINDOWS), -1)
    if name == "Zscale":  # they have two digits of glutamate's z4 the wrong way round
        expected[expected == -0.34] = -3.04
    np.testing.assert_allclose(ours, expected, rtol=1e-6)


@pytest.mark.parametrize("name", ["PSSM", "S-FPSSM"])
def test_pssmpro_agrees(theirs, name):
    sites = replace(SiteBatch.lysines(Proteins.pack(WINDOWS[:1])), profiles=PROFILE)
    ours = FeatureSet.of([name], WIDTH).compute(sites.take(sites.position == 12)).reshape(20, 20)
    np.testing.assert_allclose(ours[np.ix_(TO_BLAST_ORDER, TO_BLAST_ORDER)].ravel(), theirs[name])


def test_the_rule_picks_the_representative_scales(toolkits):
    table = np.loadtxt(toolkits / "iFeatureOmegaCLI" / "data" / "AAindex.txt", str, skiprows=1)
    assert len(table) == 531
    correlations = np.abs(np.corrcoef(table[:, 1:].astype(float)))
    best = np.zeros(len(table))
    for name in REPRESENTATIVE_SCALES:
        pick = np.maximum(correlations, best).mean(axis=1).argmax()
        assert table[pick, 0] == name
        best = np.maximum(best, correlations[pick])
