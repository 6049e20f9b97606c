"""A tiny model with random weights, for tests of everything around the science."""

import numpy as np

from lysite.evolution.source import attach_profiles
from lysite.features.feature_set import FeatureSet
from lysite.models.bundle import BundleBuilder
from lysite.models.manifest import MemberSpec, PredictorSpec, Provenance
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.training import learners
from tests.support import random_protein

TRAINED_ON = random_protein(400, seed=77)


def tiny_bundle(
    name="tiny", seed=0, tasks=(("acetylation", "ecoli"),), calibrated_on="proteins", profiles=None
):
    """With a source of `profiles`, it reads PSSM in place of AAC."""
    rng = np.random.default_rng(seed)
    sites = SiteBatch.lysines(Proteins.pack([TRAINED_ON]))
    if profiles:
        sites, _ = attach_profiles(sites, profiles)
    features = FeatureSet.of(["PSSM" if profiles else "AAC"], 21)
    builder = BundleBuilder()
    knots = np.array([0.0, 1.0])
    calibration = {"raw": knots, "probability": knots, "negatives": np.linspace(0.3, 0.7, 101)}
    trained_on = {"proteins": sites.proteins.fingerprints, "windows": np.sort(sites.window_fingerprints())}
    predictors = []
    for modification, species in tasks:
        labels = rng.permutation(len(sites)) % 2 == 0
        arrays = learners.fit("logistic", features.compute(sites), labels, {"C": 10.0}, seed)
        predictors.append(
            PredictorSpec(
                modification,
                species,
                builder.add_feature_set(features),
                [MemberSpec("logistic", builder.add_arrays(arrays))],
                None,
                builder.add_arrays(calibration),
                calibrated_on,
                builder.add_arrays(trained_on),
            )
        )
    return builder.build(
        name, Provenance("tiny", seed, "quick", {}, {}, profiles=profiles and profiles.setup), predictors
    )
