"""The stages that compute: windowing, evolution and the classifiers."""

from collections.abc import Sequence

import numpy as np

from lysite.arrays import Flags, Floats, Matrix
from lysite.errors import InputError, SetupError
from lysite.evolution.source import Profile, ProfileSource, SearchSetup, attach_profiles
from lysite.models.model import Model
from lysite.models.store import ModelStore
from lysite.pipeline.stages import MemberId
from lysite.sequences.sites import SiteBatch


class LocalWindowing:
    def __init__(self, store: ModelStore) -> None:
        self._store = store

    def encode(self, model: str, feature_set: int, sites: SiteBatch) -> Matrix:
        return self._store.get(model).feature_set(feature_set).of_stage("windowing").compute(sites)


class LocalEvolution:
    def __init__(self, store: ModelStore, source: ProfileSource | None) -> None:
        self._store = store
        self._source = source

    def encode(self, model: str, feature_set: int, sites: SiteBatch) -> tuple[Matrix, Flags]:
        loaded = self._store.get(model)
        features = loaded.feature_set(feature_set).of_stage("evolution")
        no_homologue = np.zeros(len(sites), bool)
        if features.needs_profiles:
            source = self._required_source()
            _check_database(loaded.bundle.name, loaded.manifest.provenance.profiles, source.setup)
            sites, no_homologue = attach_profiles(sites, source)
        return features.compute(sites), no_homologue

    def profiles(self, sequences: Sequence[str]) -> list[Profile]:
        return self._required_source().profiles(sequences)

    def count_new_searches(self, sequences: Sequence[str]) -> int:
        return self._required_source().count_new_searches(sequences)

    def _required_source(self) -> ProfileSource:
        if self._source is None:
            raise SetupError(
                "This needs PSI-BLAST profiles: name a BLAST database with --database (LYSITE_DATABASE on a "
                "server), or a folder of ready-made profiles with --profiles."
            )
        return self._source


def _check_database(model: str, trained: SearchSetup | None, offered: SearchSetup | None) -> None:
    if trained and offered and trained.checksum != offered.checksum:
        raise SetupError(
            f"The model {model} was trained on the BLAST database {trained.database} "
            f"({trained.sequences:,} sequences, checksum {trained.checksum[:12]}), but these profiles "
            f"are from {offered.database} ({offered.sequences:,}, {offered.checksum[:12]}). "
            "Use the first, or train again on the second."
        )


class LocalClassifier:
    def __init__(self, store: ModelStore) -> None:
        self._store = store

    def score(self, model: str, members: Sequence[MemberId], features: Matrix) -> Floats:
        loaded = self._store.get(model)
        return np.column_stack(
            [loaded.member(*each)(_own_columns(loaded, each, features)) for each in members]
        )


def _own_columns(model: Model, member: MemberId, features: Matrix) -> Matrix:
    predictor = model.manifest.predictors[member.predictor]
    columns = predictor.members[member.member].columns
    if features.shape[1] == model.column_count(*member):
        return features
    if columns and features.shape[1] == model.info.predictors[member.predictor].features:
        return features.T[columns].T
    raise InputError("The features do not have the columns that the classifier reads.")
