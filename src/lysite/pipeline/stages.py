"""The four stages of scoring. Each has a local implementation, and a gRPC client among the services.

Calls name a model by its full content hash, so members of two versions can never meet.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from lysite.arrays import Flags, Floats, Matrix
from lysite.evolution.source import Profile
from lysite.models.bundle import Bundle
from lysite.models.info import ModelInfo
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task

BATCH_SITES = 4096
MOST_SITES = 16_384  # in one call
_FEW_FEATURES = 256


def largest_batch(model: ModelInfo) -> int:
    """Large batches spread the cost of each call, and threads wait less for each other. They need memory."""
    is_light = not model.needs_profiles and all(each.features <= _FEW_FEATURES for each in model.predictors)
    return MOST_SITES if is_light else BATCH_SITES


class MemberId(NamedTuple):
    predictor: int
    member: int


class Scores(NamedTuple):
    """Each is sites by tasks, but for `no_homologue`, which has one flag a site."""

    raw: Floats
    probability: Floats
    fpr: Floats
    in_training: Flags
    no_homologue: Flags

    @classmethod
    def join(cls, batches: Iterable["Scores"]) -> "Scores":
        return cls(*map(np.concatenate, zip(*batches, strict=True)))


class Windowing(Protocol):
    def encode(self, model: str, feature_set: int, sites: SiteBatch) -> Matrix:
        """The feature set's columns that come from sequence alone."""


class Evolution(Protocol):
    def encode(self, model: str, feature_set: int, sites: SiteBatch) -> tuple[Matrix, Flags]:
        """Its columns from profiles and neighbours, and whether each site's protein has no homologue."""

    def profiles(self, sequences: Sequence[str]) -> list[Profile]: ...

    def count_new_searches(self, sequences: Sequence[str]) -> int: ...


class Classifier(Protocol):
    def score(self, model: str, members: Sequence[MemberId], features: Matrix) -> Floats:
        """Sites by members, from the columns that they all read, or else from their whole feature set."""


class Aggregator(Protocol):
    def models(self) -> list[ModelInfo]: ...

    def describe(self, model: str) -> ModelInfo:
        """By name or hash."""

    def bundle(self, model: str) -> Bundle:
        """The file behind a hash, for a caller that must outlast an upgrade."""

    def score(self, model: str, tasks: Sequence[Task], sites: SiteBatch) -> Scores:
        """Every site for every task. Callers send at most MOST_SITES sites."""

    def profiles(self, sequences: Sequence[str]) -> list[Profile]: ...

    def count_new_searches(self, sequences: Sequence[str]) -> int: ...
