"""Profiles for training rows, some of which may have no protein to search with."""

from dataclasses import replace

import numpy as np

from lysite.errors import SetupError
from lysite.evolution.source import ProfileSource, attach_profiles
from lysite.features.feature_set import FeatureSet
from lysite.sequences.tables import BLOSUM62
from lysite.training.dataset import Dataset


def required_source(source: ProfileSource | None) -> ProfileSource:
    if source is None:
        raise SetupError(
            "This recipe needs PSI-BLAST profiles: name a BLAST database with --database, or a folder of "
            "ready-made profiles with --profiles."
        )
    return source


def with_profiles(dataset: Dataset, features: FeatureSet, source: ProfileSource | None) -> Dataset:
    """If the features need them. A window that stands in for a missing protein gets BLOSUM62 rows."""
    if not features.needs_profiles:
        return dataset
    proteins = dataset.sites.proteins
    searched, _ = attach_profiles(dataset.sites.take(dataset.whole), required_source(source))
    is_searched = np.isin(np.arange(len(proteins)), searched.protein).repeat(proteins.lengths)
    assert searched.profiles is not None
    scores = np.where(is_searched[:, None], searched.profiles, BLOSUM62[proteins.codes])
    return replace(dataset, sites=replace(dataset.sites, profiles=scores))
